// Reads the conditions that are made of simpler ones: those that test a condition's truth, that
// hold a CASE or a COALESCE, or that compare rows.

#pragma once

#include <functional>
#include <optional>

#include "core/predicate/predicate.h"
#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

class WrappedConditions {
 public:
  using Reader = std::function<Predicate(const duckdb::Expression&)>;

  /// `read` translates any condition on a table of `schema`, and may call Read in turn.
  WrappedConditions(duckdb::ClientContext& context, const arrow::Schema& schema, Reader read)
      : context_(context), schema_(schema), read_(std::move(read)) {}

  /// Returns nothing unless `condition` has one of these forms.
  std::optional<Predicate> Read(const duckdb::Expression& condition);

 private:
  std::optional<Predicate> TestOfTruth(const duckdb::Expression& condition);
  std::optional<Predicate> ByBranches(const duckdb::Expression& condition);
  std::optional<Predicate> TestOfRow(const duckdb::Expression& condition);
  std::optional<Predicate> CompareRows(const duckdb::Expression& left, duckdb::ExpressionType type,
                                       const duckdb::Expression& right);

  // Each of these returns a predicate that is true at least where the thing in its name is so.

  Predicate WhereNull(const duckdb::Expression& value) const;
  Predicate WherePartIs(const duckdb::Expression& part, Comparison comparison,
                        const duckdb::Value& value);
  Predicate WhereRowIs(const Expressions& parts, Comparison comparison,
                       const duckdb::vector<duckdb::Value>& values);

  duckdb::ClientContext& context_;
  const arrow::Schema& schema_;
  const Reader read_;
  /// How many copies of the present condition are being read, one for each choice of branches.
  size_t copies_ = 1;
};

/// Returns the parts of a row such as `(a, b)`, each under its share of a cast of the row. Returns
/// none for any other expression.
Expressions PartsOfRow(duckdb::ClientContext& context, const duckdb::Expression& row);

}  // namespace hayfork::planning
