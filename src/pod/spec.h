// What a spicepod asks for, as plain data. docs/spicepod.md describes the file.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/internals.h"
#include "io/s3_options.h"
#include "pod/pod_names.h"

namespace hayfork {

enum class FileFormat : uint8_t { kParquet, kCsv, kTsv, kJson, kJsonl };

enum class FileCompression : uint8_t { kByExtension, kNone, kGzip, kZstd };

struct CsvDialect {
  bool has_header = true;
  /// When absent, a comma, or a tab for TSV.
  std::optional<char> delimiter;
  char quote = '"';
  /// When absent, a quote is escaped by doubling it.
  std::optional<char> escape;
};

/// Where a dataset's files lie, and how to read them.
struct SourceSpec {
  /// A local path as it is written, or an `s3://` one.
  std::string path;
  /// When absent, the files' extension decides.
  std::optional<FileFormat> format;
  /// Picks a folder's files. When empty, the format's usual extensions do.
  std::string extension;
  FileCompression compression = FileCompression::kByExtension;
  bool hive_partitioning = false;
  CsvDialect csv;
  S3Options s3;
  /// Where the indexes of files that are read in place lie. When empty, beside the data.
  std::string index_dir;
};

struct DatasetSpec {
  /// "file:line".
  std::string place;
  PodName name;
  SourceSpec source;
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

struct PodSpec {
  /// The folder of the pod's file, with its closing slash; empty for the working directory.
  std::string folder;
  std::vector<DatasetSpec> datasets;
  std::vector<ViewSpec> views;
  /// What the pod asks for and does not get, each thing once.
  std::vector<std::string> warnings;
};

}  // namespace hayfork
