// Turns the bytes of a text file into UTF-8.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Passes bytes through iconv as they arrive, and drops a byte-order mark at their start.
class TextDecoder {
 public:
  /// Makes a decoder. `encoding` is a name that iconv knows, or empty for UTF-8. `remedy` ends the
  /// error message about bytes that are not in that encoding.
  static arrow::Result<TextDecoder> Make(const std::string& encoding = "",
                                         std::string remedy = "save it as UTF-8");

  /// Decodes the next bytes and appends them to `text`. They may end within a character unless they
  /// are the `last`. After an error, `text` has everything before the bad byte.
  arrow::Status Feed(std::string_view bytes, bool last, std::string& text);

  bool is_utf8() const;
  bool had_mark() const { return had_mark_; }

 private:
  TextDecoder() = default;

  std::string encoding_;
  std::string remedy_;
  std::shared_ptr<void> converter_;
  bool started_ = false;
  bool had_mark_ = false;
  /// The start of a character whose other bytes have not arrived.
  std::string held_;
  int64_t line_ = 1;
};

}  // namespace hayfork
