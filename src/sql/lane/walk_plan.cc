#include "sql/lane/walk_plan.h"

#include <algorithm>
#include <tuple>

namespace hayfork {
namespace {

bool IsUpperEnd(Comparison comparison) {
  return comparison == Comparison::kLess || comparison == Comparison::kLessEqual;
}

bool IsEnd(Comparison comparison) {
  return IsUpperEnd(comparison) || IsUpperEnd(Mirror(comparison));
}

bool IsInclusive(Comparison comparison) {
  return comparison == Comparison::kLessEqual || comparison == Comparison::kGreaterEqual;
}

class WalkPlanner {
 public:
  WalkPlanner(int table, const IndexDefinition& index, const LookupStage& stage)
      : table_(table), fields_(index.fields), stage_(stage) {}

  std::optional<WalkPlan> Plan(std::span<const LookupOutput> aggregates) {
    for (size_t i = 0; i < fields_.size() && walk_.equal.size() == i; ++i) {
      const auto test =
          std::ranges::find_if(stage_.tests, [&](auto& t) { return IsEquality(t, i); });
      if (test != stage_.tests.end()) walk_.equal.push_back(test->slot);
    }
    for (const LookupCondition& test : stage_.tests) {
      ReadEnd(test);
      walk_.holds_tested_fields &= test.field.table != table_ || IsOnFields(test);
    }
    const bool has_range =
        !walk_.equal.empty() || !walk_.lower.slots.empty() || !walk_.upper.slots.empty();
    if (!rejects_null_) walk_.nulls = OrderedRange::kLast;
    if (!ReadExtremes(aggregates) && !ReadOrder() && !has_range) return std::nullopt;
    return std::move(walk_);
  }

 private:
  /// The position of the first field that is not fixed.
  size_t next() const { return walk_.equal.size(); }

  bool Is(const LookupField& field, size_t i) const {
    return i < fields_.size() && field.table == table_ && field.field == fields_[i];
  }
  bool Compares(const LookupCondition& test, size_t i) const {
    return test.kind == LookupCondition::kCompare && Is(test.field, i) &&
           test.operands.size() == 1 && test.operands[0].form != LookupOperand::kList;
  }
  bool IsEquality(const LookupCondition& test, size_t i) const {
    return Compares(test, i) && test.comparison == Comparison::kEqual;
  }

  bool IsOnFields(const LookupCondition& test) const {
    if (test.has_field()) {
      return test.kind == LookupCondition::kColumns
                 ? test.other.table != table_
                 : !test.has_pattern() && std::ranges::count(fields_, test.field.field) > 0;
    }
    return std::ranges::all_of(test.children, [&](const auto& each) { return IsOnFields(each); });
  }

  void Offer(Comparison comparison, WalkPlan::End end) {
    WalkPlan::End& held = IsUpperEnd(comparison) ? walk_.upper : walk_.lower;
    if (end.slots.size() > held.slots.size()) held = std::move(end);
  }

  void ReadEnd(const LookupCondition& test) {
    if (test.kind == LookupCondition::kIsNotNull && Is(test.field, next())) rejects_null_ = true;
    if (Compares(test, next()) && IsEnd(test.comparison)) {
      Offer(test.comparison, {{test.slot}, IsInclusive(test.comparison)});
      rejects_null_ = true;
    } else if (test.kind == LookupCondition::kRow && IsEnd(test.comparison)) {
      WalkPlan::End end;
      for (const LookupCondition& member : test.children) {
        if (!Is(member.field, next() + end.slots.size())) break;
        end.slots.push_back(member.slot);
      }
      end.inclusive = IsInclusive(test.comparison) || end.slots.size() < test.children.size();
      rejects_null_ |= !end.slots.empty() && IsUpperEnd(test.comparison);
      Offer(test.comparison, std::move(end));
    } else if (test.kind == LookupCondition::kOr && test.children.size() == 2) {
      ReadKeyset(test.children[0], test.children[1]);
      ReadKeyset(test.children[1], test.children[0]);
    }
  }

  /// Reads `a < x OR (a = y AND b < z)`.
  void ReadKeyset(const LookupCondition& beyond, const LookupCondition& tie) {
    if (!Compares(beyond, next()) || !IsEnd(beyond.comparison) || IsInclusive(beyond.comparison) ||
        tie.kind != LookupCondition::kAnd) {
      return;
    }
    const auto same =
        std::ranges::find_if(tie.children, [&](auto& t) { return IsEquality(t, next()); });
    if (same == tie.children.end()) return;
    WalkPlan::End end{{beyond.slot}, /*inclusive=*/true, same->slot};
    for (const LookupCondition& second : tie.children) {
      if (end.slots.size() == 1 && Compares(second, next() + 1) && IsEnd(second.comparison) &&
          IsUpperEnd(second.comparison) == IsUpperEnd(beyond.comparison)) {
        end.slots.push_back(second.slot);
        end.inclusive = IsInclusive(second.comparison);
      }
    }
    rejects_null_ = true;
    Offer(beyond.comparison, std::move(end));
  }

  bool ReadExtremes(std::span<const LookupOutput> aggregates) {
    std::vector<bool> directions;
    for (const LookupOutput& output : aggregates) {
      if (output.kind == LookupOutput::kConstant) continue;
      const bool is_max = output.kind == LookupOutput::kMax;
      if ((!is_max && output.kind != LookupOutput::kMin) || !Is(output.field, next())) return false;
      if (std::ranges::count(directions, is_max) == 0) directions.push_back(is_max);
    }
    if (directions.empty()) return false;
    walk_.goal = WalkPlan::kExtremes;
    walk_.directions = std::move(directions);
    walk_.nulls = OrderedRange::kLeftOut;
    return true;
  }

  bool ReadOrder() {
    if (!stage_.window.limit) return false;
    for (const LookupSortKey& key : stage_.order) {
      const auto fixed = std::span(fields_).first(next());
      if (key.field.table == table_ && std::ranges::count(fixed, key.field.field) > 0) continue;
      const bool is_first = walk_.sorted_by.empty();
      // Within a tie of the earlier fields, an ascending walk meets the NULLs last.
      walk_.sorts_fully = Is(key.field, next() + walk_.sorted_by.size()) &&
                          (is_first || (key.descending == walk_.directions[0] &&
                                        (key.descending || !key.nulls_first)));
      if (!walk_.sorts_fully) break;
      walk_.sorted_by.push_back(key.field.field.column);
      if (is_first) {
        walk_.directions = {key.descending};
        if (!rejects_null_ && key.nulls_first) walk_.nulls = OrderedRange::kFirst;
      } else if (key.descending && !key.nulls_first) {
        walk_.early_nulls.push_back(key.field.field.column);
      }
    }
    if (!walk_.sorted_by.empty()) walk_.goal = WalkPlan::kFirstRows;
    return !walk_.sorted_by.empty();
  }

  const int table_;
  const std::vector<FieldRef>& fields_;
  const LookupStage& stage_;
  WalkPlan walk_;
  /// Whether no row passes that is NULL in the first field that is not fixed.
  bool rejects_null_ = false;
};

}  // namespace

std::optional<WalkPlan> PlanWalk(int table, const TableDefinition& definition,
                                 const LookupStage& stage,
                                 std::span<const LookupOutput> aggregates) {
  const auto merit = [](const WalkPlan& walk) {
    return std::tuple(walk.equal.size(), walk.goal != WalkPlan::kAllRows, walk.sorts_fully,
                      walk.lower.slots.size() + walk.upper.slots.size());
  };
  std::optional<WalkPlan> best;
  for (size_t i = 0; i < definition.indexes.size(); ++i) {
    if (!OrderedRows::CanWalk(*definition.indexes[i])) continue;
    std::optional<WalkPlan> walk =
        WalkPlanner(table, *definition.indexes[i], stage).Plan(aggregates);
    if (!walk || (best && merit(*walk) <= merit(*best))) continue;
    walk->index = i;
    best = std::move(walk);
  }
  return best;
}

}  // namespace hayfork
