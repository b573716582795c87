// Describes what a spicepod asks for, as plain data. docs/spicepod.md describes the file.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/object_store/schemes.h"
#include "core/text/csv_options.h"
#include "pod/pod_names.h"
#include "stores/load_options.h"

namespace hayfork {

enum class FileFormat : uint8_t { kParquet, kCsv, kTsv, kJson, kJsonl };

/// What a pod declares about one of a dataset's columns.
struct ColumnSpec {
  std::string name;
  /// The type as DuckDB spells it. If it is empty, the files decide.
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
  /// A local path as it was written, or a URL in an object store.
  std::string path;
  /// If this is absent, the files' extension decides the format.
  std::optional<FileFormat> format;
  /// The extension of the files to take from a folder. If empty, the format's usual ones are taken.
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
  StorageOptions storage_options;
  /// Where the indexes of files that are read in place lie. When empty, beside the data.
  std::string index_dir;
};

enum class RefreshMode : uint8_t { kFull, kAppend };

/// How a dataset follows its source, and how long it keeps rows.
struct RefreshSpec {
  using Duration = std::chrono::milliseconds;

  RefreshMode mode = RefreshMode::kFull;
  /// How often to refresh. If this is absent, the dataset is refreshed only on request.
  std::optional<Duration> check_interval;
  /// Whether a scheduled refresh leaves files unread that look the same as last time.
  bool skips_unchanged = true;
  /// Whether a full refresh fails, rather than change the columns.
  bool keeps_columns = false;
  std::optional<Duration> append_overlap;
  /// Rows older than this, and rows without a time, are not loaded.
  std::optional<Duration> data_window;
  /// This is set if the mode is kAppend, or there is a data window or a retention period.
  std::string time_column;
  /// The unit of a numeric time column: 1 for seconds, 1000 for milliseconds, 0 if unknown.
  int64_t ticks_per_second = 0;
  std::optional<Duration> retention_period;
  /// A DELETE statement that removes expired rows, or empty.
  std::string retention_sql;
  Duration retention_check_interval = std::chrono::minutes(1);

  bool has_retention() const { return retention_period || !retention_sql.empty(); }
};

struct DatasetSpec {
  /// Where the dataset was declared, as "file:line".
  std::string place;
  PodName name;
  /// The source as it was written, with references in place of secrets.
  std::string from;
  SourceSpec source;
  RefreshSpec refresh;
  /// Whether the dataset is loaded into memory. The fields below matter only if it is.
  bool accelerated = false;
  LoadOptions load;
  /// A query that chooses the rows to load, or empty.
  std::string refresh_sql;
};

struct ViewSpec {
  std::string place;
  PodName name;
  /// A single query, without a closing semicolon.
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
  /// The keys in `runtime.auth`. Only a server needs them, so only a server reports their error.
  arrow::Result<std::vector<ApiKey>> api_keys = std::vector<ApiKey>();
  /// The files in `runtime.tls`. Only a server reports their error, too.
  arrow::Result<TlsFiles> tls = TlsFiles();
  /// One warning for each thing that the pod asks for and does not get.
  std::vector<std::string> warnings;
};

}  // namespace hayfork
