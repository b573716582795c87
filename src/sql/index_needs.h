// What a scan asks of a table's indexes, and which of its conditions a given index can take.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "duckdb/query_host.h"

namespace hayfork {

using ConditionList = std::vector<const Condition*>;

/// The ways in which one scan could leave out rows.
struct IndexNeeds {
  /// Takes the scan's filter and order, and the noted joins whose keys are not in that filter.
  static IndexNeeds Of(const BoundScan& scan);

  /// A relaxed predicate.
  Predicate filter;
  std::vector<JoinNote> joins;
  /// Each has at least one sort key.
  std::vector<std::shared_ptr<FirstRows>> first_rows;

  /// Returns the conditions of the filter and of the joins, at any depth.
  ConditionList Conditions() const;
  /// Returns the fields of those conditions, each once.
  std::vector<FieldRef> TestedFields() const;
  /// Returns the tested fields, and the first sort key of each order.
  std::vector<FieldRef> Fields() const;
};

/// Appends the conditions that `predicate` joins by AND to `conditions`, and its ORs to `ors`.
void SplitConjunction(const Predicate& predicate, ConditionList* conditions,
                      std::vector<const Predicate*>* ors);

/// Returns those of `conditions` that are on `field`.
ConditionList ConditionsOn(const FieldRef& field, Conjunction conditions);

/// Returns those of `conditions`, which all hold, by which `index` can narrow a scan.
ConditionList ConditionsServed(const IndexDefinition& index, Conjunction conditions);

/// Whether `index` can narrow the scan by a condition of one of its joins.
bool ServesJoin(const IndexDefinition& index, const IndexNeeds& needs);

}  // namespace hayfork
