// CSV and JSON files as tables, for a path in a query, for COPY and for a pod's dataset alike.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/read_context.h"
#include "core/text/csv_options.h"

namespace hayfork {

struct TextSource {
  /// Local files, folders or globs.
  std::vector<std::string> paths;
  bool is_json = false;
  CsvOptions csv;
  /// Passed on to DuckDB's reader, each after a comma.
  std::string reader_options;
  /// The name of the column that TextTable::from_with_filename adds.
  std::string filename_column = "filename";
  /// Dates in JSON become DATE and TIMESTAMP, if none of them is in doubt.
  bool json_dates = true;
  /// The paths are those of files, and never globs.
  bool is_dataset = false;
  /// Nothing is kept for a later statement.
  bool is_read_once = false;
  /// Where clean copies go; TMPDIR if it is null.
  std::shared_ptr<const std::string> copies_folder;

  /// Equal for sources that give the same table.
  std::string Key() const;
};

/// Nothing unless its name is that of a text file, such as `a.csv` or `*.jsonl.gz`.
std::optional<TextSource> TextSourceNamed(std::string_view path);

/// The source for `paths` that are read as JSON or as CSV, whatever their names.
TextSource TextSourceFor(std::vector<std::string> paths, bool is_json);

/// The files as they were when it was opened. Its SQL is good for as long as it lasts.
struct TextTable {
  /// Something that can follow FROM.
  std::string from;
  /// The same, with the column `filename`; empty if the files have their own.
  std::string from_with_filename;
  /// `from` gives `filename` to a query that asks for it.
  bool offers_filename = true;
  /// No file has a line, so the columns are made up.
  bool is_empty = false;
  std::vector<std::string> warnings;

  /// An error of DuckDB's reader, made to name the original rather than its copy.
  arrow::Status WithOriginalPaths(const arrow::Status& status) const;

  /// Each copy's path, and its original's.
  std::vector<std::pair<std::string, std::string>> copies;
  std::shared_ptr<const void> copies_owner;
  /// Of all the files.
  std::string identity;
};

/// Gives the rows of a query.
using AskDuck = std::function<arrow::Result<arrow::RecordBatchVector>(const std::string& sql)>;

/// Reads all of the files, unless it has lately and they have not changed. A path that matches no
/// file is an error of which IsNotFound is true.
arrow::Result<std::shared_ptr<const TextTable>> OpenTextTable(const TextSource& source,
                                                              const ReadContext& context,
                                                              const AskDuck& ask);

}  // namespace hayfork
