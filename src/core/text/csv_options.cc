#include "core/text/csv_options.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/text/time_format.h"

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

/// Of a format such as `%d/%m/%Y`, only the order and the year's length count, so that a time may
/// follow the date. Any other format must match as it stands.
arrow::Status SetDateFormat(const std::string& given, CsvOptions& options) {
  std::string format = given;
  const size_t marks =
      std::erase_if(format, [](char c) { return c == '-' || c == '/' || c == '.'; });
  const bool short_years = format.find('y') != std::string::npos;
  std::ranges::replace(format, 'y', 'Y');
  std::optional<DateOrder> order;
  if (format == "%Y%m%d") order = DateOrder::kYearFirst;
  if (format == "%d%m%Y" || format == "%d%b%Y") order = DateOrder::kDayFirst;
  if (format == "%m%d%Y") order = DateOrder::kMonthFirst;
  if (!order || marks < 2) return CheckTimeFormat(options.time_formats[0] = given);
  options.date_order = order;
  options.short_years = short_years;
  return arrow::Status::OK();
}

arrow::Status SetDelimiter(const std::string& value, CsvOptions& options) {
  if (value.size() > 1 && value != "\\t" && value.find_first_of("\r\n") == std::string::npos) {
    options.delimiter = value.front();
    options.delimiter_rest = value.substr(1);
    return arrow::Status::OK();
  }
  return OptionCharacter(value, false).Value(&options.delimiter);
}

}  // namespace

CsvTarget CsvTarget::Of(std::string name, std::string sql_type) {
  const std::string upper = AsciiUpper(sql_type);
  const std::string word = upper.substr(0, upper.find_first_of(" ("));
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  Kind kind = kOther;
  if (is_any({"VARCHAR", "TEXT", "STRING", "CHAR", "BPCHAR", "BLOB", "BYTEA"})) {
    kind = kText;
  } else if (word.starts_with("TIME") || is_any({"DATE", "DATETIME"})) {
    kind = kTime;
  } else if ((word.find("INT") != std::string::npos && word != "INTERVAL") ||
             word.starts_with("FLOAT") || is_any({"DOUBLE", "REAL", "DECIMAL", "DEC", "NUMERIC"})) {
    kind = kNumber;
  }
  return {std::move(name), std::move(sql_type), upper.ends_with(']') ? kOther : kind};
}

bool CsvOptions::Has(std::string_view name) { return !CsvOptions().Set(name, "").IsKeyError(); }

arrow::Status CsvOptions::Set(std::string_view name, const std::string& value) {
  given += fmt::format("{}={},", name, Quote(value, '\''));
  if (name == "header") return OptionFlag(value).Value(&header);
  if (name == "all_varchar") return OptionFlag(value).Value(&all_varchar);
  if (name == "delimiter" || name == "delim" || name == "sep" || name == "separator") {
    return SetDelimiter(value, *this);
  }
  if (name == "ignore_errors") return OptionFlag(value).Value(&ignore_errors);
  if (name == "null_padding") return OptionFlag(value).Value(&null_padding);
  if (name == "allow_quoted_nulls") return OptionFlag(value).Value(&allow_quoted_nulls);
  if (name == "comment") return OptionCharacter(value, true).Value(&comment);
  if (name == "quote") return OptionCharacter(value, true).Value(&quote);
  if (name == "escape") return OptionCharacter(value, true).Value(&escape);
  if (name == "nullstr" || name == "null") {
    nullstr = value;
  } else if (name == "decimal_separator") {
    if (value != "." && value != ",") return Invalid("expected a point or a comma");
    decimal_separator = value.front();
  } else if (name == "thousands") {
    if (value != "." && value != ",") return Invalid("expected a point or a comma");
    decimal_separator = value == "," ? '.' : ',';
  } else if (name == "dateformat" || name == "date_format") {
    return SetDateFormat(value, *this);
  } else if (name == "timestampformat" || name == "timestamp_format") {
    return CheckTimeFormat(time_formats[1] = value);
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
    return arrow::Status::KeyError("there is no option \"", name, "\"");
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
