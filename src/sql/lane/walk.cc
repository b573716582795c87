// The methods of RowFinder that walk a `sorted` index.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sql/lane/row_finder.h"

namespace hayfork {
namespace {

/// How many rows a walk may read beyond those that it wants. In storage, each may cost a page.
constexpr int64_t kMostSpareRowsInMemory = 2048;
constexpr int64_t kMostSpareRowsInStorage = 64;

constexpr const char* kIndexIsIncomplete = "the sorted index does not cover every row";

int64_t MostSpareRows(const Table& table) {
  return table.lies_in_memory() ? kMostSpareRowsInMemory : kMostSpareRowsInStorage;
}

std::string_view FirstParts(std::string_view tuple, size_t count) {
  std::string_view rest = tuple;
  for (size_t i = 0; i < count; ++i) TakePart(&rest);
  return tuple.substr(0, tuple.size() - rest.size());
}

}  // namespace

bool RowFinder::MakeRange(const WalkPlan& walk, OrderedRange* range) {
  parts_.clear();
  for (const auto* slots : {&walk.equal, &walk.lower.slots, &walk.upper.slots}) {
    for (const int slot : *slots) parts_.emplace_back(filter_.keys(slot)[0]);
  }
  for (const WalkPlan::End* end : {&walk.lower, &walk.upper}) {
    if (end->same_as_first >= 0 &&
        filter_.keys(end->same_as_first)[0] != filter_.keys(end->slots[0])[0]) {
      return GiveWay("the two sides of an OR start at different values");
    }
  }
  const std::span<const std::string_view> keys = parts_;
  *range = {
      .equal = keys.first(walk.equal.size()),
      .lower = {keys.subspan(walk.equal.size(), walk.lower.slots.size()), walk.lower.inclusive},
      .upper = {keys.last(walk.upper.slots.size()), walk.upper.inclusive},
      .nulls = walk.nulls};
  return true;
}

arrow::Result<bool> RowFinder::Walk(const Step& step, size_t wanted) {
  const WalkPlan& plan = *step.walk;
  LookupSource& source = found_->sources[step.table];
  const Table& table = source.table();
  if (!table.lies_in_memory() && !plan.holds_tested_fields) {
    return GiveWay("a condition tests a column that the sorted index lacks");
  }
  if (plan.goal == WalkPlan::kFirstRows && std::cmp_greater(wanted, kMostLookupRows)) {
    return GiveWay(fmt::format("LIMIT and OFFSET come to over {} rows", kMostLookupRows));
  }
  OrderedRange range;
  if (!MakeRange(plan, &range)) return false;
  for (const bool descending : plan.directions) {
    range.descending = descending;
    OrderedRows walk(table, table.indexes()[plan.index], range, source.context.get());
    ARROW_ASSIGN_OR_RAISE(
        const bool done,
        plan.goal == WalkPlan::kAllRows
            ? WalkAll(step, walk)
            : WalkFirst(step, walk, plan.goal == WalkPlan::kExtremes ? 1 : wanted));
    if (!done) return false;
  }
  walk_stopped_ &= plan.goal == WalkPlan::kFirstRows;
  source.index = plan.index;
  return true;
}

arrow::Result<bool> RowFinder::WalkAll(const Step& step, OrderedRows& walk) {
  const int64_t most = MostSpareRows(found_->sources[step.table].table());
  std::vector<RowId>& numbers = candidates_.rows;
  numbers.clear();
  ARROW_ASSIGN_OR_RAISE(const bool ordered, walk.Next(most + 1, &numbers));
  if (!ordered) return GiveWay(kIndexIsIncomplete);
  if (std::ssize(numbers) > most) return TooManyRows(step.table, most);
  std::ranges::sort(numbers);
  ARROW_ASSIGN_OR_RAISE(const bool fetched, Fetch(step.table, numbers));
  if (!fetched) return false;
  found_->rows.resize(fetched_.size() * width_);
  for (size_t i = 0; i < fetched_.size(); ++i) found_->rows[i * width_ + step.table] = fetched_[i];
  Keep(step.tests);
  return true;
}

arrow::Result<bool> RowFinder::WalkFirst(const Step& step, OrderedRows& walk, size_t wanted) {
  const WalkPlan& plan = *step.walk;
  const Table& table = found_->sources[step.table].table();
  const int64_t most = static_cast<int64_t>(wanted) + MostSpareRows(table);
  const auto too_far = [&] {
    return GiveWay(fmt::format("it would read over {} rows of the sorted index", most));
  };
  std::vector<RowRef>& rows = found_->rows;
  std::vector<RowId>& numbers = candidates_.rows;
  const size_t enough = rows.size() + wanted * width_;
  rows.reserve(enough);
  joined_.assign(width_, {});
  // Rows that equal the last one in this many sort keys may still belong before it.
  size_t tied_keys = plan.sorts_fully ? 0 : plan.sorted_by.size();
  const auto keep_passing = [&]() -> arrow::Result<bool> {
    ARROW_ASSIGN_OR_RAISE(const bool fetched, FetchInOrder(step.table));
    if (!fetched) return false;
    for (const RowRef row : fetched_) {
      for (const int column : plan.sorted_by) row.fragment->column(column).Prefetch(row.offset);
    }
    for (const RowRef row : fetched_) {
      joined_[step.table] = row;
      if (!filter_.PassesAll(step.tests, joined_.data())) continue;
      rows.insert(rows.end(), joined_.begin(), joined_.end());
      for (const int column : plan.early_nulls) {
        if (row.fragment->column(column).IsNull(row.offset)) tied_keys = 1;
      }
    }
    return true;
  };

  int64_t read = 0;
  for (; rows.size() < enough; read += std::ssize(numbers)) {
    if (read >= most) return too_far();
    const int64_t count = std::min(most - read, read > 0 ? read : static_cast<int64_t>(wanted));
    numbers.clear();
    ARROW_ASSIGN_OR_RAISE(const bool ordered, walk.Next(count, &numbers));
    if (!ordered) return GiveWay(kIndexIsIncomplete);
    ARROW_ASSIGN_OR_RAISE(const bool kept, keep_passing());
    if (!kept || std::ssize(numbers) < count) return kept;
  }
  walk_stopped_ = true;
  if (wanted == 0 || tied_keys == 0) return true;

  const std::string tie(FirstParts(walk.tuple(), plan.equal.size() + tied_keys));
  numbers.clear();
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const EntryCursor::State state, walk.Advance());
    if (state == EntryCursor::kLost) return GiveWay(kIndexIsIncomplete);
    if (state == EntryCursor::kAtEnd || !walk.tuple().starts_with(tie)) break;
    if (table.numbered()->IsLive(walk.row())) numbers.push_back(walk.row());
    if (read + std::ssize(numbers) > most) return too_far();
  }
  return numbers.empty() ? true : keep_passing();
}

arrow::Result<bool> RowFinder::FetchInOrder(int table) {
  const std::vector<RowId>& numbers = candidates_.rows;
  if (found_->sources[table].table().lies_in_memory()) return Fetch(table, numbers);
  std::vector<RowId> ascending = numbers;
  std::ranges::sort(ascending);
  ARROW_ASSIGN_OR_RAISE(const bool fetched, Fetch(table, ascending));
  if (!fetched) return false;
  const std::vector<RowRef> rows = fetched_;
  for (size_t i = 0; i < numbers.size(); ++i) {
    fetched_[i] = rows[std::ranges::lower_bound(ascending, numbers[i]) - ascending.begin()];
  }
  return true;
}

}  // namespace hayfork
