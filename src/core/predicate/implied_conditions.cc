#include "core/predicate/implied_conditions.h"

#include <algorithm>
#include <utility>

#include "core/predicate/field_function.h"
#include "core/predicate/fold_case.h"

namespace hayfork {
namespace {

/// An n-gram index declines a longer list.
constexpr size_t kMostKeysToSearchFor = 1024;

/// Returns `tuples` with `computed` in place of its argument, or null if one has no result.
std::shared_ptr<const KeyTuples> ComputeInTuples(const KeyTuples& tuples, const FieldRef& computed,
                                                 const FieldFunction& function) {
  auto result = std::make_shared<KeyTuples>(tuples);
  const size_t width = tuples.fields.size();
  const size_t place =
      std::ranges::find(tuples.fields, computed.Argument()) - tuples.fields.begin();
  result->fields[place] = computed;
  for (size_t i = place; i < tuples.keys.size(); i += width) {
    if (!function.compute(tuples.keys[i], &result->keys[i])) return nullptr;
  }
  return result;
}

Predicate ListOfResults(const Condition& list, const FieldRef& computed) {
  const FieldFunction& function = *FindFieldFunction(computed.path.back().kind);
  std::vector<Key> keys(list.keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!function.compute(list.keys[i], &keys[i])) return Predicate::True();
  }
  Predicate results = Predicate::In(computed, std::move(keys));
  if (list.tuples) results.condition.tuples = ComputeInTuples(*list.tuples, computed, function);
  return results;
}

/// Whether a range holds exactly the texts that start with some whole characters.
bool IsPrefixRange(const Condition& range) {
  return range.lower && range.upper && !range.upper->inclusive &&
         KeyAfterPrefix(range.lower->key) == range.upper->key &&
         WholeCharacters(range.lower->key) == range.lower->key;
}

/// Returns what a condition on x implies for `computed`, which is a function of x.
Predicate ImpliedForResult(const Condition& condition, const FieldRef& computed) {
  if (condition.test == Condition::kIn) return ListOfResults(condition, computed);
  if (condition.test == Condition::kIsNull) return Predicate::IsNull(computed);
  if (computed.path.back().kind != FieldStep::kLower) return Predicate::True();
  // Each character is lowered by itself, so a part of the text stays a part.
  if (condition.test == Condition::kContains) {
    return Predicate::Contains(computed, LowerCase(WholeCharacters(condition.needle)),
                               condition.ignore_case);
  }
  if (condition.test == Condition::kRange && IsPrefixRange(condition)) {
    return Predicate::StartsWith(computed, LowerCase(condition.lower->key));
  }
  return Predicate::True();
}

/// Returns what a condition on lower(x) implies for x, which has the same FoldCase.
Predicate ImpliedForArgument(const Condition& condition, const FieldRef& argument) {
  if (condition.test == Condition::kIsNull) return Predicate::IsNull(argument);
  if (condition.test == Condition::kContains) {
    return Predicate::Contains(argument, condition.needle, true);
  }
  if (condition.test != Condition::kIn || condition.keys.size() > kMostKeysToSearchFor) {
    return Predicate::IsNotNull(argument);
  }
  std::vector<Predicate> searches;
  searches.reserve(condition.keys.size());
  for (const Key& key : condition.keys)
    searches.push_back(Predicate::Contains(argument, key, true));
  return Predicate::Or(std::move(searches));
}

/// Returns whether it added anything.
bool AddImplied(Predicate& node, std::span<const FieldRef> indexed) {
  if (node.kind != Predicate::kCondition) {
    bool added = false;
    for (Predicate& child : node.children) added |= AddImplied(child, indexed);
    return added;
  }
  const Condition& condition = node.condition;
  std::vector<Predicate> terms;
  for (const FieldRef& field : indexed) {
    if (field.IsComputedFrom(condition.field)) {
      terms.push_back(ImpliedForResult(condition, field));
    } else if (condition.field.IsComputedFrom(field) &&
               condition.field.path.back().kind == FieldStep::kLower) {
      terms.push_back(ImpliedForArgument(condition, field));
    }
  }
  if (terms.empty()) return false;
  terms.push_back(std::move(node));
  node = Predicate::And(std::move(terms));
  return true;
}

}  // namespace

Predicate AddImpliedConditions(Predicate relaxed, std::span<const FieldRef> indexed) {
  if (AddImplied(relaxed, indexed)) return Relax(relaxed);
  return relaxed;
}

}  // namespace hayfork
