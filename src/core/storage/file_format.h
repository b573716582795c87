// The format of a file that is to be written or imported, by the ending of its name.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

struct NamedFormat {
  /// One of csv, tsv, txt, json, jsonl, parquet and arrow. Empty if the name tells nothing.
  std::string_view format;
  /// The name goes on with `.gz` or `.zst`.
  bool is_compressed = false;
};

/// Fails on the ending of a well-known format that Hayfork neither reads nor writes, such as
/// `.xlsx`. `remedy` ends that message.
arrow::Result<NamedFormat> FormatNamedBy(std::string_view path, std::string_view remedy);

}  // namespace hayfork
