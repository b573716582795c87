#include "core/text/text_input.h"

#include <algorithm>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "core/base/error.h"

namespace hayfork {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNotText[] = {
    {"PK\x03\x04", "it is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "it is a workbook; save the sheet as CSV"},
    {"PAR1\x15", "it is Parquet; give it a name that ends in .parquet"},
    {"ARROW1", "it is an Arrow file, which SQL does not read; register it from Python or C++"},
    {"\xFD\x37zXZ", "its compression, xz, is not supported; use gzip or zstd"},
    {"BZh91AY&", "its compression, bzip2, is not supported; use gzip or zstd"}};

}  // namespace

arrow::Result<TextInput> TextInput::Open(FileSystem& files, const FileInfo& file,
                                         TextDecoder decoder, IoCounters& counters) {
  constexpr int64_t kSignatureBytes = 8;
  // Unchecked, so that a log can be read while it grows.
  ARROW_ASSIGN_OR_RAISE(auto opened, files.OpenImmutable(file, counters));
  ARROW_ASSIGN_OR_RAISE(const auto first,
                        opened->Read({0, std::min(file.size, kSignatureBytes)}, counters));
  const std::string_view signature(*first);
  for (const auto& [start, cause] : kNotText) {
    if (signature.starts_with(start)) return Invalid("{}", cause);
  }
  TextInput input(std::move(decoder));
  input.bytes_ = AsArrowFile(std::move(opened), counters);
  const bool gzip = signature.starts_with("\x1F\x8B");
  if (!gzip && !signature.starts_with("\x28\xB5\x2F\xFD")) return input;
  input.compression_ = gzip ? "gzip" : "zstd";
  ARROW_ASSIGN_OR_RAISE(input.codec_, arrow::util::Codec::Create(gzip ? arrow::Compression::GZIP
                                                                      : arrow::Compression::ZSTD));
  ARROW_ASSIGN_OR_RAISE(input.bytes_,
                        arrow::io::CompressedInputStream::Make(input.codec_.get(), input.bytes_));
  return input;
}

arrow::Result<bool> TextInput::Read(std::string& text) {
  constexpr int64_t kBlockBytes = 256 << 10;
  const size_t before = text.size();
  while (!done_ && text.size() == before) {
    ARROW_ASSIGN_OR_RAISE(const auto block, bytes_->Read(kBlockBytes));
    done_ = block->size() == 0;
    ARROW_RETURN_NOT_OK(decoder_.Feed(std::string_view(*block), done_, text));
  }
  return text.size() > before;
}

arrow::Result<std::string> ReadTextFile(FileSystem& files, const std::string& path,
                                        int64_t most_bytes) {
  IoCounters counters;
  ARROW_ASSIGN_OR_RAISE(const auto file, files.Open(path, counters));
  ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, TextDecoder::Make());
  ARROW_ASSIGN_OR_RAISE(TextInput input, At(path, TextInput::Open(files, file->info(),
                                                                  std::move(decoder), counters)));
  std::string text;
  for (bool more = true; more;) {
    ARROW_ASSIGN_OR_RAISE(more, At(path, input.Read(text)));
    if (std::ssize(text) > most_bytes) {
      return Invalid("{}: the file is larger than the limit of {} MiB", path, most_bytes >> 20);
    }
  }
  return text;
}

}  // namespace hayfork
