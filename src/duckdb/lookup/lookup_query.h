// Says what a query means, in the terms that the lookup lane can run. It includes none of DuckDB's
// headers.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/predicate.h"
#include "hayfork/value.h"

namespace hayfork {

/// A value in a test. An argument is one of the statement's literals and parameters, which are
/// counted together from 0.
struct LookupOperand {
  enum Form : uint8_t {
    kPlain,
    kNegated,
    kTrue,
    kFalse,
    kDate,
    kTimestamp,
    kUuid,
    kUnhex,
    kLower,  ///< the argument in lower case
    kIp,
    kList,   ///< each element of the argument
    kFixed,  ///< `value`, and no argument
  };

  Form form = kPlain;
  int argument = 0;
  /// If this is not 0, a cast fails on a number whose digits, without the point, are further from
  /// 0.
  int64_t largest = 0;
  Value value;
};

/// A field of one of the query's tables.
struct LookupField {
  int table = 0;
  FieldRef field;

  bool operator==(const LookupField&) const = default;
};

/// A condition on rows. There is no NOT, so NULL and false need not be told apart.
struct LookupCondition {
  enum Kind : uint8_t {
    kCompare,  ///< `field comparison operand`; with kEqual, there may be any number of operands
    kLike,     ///< the pattern is the operands, end to end
    kNotLike,
    kIsNull,
    kIsNotNull,
    kColumns,  ///< `field comparison other`
    kRow,      ///< `(a, b) comparison (x, y)`, with a kCompare for each pair; NULL is the greatest
    kAnd,
    kOr,
  };

  Kind kind = kCompare;
  LookupField field;
  Comparison comparison = Comparison::kEqual;
  std::vector<LookupOperand> operands;
  LookupField other;
  std::vector<LookupCondition> children;
  /// Where the lane keeps the operands' keys. The lane's planner sets this.
  int slot = -1;

  /// Whether it tests `field` itself. Otherwise it is made of its children.
  bool has_field() const { return kind != kRow && kind != kAnd && kind != kOr; }
  bool has_pattern() const { return kind == kLike || kind == kNotLike; }
};

struct LookupSortKey {
  LookupField field;
  bool descending = false;
  bool nulls_first = false;
};

/// The count of a LIMIT or an OFFSET.
struct LookupCount {
  /// The argument that holds the count, or -1 if it is `fixed`.
  int argument = -1;
  int64_t fixed = 0;
  int64_t largest = int64_t{1} << 60;
};

struct LookupWindow {
  std::optional<LookupCount> limit;
  std::optional<LookupCount> offset;

  bool cuts() const { return limit || offset; }
};

struct LookupJoin {
  int table = 0;
  /// Whether it is a left join, whose condition is `on`. An inner join's is among the stage's
  /// tests.
  bool is_left = false;
  std::vector<LookupCondition> on;
};

/// A part of a query that ends at a LIMIT. It joins tables to the rows of the stage before it,
/// tests the rows, drops duplicates, sorts the rest and cuts them.
struct LookupStage {
  std::vector<LookupJoin> joins;
  std::vector<LookupCondition> tests;
  std::vector<LookupSortKey> order;
  LookupWindow window;
  /// The columns of a SELECT DISTINCT.
  std::vector<LookupField> distinct;
};

struct LookupOutput {
  enum Kind : uint8_t { kColumn, kConstant, kCountRows, kExists, kCount, kSum, kMin, kMax };

  Kind kind = kColumn;
  /// A whole column.
  LookupField field;
  /// The output's name. If it is absent, the output has the name of its column.
  std::optional<std::string> name;
  /// For kConstant, an array of one value.
  std::shared_ptr<arrow::Array> constant;

  bool reads_column() const { return kind == kColumn || kind >= kCount; }
};

struct LookupQuery {
  std::vector<LookupStage> stages;
  std::vector<LookupOutput> outputs;
  /// Whether the outputs make one row of all the rows. `window` then applies to that row.
  bool aggregates = false;
  LookupWindow window;
};

}  // namespace hayfork
