#include "core/scan/part_queue.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/base/parallel.h"
#include "core/index/kind.h"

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

  arrow::Status Start(ScanPlan& plan, FirstRows* wanted, ScanRequest& request) {
    const TableIndex* index = wanted != nullptr && wanted->order() && plan.may_use_indexes
                                  ? FindOrderingIndex(table_, wanted->order()->field)
                                  : nullptr;
    if (wanted == nullptr || (wanted->order() && index == nullptr) ||
        plan.rows.CountRows() <= wanted->count()) {
      ARROW_RETURN_NOT_OK(AddParts(plan.rows));
      max_threads_ = std::max<size_t>(1, parts_.size());
      request.spare_cores = std::cmp_less(parts_.size(), CoreCount());
      return arrow::Status::OK();
    }
    if (index != nullptr) ordered_by_ = index->definition->name;
    const int64_t fragment_rows = table_.definition()->fragment_rows;
    const std::span<const RowRange> ranges = plan.rows.ranges();
    max_threads_ = (ranges.back().end - ranges.front().begin) / fragment_rows + 1;
    request.spare_cores = true;
    ARROW_ASSIGN_OR_RAISE(
        best_first_,
        BestFirst::Make(std::move(plan.rows), *wanted,
                        index != nullptr ? index->index.get() : nullptr, fragment_rows, context_));
    return arrow::Status::OK();
  }

  arrow::Result<std::optional<Part>> Take() override {
    while (next_ == parts_.size() && best_first_) {
      const RowSet rows = best_first_->Next();
      const arrow::Status status = AddParts(rows);
      if (rows.empty() || !status.ok()) best_first_.reset();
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
    best_first_.reset();
    next_ = parts_.size();
  }

  bool WantsThread(size_t threads, int64_t /*rows_read*/) const override {
    return !best_first_ || next_ > std::min(2 * threads, kMostPartsAlone);
  }

 private:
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
  /// In a search for the first rows, this makes further parts until it is used up.
  std::optional<BestFirst> best_first_;
};

/// The parts of a table that is read in the order of its primary key.
class KeyRangeParts final : public PartQueue {
 public:
  explicit KeyRangeParts(KeyScan& ranges) : ranges_(ranges), end_(ranges.part_count()) {
    max_threads_ = std::max<size_t>(1, end_);
  }

  arrow::Status Start(const ScanPlan& plan, const ScanOptions& options,
                      const ScanRequest& request) {
    const FirstRows* wanted = options.first_rows.get();
    if (wanted != nullptr && wanted->order() && plan.may_use_indexes) {
      ARROW_RETURN_NOT_OK(TryOrder(plan, *wanted->order(), request));
    }
    if (!options.admit) return arrow::Status::OK();
    const bool stops = wanted != nullptr && (!wanted->order() || !ordered_by_.empty()) &&
                       plan.key_filter.fields.empty();
    return options.admit(RowSet({0, stops ? wanted->count() : ranges_.EstimateRows()}),
                         request.context);
  }

  arrow::Result<std::optional<Part>> Take() override {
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
  arrow::Status TryOrder(const ScanPlan& plan, const SortOrder& order, const ScanRequest& request) {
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

const TableIndex* FindOrderingIndex(const Table& table, const FieldRef& field) {
  for (const TableIndex& index : table.indexes()) {
    if (index.definition->kind->offers_bounds && index.definition->fields.front() == field)
      return &index;
  }
  return nullptr;
}

bool CanStopEarly(const Table& table, const SortOrder& order) {
  if (table.key_order() == nullptr) return FindOrderingIndex(table, order.field) != nullptr;
  const IndexDefinition& key = *table.definition()->indexes.front();
  const size_t place = std::ranges::find(key.fields, order.field) - key.fields.begin();
  return place < key.fields.size() && key.key_types[place].family != KeyType::kUnordered;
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
  ARROW_RETURN_NOT_OK(parts->Start(plan, options.first_rows.get(), request));
  return parts;
}

}  // namespace hayfork
