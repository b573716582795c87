// Appends JSON strings and documents to a string.

#pragma once

#include <string>
#include <string_view>

namespace hayfork {

/// Says how the control characters in a JSON string are escaped. All ways mean the same.
struct JsonEscapes {
  /// These characters get a short escape such as `\n`. The others get `\u00XX`.
  std::string_view short_escapes;
  bool upper_case_hex = false;
};

inline constexpr JsonEscapes kPortableEscapes{"\n"};
/// The escapes of DuckDB's to_json.
inline constexpr JsonEscapes kSqlEscapes{"\b\t\n\f\r", true};

void AppendJsonString(std::string_view text, std::string& out,
                      const JsonEscapes& escapes = kPortableEscapes);

/// Appends a value of SQL's type JSON as strict JSON on one line, with its numbers and strings
/// spelled as DuckDB's to_json spells them. That type also admits trailing commas, which are
/// dropped, and NaN and the infinities, which become strings. A file may hold text that is not
/// JSON in such a column; that text becomes one string.
void AppendJsonDocument(std::string_view json, std::string& out);

}  // namespace hayfork
