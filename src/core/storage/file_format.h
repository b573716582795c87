// Tells the format of a file from the ending of its name.

#pragma once

#include <string_view>

#include <arrow/result.h>

namespace hayfork {

struct NamedFormat {
  /// This is one of csv, tsv, txt, json, jsonl, parquet and arrow, or empty if the name tells
  /// nothing.
  std::string_view format;
  /// Whether the name ends in a further `.gz` or `.zst`.
  bool is_compressed = false;
};

/// Returns the format that `path` names. Fails on the ending of a well-known format that Hayfork
/// neither reads nor writes, such as `.xlsx`, with a message that ends in `remedy`.
arrow::Result<NamedFormat> FormatNamedBy(std::string_view path, std::string_view remedy);

/// Whether a file of this name in a table's folder is taken for Parquet. It is if FormatNamedBy
/// says so, or if it is named as Hive, Trino and Spark name their parts, often without an
/// extension.
bool MayBeParquet(std::string_view name);

}  // namespace hayfork
