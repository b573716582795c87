// The one shape of query that the lookup lane takes:
//
//   SELECT * | column [AS name], ... | aggregate [AS name], ...  FROM table | 'path'
//   WHERE column comparison value | column IN (value, ...) | column BETWEEN value AND value
//       | column LIKE value  [AND ...]  [LIMIT n]

#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table_name.h"
#include "core/predicate/predicate.h"

namespace hayfork {

struct LookupShape {
  /// A value in a test, given by its position among the statement's arguments.
  struct Operand {
    enum Form : uint8_t { kPlain, kNegated, kTrue, kFalse, kDate, kTimestamp, kUuid, kUnhex };
    Form form = kPlain;
    int argument = 0;
  };

  struct Test {
    std::string column;
    /// kEqual with several operands means IN, and no comparison means LIKE.
    std::optional<Comparison> comparison = Comparison::kEqual;
    std::vector<Operand> operands;
  };

  enum class Function : uint8_t { kNone, kCountRows, kCount, kSum, kMin, kMax };

  struct Output {
    Function function = Function::kNone;
    std::string column;
    std::string alias;
  };

  TableName table;
  /// This is empty for `*`.
  std::vector<Output> outputs;
  std::vector<Test> tests;
  std::optional<int> limit;

  /// Returns whether some test is = or IN. Without one, the query is not a key lookup on any table.
  bool pins_a_column() const {
    return std::ranges::any_of(tests, [](auto& t) { return t.comparison == Comparison::kEqual; });
  }
};

/// Parses a LookupText::shape. Returns nothing for any other query, and whenever it is in doubt.
std::optional<LookupShape> ParseLookupShape(std::string_view shape);

}  // namespace hayfork
