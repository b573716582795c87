// A binary id that is compared with its hex digits matches nothing, which is easily taken for an
// answer.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/table/table.h"

namespace hayfork {

/// Whether it is as many hex digits as an id of 8, 16, 20 or 32 bytes has.
bool LooksLikeHexId(std::string_view bytes);

/// The bytes that pairs of hex digits stand for; nothing for other text.
std::optional<std::string> Unhex(std::string_view digits);

std::string DescribeHexMistake(std::string_view field, std::string_view digits);

/// A warning if `predicate` compares a binary field with such digits, unless the table's first rows
/// show that the field holds values of that length. `context` is null for a table in memory.
std::optional<std::string> FindHexMistake(const Table& table, const Predicate& predicate,
                                          const ReadContext* context);

}  // namespace hayfork
