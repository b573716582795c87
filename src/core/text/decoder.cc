#include "core/text/decoder.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether `text`, which the first `bytes` of a file gave, shows that they have another encoding.
/// Many encodings accept almost any bytes, so iconv alone cannot tell.
bool IsMisread(std::string_view bytes, std::string_view text) {
  constexpr std::string_view kSeparators = "\n\r\t,;\"";
  constexpr std::string_view kSwappedMark = "\xEF\xBF\xBE";
  constexpr size_t kMarkAndLetterBytes = 12;
  if (bytes.starts_with(kByteOrderMark)) return !text.starts_with(kByteOrderMark);
  // UTF-16 that is read a byte at a time has a NUL beside each letter.
  const bool is_marked = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (text.substr(0, is_marked ? kMarkAndLetterBytes : 2).find('\0') != text.npos) return true;
  if (is_marked) return text.starts_with(kSwappedMark);
  // With the wrong width or byte order, each separator becomes part of another character.
  return bytes.find_first_of(kSeparators) != bytes.npos &&
         text.find_first_of(kSeparators) == text.npos;
}

}  // namespace

arrow::Result<TextDecoder> TextDecoder::Make(const std::string& encoding, std::string remedy) {
  TextDecoder decoder;
  decoder.encoding_ = encoding.empty() ? "UTF-8" : encoding;
  decoder.remedy_ = std::move(remedy);
  // After a slash, iconv takes orders to drop what it cannot read.
  if (encoding.find('/') == std::string::npos) {
    iconv_t opened =
        iconv_open("UTF-8", SameName(encoding, "latin-1") ? "LATIN1" : decoder.encoding_.c_str());
    if (reinterpret_cast<intptr_t>(opened) != -1) {
      decoder.converter_ = std::shared_ptr<void>(opened, iconv_close);
      return decoder;
    }
  }
  return Invalid("the encoding \"{}\" is not known; `iconv -l` lists those that are", encoding);
}

bool TextDecoder::is_utf8() const {
  return SameName(encoding_, "UTF-8") || SameName(encoding_, "UTF8");
}

arrow::Status TextDecoder::Feed(std::string_view bytes, bool last, std::string& text) {
  constexpr size_t kLongestCharacter = 4;
  held_ += bytes;
  const size_t before = text.size();
  // A converter may hold a letter back, to see whether an accent follows.
  size_t room = (is_utf8() ? 1 : kLongestCharacter) * (held_.size() + kLongestCharacter);
  text.resize(before + room);
  char* in = held_.data();
  char* out = text.data() + before;
  size_t left = held_.size();
  const bool stopped = left > 0 && iconv(converter_.get(), &in, &left, &out, &room) == SIZE_MAX;
  bool failed = stopped && (errno != EINVAL || last);
  if (last) iconv(converter_.get(), nullptr, nullptr, &out, &room);
  text.resize(text.size() - room);

  if (text.size() > before && !std::exchange(started_, true)) {
    const std::string_view start = std::string_view(text).substr(before);
    had_mark_ = start.starts_with(kByteOrderMark);
    if (IsMisread({held_.data(), in}, start)) {
      text.resize(before);
      failed = true;
    } else if (had_mark_) {
      text.erase(before, kByteOrderMark.size());
    }
  }
  held_.erase(0, held_.size() - left);
  line_ += std::ranges::count(std::string_view(text).substr(before), '\n');
  return failed ? Invalid("line {} is not valid {}; {}", line_, encoding_, remedy_)
                : arrow::Status::OK();
}

}  // namespace hayfork
