#include "core/predicate/range_terms.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace hayfork {
namespace {

/// Two terms are intersected range by range, if that makes at most this many pairs.
constexpr size_t kMostRangePairs = 4096;

/// Returns the field of an OR of ranges on one field, or null for any other term. The ranges on a
/// list's elements do not count, since each may hold for another element.
const FieldRef* FieldOfRanges(const Predicate& term) {
  if (term.kind != Predicate::kOr || term.children.empty()) return nullptr;
  const FieldRef& field = term.children.front().condition.field;
  const auto is_range = [&](const Predicate& side) {
    return side.kind == Predicate::kCondition && side.condition.test == Condition::kRange &&
           side.condition.field == field;
  };
  return std::ranges::all_of(term.children, is_range) && !field.is_elements() ? &field : nullptr;
}

/// Returns the range that lies in both, or nothing if its ends cross.
std::optional<Condition> CommonRange(Condition range, const Condition& other) {
  if (other.lower && range.AboveLower(other.lower->key)) range.lower = other.lower;
  if (other.upper && range.BelowUpper(other.upper->key)) range.upper = other.upper;
  if (range.lower && range.upper &&
      !(range.BelowUpper(range.lower->key) && range.AboveLower(range.upper->key))) {
    return std::nullopt;
  }
  return range;
}

/// Returns the intersection of two ORs of ranges, unless it has more ranges than they have.
std::optional<Predicate> CommonRanges(const Predicate& a, const Predicate& b) {
  if (a.children.size() * b.children.size() > kMostRangePairs) return std::nullopt;
  Predicate common = Predicate::False();
  for (const Predicate& left : a.children) {
    for (const Predicate& right : b.children) {
      if (std::optional<Condition> range = CommonRange(left.condition, right.condition)) {
        common.children.push_back({.kind = Predicate::kCondition, .condition = *std::move(range)});
      }
    }
  }
  if (common.children.size() > a.children.size() + b.children.size()) return std::nullopt;
  return common;
}

/// Returns whether it has changed `predicate`.
bool IntersectWithin(Predicate* predicate) {
  bool changed = false;
  std::vector<Predicate>& terms = predicate->children;
  for (Predicate& term : terms) changed |= IntersectWithin(&term);
  if (predicate->kind != Predicate::kAnd) return changed;
  for (size_t i = 0; i < terms.size(); ++i) {
    const FieldRef* own = FieldOfRanges(terms[i]);
    for (size_t k = i + 1; own != nullptr && k < terms.size(); ++k) {
      const FieldRef* other = FieldOfRanges(terms[k]);
      if (other == nullptr || *own != *other) continue;
      if (std::optional<Predicate> common = CommonRanges(terms[i], terms[k])) {
        terms[i] = *std::move(common);
        terms[k] = Predicate::True();
        own = FieldOfRanges(terms[i]);
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace

Predicate IntersectRangeTerms(Predicate relaxed) {
  if (IntersectWithin(&relaxed)) return Relax(relaxed);
  return relaxed;
}

}  // namespace hayfork
