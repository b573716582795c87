#include "sql/index_needs.h"

#include <algorithm>

#include "core/index/kind.h"

namespace hayfork {
namespace {

void AddAllConditions(const Predicate& predicate, ConditionList* conditions) {
  if (predicate.kind == Predicate::kCondition) conditions->push_back(&predicate.condition);
  for (const Predicate& child : predicate.children) AddAllConditions(child, conditions);
}

void AddFieldOnce(const FieldRef& field, std::vector<FieldRef>* fields) {
  if (std::ranges::count(*fields, field) == 0) fields->push_back(field);
}

/// `holding` has the conditions of the ANDs above `predicate`, which do not count by themselves.
bool ServesPartOf(const IndexDefinition& index, const Predicate& predicate, ConditionList holding) {
  const size_t inherited = holding.size();
  std::vector<const Predicate*> ors;
  SplitConjunction(predicate, &holding, &ors);
  const Conjunction own = Conjunction(holding).subspan(inherited);
  if (std::ranges::find_first_of(own, ConditionsServed(index, holding)) != own.end()) return true;
  return std::ranges::any_of(ors, [&](const Predicate* any) {
    return std::ranges::any_of(
        any->children, [&](const Predicate& side) { return ServesPartOf(index, side, holding); });
  });
}

}  // namespace

IndexNeeds IndexNeeds::Of(const BoundScan& scan) {
  const ScanFilter& filter = scan.final_filters().rows;
  IndexNeeds needs{Relax(Predicate::And({filter.predicate, filter.hint}))};
  if (scan.notes) needs.joins = scan.notes->joins;
  if (scan.filters_with_keys) {
    std::erase_if(needs.joins, [](const JoinNote& join) { return join.gives_keys; });
  }
  const auto has_order = [](const auto& first) { return !first->order().empty(); };
  if (std::ranges::all_of(scan.first_rows, has_order)) needs.first_rows = scan.first_rows;
  return needs;
}

ConditionList IndexNeeds::Conditions() const {
  ConditionList conditions;
  AddAllConditions(filter, &conditions);
  for (const JoinNote& join : joins) AddAllConditions(join.shape, &conditions);
  return conditions;
}

std::vector<FieldRef> IndexNeeds::TestedFields() const {
  std::vector<FieldRef> fields;
  for (const Condition* condition : Conditions()) AddFieldOnce(condition->field, &fields);
  return fields;
}

std::vector<FieldRef> IndexNeeds::Fields() const {
  std::vector<FieldRef> fields = TestedFields();
  for (const auto& first : first_rows) AddFieldOnce(first->order().front().field, &fields);
  return fields;
}

void SplitConjunction(const Predicate& predicate, ConditionList* conditions,
                      std::vector<const Predicate*>* ors) {
  if (predicate.kind == Predicate::kCondition) return conditions->push_back(&predicate.condition);
  if (predicate.kind == Predicate::kOr) return ors->push_back(&predicate);
  for (const Predicate& term : predicate.children) SplitConjunction(term, conditions, ors);
}

ConditionList ConditionsOn(const FieldRef& field, Conjunction conditions) {
  ConditionList own;
  for (const Condition* condition : conditions) {
    if (condition->field == field) own.push_back(condition);
  }
  return own;
}

ConditionList ConditionsServed(const IndexDefinition& index, Conjunction conditions) {
  const IndexKind& kind = *index.kind;
  const auto is_foreign = [&](const Condition* condition) {
    const Condition::Test test = condition->test;
    if (test == Condition::kIn) return false;
    const bool tests_null = test == Condition::kIsNull || test == Condition::kIsNotNull;
    return !kind.Serves(tests_null ? Condition::kRange : test);
  };
  const auto fixes = [](const Condition* condition) {
    return condition->test == Condition::kIn || condition->test == Condition::kIsNull;
  };
  ConditionList served;
  for (const FieldRef& field : index.fields) {
    ConditionList own = ConditionsOn(field, conditions);
    std::erase_if(own, is_foreign);
    if (own.empty() && !kind.orders_rows) return {};
    served.insert(served.end(), own.begin(), own.end());
    if (std::ranges::none_of(own, fixes)) break;
  }
  return served;
}

bool ServesJoin(const IndexDefinition& index, const IndexNeeds& needs) {
  ConditionList holding;
  std::vector<const Predicate*> ors;
  SplitConjunction(needs.filter, &holding, &ors);
  for (const JoinNote& join : needs.joins) SplitConjunction(join.shape, &holding, &ors);
  return std::ranges::any_of(
      needs.joins, [&](const JoinNote& join) { return ServesPartOf(index, join.shape, holding); });
}

}  // namespace hayfork
