// Reads the expressions of a bound plan as a lookup's fields, operands and tests.

#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <variant>

#include "duckdb/lookup/read_lookup.h"
#include "duckdb/plan/bridge.h"

namespace hayfork::lookup {

/// Is thrown at the first thing that the lane cannot do. Its message names that thing.
struct NotALookup : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What a column of some step of the plan stands for. A condition is the result of `= ANY(list)`.
using Meaning = std::variant<LookupOutput, LookupCondition>;

class ConditionBinder {
 public:
  /// It notes in `reading` which arguments may vary, and finds the tables there.
  ConditionBinder(duckdb::ClientContext& context, LookupReading& reading)
      : context_(context), reading_(reading) {}

  void Define(duckdb::TableIndex table, size_t column, Meaning meaning);
  /// Returns null unless `expression` is a column that has been defined as an output.
  const LookupOutput* OutputOf(const duckdb::Expression& expression) const;
  /// Returns the whole column that `expression` is, if it is one.
  std::optional<LookupField> ColumnOf(const duckdb::Expression& expression) const;

  /// Notes that the query holds only for the present values of the arguments in `expression`,
  /// whatever other uses they have.
  void PinArguments(const duckdb::Expression& expression);
  /// Returns an array of the one value of `expression`, or null unless that is a plain constant.
  /// It pins the arguments that it evaluates.
  std::shared_ptr<arrow::Array> ConstantOf(const duckdb::Expression& expression,
                                           bool may_be_null = false);

  /// Appends the tests that AND joins in `condition`.
  void ReadInto(const duckdb::Expression& condition, std::vector<LookupCondition>* tests);
  LookupCondition Compare(const duckdb::Expression& left, duckdb::ExpressionType type,
                          const duckdb::Expression& right, bool negated = false);
  /// Reads `value = ANY(list)`.
  LookupCondition IsInList(const duckdb::Expression& value, const duckdb::Expression& list);

 private:
  struct TypedField {
    LookupField field;
    duckdb::LogicalType type;
  };

  const Meaning* MeaningOf(const duckdb::Expression& expression) const;
  /// Returns the field that `expression` reads, perhaps under casts that change no value.
  std::optional<TypedField> FieldOf(const duckdb::Expression& expression);
  TypedField RequireField(const duckdb::Expression& expression);
  LookupOperand OperandOf(const duckdb::Expression& expression, const duckdb::LogicalType& field);
  /// Appends the operands that `||` joins in `pattern`.
  void ReadPattern(const duckdb::Expression& pattern, const duckdb::LogicalType& field,
                   std::vector<LookupOperand>* parts);
  LookupCondition CompareRows(const duckdb::Expression& fields, Comparison comparison,
                              const duckdb::Expression& values);
  LookupCondition Read(const duckdb::Expression& condition, bool negated);
  LookupCondition ReadIn(const planning::Expressions& operands, bool negated);

  duckdb::ClientContext& context_;
  LookupReading& reading_;
  std::map<std::pair<duckdb::idx_t, size_t>, Meaning> meanings_;
  std::set<int> pinned_;
};

}  // namespace hayfork::lookup
