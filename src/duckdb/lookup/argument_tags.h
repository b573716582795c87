// Tags a statement's arguments before it is bound, so that they can be found in its plan.
//
// The binder copies each expression's place in the text to the expression that it makes of it. So a
// tag is a place that no text has. The binder would keep only the value of a LIMIT, so its
// argument is replaced by a tagged parameter that has no value.

#pragma once

#include <optional>
#include <span>

#include <duckdb/parser/query_node.hpp>

#include "duckdb/lookup/read_lookup.h"

namespace hayfork::lookup {

struct ArgumentTag {
  int argument = 0;
  bool is_negated = false;
  /// Whether the statement casts the argument to the type of the tagged expression.
  bool is_cast = false;
};

void TagArguments(duckdb::QueryNode& query, std::span<const ArgumentPlace> arguments);

std::optional<ArgumentTag> TagOf(const duckdb::BaseExpression& expression);

}  // namespace hayfork::lookup
