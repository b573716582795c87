#include "catalog/catalog_file.h"

#include <charconv>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "stores/stored_definition.h"

namespace hayfork {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kCatalogHeading = "hayfork database format ";

std::string ChecksumLine(std::string_view text) { return fmt::format("{:016x}\n", Checksum(text)); }

Json Named(const TableName& name) { return {{"schema", name.schema}, {"name", name.name}}; }

TableName NameIn(const Json& json) { return {json.at("schema"), json.at("name")}; }

arrow::Result<Json> EncodeView(const CatalogEntry& entry) {
  const ViewDefinition& view = *entry.view();
  Json json = Named(entry.name);
  json["text"] = view.text;
  json["query"] = view.query;
  ARROW_ASSIGN_OR_RAISE(json["columns"], EncodeSchema(*view.columns));
  json["inputs"] = Json::array();
  for (const ViewInput& input : view.inputs) {
    Json& encoded = json["inputs"].emplace_back(Named(input.name));
    ARROW_ASSIGN_OR_RAISE(encoded["columns"], EncodeSchema(*input.columns));
  }
  return json;
}

arrow::Result<CatalogEntry> DecodeView(const Json& json) {
  ViewDefinition view{.query = json.at("query"), .text = json.at("text")};
  ARROW_ASSIGN_OR_RAISE(view.columns, DecodeSchema(json.at("columns").get<std::string>()));
  for (const Json& input : json.at("inputs")) {
    ARROW_ASSIGN_OR_RAISE(auto columns, DecodeSchema(input.at("columns").get<std::string>()));
    view.inputs.push_back({NameIn(input), std::move(columns)});
  }
  return CatalogEntry{NameIn(json), std::move(view)};
}

/// Checks the heading and the checksum, and returns the text between them.
arrow::Result<std::string_view> BodyOf(std::string_view bytes) {
  int version = 0;
  if (bytes.starts_with(kCatalogHeading)) {
    std::from_chars(bytes.data() + kCatalogHeading.size(), bytes.data() + bytes.size(), version);
  }
  if (version > kDatabaseFormatVersion) {
    return arrow::Status::NotImplemented(
        fmt::format("it has format version {}, and this release of Hayfork reads up to {}; upgrade",
                    version, kDatabaseFormatVersion));
  }
  const std::string_view text =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), ChecksumLine("").size()));
  if (version < 1 || bytes.substr(text.size()) != ChecksumLine(text)) {
    return Invalid("it is damaged, or is not Hayfork's");
  }
  return text.substr(text.find('\n') + 1);
}

}  // namespace

arrow::Result<std::string> CatalogFile::Encode() const try {
  Json json = {{"next_number", next_number}, {"tables", Json::array()}, {"views", Json::array()}};
  for (const auto& [key, table] : tables) {
    Json& encoded = json["tables"].emplace_back(Named(table.name));
    encoded["store"] = StoreName(table.store);
    encoded["number"] = table.number;
  }
  for (const auto& [key, view] : views) {
    ARROW_ASSIGN_OR_RAISE(json["views"].emplace_back(), EncodeView(*view));
  }
  const std::string text =
      fmt::format("{}{}\n{}\n", kCatalogHeading, kDatabaseFormatVersion, json.dump(1));
  return text + ChecksumLine(text);
} catch (const Json::exception&) {
  return Invalid("a name or a query is not UTF-8");
}

arrow::Result<CatalogFile> CatalogFile::Decode(std::string_view bytes) try {
  ARROW_ASSIGN_OR_RAISE(const std::string_view body, BodyOf(bytes));
  const Json json = Json::parse(body);
  CatalogFile file{.next_number = json.at("next_number")};
  for (const Json& table : json.at("tables")) {
    ARROW_ASSIGN_OR_RAISE(const Store store, FindStore(table.at("store").get<std::string>()));
    file.tables[NameIn(table).Key()] = {NameIn(table), store, table.at("number")};
  }
  for (const Json& encoded : json.at("views")) {
    ARROW_ASSIGN_OR_RAISE(CatalogEntry view, DecodeView(encoded));
    file.views[NameIn(encoded).Key()] = std::make_shared<const CatalogEntry>(std::move(view));
  }
  return file;
} catch (const Json::exception& error) {
  return Invalid("it is malformed: {}", error.what());
}

}  // namespace hayfork
