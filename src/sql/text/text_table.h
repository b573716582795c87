// Opens CSV and JSON files as a table, for a query, for COPY and for a pod's dataset alike.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/read_context.h"
#include "core/text/clean_copies.h"
#include "core/text/csv_options.h"

namespace hayfork {

/// Says which text files to read, and how.
struct TextSource {
  /// Local files, folders or globs.
  std::vector<std::string> paths;
  bool is_json = false;
  CsvOptions csv;
  /// The options to pass on to DuckDB's reader, as SQL with a comma before each.
  std::string reader_options;
  /// The name of the column that TextTable::from_with_filename adds.
  std::string filename_column = "filename";
  /// Whether unambiguous dates in JSON become DATE and TIMESTAMP.
  bool json_dates = true;
  /// Whether this is a pod's dataset, whose paths name files and are never globs.
  bool is_dataset = false;
  /// Whether to bypass the cache, because no later statement will read the files.
  bool is_read_once = false;
  /// The folder for clean copies, or null for TMPDIR.
  std::shared_ptr<const std::string> copies_folder;

  /// Returns a cache key, which is equal for sources that give the same table.
  std::string Key() const;
};

/// Returns a source if the path is named as text, as `a.csv` and `*.jsonl.gz` are.
std::optional<TextSource> TextSourceNamed(std::string_view path);

/// Returns a source that reads `paths` as JSON or as CSV, whatever their names.
TextSource TextSourceFor(std::vector<std::string> paths, bool is_json);

/// Holds the SQL that reads some text files as they were when they were opened. The SQL is valid
/// for as long as this object lives, because the object owns the clean copies.
struct TextTable {
  /// A call or a subquery that can follow FROM.
  std::string from;
  /// The same with the column `filename`, or empty if the files have such a column themselves.
  std::string from_with_filename;
  /// Whether no file has a line, so that the columns are made up.
  bool is_empty = false;
  std::vector<std::string> warnings;

  /// Rewrites an error of DuckDB's reader so that it names the original file instead of its copy.
  arrow::Status WithOriginalPaths(const arrow::Status& status) const;

  CleanCopies copies;
  /// Follows an original's name in an error, if its copy numbers the lines differently.
  std::string copy_remark;
  /// Identifies the options and the version of every file.
  std::string identity;
};

/// Runs a query in DuckDB, and returns its rows.
using AskDuck = std::function<arrow::Result<arrow::RecordBatchVector>(const std::string& sql)>;

/// Reads all of the files to find their layout and types, unless the cache has the result and the
/// files are unchanged. A path that matches no file gives an error for which IsNotFound is true.
arrow::Result<std::shared_ptr<const TextTable>> OpenTextTable(const TextSource& source,
                                                              const ReadContext& context,
                                                              const AskDuck& ask);

}  // namespace hayfork
