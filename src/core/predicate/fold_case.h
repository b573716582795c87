// The one case fold of indexes.
//
// SQL has several: lower(), upper() and ILIKE map single code points, and a regular expression's
// (?i) has classes of its own. This fold joins whatever any of them joins (İ ı I i, ſ S s, ς σ Σ),
// so it can tell only what cannot match. It follows Unicode 15.1 by a table of its own, whatever
// the system's libraries know.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hayfork {

/// Folds each code point by itself; ASCII goes to lower case. Bytes that are not UTF-8 stay.
std::string FoldCase(std::string_view text);

/// The same into `out`, which needs room for `text`: folding never lengthens. Returns the length.
size_t FoldCase(std::string_view text, char* out);

/// `text` without a partial character at either end. Where `text` is part of a longer text, the
/// fold of this much is part of the longer one's fold.
std::string_view WholeCharacters(std::string_view text);

}  // namespace hayfork
