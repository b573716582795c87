#include "support/row_oracle.h"

#include <algorithm>
#include <stdexcept>

#include "core/predicate/fold_case.h"

namespace hayfork {
namespace {

std::optional<bool> Evaluate(const Condition& condition, const std::optional<Key>& key) {
  if (condition.test == Condition::kIsNull) return !key;
  if (condition.test == Condition::kIsNotNull) return key.has_value();
  if (!key) return std::nullopt;
  if (condition.test == Condition::kRange) {
    return condition.AboveLower(*key) && condition.BelowUpper(*key);
  }
  if (condition.test == Condition::kContains) {
    return (condition.ignore_case ? FoldCase(*key).find(FoldCase(condition.needle))
                                  : key->find(condition.needle)) != Key::npos;
  }
  return (std::ranges::count(condition.keys, *key) > 0) == (condition.test == Condition::kIn);
}

}  // namespace

std::optional<bool> Evaluate(const Predicate& predicate, const std::optional<Key>& key) {
  if (predicate.kind == Predicate::kApproximation)
    throw std::logic_error("an estimate has no truth");
  if (predicate.kind == Predicate::kCondition) return Evaluate(predicate.condition, key);
  if (predicate.kind == Predicate::kNot) {
    const std::optional<bool> truth = Evaluate(predicate.children[0], key);
    return truth ? std::optional(!*truth) : std::nullopt;
  }
  const bool decisive = predicate.kind == Predicate::kOr;
  std::optional<bool> result = !decisive;
  for (const Predicate& child : predicate.children) {
    const std::optional<bool> truth = Evaluate(child, key);
    if (truth == decisive) return decisive;
    if (!truth) result = std::nullopt;
  }
  return result;
}

}  // namespace hayfork
