#include "io/text/csv_options.h"

#include <charconv>

#include "base/error.h"
#include "base/names.h"

namespace hayfork {
namespace {

arrow::Result<bool> OptionFlag(const std::string& value) {
  if (SameName(value, "true") || value == "1") return true;
  if (SameName(value, "false") || value == "0") return false;
  return Invalid("\"{}\" is not one of true, false", value);
}

/// A tab may be written `\t`.
arrow::Result<char> OptionCharacter(const std::string& value, bool may_be_empty) {
  if (value == "\\t") return '\t';
  if (value.empty() && may_be_empty) return '\0';
  if (value.size() == 1 && value != "\n" && value != "\r") return value.front();
  return Invalid("expected one ASCII character");
}

/// Only the order of its three parts, and the year's length, count.
arrow::Status SetDateFormat(std::string format, CsvOptions& options) {
  std::erase_if(format, [](char c) { return c == '-' || c == '/' || c == '.'; });
  options.short_years = format.find('y') != std::string::npos;
  std::ranges::replace(format, 'y', 'Y');
  if (format == "%Y%m%d") options.date_order = DateOrder::kYearFirst;
  if (format == "%d%m%Y" || format == "%d%b%Y") options.date_order = DateOrder::kDayFirst;
  if (format == "%m%d%Y") options.date_order = DateOrder::kMonthFirst;
  return options.date_order ? arrow::Status::OK()
                            : Invalid("expected a format such as %d/%m/%Y or %m-%d-%y");
}

}  // namespace

arrow::Status CsvOptions::Set(std::string_view name, const std::string& value) {
  given += fmt::format("{}={},", name, Quote(value, '\''));
  if (name == "header") return OptionFlag(value).Value(&header);
  if (name == "all_varchar") return OptionFlag(value).Value(&all_varchar);
  if (name == "delimiter" || name == "delim" || name == "sep" || name == "separator") {
    return OptionCharacter(value, false).Value(&delimiter);
  }
  if (name == "quote") return OptionCharacter(value, true).Value(&quote);
  if (name == "escape") return OptionCharacter(value, true).Value(&escape);
  if (name == "nullstr" || name == "null") {
    nullstr = value;
  } else if (name == "decimal_separator") {
    if (value != "." && value != ",") return Invalid("expected a point or a comma");
    decimal_separator = value.front();
  } else if (name == "dateformat" || name == "date_format") {
    // Without marks between its parts, a date would be taken for a number.
    const bool marked = value.size() >= std::string_view("%d/%m/%Y").size();
    return SetDateFormat(marked ? value : "", *this);
  } else if (name == "encoding") {
    encoding = value;
    return Decoder().status();
  } else if (name == "skip") {
    const char* end = value.data() + value.size();
    const auto read = std::from_chars(value.data(), end, skip.emplace());
    if (read.ec != std::errc() || read.ptr != end || skip < 0) {
      return Invalid("expected a number of lines");
    }
  } else {
    return Invalid("there is no option \"{}\"", name);
  }
  return arrow::Status::OK();
}

arrow::Result<TextDecoder> CsvOptions::Decoder(std::string_view function) const {
  const std::string example = place == kCopy ? "(ENCODING 'windows-1252')"
                              : place == kPod
                                  ? "csv_encoding: windows-1252"
                                  : fmt::format("{}(path, encoding = 'windows-1252')", function);
  return TextDecoder::Make(
      encoding,
      fmt::format("name the file's encoding, such as utf-16 or shift_jis, as in {}", example));
}

std::string CsvOptions::HowToSet(std::string_view name) const {
  if (place == kCopy) {
    return fmt::format("set COPY's option {}", name == "nullstr" ? "NULL" : AsciiUpper(name));
  }
  if (place == kQuery) return fmt::format("set {} in read_csv()", name);
  return fmt::format("set csv_{} in params", name == "header" ? "has_header" : name);
}

}  // namespace hayfork
