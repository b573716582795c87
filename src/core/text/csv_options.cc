#include "core/text/csv_options.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {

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

arrow::Result<TextInput> CsvOptions::Open(const FileInfo& file, std::string_view function,
                                          IoCounters& counters) const {
  const std::string example = place == kCopy ? "(ENCODING 'windows-1252')"
                              : place == kPod
                                  ? "csv_encoding: windows-1252"
                                  : fmt::format("{}(path, encoding = 'windows-1252')", function);
  const std::string remedy =
      "name the file's encoding, such as utf-16, utf-16be or shift_jis, as in " + example;
  ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, TextDecoder::Make(encoding, remedy));
  return TextInput::Open(LocalFileSystem(), file, std::move(decoder), counters);
}

std::string CsvOptions::HowToSet(std::string_view name) const {
  if (place == kCopy) {
    return fmt::format("set COPY's option {}", name == "nullstr" ? "NULL" : AsciiUpper(name));
  }
  if (place == kQuery) return fmt::format("set {} in read_csv()", name);
  return fmt::format("set csv_{} in params", name == "header" ? "has_header" : name);
}

}  // namespace hayfork
