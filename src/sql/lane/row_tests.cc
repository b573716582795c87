#include "sql/lane/row_tests.h"

#include <algorithm>
#include <numeric>

#include "core/predicate/field_values.h"
#include "core/predicate/text_pattern.h"
#include "sql/lane/operand_key.h"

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

/// Compares two values that have keys of one type.
int CompareValues(const ColumnView& a, int64_t row_a, const ColumnView& b, int64_t row_b) {
  if (a.is_word() && b.is_word()) {
    const uint64_t word_a = a.Word(row_a);
    const uint64_t word_b = b.Word(row_b);
    return word_a < word_b ? -1 : static_cast<int>(word_a != word_b);
  }
  KeyBuffer buffer_a;
  KeyBuffer buffer_b;
  return a.KeyAt(row_a, buffer_a).compare(b.KeyAt(row_b, buffer_b));
}

}  // namespace

bool RowTests::MakeKeys(const LookupPlan& plan, const LookupText& text,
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

bool RowTests::Holds(const LookupTest& test, const ColumnView& column, int64_t offset) const {
  if (column.IsNull(offset)) return test.kind == LookupTest::kIsNull;
  if (test.slot < 0) return test.kind == LookupTest::kIsNotNull;
  KeyBuffer buffer;
  const std::string_view key = column.KeyAt(offset, buffer);
  const std::vector<Key>& keys = keys_[test.slot];
  if (test.has_pattern()) return MatchesPlainLike(key, keys[0]) == (test.kind == LookupTest::kLike);
  if (keys.size() != 1) return std::binary_search(keys.begin(), keys.end(), key);
  return Satisfies(key.compare(keys[0]), test.comparison);
}

bool RowTests::HoldsInside(const LookupTest& test, RowRef row) {
  const FieldRef& field = test.field.field;
  const auto one = row.fragment->batch()->column_data()[field.column]->Slice(row.offset, 1);
  const arrow::Result<FieldValues> value = ExtractField(*one, field.path);
  status_ &= value.status();
  return value.ok() && Holds(test, ColumnView(*value->data), 0);
}

int RowTests::CompareWithRow(const LookupTest& test, const RowRef* row) const {
  for (const LookupTest& member : test.children) {
    const RowRef at = row[member.field.table];
    const ColumnView& column = at.fragment->column(member.field.field.column);
    if (column.IsNull(at.offset)) return 1;
    KeyBuffer buffer;
    const int sign = column.KeyAt(at.offset, buffer).compare(keys_[member.slot][0]);
    if (sign != 0) return sign;
  }
  return 0;
}

bool RowTests::Passes(const LookupTest& test, const RowRef* row) {
  if (test.kind == LookupTest::kAnd) return PassesAll(test.children, row);
  if (test.kind == LookupTest::kOr) {
    return std::ranges::any_of(test.children, [&](const auto& each) { return Passes(each, row); });
  }
  if (test.kind == LookupTest::kRow) return Satisfies(CompareWithRow(test, row), test.comparison);
  const RowRef at = row[test.field.table];
  if (test.field.field.is_nested()) return HoldsInside(test, at);
  const ColumnView& column = at.fragment->column(test.field.field.column);
  if (test.kind != LookupTest::kColumns) return Holds(test, column, at.offset);
  const RowRef other_at = row[test.other.table];
  const ColumnView& other = other_at.fragment->column(test.other.field.column);
  return !column.IsNull(at.offset) && !other.IsNull(other_at.offset) &&
         Satisfies(CompareValues(column, at.offset, other, other_at.offset), test.comparison);
}

bool RowTests::PassesAll(std::span<const LookupTest> tests, const RowRef* row) {
  return std::ranges::all_of(tests, [&](const LookupTest& test) { return Passes(test, row); });
}

Predicate RowTests::PredicateOf(const LookupTest& test) const {
  const FieldRef& field = test.field.field;
  switch (test.kind) {
    case LookupTest::kCompare:
      if (test.comparison == Comparison::kEqual) return Predicate::In(field, keys_[test.slot]);
      return Predicate::Compare(field, test.comparison, keys_[test.slot][0]);
    case LookupTest::kLike:
      return LikePredicate(field, keys_[test.slot][0], std::nullopt, false);
    case LookupTest::kIsNull:
      return Predicate::IsNull(field);
    case LookupTest::kIsNotNull:
      return Predicate::IsNotNull(field);
    case LookupTest::kAnd:
      return PredicateOf(test.children);
    case LookupTest::kOr: {
      std::vector<Predicate> alternatives;
      for (const LookupTest& each : test.children) alternatives.push_back(PredicateOf(each));
      return Predicate::Or(std::move(alternatives));
    }
    default:
      return Predicate::Unknown();
  }
}

Predicate RowTests::PredicateOf(std::span<const LookupTest> tests) const {
  Predicate all = Predicate::True();
  for (const LookupTest& test : tests) all.children.push_back(PredicateOf(test));
  return all;
}

int CompareInColumn(RowRef a, RowRef b, int column) {
  const ColumnView& view_a = a.fragment->column(column);
  const ColumnView& view_b = b.fragment->column(column);
  const int null_a = view_a.IsNull(a.offset) ? 1 : 0;
  const int null_b = view_b.IsNull(b.offset) ? 1 : 0;
  return null_a + null_b > 0 ? null_a - null_b : CompareValues(view_a, a.offset, view_b, b.offset);
}

void RowSorter::DropDuplicates(std::span<const LookupSortKey> columns, size_t width,
                               std::vector<RowRef>* rows) {
  Sort(columns, width, SIZE_MAX, rows);
  size_t kept = 0;
  for (size_t at = 0; at < rows->size(); at += width) {
    const auto repeats = [&](const LookupSortKey& key) {
      const auto& [table, field] = key.field;
      return CompareInColumn((*rows)[at + table], (*rows)[kept - width + table], field.column) == 0;
    };
    if (kept > 0 && std::ranges::all_of(columns, repeats)) continue;
    for (size_t i = 0; i < width; ++i) (*rows)[kept++] = (*rows)[at + i];
  }
  rows->resize(kept);
}

void RowSorter::Sort(std::span<const LookupSortKey> order, size_t width, size_t most,
                     std::vector<RowRef>* rows) {
  positions_.resize(rows->size() / width);
  std::iota(positions_.begin(), positions_.end(), 0);
  for (const uint32_t position : positions_) {
    const RowRef row = (*rows)[position * width + order[0].field.table];
    row.fragment->column(order[0].field.field.column).Prefetch(row.offset);
  }
  const auto less = [&](uint32_t i, uint32_t j) {
    for (const auto& [field, descending, nulls_first] : order) {
      const RowRef a = (*rows)[i * width + field.table];
      const RowRef b = (*rows)[j * width + field.table];
      const int sign = CompareInColumn(a, b, field.field.column);
      if (sign == 0) continue;
      const RowRef greater = sign > 0 ? a : b;
      const bool is_null = greater.fragment->column(field.field.column).IsNull(greater.offset);
      return (sign > 0) == (is_null ? nulls_first : descending);
    }
    return i < j;
  };
  if (std::ranges::is_sorted(positions_, less)) return;
  std::ranges::sort(positions_, less);
  positions_.resize(std::min(most, positions_.size()));
  unsorted_ = *rows;
  rows->resize(positions_.size() * width);
  for (size_t i = 0; i < positions_.size(); ++i) {
    std::copy_n(&unsorted_[positions_[i] * width], width, &(*rows)[i * width]);
  }
}

}  // namespace hayfork
