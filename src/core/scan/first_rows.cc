#include "core/scan/first_rows.h"

#include <algorithm>
#include <utility>

#include "core/index/min_max/bounds.h"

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

}  // namespace

bool FirstRows::Precedes(const Rank& a, const Rank& b) const {
  if (a.tier != Rank::kValue || b.tier != Rank::kValue) return a.tier < b.tier;
  return order_->descending ? a.key > b.key : a.key < b.key;
}

Rank FirstRows::BestWithin(const Bounds& bounds) const {
  if (bounds.has_nulls && order_->nulls_first) return {Rank::kFirst};
  if (!bounds.has_values) return {Rank::kLast};
  return {Rank::kValue, order_->descending ? bounds.max : bounds.min};
}

void FirstRows::Observe(std::vector<Rank> ranks) {
  const std::scoped_lock lock(mutex_);
  for (Rank& rank : ranks) {
    if (cutoff_ && !Precedes(rank, *cutoff_)) continue;
    observed_.push_back(std::move(rank));
    trimmed_ = false;
  }
  if (std::ssize(observed_) >= 2 * count_) Trim();
}

bool FirstRows::Wants(const Rank& rank) {
  const std::scoped_lock lock(mutex_);
  Trim();
  if (!cutoff_) return true;
  return order_->breaks_ties ? !Precedes(*cutoff_, rank) : Precedes(rank, *cutoff_);
}

void FirstRows::Trim() {
  if (trimmed_ || std::ssize(observed_) < count_) return;
  std::nth_element(observed_.begin(), observed_.begin() + count_ - 1, observed_.end(),
                   [this](const Rank& a, const Rank& b) { return Precedes(a, b); });
  observed_.resize(count_);
  cutoff_ = observed_.back();
  trimmed_ = true;
}

arrow::Result<BestFirst> BestFirst::Make(RowSet rows, FirstRows& wanted, const Index* index,
                                         int64_t fragment_rows, const ReadContext* context) {
  BestFirst order;
  order.rows_ = std::move(rows);
  order.wanted_ = &wanted;
  order.fragment_rows_ = fragment_rows;
  const auto add = [&](RowRange run, const Bounds* bounds) {
    run = FromFirstSelected(order.rows_, run);
    if (run.size() == 0) return;
    order.runs_.push_back({bounds != nullptr ? wanted.BestWithin(*bounds) : Rank(), run});
  };
  std::vector<RowRange> bounded;
  if (index != nullptr) {
    ARROW_RETURN_NOT_OK(
        index->VisitBounds(order.rows_, context, [&](RowRange run, const Bounds& bounds) {
          bounded.push_back(run);
          add(run, &bounds);
        }));
  }
  RowId next = 0;
  for (const RowSet known = RowSet::Union(std::move(bounded));
       const RowRange run : known.ranges()) {
    add({next, run.begin}, nullptr);
    next = run.end;
  }
  if (!order.rows_.empty() && next < order.rows_.ranges().back().end) {
    add({next, order.rows_.ranges().back().end}, nullptr);
  }
  std::ranges::sort(order.runs_, [&](const Run& a, const Run& b) {
    if (wanted.Precedes(a.best, b.best)) return true;
    return !wanted.Precedes(b.best, a.best) && a.rows.begin < b.rows.begin;
  });
  return order;
}

RowSet BestFirst::Next() {
  const int64_t fragments = std::max<int64_t>(1, fragments_taken_ / 2);
  std::vector<RowRange> taken;
  int64_t rows = 0;
  // Fewer rows than are wanted cannot end the search.
  for (int64_t i = 0; i < fragments || rows_taken_ + rows < wanted_->count(); ++i) {
    if (next_ == runs_.size() || rows >= kMostRowsInStep || !wanted_->Wants(runs_[next_].best))
      break;
    rows += TakeFragment(&taken);
    ++fragments_taken_;
  }
  rows_taken_ += rows;
  return RowSet::Union(std::move(taken));
}

int64_t BestFirst::TakeFragment(std::vector<RowRange>* taken) {
  RowRange& run = runs_[next_].rows;
  const RowId end = std::min(run.end, run.begin + fragment_rows_);
  int64_t count = 0;
  for (const RowRange range : RangesFrom(rows_, run.begin)) {
    if (range.begin >= end) break;
    count +=
        taken->emplace_back(RowRange{std::max(range.begin, run.begin), std::min(range.end, end)})
            .size();
  }
  run = FromFirstSelected(rows_, {end, run.end});
  if (run.size() == 0) ++next_;
  return count;
}

}  // namespace hayfork
