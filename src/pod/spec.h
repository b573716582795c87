// What a spicepod asks for, as plain data. docs/spicepod.md describes the file.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/s3_options.h"
#include "core/text/csv_options.h"
#include "pod/pod_names.h"
#include "stores/load_options.h"

namespace hayfork {

enum class FileFormat : uint8_t { kParquet, kCsv, kTsv, kJson, kJsonl };

/// What a pod declares about one of a dataset's columns.
struct ColumnSpec {
  std::string name;
  /// As DuckDB spells it. When empty, the files decide.
  std::string sql_type;
  bool nullable = true;
};

/// How JSON documents become rows and columns.
struct JsonSpec {
  /// An RFC 6901 pointer to the rows within each document, or empty.
  std::string pointer;
  /// Whether each member of a nested object becomes a column.
  bool flatten = false;
  /// Whether Spice would look for a response of Socrata's API.
  bool detects_socrata = false;
};

/// The older name of kLastModifiedColumn, which a pod may give as its time column.
inline constexpr std::string_view kLastModifiedAlias = "last_modified";

/// Where a dataset's files lie, and how to read them.
struct SourceSpec {
  /// A local path as it is written, or an `s3://` one.
  std::string path;
  /// When absent, the files' extension decides.
  std::optional<FileFormat> format;
  /// Picks a folder's files. When empty, the format's usual extensions do.
  std::string extension;
  bool hive_partitioning = false;
  CsvOptions csv;
  JsonSpec json;
  std::vector<ColumnSpec> columns;
  /// The columns of core/storage/file_metadata.h that the pod asks for.
  std::vector<std::string> metadata_columns;
  /// Whether a time column is kLastModifiedAlias. That asks for kLastModifiedColumn, unless the
  /// files have a column under the alias.
  bool wants_last_modified = false;
  S3Options s3;
  /// Where the indexes of files that are read in place lie. When empty, beside the data.
  std::string index_dir;
};

enum class RefreshMode : uint8_t { kFull, kAppend };

/// How a dataset follows its source, and how long it keeps rows.
struct RefreshSpec {
  using Duration = std::chrono::milliseconds;

  RefreshMode mode = RefreshMode::kFull;
  /// When absent, it is refreshed only on request.
  std::optional<Duration> check_interval;
  /// Whether a scheduled refresh leaves files unread that look the same as last time.
  bool skips_unchanged = true;
  /// Whether a full refresh fails, rather than change the columns.
  bool keeps_columns = false;
  std::optional<Duration> append_overlap;
  /// Rows older than this, and rows without a time, are not loaded.
  std::optional<Duration> data_window;
  /// Not empty if the mode is kAppend, or there is a data window or a retention period.
  std::string time_column;
  /// What a number in that column counts: 1 for seconds, 1000 for milliseconds, 0 if unknown.
  int64_t ticks_per_second = 0;
  std::optional<Duration> retention_period;
  /// One DELETE statement, or empty.
  std::string retention_sql;
  Duration retention_check_interval = std::chrono::minutes(1);

  bool has_retention() const { return retention_period || !retention_sql.empty(); }
};

struct DatasetSpec {
  /// "file:line".
  std::string place;
  PodName name;
  /// As it is written, with references in place of secrets.
  std::string from;
  SourceSpec source;
  RefreshSpec refresh;
  /// Whether it is loaded into memory. The fields below matter only if so.
  bool accelerated = false;
  LoadOptions load;
  /// One query, or empty.
  std::string refresh_sql;
};

struct ViewSpec {
  std::string place;
  PodName name;
  /// One query.
  std::string sql;
};

struct ApiKey {
  std::string text;
  bool may_write = false;
};

/// The PEM files that put a server's ports under TLS. Both paths are empty if there is no TLS.
struct TlsFiles {
  std::string certificate;
  std::string key;
};

struct PodSpec {
  /// The folder of the pod's file, with its closing slash; empty for the working directory.
  std::string folder;
  std::vector<DatasetSpec> datasets;
  std::vector<ViewSpec> views;
  /// Those of `runtime.auth`. Only a server needs them, so only a server fails for their error.
  arrow::Result<std::vector<ApiKey>> api_keys = std::vector<ApiKey>();
  /// Those of `runtime.tls`. Only a server fails for their error, too.
  arrow::Result<TlsFiles> tls = TlsFiles();
  /// What the pod asks for and does not get, each thing once.
  std::vector<std::string> warnings;
};

}  // namespace hayfork
