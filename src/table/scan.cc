#include "table/scan.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include <arrow/type.h>
#include <arrow/util/byte_size.h>

#include "base/parallel.h"
#include "index/kind.h"
#include "io/read_context.h"
#include "table/gather.h"

namespace hayfork {
namespace {

// A search for the first rows often ends within a few fragments, and each further thread would read
// one in vain. So they join one by one as it goes on, or when it is slow.
constexpr size_t kMostPartsAlone = 8;
constexpr int64_t kMostKeysAlone = 16 << 10;
constexpr std::chrono::milliseconds kLongestAlone{50};

bool IsFiltered(const IndexDefinition& index, const ScanFilter& filter) {
  return std::ranges::find_first_of(index.fields, filter.fields) != index.fields.end();
}

int64_t CountKeys(const Predicate& predicate) {
  int64_t keys = std::ssize(predicate.condition.keys);
  for (const Predicate& child : predicate.children) keys += CountKeys(child);
  return keys;
}

void CountRequests(const ReadContext* context, ScanStats* stats) {
  if (context == nullptr) return;
  stats->bytes_read = context->counters.bytes_read;
  stats->requests = context->counters.requests;
}

arrow::Result<bool> ReadsAnyRow(KeyScan& scan, const ScanRequest& request) {
  for (size_t part = 0; part < scan.part_count(); ++part) {
    const std::unique_ptr<PartReader> reader = scan.Read(part, request);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> rows, reader->Next());
      if (!rows) break;
      if (!rows->batches.empty()) return true;
    }
  }
  return false;
}

}  // namespace

ProbeLimits ScanSettings::LimitsFor(const Table& table, int64_t keys,
                                    const ReadContext* context) const {
  if (force_indexes) return {.context = context};
  // In memory, fetching a row by number costs about as much as scanning past a hundred, and a scan
  // has to search a long list of keys for each row. In storage, a scan has to decode each row, and
  // an index answers with runs.
  if (table.lies_in_memory()) {
    return {.min_table_rows = hash_index_min_rows,
            .max_rows = std::max<int64_t>({2048, table.row_limit() / 128, keys * 16})};
  }
  return {.max_rows = std::max<int64_t>({65536, table.row_limit() / 8, keys * 1024}),
          .context = context};
}

const TableIndex* FindOrderingIndex(const Table& table, const FieldRef& field) {
  for (const TableIndex& index : table.indexes()) {
    if (index.definition->kind->bounds_keys && index.definition->fields.front() == field)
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

TableScan::TableScan(std::shared_ptr<const Table> table, const Predicate& predicate,
                     std::shared_ptr<const ReadContext> context)
    : table_(std::move(table)),
      context_(std::move(context)),
      matcher_(table_->lies_in_memory() ? Predicate::True() : predicate),
      request_{.filter = matcher_, .context = context_.get()} {}

arrow::Result<std::shared_ptr<TableScan>> TableScan::Plan(
    std::string name, std::shared_ptr<const Table> table, std::vector<int> columns,
    const ScanFilter& filter, const ScanSettings& settings,
    std::shared_ptr<const ReadContext> context, ScanOptions options) {
  auto scan = std::make_shared<TableScan>(std::move(table), filter.predicate, std::move(context));
  const Table& source = *scan->table_;
  scan->stats_ = UnreadStats(std::move(name), source, nullptr);
  scan->options_ = std::move(options);
  scan->request_.columns = std::move(columns);
  if (!source.lies_in_memory()) {
    arrow::FieldVector fields;
    for (int column : scan->request_.columns)
      fields.push_back(source.definition()->schema->field(column));
    scan->schema_ = arrow::schema(std::move(fields));
  }
  if (source.key_order() != nullptr) {
    ARROW_RETURN_NOT_OK(scan->PlanByKey(filter, settings));
    return scan;
  }
  RowSet rows = source.Narrow(scan->matcher_);
  if (scan->options_.rows != nullptr) rows = rows.Intersect(*scan->options_.rows);
  if (!settings.use_indexes) {
    scan->NoteUses({}, filter, "use_indexes is off");
  } else if (rows.empty() && source.row_limit() > 0) {
    scan->NoteUses({}, filter, "the partitions had ruled out every row");
  } else {
    const ProbeLimits limits =
        settings.LimitsFor(source, CountKeys(filter.predicate), scan->context_.get());
    ARROW_ASSIGN_OR_RAISE(const Pruning pruning,
                          Prune(filter.predicate, source.indexes(), source.row_limit(), limits,
                                {settings.FewRows(source), source.dead_rows()}));
    rows = rows.Intersect(pruning.rows);
    scan->NoteUses(pruning, filter, "the filter tests an expression that it cannot judge");
  }
  ARROW_RETURN_NOT_OK(scan->PlanParts(std::move(rows), settings));
  return scan;
}

arrow::Status TableScan::PlanByKey(const ScanFilter& filter, const ScanSettings& settings) {
  by_key_ = table_->key_order()->Seek(settings.use_indexes ? filter.predicate : Predicate::True());
  Pruning pruning;
  for (IndexUse& use : by_key_->uses()) {
    const TableDefinition& table = *table_->definition();
    const bool is_filtered = IsFiltered(*table.indexes[*table.FindIndex(use.name)], filter);
    if (settings.use_indexes && (use.rows_kept || is_filtered)) {
      pruning.uses.push_back(std::move(use));
    }
  }
  NoteUses(pruning, filter, "use_indexes is off");
  parts_.resize(by_key_->part_count());
  max_threads_ = std::max<size_t>(1, parts_.size());
  const FirstRows* wanted = options_.first_rows.get();
  bool in_order = wanted != nullptr && wanted->order() && settings.use_indexes &&
                  CanStopEarly(*table_, *wanted->order()) &&
                  by_key_->IsSortedBy(wanted->order()->field.column);
  if (in_order && wanted->order()->nulls_first && !wanted->order()->descending) {
    // The keys that are NULL lie last, so the order holds only if there are none.
    const Predicate nulls =
        Predicate::And({filter.predicate, Predicate::IsNull(wanted->order()->field)});
    ARROW_ASSIGN_OR_RAISE(const bool has_nulls,
                          ReadsAnyRow(*table_->key_order()->Seek(nulls), request_));
    in_order = !has_nulls;
  }
  if (in_order) {
    if (wanted->order()->descending) by_key_->Reverse();
    ordered_by_ = kPrimaryKeyIndex;
    if (std::ranges::count(stats_.indexes, ordered_by_) == 0) stats_.indexes.push_back(ordered_by_);
    // Only a filter beyond the key makes for a long search, as a rule.
    const std::vector<FieldRef>& key = table_->definition()->indexes.front()->fields;
    const auto is_key = [&](const FieldRef& field) { return std::ranges::count(key, field) > 0; };
    if (std::ranges::all_of(filter.fields, is_key)) max_threads_ = 1;
  }
  if (!options_.admit) return arrow::Status::OK();
  const bool stops =
      wanted != nullptr && (!wanted->order() || !ordered_by_.empty()) && filter.fields.empty();
  return options_.admit(RowSet({0, stops ? wanted->count() : by_key_->EstimateRows()}),
                        context_.get());
}

void TableScan::NoteLastRow(const ScannedRows& scanned, Position* position) const {
  if (scanned.batches.empty()) return;
  const FirstRows& wanted = *options_.first_rows;
  const auto place = std::ranges::find(request_.columns, wanted.order()->field.column);
  if (place == request_.columns.end()) return;
  const arrow::RecordBatch& batch = *scanned.batches.back();
  const ColumnView values(*batch.column_data()[place - request_.columns.begin()]);
  const int64_t row = batch.num_rows() - 1;
  // Backwards, NULL is read first. If it ranks last, it tells nothing of the rows that follow.
  if (values.IsNull(row) && wanted.order()->descending && !wanted.order()->nulls_first) return;
  KeyBuffer buffer;
  position->last_rank =
      values.IsNull(row) ? wanted.RankOfNull() : Rank{Rank::kValue, Key(values.KeyAt(row, buffer))};
}

arrow::Status TableScan::PlanParts(RowSet rows, const ScanSettings& settings) {
  FirstRows* wanted = options_.first_rows.get();
  const TableIndex* index = wanted != nullptr && wanted->order() && settings.use_indexes
                                ? FindOrderingIndex(*table_, wanted->order()->field)
                                : nullptr;
  if (wanted == nullptr || (wanted->order() && index == nullptr) ||
      rows.CountRows() <= wanted->count()) {
    ARROW_RETURN_NOT_OK(AddParts(rows));
    max_threads_ = std::max<size_t>(1, parts_.size());
    request_.spare_cores = std::cmp_less(parts_.size(), CoreCount());
    return arrow::Status::OK();
  }
  if (index != nullptr) {
    ordered_by_ = index->definition->name;
    if (std::ranges::count(stats_.indexes, ordered_by_) == 0) stats_.indexes.push_back(ordered_by_);
  }
  const int64_t fragment_rows = table_->definition()->fragment_rows;
  max_threads_ = (rows.ranges().back().end - rows.ranges().front().begin) / fragment_rows + 1;
  request_.spare_cores = true;
  ARROW_ASSIGN_OR_RAISE(
      best_first_,
      BestFirst::Make(std::move(rows), *wanted, index != nullptr ? index->index.get() : nullptr,
                      fragment_rows, context_.get()));
  return arrow::Status::OK();
}

arrow::Status TableScan::AddParts(const RowSet& rows) {
  if (options_.admit) ARROW_RETURN_NOT_OK(options_.admit(rows, context_.get()));
  for (RowSet& part : table_->Split(rows)) parts_.push_back(std::move(part));
  return arrow::Status::OK();
}

arrow::Result<const RowSet*> TableScan::TakePart(Position* position) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(position->has_joined, true) && threads_++ > 0) {
    const size_t turn = std::min(2 * threads_, kMostPartsAlone);
    progress_.wait_for(lock, kLongestAlone, [&] {
      if (!IsInKeyOrder()) return !best_first_ || next_part_ > turn;
      return next_part_ == parts_.size() || stats_.rows_read > kMostKeysAlone;
    });
  }
  progress_.notify_all();
  while (next_part_ == parts_.size() && best_first_) {
    const RowSet rows = best_first_->Next();
    const arrow::Status status = AddParts(rows);
    if (rows.empty() || !status.ok()) best_first_.reset();
    ARROW_RETURN_NOT_OK(status);
  }
  if (next_part_ == parts_.size()) return nullptr;
  position->part = next_part_++;
  return &parts_[position->part];
}

void TableScan::Leave(const Position& position) {
  if (position.reader && options_.first_rows) DropLaterParts();
}

void TableScan::DropLaterParts() {
  const std::scoped_lock lock(mutex_);
  best_first_.reset();
  next_part_ = parts_.size();
  progress_.notify_all();
}

void TableScan::NoteUses(const Pruning& pruning, const ScanFilter& filter,
                         std::string_view unasked) {
  for (const TableIndex& index : table_->indexes()) {
    const auto use = std::ranges::find(pruning.uses, index.definition->name, &IndexUse::name);
    if (use != pruning.uses.end()) {
      if (use->rows_kept) stats_.indexes.push_back(use->name);
      uses_.push_back(*use);
    } else if (IsFiltered(*index.definition, filter)) {
      uses_.push_back({.name = index.definition->name, .reason = unasked});
    }
  }
}

arrow::Result<std::optional<ScannedRows>> TableScan::Next(Position* position) {
  while (true) {
    if (position->last_rank && !options_.first_rows->Wants(*position->last_rank)) {
      DropLaterParts();
      return std::nullopt;
    }
    if (!position->reader) {
      ARROW_ASSIGN_OR_RAISE(const RowSet* part, TakePart(position));
      if (part == nullptr) return std::nullopt;
      position->reader =
          by_key_ ? by_key_->Read(position->part, request_) : table_->Scan(*part, request_);
    }
    ARROW_ASSIGN_OR_RAISE(std::optional<ScannedRows> scanned, position->reader->Next());
    if (scanned) {
      const std::scoped_lock lock(mutex_);
      stats_.rows_read += scanned->rows_read;
      stats_.fragments_read += scanned->fragments_read;
      if (IsInKeyOrder()) {
        NoteLastRow(*scanned, position);
        if (stats_.rows_read > kMostKeysAlone) progress_.notify_all();
      }
      return scanned;
    }
    position->reader.reset();
  }
}

arrow::Status TableScan::KeepMatching(const ScannedRows& scanned,
                                      arrow::RecordBatchVector* out) const {
  for (const auto& batch : scanned.batches) {
    const Fragment values(batch);
    std::vector<RowRef> rows;
    for (int32_t row : MatchingRows(matcher_, values, request_.columns))
      rows.push_back({&values, row});
    ARROW_RETURN_NOT_OK(GatherBatches(rows, {}, schema_, out));
  }
  return arrow::Status::OK();
}

arrow::Result<arrow::RecordBatchVector> TableScan::ReadMatching(int64_t most_bytes) {
  std::atomic<int64_t> bytes = 0;
  std::vector<arrow::RecordBatchVector> by_part(parts_.size());
  const auto threads = static_cast<int>(std::min<size_t>(CoreCount(), max_threads_));
  ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](int64_t) -> arrow::Status {
    for (Position position;;) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, Next(&position));
      if (!scanned) return arrow::Status::OK();
      arrow::RecordBatchVector& kept = by_part[position.part];
      const size_t before = kept.size();
      ARROW_RETURN_NOT_OK(KeepMatching(*scanned, &kept));
      for (size_t i = before; i < kept.size(); ++i) bytes += arrow::util::TotalBufferSize(*kept[i]);
      if (bytes > most_bytes) return arrow::Status::CapacityError("the rows are too large");
    }
  }));
  arrow::RecordBatchVector batches;
  for (const auto& part : by_part) batches.insert(batches.end(), part.begin(), part.end());
  return batches;
}

ScanStats TableScan::stats() const {
  const std::scoped_lock lock(mutex_);
  ScanStats stats = stats_;
  CountRequests(context_.get(), &stats);
  return stats;
}

std::vector<int32_t> MatchingRows(const RowMatcher& filter, const Fragment& values,
                                  std::span<const int> columns) {
  std::vector<int32_t> rows(values.num_rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto view = [&](const FieldRef& field) {
    return &values.column(
        static_cast<int>(std::ranges::find(columns, field.column) - columns.begin()));
  };
  filter.Keep(view, &rows);
  return rows;
}

ScanStats UnreadStats(std::string name, const Table& table, const ReadContext* context) {
  ScanStats stats{
      .table = std::move(name), .fragments = table.fragment_count(), .rows = table.live_rows()};
  CountRequests(context, &stats);
  return stats;
}

}  // namespace hayfork
