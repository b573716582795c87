#include "core/predicate/predicate.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace hayfork {
namespace {

Predicate Leaf(Condition condition) {
  return {.kind = Predicate::kCondition, .condition = std::move(condition)};
}

void SortKeys(std::vector<Key>& keys) {
  if (keys.size() > 64 &&
      std::ranges::all_of(keys, [](const Key& key) { return key.size() == 8; })) {
    // Words sort several times faster than strings do.
    std::vector<uint64_t> words(keys.size());
    std::ranges::transform(keys, words.begin(),
                           [](const Key& key) { return LoadWord(key.data()); });
    std::ranges::sort(words);
    for (size_t i = 0; i < keys.size(); ++i) StoreWord(words[i], keys[i].data());
  } else {
    std::ranges::sort(keys);
  }
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

/// Returns a predicate that is true on every row where `condition` is false.
Predicate WhereFalse(Condition condition) {
  switch (condition.test) {
    case Condition::kIn:
      condition.test = Condition::kNotIn;
      return Leaf(std::move(condition));
    case Condition::kNotIn:
      condition.test = Condition::kIn;
      return Leaf(std::move(condition));
    case Condition::kIsNotNull:
      return Predicate::IsNull(condition.field);
    case Condition::kIsNull:
    case Condition::kContains:
      return Leaf({.field = condition.field, .test = Condition::kIsNotNull});
    case Condition::kRange:
      break;
  }
  std::vector<Predicate> sides;
  if (const auto& end = condition.lower) {
    sides.push_back(Predicate::Compare(
        condition.field, end->inclusive ? Comparison::kLess : Comparison::kLessEqual, end->key));
  }
  if (const auto& end = condition.upper) {
    sides.push_back(Predicate::Compare(
        condition.field, end->inclusive ? Comparison::kGreater : Comparison::kGreaterEqual,
        end->key));
  }
  return Predicate::Or(std::move(sides));
}

Predicate Relax(const Predicate& predicate, bool negated) {
  switch (predicate.kind) {
    case Predicate::kNot:
      return Relax(predicate.children[0], !negated);
    case Predicate::kApproximation:
      return Relax(predicate.children[negated ? 1 : 0], false);
    case Predicate::kCondition:
      if (negated) return Relax(WhereFalse(predicate.condition), false);
      if (predicate.condition.test == Condition::kIn && predicate.condition.keys.empty()) {
        return Predicate::False();
      }
      return predicate;
    case Predicate::kAnd:
    case Predicate::kOr:
      break;
  }
  const bool all = (predicate.kind == Predicate::kAnd) != negated;
  Predicate result = all ? Predicate::True() : Predicate::False();
  for (const Predicate& child : predicate.children) {
    Predicate relaxed = Relax(child, negated);
    if (all ? relaxed.is_false() : relaxed.is_true()) return relaxed;
    if (relaxed.kind == result.kind) {
      std::ranges::move(relaxed.children, std::back_inserter(result.children));
    } else {
      result.children.push_back(std::move(relaxed));
    }
  }
  if (!all) JoinLists(result.children);
  if (result.children.size() == 1) return std::move(result.children[0]);
  return result;
}

}  // namespace

Comparison Mirror(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kMirrored[] = {kEqual,        kNotEqual, kGreater,
                                      kGreaterEqual, kLess,     kLessEqual};
  return kMirrored[static_cast<int>(comparison)];
}

Comparison Opposite(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kOpposed[] = {kNotEqual, kEqual, kGreaterEqual, kGreater, kLessEqual, kLess};
  return kOpposed[static_cast<int>(comparison)];
}

Predicate Predicate::And(std::vector<Predicate> children) { return {kAnd, std::move(children)}; }

Predicate Predicate::Or(std::vector<Predicate> children) { return {kOr, std::move(children)}; }

Predicate Predicate::Not(Predicate child) {
  Predicate result{kNot};
  result.children.push_back(std::move(child));
  return result;
}

Predicate Predicate::Approximate(Predicate if_true, Predicate if_false) {
  Predicate result{kApproximation};
  result.children.push_back(std::move(if_true));
  result.children.push_back(std::move(if_false));
  return result;
}

Predicate Predicate::Compare(const FieldRef& field, Comparison comparison, Key key) {
  using enum Comparison;
  Condition condition{.field = field, .test = Condition::kRange};
  if (comparison == kEqual || comparison == kNotEqual) {
    condition.test = comparison == kEqual ? Condition::kIn : Condition::kNotIn;
    condition.keys.push_back(std::move(key));
  } else if (comparison == kLess || comparison == kLessEqual) {
    condition.upper = Bound{std::move(key), comparison == kLessEqual};
  } else {
    condition.lower = Bound{std::move(key), comparison == kGreaterEqual};
  }
  return Leaf(std::move(condition));
}

Predicate Predicate::In(const FieldRef& field, std::vector<Key> keys) {
  SortKeys(keys);
  return Leaf({.field = field, .test = Condition::kIn, .keys = std::move(keys)});
}

Predicate Predicate::IsNull(const FieldRef& field) {
  return Leaf({.field = field, .test = Condition::kIsNull});
}

Predicate Predicate::PrefixRange(const FieldRef& field, std::string_view prefix) {
  Condition range{.field = field, .test = Condition::kRange, .lower = Bound{Key(prefix)}};
  if (std::optional<Key> after = KeyAfterPrefix(prefix)) {
    range.upper = Bound{std::move(*after), false};
  }
  return Leaf(std::move(range));
}

Predicate Predicate::StartsWith(const FieldRef& field, std::string_view prefix) {
  // The range says it all, but an n-gram index needs it said as a substring.
  const Predicate exact = PrefixRange(field, prefix);
  return Approximate(And({exact, Contains(field, std::string(prefix), false)}), Not(exact));
}

Predicate Predicate::Contains(const FieldRef& field, std::string needle, bool ignore_case) {
  return Leaf({.field = field,
               .test = Condition::kContains,
               .needle = std::move(needle),
               .ignore_case = ignore_case});
}

void JoinLists(std::vector<Predicate>& alternatives) {
  const auto is_list = [](const Predicate& p) {
    return p.kind == Predicate::kCondition && p.condition.test == Condition::kIn;
  };
  std::vector<Predicate> joined;
  std::vector<size_t> lists;
  for (Predicate& next : alternatives) {
    if (is_list(next)) {
      const auto same = std::ranges::find_if(
          lists, [&](size_t i) { return joined[i].condition.field == next.condition.field; });
      if (same != lists.end()) {
        std::ranges::move(next.condition.keys, std::back_inserter(joined[*same].condition.keys));
        joined[*same].condition.tuples = nullptr;
        continue;
      }
      lists.push_back(joined.size());
    }
    joined.push_back(std::move(next));
  }
  for (size_t i : lists) SortKeys(joined[i].condition.keys);
  alternatives = std::move(joined);
}

Predicate Relax(const Predicate& predicate) { return Relax(predicate, false); }

}  // namespace hayfork
