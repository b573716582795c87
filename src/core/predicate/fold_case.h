// The case folding that all indexes use, and the lower case that an index on lower(x) holds.
//
// SQL has several foldings: lower(), upper() and ILIKE map single code points, and a regular
// expression's (?i) has classes of its own. This one treats characters as equal if any of those
// does (İ ı I i, ſ S s, ς σ Σ), so it can prove only that text does not match. It follows Unicode
// 15.1 from its own table, whatever version the system's libraries have.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hayfork {

/// Folds each code point separately. ASCII becomes lower case, and bytes that are not UTF-8 stay.
std::string FoldCase(std::string_view text);

/// Folds into `out` and returns the length. `out` needs room for `text`, since folding never
/// lengthens.
size_t FoldCase(std::string_view text, char* out);

/// Does exactly what SQL's lower() does, from a table of its own too. Bytes that are not UTF-8
/// stay.
std::string LowerCase(std::string_view text);
/// Does the same, and reuses the memory of `lowered`.
void LowerCase(std::string_view text, std::string* lowered);

/// Returns `text` without any partial character at either end. If `text` occurs in a longer text,
/// then the fold of the result occurs in the fold of that text.
std::string_view WholeCharacters(std::string_view text);

}  // namespace hayfork
