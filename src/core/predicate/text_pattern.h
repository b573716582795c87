// Translates LIKE patterns and regular expressions into predicates on the text that they match.

#pragma once

#include <optional>
#include <string_view>

#include "core/predicate/predicate.h"

namespace hayfork {

/// Translates `field LIKE pattern [ESCAPE escape]`, or ILIKE. As in DuckDB, there is no escape
/// character without ESCAPE.
Predicate LikePredicate(const FieldRef& field, std::string_view pattern, std::optional<char> escape,
                        bool ignore_case);

/// Returns what `field ILIKE pattern` requires of `lower(field)`: one value, a prefix, or nothing.
/// The predicate is true wherever the match is.
Predicate LowerCaseRequiredBy(const FieldRef& field, std::string_view pattern,
                              std::optional<char> escape);

/// Returns whether a LIKE pattern without ESCAPE has no wildcard other than `%`.
bool IsPlainLike(std::string_view pattern);
/// Evaluates `text LIKE pattern`, for a pattern that IsPlainLike accepts.
bool MatchesPlainLike(std::string_view text, std::string_view pattern);

/// Translates a match of the RE2 expression `pattern`, whether anywhere in the field or over all of
/// it. `options` are the letters that DuckDB's regexp functions take. Syntax that is not understood
/// rules out no row.
Predicate RegexPredicate(const FieldRef& field, std::string_view pattern, std::string_view options);

}  // namespace hayfork
