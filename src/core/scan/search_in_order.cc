#include <algorithm>
#include <utility>

#include "core/index/tuple_ranges.h"
#include "core/scan/ordered_rows.h"
#include "core/scan/row_search.h"

namespace hayfork {
namespace {

/// A walk seeks at most this many ranges on each side of NULL. If there are more, it passes through
/// the gaps between them.
constexpr size_t kMostWalkedRanges = 16;
/// Taking or passing over this many entries is always cheap enough.
constexpr int64_t kFreeEntries = 1024;
/// A step takes at most this many times as many rows as the one before, apart from ties.
constexpr int64_t kStepGrowth = 4;
/// A step that should end the walk takes twice the rows that it is expected to need, and these.
constexpr int64_t kSpareRows = 8;

/// Says how a walk of one index serves an ORDER BY under a filter.
class OrderedRoute {
 public:
  OrderedRoute(const TableIndex& index, const Predicate& relaxed, std::span<const SortKey> order)
      : index_(&index), order_(order), ranges_(RangesWhere(index.definition->fields, relaxed)) {
    const std::vector<FieldRef>& fields = index.definition->fields;
    if (ranges_.empty()) return;
    for (std::string_view rest = ranges_.front().low; fixed_ < fields.size(); ++fixed_) {
      const std::string_view part = TakePart(&rest);
      if (part.empty() || ranges_.back().high > prefix_ + std::string(part) + kAfterParts) break;
      prefix_ += part;
    }
    size_t next = fixed_;
    for (const SortKey& key : order) {
      const size_t place = std::ranges::find(fields, key.field) - fields.begin();
      if (place >= fixed_) {
        if (place != next || place == fields.size()) break;
        if (next++ == fixed_) leading_ = key;
        // The walk has one direction. Where a later key has the other, or its NULLs would be met
        // too late, the rows that tie so far have to be read in full.
        if (key.descending != leading_.descending) break;
        if (place > fixed_ && key.nulls_first && !key.descending) break;
      }
      places_.push_back(place);
    }
  }

  bool serves() const { return !places_.empty(); }
  /// The greater this is, the fewer entries the walk is likely to visit.
  auto merit() const { return std::pair(fixed_, places_.size()); }
  const TableIndex& index() const { return *index_; }

  OrderedRows Start(const Table& table, const ReadContext* context) const {
    if (fixed_ == index_->definition->fields.size())
      return {table, *index_, ranges_, false, context};
    const std::string nulls = prefix_ + kNullTag;
    std::vector<TupleRange> first = RangesWithin({prefix_, nulls});
    std::vector<TupleRange> second = RangesWithin({nulls, prefix_ + kAfterParts});
    if (leading_.nulls_first) first.swap(second);
    first.insert(first.end(), second.begin(), second.end());
    return {table, *index_, std::move(first), leading_.descending, context};
  }

  /// Sets `rank` to one that neither this entry nor any later one of the walk precedes. Returns
  /// whether it has all the sort keys.
  bool BestFrom(std::string_view tuple, Rank* rank) const {
    rank->clear();
    for (size_t i = 0; i < places_.size(); ++i) {
      std::string_view rest = tuple;
      std::string_view part;
      for (size_t k = 0; k <= places_[i]; ++k) part = TakePart(&rest);
      if (part.empty()) return false;
      // Backwards, the NULLs of a later key come before values that may rank better.
      const SortKey& key = order_[i];
      if (places_[i] > fixed_ && part.front() == kNullTag && key.descending && !key.nulls_first)
        return false;
      ExtendRank(key, part, rank);
    }
    return places_.size() == order_.size();
  }

 private:
  /// Returns the filter's ranges within `limits`, in the walk's direction.
  std::vector<TupleRange> RangesWithin(const TupleRange& limits) const {
    std::vector<TupleRange> within;
    for (const TupleRange& range : ranges_) {
      TupleRange cut{std::max(range.low, limits.low), std::min(range.high, limits.high)};
      if (cut.low < cut.high) within.push_back(std::move(cut));
    }
    if (within.size() > kMostWalkedRanges) within = {{within.front().low, within.back().high}};
    if (leading_.descending) std::ranges::reverse(within);
    return within;
  }

  const TableIndex* index_;
  std::span<const SortKey> order_;
  std::vector<TupleRange> ranges_;
  /// How many of the index's leading fields the filter fixes, and their parts.
  size_t fixed_ = 0;
  std::string prefix_;
  /// The first sort key that the filter does not fix. It sets the walk's direction.
  SortKey leading_;
  /// For each sort key that the walk follows, its place among the index's fields.
  std::vector<size_t> places_;
};

class OrderedSearch final : public FirstRowSearch {
 public:
  OrderedSearch(const ScanPlan& plan, const FirstRows& wanted, OrderedRoute route,
                const ReadContext* context)
      : plan_(plan),
        wanted_(wanted),
        context_(context),
        route_(std::move(route)),
        walk_(route_.Start(*plan.table, context)),
        step_(wanted.count()) {
    index_ = &route_.index();
    // Reading a row by its number costs as much as scanning a hundred, and passing over an entry as
    // much as scanning some ten.
    const int64_t selected = plan.rows.CountRows();
    rows_left_ = std::max(kFreeEntries, selected / 128) + 2 * std::min(step_, selected / 8);
    skips_left_ = kFreeEntries + selected / 32 + 2 * std::ssize(plan.rows.ranges());
    fragments_left_ = CountFragments(plan.rows);
  }

  arrow::Result<RowSet> Next(bool all_observed) override {
    if (walks_) {
      ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> rows, Step(all_observed));
      if (rows) return *std::move(rows);
      walks_ = false;
      ARROW_ASSIGN_OR_RAISE(rest_, SearchByBounds(plan_, wanted_, context_));
      if (!rest_) return plan_.rows;
    }
    return rest_ ? rest_->Next(all_observed) : RowSet();
  }

  bool awaits_rows() const override { return walks_; }
  bool gave_up_walk() const override { return !walks_; }

 private:
  /// Returns the walk's next rows, or nothing if it should be given up.
  arrow::Result<std::optional<RowSet>> Step(bool all_observed) {
    const bool is_first = steps_ == 0;
    if (is_first) {
      ARROW_ASSIGN_OR_RAISE(state_, walk_.Advance());
    } else if (all_observed && state_ == EntryCursor::kAtEntry && !SizeNextStep()) {
      return std::nullopt;
    }
    const Cutoff cutoff = wanted_.cutoff();
    std::vector<RowId> rows;
    Rank rank;
    // Once the step is full, this is where the search would end if all its rows pass the filter.
    Cutoff hoped;
    while (state_ == EntryCursor::kAtEntry) {
      const bool is_whole = route_.BestFrom(walk_.tuple(), &rank);
      if (!cutoff.Wants(rank) || !hoped.Wants(rank)) break;
      const RowId row = walk_.row();
      if (HoldsRow(plan_.rows, row) && plan_.table->numbered()->IsLive(row)) {
        rows.push_back(row);
        if (--rows_left_ < 0 || IsDearInStorage()) return std::nullopt;
        if (std::ssize(rows) == step_) hoped = {rank, cutoff.breaks_ties || !is_whole};
      } else if (--skips_left_ < 0) {
        return std::nullopt;
      }
      ARROW_ASSIGN_OR_RAISE(state_, walk_.Advance());
    }
    if (state_ == EntryCursor::kLost) return std::nullopt;
    rows_walked_ += std::ssize(rows);
    ++steps_;
    RowSet found = RowSet::Of(std::move(rows));
    fragments_left_ -= CountFragments(found);
    const RowSet uncovered = is_first ? plan_.rows.Intersect(walk_.uncovered()) : RowSet();
    return uncovered.empty() ? found : UnionOf(found, uncovered);
  }

  /// Sizes the next step by the share of the walked rows that passed the filter. Returns false if,
  /// at that share, the walk would cost more than it may.
  bool SizeNextStep() {
    Rank next;
    route_.BestFrom(walk_.tuple(), &next);
    const int64_t missing = wanted_.CountMissing(next);
    if (missing == 0) return true;
    const int64_t passed = wanted_.count() - missing;
    const int64_t expected = std::max(missing, missing * (rows_walked_ + 1) / (passed + 1));
    step_ *= kStepGrowth;
    if (passed > 0) step_ = std::min(step_, 2 * expected + kSpareRows);
    if (step_ <= rows_left_) return true;
    // Half of what is left is kept for ties.
    step_ = std::max(missing, rows_left_ / 2);
    // The first step is no fair sample: a keyset's page starts among ties that the filter rejects.
    return expected <= rows_left_ || steps_ == 1;
  }

  /// In storage, each step decodes pages all over the table again. A walk that has not ended in a
  /// few steps is given up once they add up to a scan.
  bool IsDearInStorage() const {
    return steps_ >= 3 && fragments_left_ < 0 && !plan_.table->lies_in_memory();
  }

  int64_t CountFragments(const RowSet& rows) const {
    const int64_t size = plan_.table->definition()->fragment_rows;
    RowSet fragments;
    for (const RowRange range : rows.ranges()) {
      fragments.Add({range.begin / size, (range.end - 1) / size + 1});
    }
    return fragments.CountRows();
  }

  const ScanPlan& plan_;
  const FirstRows& wanted_;
  const ReadContext* context_;
  const OrderedRoute route_;
  OrderedRows walk_;
  EntryCursor::State state_ = EntryCursor::kAtEnd;
  bool walks_ = true;
  /// How many rows the next step takes, apart from ties.
  int64_t step_;
  int steps_ = 0;
  int64_t rows_walked_ = 0;
  // What the walk may still spend.
  int64_t rows_left_ = 0;
  int64_t skips_left_ = 0;
  int64_t fragments_left_ = 0;
  /// Takes over from the walk.
  std::unique_ptr<FirstRowSearch> rest_;
};

}  // namespace

std::unique_ptr<FirstRowSearch> SearchInOrder(const ScanPlan& plan, const FirstRows& wanted,
                                              const ReadContext* context) {
  if (!plan.may_use_indexes || wanted.order().empty()) return nullptr;
  std::optional<Predicate> relaxed;
  std::optional<OrderedRoute> best;
  for (const TableIndex& index : plan.table->indexes()) {
    if (!OrderedRows::CanWalk(*index.definition) ||
        std::ranges::count(index.definition->fields, wanted.order().front().field) == 0) {
      continue;
    }
    if (!relaxed) relaxed = Relax(plan.key_filter.predicate);
    OrderedRoute route(index, *relaxed, wanted.order());
    if (route.serves() && (!best || route.merit() > best->merit())) best = std::move(route);
  }
  return best ? std::make_unique<OrderedSearch>(plan, wanted, *std::move(best), context) : nullptr;
}

}  // namespace hayfork
