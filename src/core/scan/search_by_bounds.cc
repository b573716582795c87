#include <algorithm>
#include <tuple>
#include <utility>

#include "core/index/kind.h"
#include "core/index/min_max/bounds.h"
#include "core/scan/row_search.h"

namespace hayfork {
namespace {

constexpr int64_t kMostRowsInStep = int64_t{1} << 19;

/// The ranges of `rows` that end after `row`.
std::span<const RowRange> RangesFrom(const RowSet& rows, RowId row) {
  return {std::ranges::upper_bound(rows.ranges(), row, {}, &RowRange::end), rows.ranges().end()};
}

/// `run` from its first row that is among `rows`; empty if none is.
RowRange FromFirstSelected(const RowSet& rows, RowRange run) {
  const std::span<const RowRange> later = RangesFrom(rows, run.begin);
  return {later.empty() ? run.end : std::clamp(later.front().begin, run.begin, run.end), run.end};
}

/// Returns a rank that no row within `bounds` precedes.
Rank BestWithin(const Bounds& bounds, const SortKey& key) {
  if (!bounds.has_values || (bounds.has_nulls && key.nulls_first)) return RankOf(key, std::nullopt);
  return RankOf(key, key.descending ? bounds.max : bounds.min);
}

class BoundsSearch final : public FirstRowSearch {
 public:
  BoundsSearch(const ScanPlan& plan, const FirstRows& wanted, const TableIndex* index)
      : rows_(plan.rows), wanted_(wanted), fragment_rows_(plan.table->definition()->fragment_rows) {
    index_ = index;
  }

  arrow::Status Start(const ReadContext* context) {
    std::vector<RowRange> bounded;
    if (index_ != nullptr) {
      ARROW_RETURN_NOT_OK(
          index_->index->VisitBounds(rows_, context, [&](RowRange run, const Bounds& bounds) {
            bounded.push_back(run);
            AddRun(run, BestWithin(bounds, wanted_.order().front()));
          }));
    }
    const RowSet all({0, rows_.empty() ? 0 : rows_.ranges().back().end});
    for (const RowSet unknown = DifferenceOf(all, RowSet::Union(std::move(bounded)));
         const RowRange run : unknown.ranges()) {
      AddRun(run, {});
    }
    std::ranges::sort(runs_, {}, [](const Run& run) { return std::tie(run.best, run.rows.begin); });
    return arrow::Status::OK();
  }

  arrow::Result<RowSet> Next(bool /*all_observed*/) override {
    const Cutoff cutoff = wanted_.cutoff();
    const int64_t fragments = std::max<int64_t>(1, fragments_taken_ / 2);
    std::vector<RowRange> taken;
    int64_t rows = 0;
    // Fewer rows than are wanted cannot end the search.
    for (int64_t i = 0; i < fragments || rows_taken_ + rows < wanted_.count(); ++i) {
      if (next_ == runs_.size() || rows >= kMostRowsInStep || !cutoff.Wants(runs_[next_].best))
        break;
      rows += TakeFragment(&taken);
      ++fragments_taken_;
    }
    rows_taken_ += rows;
    return RowSet::Union(std::move(taken));
  }

 private:
  struct Run {
    Rank best;
    RowRange rows;
  };

  void AddRun(RowRange run, Rank best) {
    run = FromFirstSelected(rows_, run);
    if (run.size() > 0) runs_.push_back({std::move(best), run});
  }

  /// Appends the selected rows of the next fragment.
  int64_t TakeFragment(std::vector<RowRange>* taken) {
    RowRange& run = runs_[next_].rows;
    const RowId end = std::min(run.end, run.begin + fragment_rows_);
    int64_t count = 0;
    for (const RowRange range : RangesFrom(rows_, run.begin)) {
      if (range.begin >= end) break;
      taken->push_back({std::max(range.begin, run.begin), std::min(range.end, end)});
      count += taken->back().size();
    }
    run = FromFirstSelected(rows_, {end, run.end});
    if (run.size() == 0) ++next_;
    return count;
  }

  const RowSet& rows_;
  const FirstRows& wanted_;
  const int64_t fragment_rows_;
  /// Sorted by rank, the best first. Each starts with a selected row.
  std::vector<Run> runs_;
  size_t next_ = 0;
  int64_t fragments_taken_ = 0;
  int64_t rows_taken_ = 0;
};

}  // namespace

const TableIndex* FindBoundingIndex(const Table& table, const FieldRef& field) {
  for (const TableIndex& index : table.indexes()) {
    if (index.definition->kind->offers_bounds && index.definition->fields.front() == field)
      return &index;
  }
  return nullptr;
}

arrow::Result<std::unique_ptr<FirstRowSearch>> SearchByBounds(const ScanPlan& plan,
                                                              const FirstRows& wanted,
                                                              const ReadContext* context) {
  const TableIndex* index = nullptr;
  if (!wanted.order().empty()) {
    if (plan.may_use_indexes) index = FindBoundingIndex(*plan.table, wanted.order().front().field);
    if (index == nullptr) return nullptr;
  }
  auto search = std::make_unique<BoundsSearch>(plan, wanted, index);
  ARROW_RETURN_NOT_OK(search->Start(context));
  return search;
}

}  // namespace hayfork
