#include "sql/rewrite/parquet_options.h"

#include <algorithm>
#include <vector>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/rewrite/typed_values.h"

namespace hayfork {
namespace {

arrow::Status ApplyParquetOption(const std::string& name, const ReaderArgument& value,
                                 FileSource& source, ParquetCasts& casts) {
  // These tune DuckDB's reader. Columns are always united by name, and a file names its own codec.
  constexpr std::string_view kWithoutEffect[] = {"union_by_name",     "compression",
                                                 "can_have_nan",      "explicit_cardinality",
                                                 "prefetch_strategy", "maximum_files_for_stats"};
  if (std::ranges::count(kWithoutEffect, name) > 0) return value.One().status();
  if (name == "hive_partitioning") return value.Flag().Value(&source.hive_partitioning);
  if (name == kFileRowNumberColumn) return value.Flag().Value(&source.with_row_number);
  if (name == "binary_as_string") return value.Flag().Value(&casts.binary_as_string);
  if (name == kFilenameColumn) {
    if (value.Flag().Value(&source.with_filename).ok()) return arrow::Status::OK();
    source.with_filename = true;
    return value.One().Value(&casts.filename_column);
  }
  if (name == "hive_types") {
    if (value.shape != ReaderArgument::kStruct) return Invalid("expected {{'column': 'TYPE'}}");
    casts.hive_types = value;
    return arrow::Status::OK();
  }
  if (name == "hive_types_autocast" && value.Flag().ValueOr(false)) return arrow::Status::OK();
  return UnsupportedOption("read_parquet");
}

}  // namespace

std::string ParquetCasts::Over(const std::string& table, const arrow::Schema& schema) const {
  std::vector<std::string> casts;
  casts.reserve(hive_types.keys.size());
  for (size_t i = 0; i < hive_types.keys.size(); ++i) {
    casts.push_back(fmt::format("CAST({0} AS {1}) AS {0}", Quote(hive_types.keys[i], '"'),
                                hive_types.values[i]));
  }
  for (const auto& field : schema.fields()) {
    if (!binary_as_string) break;
    const std::string name = Quote(field->name(), '"');
    const std::string decoded = MapTypedValues(name, *field->type(), "BLOB", "decode({0})");
    if (decoded != name) casts.push_back(fmt::format("{} AS {}", decoded, name));
  }
  std::string star = "*";
  if (!casts.empty()) star += fmt::format(" REPLACE ({})", fmt::join(casts, ", "));
  if (!filename_column.empty()) {
    star += fmt::format(" RENAME ({} AS {})", kFilenameColumn, Quote(filename_column, '"'));
  }
  return fmt::format("(SELECT {} FROM {})", star, table);
}

arrow::Result<ParquetCasts> ApplyParquetOptions(const ReaderCall& call, FileSource& source) {
  ParquetCasts casts;
  for (const auto& [name, value] : call.options) {
    ARROW_RETURN_NOT_OK(At(fmt::format("read_parquet: option \"{}\"", name),
                           ApplyParquetOption(name, value, source, casts)));
  }
  return casts;
}

}  // namespace hayfork
