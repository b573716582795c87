#include <string_view>

#include "hayfork/database.h"
#include "server/http/routes.h"

namespace hayfork {
namespace {

constexpr std::string_view kAfterVersion = R"json("},
"security": [{"key": []}, {"bearer": []}, {}],
"paths": {
  "/v1/sql": {"post": {
    "operationId": "sql", "summary": "Run one statement",
    "requestBody": {"required": true, "content": {
      "text/plain": {"schema": {"type": "string"}},
      "application/json": {"schema": {"type": "object", "required": ["sql"], "properties": {
        "sql": {"type": "string"},
        "parameters": {"description": "A list for $1 or ?, or an object for :name or $name", "oneOf": [
          {"type": "array", "items": {"$ref": "#/components/schemas/Parameter"}},
          {"type": "object", "additionalProperties": {"$ref": "#/components/schemas/Parameter"}}]}}}}}},
    "responses": {
      "200": {"description": "The rows, as Accept asks. A write gives one, with its count.", "content": {
        "application/json": {"schema": {"$ref": "#/components/schemas/Rows"}},
        "application/vnd.spiceai.sql.v1+json": {"schema": {"type": "object", "properties": {
          "row_count": {"type": "integer"},
          "schema": {"type": "object", "properties": {"fields": {"type": "array", "items": {
            "type": "object", "properties": {
              "name": {"type": "string"}, "data_type": {"type": "string"}, "nullable": {"type": "boolean"}}}}}},
          "data": {"$ref": "#/components/schemas/Rows"}}}},
        "text/csv": {}, "text/plain": {}, "application/vnd.apache.arrow.stream": {}}},
      "400": {"description": "The statement failed", "content": {"text/plain": {}}},
      "401": {"$ref": "#/components/responses/NoKey"},
      "403": {"description": "The statement is not allowed, or not with this key", "content": {"text/plain": {}}},
      "413": {"description": "The request is too large", "content": {"text/plain": {}}},
      "503": {"description": "Busy, out of memory, still loading, or stopping", "content": {"text/plain": {}}},
      "504": {"description": "The statement took too long", "content": {"text/plain": {}}}}}},
  "/v1/datasets": {"get": {
    "operationId": "datasets", "summary": "List the pod's datasets",
    "parameters": [{"name": "status", "in": "query", "schema": {"type": "boolean"}}],
    "responses": {
      "200": {"description": "In the pod's order", "content": {"application/json": {"schema": {
        "type": "array", "items": {"type": "object", "properties": {
          "from": {"type": "string"}, "name": {"type": "string"},
          "acceleration_enabled": {"type": "boolean"}, "replication_enabled": {"type": "boolean"},
          "status": {"enum": ["Initializing", "Ready", "Refreshing", "Error"]},
          "error_message": {"type": "string"}}}}}}},
      "401": {"$ref": "#/components/responses/NoKey"}}}},
  "/v1/datasets/{name}/acceleration/refresh": {"post": {
    "operationId": "refresh", "summary": "Begin a refresh",
    "parameters": [{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}}],
    "requestBody": {"content": {"application/json": {"schema": {"type": "object", "properties": {
      "refresh_sql": {"type": "string"}, "refresh_mode": {"enum": ["full", "append"]}}}}}},
    "responses": {
      "201": {"description": "It has begun", "content": {"application/json": {"schema": {
        "type": "object", "properties": {"message": {"type": "string"}}}}}},
      "400": {"description": "The body is wrong, or the dataset has nothing to refresh"},
      "401": {"$ref": "#/components/responses/NoKey"},
      "403": {"description": "The key is read-only, or the SQL is not allowed"},
      "404": {"description": "There is no such dataset"}}}},
  "/v1/status": {"get": {
    "operationId": "status", "summary": "List the endpoints",
    "responses": {
      "200": {"description": "HTTP, Flight and metrics", "content": {"application/json": {"schema": {
        "type": "array", "items": {"type": "object", "properties": {
          "name": {"type": "string"}, "endpoint": {"type": "string"}, "status": {"type": "string"}}}}}}},
      "401": {"$ref": "#/components/responses/NoKey"}}}},
  "/v1/ready": {"get": {
    "operationId": "ready", "summary": "Whether every dataset and view can be queried", "security": [],
    "responses": {"200": {"description": "Ready"}, "503": {"description": "Not ready"}}}},
  "/health": {"get": {
    "operationId": "health", "summary": "Whether the server runs", "security": [],
    "responses": {"200": {"description": "It does"}}}},
  "/metrics": {"get": {
    "operationId": "metrics", "summary": "Figures for Prometheus",
    "responses": {"200": {"description": "In its text format", "content": {"text/plain": {}}}}}},
  "/openapi.json": {"get": {
    "operationId": "openapi", "summary": "This description",
    "responses": {"200": {"description": "OpenAPI 3.1", "content": {"application/json": {}}}}}}},
"components": {
  "securitySchemes": {
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "bearer": {"type": "http", "scheme": "bearer"}},
  "responses": {"NoKey": {"description": "The key is missing or unknown", "content": {"text/plain": {}}}},
  "schemas": {
    "Parameter": {"type": ["string", "number", "boolean", "null"]},
    "Rows": {"type": "array", "items": {"type": "object"}}}}}
)json";

}  // namespace

std::string OpenApiDescription() {
  std::string json = R"({"openapi": "3.1.0", "info": {"title": "Hayfork", "version": ")";
  return json.append(Version()).append(kAfterVersion);
}

}  // namespace hayfork
