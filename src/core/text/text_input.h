// Reads a text file as UTF-8, after undoing its compression and its declared encoding.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "core/text/decoder.h"

namespace arrow::util {
class Codec;
}

namespace hayfork {

class TextInput {
 public:
  /// Opens a file, and detects its compression from its first bytes, whatever its name says.
  /// `counters` must outlive the result.
  static arrow::Result<TextInput> Open(FileSystem& files, const FileInfo& file, TextDecoder decoder,
                                       IoCounters& counters);

  /// Appends the next block of text. At the end of the file it appends nothing and returns false.
  arrow::Result<bool> Read(std::string& text);

  /// Returns "gzip", "zstd" or "uncompressed".
  std::string_view compression() const { return compression_; }
  const TextDecoder& decoder() const { return decoder_; }

 private:
  explicit TextInput(TextDecoder decoder) : decoder_(std::move(decoder)) {}

  TextDecoder decoder_;
  std::string_view compression_ = "uncompressed";
  std::shared_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> bytes_;
  bool done_ = false;
};

/// Reads a whole UTF-8 file of settings or SQL, whose text may take up to `most_bytes`. Errors name
/// the file.
arrow::Result<std::string> ReadTextFile(FileSystem& files, const std::string& path,
                                        int64_t most_bytes);

}  // namespace hayfork
