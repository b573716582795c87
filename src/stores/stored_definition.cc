#include "stores/stored_definition.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>
#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/predicate/valid_values.h"

namespace hayfork {
namespace {

using Json = nlohmann::json;

/// How deeply a stored column may nest. Parquet's and Arrow's readers accept far more.
constexpr int kMostStoredDepth = 32;

int DepthOf(const arrow::DataType& type) {
  int depth = 0;
  for (const auto& field : type.fields()) depth = std::max(depth, 1 + DepthOf(*field->type()));
  return depth;
}

std::string ToBase64(const arrow::Buffer& bytes) {
  return arrow::util::base64_encode(std::string_view(bytes));
}

arrow::Result<std::shared_ptr<arrow::Buffer>> FromBase64(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(std::string bytes,
                        arrow::Result<std::string>(arrow::util::base64_decode(text)));
  return arrow::Buffer::FromString(std::move(bytes));
}

arrow::Result<std::string> EncodeValue(const std::shared_ptr<arrow::Array>& value) {
  const auto batch =
      arrow::RecordBatch::Make(arrow::schema({arrow::field("", value->type())}), 1, {value});
  ARROW_ASSIGN_OR_RAISE(const auto bytes,
                        arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions()));
  return ToBase64(*bytes);
}

arrow::Status MalformedDefinition(std::string_view cause) {
  return Invalid("the table's definition is malformed: {}", cause);
}

arrow::Result<std::shared_ptr<arrow::Array>> DecodeValue(
    std::string_view text, const std::shared_ptr<arrow::DataType>& type) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, FromBase64(text));
  ARROW_ASSIGN_OR_RAISE(const auto batch, ReadStoredBatch(arrow::schema({arrow::field("", type)}),
                                                          std::string_view(*bytes)));
  if (batch->num_rows() != 1) return MalformedDefinition("an earlier value is not one value");
  return batch->column(0);
}

Json EncodeIndex(const IndexOptions& index) {
  return {{"name", index.name},
          {"kind", index.kind},
          {"fields", index.columns},
          {"unique", index.unique},
          {"parameters", index.parameters}};
}

arrow::Result<TableDefinition> DecodeDefinition(const Json& json) {
  ARROW_ASSIGN_OR_RAISE(const auto schema, DecodeSchema(json.at("schema").get<std::string>()));
  TableOptions options{.primary_key = json.at("primary_key"),
                       .fragment_rows = json.at("fragment_rows").get<int64_t>()};
  for (const Json& index : json.at("indexes")) {
    options.indexes.push_back({index.at("fields"), index.at("kind"), index.at("unique"),
                               index.at("name"), index.at("parameters")});
  }
  ARROW_ASSIGN_OR_RAISE(const Store store, FindStore(json.at("store").get<std::string>()));
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, DefineTable(schema->fields(), json.at("defaults"),
                                                           options, {store, json.at("order_by")}));
  json.at("next_column_id").get_to(table.next_column_id);
  std::set<int> ids;
  for (int i = 0; i < schema->num_fields(); ++i) {
    const Json& origin = json.at("origins").at(i);
    const int id = origin.at("id").get_to(table.origins[i].id);
    if (id < 0 || id >= table.next_column_id || !ids.insert(id).second) {
      return MalformedDefinition("a column's id is taken or out of range");
    }
    if (!origin.contains("earlier_value")) continue;
    ARROW_ASSIGN_OR_RAISE(
        table.origins[i].earlier_value,
        DecodeValue(origin.at("earlier_value").get<std::string>(), schema->field(i)->type()));
  }
  return table;
}

}  // namespace

arrow::Result<std::string> EncodeSchema(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    if (DepthOf(*field->type()) <= kMostStoredDepth) continue;
    return Invalid("column \"{}\" is nested more than {} deep, which cannot be stored",
                   field->name(), kMostStoredDepth);
  }
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeSchema(schema));
  return ToBase64(*bytes);
}

arrow::Result<std::shared_ptr<arrow::Schema>> DecodeSchema(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, FromBase64(text));
  arrow::io::BufferReader in(bytes);
  arrow::ipc::DictionaryMemo dictionaries;
  return arrow::ipc::ReadSchema(&in, &dictionaries);
}

arrow::Result<std::string> EncodeTableDefinition(const TableDefinition& definition) try {
  ARROW_ASSIGN_OR_RAISE(const std::string schema, EncodeSchema(*definition.schema));
  Json json = {{"store", std::string(StoreName(definition.store))},
               {"schema", schema},
               {"defaults", definition.defaults},
               {"primary_key", definition.NamesOf(definition.primary_key)},
               {"order_by", definition.NamesOf(definition.order_by)},
               {"fragment_rows", definition.fragment_rows},
               {"next_column_id", definition.next_column_id},
               {"indexes", Json::array()}};
  for (const auto& index : definition.indexes) {
    if (index->name == kPrimaryKeyIndex) continue;
    json["indexes"].push_back(EncodeIndex(definition.OptionsOf(*index)));
  }
  for (const ColumnOrigin& origin : definition.origins) {
    Json& encoded = json["origins"].emplace_back(Json{{"id", origin.id}});
    if (!origin.earlier_value) continue;
    ARROW_ASSIGN_OR_RAISE(encoded["earlier_value"], EncodeValue(origin.earlier_value));
  }
  return json.dump();
} catch (const Json::exception&) {
  return Invalid("a name or a default is not UTF-8");
}

arrow::Result<TableDefinition> DecodeTableDefinition(std::string_view text) try {
  return DecodeDefinition(Json::parse(text));
} catch (const Json::exception& error) {
  return MalformedDefinition(error.what());
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadStoredBatch(
    const std::shared_ptr<arrow::Schema>& schema, std::string_view bytes) {
  // A copy is aligned, and does not keep a whole log in memory.
  ARROW_ASSIGN_OR_RAISE(const auto copy, arrow::Buffer(bytes).CopySlice(0, std::ssize(bytes)));
  arrow::io::BufferReader reader(copy);
  ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ipc::ReadRecordBatch(schema, nullptr, {}, &reader));
  ARROW_RETURN_NOT_OK(batch->Validate());
  for (const auto& column : batch->column_data()) {
    ARROW_RETURN_NOT_OK(CheckArrowLayout(*column));
  }
  return batch;
}

}  // namespace hayfork
