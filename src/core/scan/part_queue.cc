#include "core/scan/part_queue.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/base/parallel.h"
#include "core/scan/ordered_rows.h"
#include "core/scan/row_search.h"

namespace hayfork {
namespace {

// How much of a search for the first rows one thread does alone.
constexpr size_t kMostPartsAlone = 8;
constexpr int64_t kMostKeysAlone = 16 << 10;

/// The parts of a table whose rows are numbered.
class RowSetParts final : public PartQueue {
 public:
  RowSetParts(const Table& table, const RowAdmitter& admit, const ReadContext* context)
      : table_(table), admit_(admit), context_(context) {}

  arrow::Status Start(const ScanPlan& plan, std::span<const std::shared_ptr<FirstRows>> wanted,
                      ScanRequest& request) {
    ARROW_RETURN_NOT_OK(StartSearches(plan, wanted));
    if (searches_.empty()) {
      ARROW_RETURN_NOT_OK(AddParts(plan.rows));
      max_threads_ = std::max<size_t>(1, parts_.size());
      request.spare_cores = std::cmp_less(parts_.size(), CoreCount());
      return arrow::Status::OK();
    }
    if (const TableIndex* index = searches_.front()->index()) ordered_by_ = index->definition->name;
    const std::span<const RowRange> ranges = plan.rows.ranges();
    max_threads_ =
        (ranges.back().end - ranges.front().begin) / table_.definition()->fragment_rows + 1;
    request.spare_cores = true;
    return arrow::Status::OK();
  }

  arrow::Result<std::optional<Part>> Take(bool all_observed) override {
    while (next_ == parts_.size() && !searches_.empty()) {
      const arrow::Status status = Step(all_observed);
      if (!status.ok()) searches_.clear();
      ARROW_RETURN_NOT_OK(status);
    }
    if (next_ == parts_.size()) return std::nullopt;
    const size_t number = next_++;
    return Part{number, &parts_[number]};
  }

  std::unique_ptr<PartReader> Read(Part part, const ScanRequest& request) const override {
    return table_.numbered()->Scan(*part.rows, request);
  }

  void Stop() override {
    searches_.clear();
    next_ = parts_.size();
  }

  bool WantsThread(size_t threads, int64_t /*rows_read*/) const override {
    return searches_.empty() || next_ > std::min(2 * threads, kMostPartsAlone);
  }

  bool AwaitsRows() const override {
    return next_ == parts_.size() && std::ranges::any_of(searches_, &FirstRowSearch::awaits_rows);
  }

 private:
  /// Starts a search for each of `wanted`, or none if any of them needs all the rows.
  arrow::Status StartSearches(const ScanPlan& plan,
                              std::span<const std::shared_ptr<FirstRows>> wanted) {
    for (const auto& first : wanted) {
      std::unique_ptr<FirstRowSearch> search;
      if (plan.rows.CountRows() > first->count()) {
        search = SearchInOrder(plan, *first, context_);
        if (!search) {
          ARROW_ASSIGN_OR_RAISE(search, SearchByBounds(plan, *first, context_));
        }
      }
      if (!search) {
        searches_.clear();
        break;
      }
      searches_.push_back(std::move(search));
    }
    return arrow::Status::OK();
  }

  /// Makes parts of the next rows of each search, and drops the searches that have ended.
  arrow::Status Step(bool all_observed) {
    RowSet rows;
    for (std::unique_ptr<FirstRowSearch>& search : searches_) {
      ARROW_ASSIGN_OR_RAISE(const RowSet next, search->Next(all_observed));
      gave_up_walk_ |= search->gave_up_walk();
      if (next.empty()) search.reset();
      rows = UnionOf(rows, next);
    }
    std::erase(searches_, nullptr);
    rows = DifferenceOf(rows, given_);
    given_ = UnionOf(given_, rows);
    return AddParts(rows);
  }

  arrow::Status AddParts(const RowSet& rows) {
    if (admit_) ARROW_RETURN_NOT_OK(admit_(rows, context_));
    for (RowSet& part : table_.numbered()->Split(rows)) parts_.push_back(std::move(part));
    return arrow::Status::OK();
  }

  const Table& table_;
  const RowAdmitter& admit_;
  const ReadContext* context_;
  std::deque<RowSet> parts_;
  size_t next_ = 0;
  /// The searches for first rows that may still make parts, and the rows that they have given.
  std::vector<std::unique_ptr<FirstRowSearch>> searches_;
  RowSet given_;
};

/// The parts of a table that is read in the order of its primary key.
class KeyRangeParts final : public PartQueue {
 public:
  explicit KeyRangeParts(KeyScan& ranges) : ranges_(ranges), end_(ranges.part_count()) {
    max_threads_ = std::max<size_t>(1, end_);
  }

  arrow::Status Start(const ScanPlan& plan, const ScanOptions& options,
                      const ScanRequest& request) {
    // The keys are read in one direction, which can serve only one order.
    const FirstRows* wanted =
        options.first_rows.size() == 1 ? options.first_rows.front().get() : nullptr;
    if (wanted != nullptr && !wanted->order().empty() && plan.may_use_indexes) {
      ARROW_RETURN_NOT_OK(TryOrder(plan, wanted->order().front(), request));
    }
    if (!options.admit) return arrow::Status::OK();
    const bool stops = wanted != nullptr && (wanted->order().empty() || !ordered_by_.empty()) &&
                       plan.key_filter.fields.empty();
    return options.admit(RowSet({0, stops ? wanted->count() : ranges_.EstimateRows()}),
                         request.context);
  }

  arrow::Result<std::optional<Part>> Take(bool /*all_observed*/) override {
    if (next_ == end_) return std::nullopt;
    return Part{next_++};
  }

  std::unique_ptr<PartReader> Read(Part part, const ScanRequest& request) const override {
    return ranges_.Read(part.number, request);
  }

  void Stop() override { next_ = end_; }

  bool WantsThread(size_t /*threads*/, int64_t rows_read) const override {
    return ordered_by_.empty() || next_ == end_ || rows_read > kMostKeysAlone;
  }

 private:
  /// Makes the rows come in the query's order, if the key allows that.
  arrow::Status TryOrder(const ScanPlan& plan, const SortKey& order, const ScanRequest& request) {
    const Table& table = *plan.table;
    if (!CanStopEarly(table, order) || !ranges_.IsSortedBy(order.field.column)) {
      return arrow::Status::OK();
    }
    if (order.nulls_first && !order.descending) {
      // The keys that are NULL lie last, so the order holds only if there are none.
      const Predicate nulls =
          Predicate::And({plan.key_filter.predicate, Predicate::IsNull(order.field)});
      ARROW_ASSIGN_OR_RAISE(const auto with_null,
                            table.key_order()->Seek(nulls)->FirstBatch(request));
      if (with_null) return arrow::Status::OK();
    }
    if (order.descending) ranges_.Reverse();
    ordered_by_ = kPrimaryKeyIndex;
    // As a rule, a search is long only if the filter tests something besides the key.
    const std::vector<FieldRef>& key = table.definition()->indexes.front()->fields;
    const auto is_key = [&](const FieldRef& field) { return std::ranges::count(key, field) > 0; };
    if (std::ranges::all_of(plan.key_filter.fields, is_key)) max_threads_ = 1;
    return arrow::Status::OK();
  }

  KeyScan& ranges_;
  const size_t end_;
  size_t next_ = 0;
};

}  // namespace

bool CanStopEarly(const Table& table, const SortKey& key) {
  if (table.key_order() == nullptr) {
    const auto walks = [&](const TableIndex& index) {
      return OrderedRows::CanWalk(*index.definition) &&
             std::ranges::count(index.definition->fields, key.field) > 0;
    };
    return FindBoundingIndex(table, key.field) != nullptr ||
           std::ranges::any_of(table.indexes(), walks);
  }
  const IndexDefinition& primary = *table.definition()->indexes.front();
  const size_t place = std::ranges::find(primary.fields, key.field) - primary.fields.begin();
  return place < primary.fields.size() && primary.key_types[place].family != KeyType::kUnordered;
}

arrow::Result<std::unique_ptr<PartQueue>> PartQueue::Make(ScanPlan& plan,
                                                          const ScanOptions& options,
                                                          ScanRequest& request) {
  if (plan.key_ranges) {
    auto parts = std::make_unique<KeyRangeParts>(*plan.key_ranges);
    ARROW_RETURN_NOT_OK(parts->Start(plan, options, request));
    return parts;
  }
  auto parts = std::make_unique<RowSetParts>(*plan.table, options.admit, request.context);
  ARROW_RETURN_NOT_OK(parts->Start(plan, options.first_rows, request));
  return parts;
}

}  // namespace hayfork
