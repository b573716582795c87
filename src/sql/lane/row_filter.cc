#include "sql/lane/row_filter.h"

#include <algorithm>

#include "core/predicate/field_values.h"
#include "core/predicate/text_pattern.h"
#include "sql/lane/operand_key.h"
#include "sql/lane/row_sorter.h"

namespace hayfork {
namespace {

/// Applies a comparison to the sign of a difference.
bool Satisfies(int sign, Comparison comparison) {
  // clang-format off
  switch (comparison) {
    case Comparison::kEqual: return sign == 0;
    case Comparison::kNotEqual: return sign != 0;
    case Comparison::kLess: return sign < 0;
    case Comparison::kLessEqual: return sign <= 0;
    case Comparison::kGreater: return sign > 0;
    case Comparison::kGreaterEqual: return sign >= 0;
  }
  // clang-format on
  return false;
}

}  // namespace

bool RowFilter::MakeKeys(const LookupPlan& plan, const LookupText& text,
                         std::span<const Value> parameters) {
  status_ = arrow::Status::OK();
  if (keys_.size() < plan.slots.size()) keys_.resize(plan.slots.size());
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    const LookupPlan::Slot& slot = plan.slots[i];
    std::vector<Key>& keys = keys_[i];
    keys.clear();
    for (const Key& key : slot.fixed_keys) keys.push_back(key);
    for (const LookupOperand& operand : slot.operands) {
      if (!AppendKeys(operand, text.arguments, parameters, slot.type, &keys)) return false;
    }
    if (slot.is_pattern) {
      for (size_t part = 1; part < keys.size(); ++part) keys[0] += keys[part];
      keys.resize(1);
      if (!IsPlainLike(keys[0])) return false;
    }
    if (keys.size() > 1) std::ranges::sort(keys);
  }
  return true;
}

bool RowFilter::Holds(const LookupCondition& test, const ColumnView& column, int64_t offset) const {
  if (column.IsNull(offset)) return test.kind == LookupCondition::kIsNull;
  if (test.slot < 0) return test.kind == LookupCondition::kIsNotNull;
  KeyBuffer buffer;
  const std::string_view key = column.KeyAt(offset, buffer);
  const std::vector<Key>& keys = keys_[test.slot];
  if (test.has_pattern())
    return MatchesPlainLike(key, keys[0]) == (test.kind == LookupCondition::kLike);
  if (keys.size() != 1) return std::binary_search(keys.begin(), keys.end(), key);
  return Satisfies(key.compare(keys[0]), test.comparison);
}

bool RowFilter::HoldsInside(const LookupCondition& test, RowRef row) {
  const FieldRef& field = test.field.field;
  const auto one = row.fragment->batch()->column_data()[field.column]->Slice(row.offset, 1);
  const arrow::Result<FieldValues> value = ExtractField(*one, field.path);
  status_ &= value.status();
  return value.ok() && Holds(test, ColumnView(*value->data), 0);
}

int RowFilter::CompareWithRow(const LookupCondition& test, const RowRef* row) const {
  for (const LookupCondition& member : test.children) {
    const RowRef at = row[member.field.table];
    const ColumnView& column = at.fragment->column(member.field.field.column);
    if (column.IsNull(at.offset)) return 1;
    KeyBuffer buffer;
    const int sign = column.KeyAt(at.offset, buffer).compare(keys_[member.slot][0]);
    if (sign != 0) return sign;
  }
  return 0;
}

bool RowFilter::Passes(const LookupCondition& test, const RowRef* row) {
  if (test.kind == LookupCondition::kAnd) return PassesAll(test.children, row);
  if (test.kind == LookupCondition::kOr) {
    return std::ranges::any_of(test.children, [&](const auto& each) { return Passes(each, row); });
  }
  if (test.kind == LookupCondition::kRow)
    return Satisfies(CompareWithRow(test, row), test.comparison);
  const RowRef at = row[test.field.table];
  if (test.field.field.is_nested()) return HoldsInside(test, at);
  const ColumnView& column = at.fragment->column(test.field.field.column);
  if (test.kind != LookupCondition::kColumns) return Holds(test, column, at.offset);
  const RowRef other_at = row[test.other.table];
  const ColumnView& other = other_at.fragment->column(test.other.field.column);
  return !column.IsNull(at.offset) && !other.IsNull(other_at.offset) &&
         Satisfies(CompareValues(column, at.offset, other, other_at.offset), test.comparison);
}

bool RowFilter::PassesAll(std::span<const LookupCondition> tests, const RowRef* row) {
  return std::ranges::all_of(tests, [&](const LookupCondition& test) { return Passes(test, row); });
}

Predicate RowFilter::PredicateOf(const LookupCondition& test) const {
  const FieldRef& field = test.field.field;
  switch (test.kind) {
    case LookupCondition::kCompare:
      if (test.comparison == Comparison::kEqual) return Predicate::In(field, keys_[test.slot]);
      return Predicate::Compare(field, test.comparison, keys_[test.slot][0]);
    case LookupCondition::kLike:
      return LikePredicate(field, keys_[test.slot][0], std::nullopt, false);
    case LookupCondition::kIsNull:
      return Predicate::IsNull(field);
    case LookupCondition::kIsNotNull:
      return Predicate::IsNotNull(field);
    case LookupCondition::kAnd:
      return PredicateOf(test.children);
    case LookupCondition::kOr: {
      std::vector<Predicate> alternatives;
      alternatives.reserve(test.children.size());
      for (const LookupCondition& each : test.children) alternatives.push_back(PredicateOf(each));
      return Predicate::Or(std::move(alternatives));
    }
    default:
      return Predicate::Unknown();
  }
}

Predicate RowFilter::PredicateOf(std::span<const LookupCondition> tests) const {
  Predicate all = Predicate::True();
  for (const LookupCondition& test : tests) all.children.push_back(PredicateOf(test));
  return all;
}

}  // namespace hayfork
