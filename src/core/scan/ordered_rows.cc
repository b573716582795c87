#include "core/scan/ordered_rows.h"

#include <utility>

#include "core/index/kind.h"

namespace hayfork {
namespace {

std::vector<TupleRange> RangesOf(const OrderedRange& range, size_t fields) {
  std::string prefix;
  for (const std::string_view key : range.equal) AppendPart(key, &prefix);
  if (range.equal.size() == fields) return {{prefix, prefix + kAfterParts}};

  const auto end = [&](const OrderedRange::End& given, bool after, char otherwise) {
    std::string tuple = prefix;
    for (const std::string_view key : given.keys) AppendPart(key, &tuple);
    if (given.keys.empty() || after) tuple += given.keys.empty() ? otherwise : kAfterParts;
    return tuple;
  };
  std::vector<TupleRange> ranges;
  ranges.push_back({end(range.lower, !range.lower.inclusive, kValueTag),
                    end(range.upper, range.upper.inclusive, kNullTag)});
  if (range.nulls != OrderedRange::kLeftOut) {
    ranges.insert(range.nulls == OrderedRange::kFirst ? ranges.begin() : ranges.end(),
                  {prefix + kNullTag, prefix + kAfterParts});
  }
  return ranges;
}

}  // namespace

bool OrderedRows::CanWalk(const IndexDefinition& index) {
  return index.kind->orders_rows && !index.fields.front().is_elements();
}

OrderedRows::OrderedRows(const Table& table, const TableIndex& index, const OrderedRange& range,
                         const ReadContext* context)
    : OrderedRows(table, index, RangesOf(range, index.definition->fields.size()), range.descending,
                  context) {}

OrderedRows::OrderedRows(const Table& table, const TableIndex& index,
                         std::vector<TupleRange> ranges, bool backwards, const ReadContext* context)
    : index_(index.index.get()),
      dead_(table.numbered()->dead_rows()),
      context_(context),
      ranges_(std::move(ranges)),
      backwards_(backwards) {}

arrow::Result<bool> OrderedRows::Next(int64_t count, std::vector<RowId>* rows) {
  while (count > 0) {
    ARROW_ASSIGN_OR_RAISE(const EntryCursor::State state, Advance());
    if (state == EntryCursor::kLost || !uncovered().empty()) return false;
    if (state == EntryCursor::kAtEnd) break;
    if (dead_ != nullptr && dead_->Contains(row())) continue;
    rows->push_back(row());
    --count;
  }
  return true;
}

arrow::Result<EntryCursor::State> OrderedRows::Advance() {
  if (current_ != nullptr) ARROW_RETURN_NOT_OK(current_->Advance());
  EntryCursor::State state = Choose();
  while (state == EntryCursor::kAtEnd && next_range_ < ranges_.size()) {
    walk_.cursors.clear();
    ARROW_RETURN_NOT_OK(index_->Walk(ranges_[next_range_++], backwards_, context_, &walk_));
    state = Choose();
  }
  return state;
}

// The cursors are as few as the logarithm of the table's size, so a heap would not pay.
EntryCursor::State OrderedRows::Choose() {
  current_ = nullptr;
  EntryCursor* best = nullptr;
  for (const auto& cursor : walk_.cursors) {
    if (cursor->state == EntryCursor::kLost) return EntryCursor::kLost;
    if (cursor->state == EntryCursor::kAtEnd) continue;
    if (best == nullptr ||
        (backwards_ ? cursor->tuple >= best->tuple : cursor->tuple < best->tuple)) {
      best = cursor.get();
    }
  }
  current_ = best;
  return best != nullptr ? EntryCursor::kAtEntry : EntryCursor::kAtEnd;
}

}  // namespace hayfork
