// Matches the names of columns, or of a struct's members, across files.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace hayfork {

inline constexpr int kNoMatch = -1;

/// Returns the place in `known` of each of `names`, or kNoMatch. Exact spellings are matched first,
/// and then those that differ in case. No place is given twice.
std::vector<int> MatchNames(std::span<const std::string> names, std::span<const std::string> known);

/// Appends to `known` those of `names` that have no match in it.
void AddNewNames(std::span<const std::string> names, std::vector<std::string>* known);

/// Returns the names of a struct's members as its file spells them. SQL cannot tell `k` from `K`,
/// so a stored type calls the second `K_1`.
std::vector<std::string> MemberSpellings(const arrow::DataType& type);

}  // namespace hayfork
