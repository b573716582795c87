#include "format/json_text.h"

#include <algorithm>
#include <cmath>

#include <arrow/util/value_parsing.h>
#include <nlohmann/json.hpp>

#include "format/number_text.h"

namespace hayfork {
namespace {

/// Copies one JSON document. Each method returns false at a syntax error. It does not recurse,
/// because a document may nest to any depth.
class DocumentCopier {
 public:
  DocumentCopier(std::string_view json, std::string& out) : rest_(json), out_(out) {}

  bool Copy() {
    do {
      if (closers_.ends_with('}') && !(CopyString() && CopySign(':'))) return false;
      const bool is_object = CopySign('{');
      if (is_object || CopySign('[')) {
        closers_ += is_object ? '}' : ']';
        if (!IsAt(closers_.back())) continue;
      } else if (!(IsAt('"') ? CopyString() : CopyWord())) {
        return false;
      }
      if (!EndValue()) return false;
    } while (!closers_.empty());
    SkipBlanks();
    return rest_.empty();
  }

 private:
  void SkipBlanks() {
    const auto is_blank = [](char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; };
    rest_.remove_prefix(std::ranges::find_if_not(rest_, is_blank) - rest_.begin());
  }

  bool IsAt(char sign) {
    SkipBlanks();
    return rest_.starts_with(sign);
  }

  bool CopySign(char sign) {
    if (!IsAt(sign)) return false;
    out_ += sign;
    rest_.remove_prefix(1);
    return true;
  }

  /// Copies the brackets that close after a value, and the comma before the next value.
  bool EndValue() {
    for (; !closers_.empty(); closers_.pop_back()) {
      if (CopySign(',')) {
        if (!IsAt(closers_.back())) return true;
        out_.pop_back();
      }
      if (!CopySign(closers_.back())) return false;
    }
    return true;
  }

  bool CopyString() {
    if (!IsAt('"')) return false;
    size_t end = 1;
    bool is_plain = true;
    for (; end < rest_.size() && rest_[end] != '"'; end += rest_[end] == '\\' ? 2 : 1) {
      is_plain &= rest_[end] != '\\' && static_cast<uint8_t>(rest_[end]) >= ' ';
    }
    if (end >= rest_.size()) return false;
    const std::string_view quoted = rest_.substr(0, end + 1);
    rest_.remove_prefix(quoted.size());
    if (is_plain) {
      out_ += quoted;
      return true;
    }
    const auto parsed = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
    if (!parsed.is_string()) return false;
    AppendJsonString(parsed.get_ref<const std::string&>(), out_, kSqlEscapes);
    return true;
  }

  /// Copies a number, `true`, `false` or `null`.
  bool CopyWord() {
    const auto ends_word = [](char c) { return c <= ' ' || c == ',' || c == ']' || c == '}'; };
    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, ends_word));
    rest_.remove_prefix(word.size());
    if (word == "true" || word == "false" || word == "null") {
      out_ += word;
      return true;
    }
    double number = 0;
    if (!arrow::internal::StringToFloat(word.data(), word.size(), '.', &number)) return false;
    const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const auto whole = std::ranges::find_if_not(digits, is_digit) - digits.begin();
    if (whole == 0 && !std::isfinite(number)) {
      AppendJsonString(NonFiniteName(number), out_);
    } else if (whole == 0 || (whole > 1 && digits[0] == '0')) {
      return false;
    } else if (whole == std::ssize(digits) || !std::isfinite(number)) {
      // Integers, and numbers too large for a double, keep their digits.
      out_ += word == "-0" ? digits : word;
    } else {
      AppendJsonFloat(number, out_);
    }
    return true;
  }

  std::string_view rest_;
  std::string& out_;
  /// The closing bracket of each open array and object, the innermost last.
  std::string closers_;
};

}  // namespace

void AppendJsonString(std::string_view text, std::string& out, const JsonEscapes& escapes) {
  const auto special = [](char c) {
    return c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ';
  };
  out += '"';
  while (true) {
    const size_t plain = std::ranges::find_if(text, special) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    out += '\\';
    if (c >= ' ') {
      out += c;
    } else if (escapes.short_escapes.find(c) != std::string_view::npos) {
      out += "btnvfr"[c - '\b'];
    } else {
      AppendHex(text.substr(plain, 1), escapes.upper_case_hex, out += "u00");
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void AppendJsonDocument(std::string_view json, std::string& out) {
  const size_t start = out.size();
  if (DocumentCopier(json, out).Copy()) return;
  out.resize(start);
  AppendJsonString(json, out, kSqlEscapes);
}

}  // namespace hayfork
