#include "pod/partitions.h"

#include <algorithm>
#include <optional>

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/uri.h>

#include "base/error.h"
#include "base/names.h"

namespace hayfork {
namespace {

struct TextColumn {
  std::string name;
  std::vector<std::optional<std::string>> values;
};

std::shared_ptr<arrow::DataType> InferType(const TextColumn& column) {
  for (const auto& type : {arrow::int64(), arrow::date32()}) {
    const auto fits = [&](const std::optional<std::string>& value) {
      if (!value) return true;
      const auto parsed = arrow::Scalar::Parse(type, *value);
      return parsed.ok() && (*parsed)->ToString() == *value;
    };
    if (std::ranges::all_of(column.values, fits)) return type;
  }
  return arrow::utf8();
}

std::vector<TextColumn> ReadPaths(const Source& source) {
  std::vector<TextColumn> columns;
  for (size_t i = 0; i < source.files.size(); ++i) {
    std::string_view rest = std::string_view(source.files[i].path).substr(source.root.size());
    for (size_t slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
      const std::string_view folder = rest.substr(0, slash);
      rest.remove_prefix(slash + 1);
      const size_t equals = folder.find('=');
      if (equals == 0 || equals == std::string_view::npos) continue;
      const std::string name = arrow::util::UriUnescape(folder.substr(0, equals));
      auto column = std::ranges::find_if(
          columns, [&](const TextColumn& other) { return SameName(other.name, name); });
      if (column == columns.end()) {
        column = columns.insert(column, {.name = name});
        column->values.resize(source.files.size());
      }
      const std::string_view value = folder.substr(equals + 1);
      if (value != "__HIVE_DEFAULT_PARTITION__")
        column->values[i] = arrow::util::UriUnescape(value);
    }
  }
  return columns;
}

}  // namespace

arrow::Result<std::vector<PartitionColumn>> FindPartitions(const Source& source) {
  std::vector<PartitionColumn> columns;
  if (!source.spec.hive_partitioning) return columns;
  for (const TextColumn& text : ReadPaths(source)) {
    const auto type = InferType(text);
    PartitionColumn column{.field = arrow::field(text.name, type)};
    for (const std::optional<std::string>& value : text.values) {
      std::shared_ptr<arrow::Scalar> scalar = arrow::MakeNullScalar(type);
      if (value) {
        ARROW_ASSIGN_OR_RAISE(scalar, arrow::Scalar::Parse(type, *value));
        ARROW_RETURN_NOT_OK(At(source.files[column.values.size()].path, scalar->ValidateFull()));
      }
      column.values.push_back(std::move(scalar));
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace hayfork
