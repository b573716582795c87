#include "core/index/sorted/sorted_kind.h"

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>

#include "core/base/parallel.h"
#include "core/index/entry.h"
#include "core/index/sorted/stored_sorted.h"
#include "core/index/tuple_ranges.h"
#include "core/predicate/field_values.h"

namespace hayfork {
namespace {

/// Each run is kept at least this many times as long as the next. So a table of a million rows has
/// at most ten runs, and an entry is copied about twice for each of them.
constexpr size_t kRunRatio = 4;

/// The entries of some consecutive rows, in order. Versions of a table share their runs.
struct SortedRun {
  explicit SortedRun(ByteStrings sorted) : entries(std::move(sorted)) {
    for (size_t i = 0; i < entries.size(); ++i) {
      tuples += i == 0 || TupleOf(entries[i]) != TupleOf(entries[i - 1]) ? 1 : 0;
    }
  }

  ByteStrings entries;
  /// How many different tuples it has.
  int64_t tuples = 0;
};

/// Tests each entry against the far end of the range, which spares a short walk a second search.
class SortedRunCursor final : public EntryCursor {
 public:
  SortedRunCursor(const ByteStrings& entries, const TupleRange& range, bool backwards)
      : entries_(entries),
        range_(range),
        backwards_(backwards),
        next_(entries.LowerBound(backwards ? range.high : range.low)) {
    Step();
  }

  arrow::Status Advance() override {
    Step();
    return arrow::Status::OK();
  }

 private:
  void Step() {
    state = kAtEnd;
    if (next_ == (backwards_ ? 0 : entries_.size())) return;
    const std::string_view entry = entries_[backwards_ ? --next_ : next_++];
    if (backwards_ ? entry < range_.low : entry >= range_.high) return;
    state = kAtEntry;
    tuple = TupleOf(entry);
    row = RowOfEntry(entry);
  }

  const ByteStrings& entries_;
  const TupleRange& range_;
  bool backwards_;
  size_t next_;
};

/// Returns the entries of `rows`, in order.
arrow::Result<ByteStrings> SortRows(const FragmentList& table, std::span<const FieldRef> fields,
                                    RowRange rows) {
  ByteStrings entries;
  while (rows.size() > 0) {
    const RowRef at = table.Locate(rows.begin);
    const int64_t count = std::min(rows.size(), at.fragment->num_rows() - at.offset);
    std::vector<FieldValues> values(fields.size());
    std::vector<ColumnView> views;
    views.reserve(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto slice = at.fragment->column(fields[i].column).data().Slice(at.offset, count);
      ARROW_ASSIGN_OR_RAISE(values[i], ExtractField(*slice, fields[i].path));
      views.emplace_back(*values[i].data);
    }
    if (fields.front().is_elements()) {
      AddListEntries(views.front(), values.front().starts, rows.begin, &entries);
    } else {
      AddEntries(views, {0, count}, rows.begin, &entries);
    }
    rows.begin += count;
  }
  return entries.Sorted();
}

/// Does what SortRows does, with a share of the rows for each thread.
arrow::Result<ByteStrings> SortRowsInParallel(const FragmentList& table,
                                              std::span<const FieldRef> fields, RowRange rows) {
  const int threads = ThreadsFor(rows.size());
  if (threads == 1) return SortRows(table, fields, rows);
  std::vector<ByteStrings> shares(threads);
  ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](int64_t i) {
    const auto start = [&](int64_t share) { return rows.begin + rows.size() * share / threads; };
    return SortRows(table, fields, {start(i), start(i + 1)}).Value(&shares[i]);
  }));
  while (shares.size() > 1) {
    const size_t kept = (shares.size() + 1) / 2;
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(shares) / 2, threads, [&](int64_t i) {
      shares[i] = ByteStrings::Merge(shares[i], shares[kept + i]);
      return arrow::Status::OK();
    }));
    shares.resize(kept);
  }
  return std::move(shares.front());
}

/// A write sorts its rows into a new run, and merges that with earlier runs of a like size.
class MemorySortedIndex final : public Index {
 public:
  static arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
    const auto* previous = static_cast<const MemorySortedIndex*>(input.previous);
    auto index = previous != nullptr ? std::make_shared<MemorySortedIndex>(*previous)
                                     : std::make_shared<MemorySortedIndex>();
    index->fields_ = input.definition.fields;
    const RowRange added{index->rows_, input.fragments.num_rows()};
    index->rows_ = added.end;
    ARROW_ASSIGN_OR_RAISE(ByteStrings entries,
                          SortRowsInParallel(input.fragments, index->fields_, added));
    if (entries.empty()) return index;
    auto& runs = index->runs_;
    for (; !runs.empty() && runs.back()->entries.size() < kRunRatio * entries.size();
         runs.pop_back()) {
      entries = ByteStrings::Merge(runs.back()->entries, entries);
    }
    runs.push_back(std::make_shared<const SortedRun>(std::move(entries)));
    return index;
  }

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    TupleRanges ranges;
    const std::string_view reason =
        ChooseRanges(fields_, conditions, MostSortedRanges(limits, rows_), &ranges);
    if (!reason.empty()) return ProbeResult::Declined(reason);
    std::vector<std::pair<const ByteStrings*, RowRange>> matches;
    int64_t count = 0;
    for (const auto& run : runs_) {
      ranges.ForEachMatch(run->entries, 0, [&](int64_t begin, int64_t end) {
        matches.emplace_back(&run->entries, RowRange{begin, end});
        count += end - begin;
      });
      if (count > limits.max_rows) {
        return ProbeResult::Declined("it selects so many rows that a scan is quicker");
      }
    }
    std::vector<RowId> rows;
    rows.reserve(count);
    for (const auto& [entries, places] : matches) {
      for (int64_t i = places.begin; i < places.end; ++i) rows.push_back(RowOfEntry((*entries)[i]));
    }
    return ProbeResult{RowSet::Of(std::move(rows))};
  }

  arrow::Status Walk(const TupleRange& range, bool backwards, const ReadContext*,
                     IndexWalk* walk) const override {
    for (const auto& run : runs_) {
      walk->cursors.push_back(std::make_unique<SortedRunCursor>(run->entries, range, backwards));
    }
    return arrow::Status::OK();
  }

  std::optional<int64_t> distinct_keys() const override {
    DistinctKeys keys;
    for (const auto& run : runs_) keys.Add(run->tuples, static_cast<int64_t>(run->entries.size()));
    return keys.estimate();
  }

  IndexParameters parameters() const override { return {}; }
  int64_t size_bytes() const override {
    int64_t bytes = 0;
    for (const auto& run : runs_) bytes += run->entries.size_bytes();
    return bytes;
  }

 private:
  std::vector<FieldRef> fields_;
  /// The longest comes first.
  std::vector<std::shared_ptr<const SortedRun>> runs_;
  int64_t rows_ = 0;
};

}  // namespace

const IndexKind& SortedKind() {
  static const IndexKind& kind = *new IndexKind{.name = "sorted",
                                                .flag = "sorted",
                                                .granularity = Granularity::kRows,
                                                .serves = {Condition::kRange},
                                                .accepts = AcceptedKeys::kOrdered,
                                                .spans_fields = true,
                                                .orders_rows = true,
                                                .build = &MemorySortedIndex::Build,
                                                .stored = &packs::StoredSorted()};
  return kind;
}

}  // namespace hayfork
