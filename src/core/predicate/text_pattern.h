// What patterns require of the text that they match.

#pragma once

#include <optional>
#include <string_view>

#include "core/predicate/predicate.h"

namespace hayfork {

/// `field LIKE pattern [ESCAPE escape]`, or ILIKE, read as DuckDB reads it: without ESCAPE no
/// character escapes another.
Predicate LikePredicate(const FieldRef& field, std::string_view pattern, std::optional<char> escape,
                        bool ignore_case);

/// Whether a pattern of LIKE, without ESCAPE, has no wildcard but `%`.
bool IsPlainLike(std::string_view pattern);
/// `text LIKE pattern`, for such a pattern.
bool MatchesPlainLike(std::string_view text, std::string_view pattern);

/// A match of the RE2 expression `pattern`, anywhere in the field or over the whole of it.
/// `options` are the letters that DuckDB's regexp functions take. Syntax that is not understood
/// requires nothing.
Predicate RegexPredicate(const FieldRef& field, std::string_view pattern, std::string_view options);

}  // namespace hayfork
