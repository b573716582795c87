// What a spicepod asks for, as plain data. docs/spicepod.md describes the file.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "io/s3_options.h"
#include "io/text/csv_options.h"
#include "pod/pod_names.h"
#include "table/load_options.h"

namespace hayfork {

enum class FileFormat : uint8_t { kParquet, kCsv, kTsv, kJson, kJsonl };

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
  std::optional<Duration> append_overlap;
  /// Not empty if the mode is kAppend or there is a retention period.
  std::string time_column;
  /// What a number in that column counts: 1 for seconds, 1000 for milliseconds.
  int64_t ticks_per_second = 1;
  std::optional<Duration> retention_period;
  Duration retention_check_interval = std::chrono::minutes(1);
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
