#include "stores/column/rewrite.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <queue>
#include <utility>

#include <arrow/api.h>

#include "core/base/parallel.h"
#include "core/table/gather.h"
#include "stores/column/portion_snapshot.h"
#include "stores/column/row_order.h"

namespace hayfork {
namespace {

/// How many rows are copied at a time.
constexpr size_t kCopiedRows = 8192;
/// Each run that is merged holds a batch, and a window of each column.
constexpr size_t kMostMergedRuns = 32;

/// Takes rows in order, and writes a portion whenever it has enough.
class PortionSink {
 public:
  /// `rows` is about how many will come. They are spread evenly, so that no portion is tiny.
  PortionSink(const TableDefinition& table, int64_t rows, TableFiles& files,
              const WriteContext& context)
      : table_(table), files_(files), context_(context) {
    const int64_t usual = ColumnTableSizes(table).portion_rows;
    const int64_t count = std::max<int64_t>((rows + usual * 3 / 4) / usual, 1);
    most_rows_ = (rows + count - 1) / count;
  }

  arrow::Status Add(const std::shared_ptr<arrow::RecordBatch>& batch) {
    for (int64_t offset = 0; offset < batch->num_rows();) {
      const auto& slice = pending_.emplace_back(batch->Slice(offset, most_rows_ - rows_));
      offset += slice->num_rows();
      rows_ += slice->num_rows();
      bytes_ += MemoryBytes({slice});
      if (rows_ == most_rows_ || bytes_ >= ColumnTableSizes::kPortionBytes * 5 / 4) {
        ARROW_RETURN_NOT_OK(Write());
      }
    }
    return arrow::Status::OK();
  }

  arrow::Status Add(std::span<const RowRef> rows) {
    for (size_t at = 0; at < rows.size(); at += kCopiedRows) {
      arrow::RecordBatchVector batches;
      ARROW_RETURN_NOT_OK(GatherBatches(rows.subspan(at, std::min(kCopiedRows, rows.size() - at)),
                                        {}, table_.schema, &batches));
      for (const auto& batch : batches) ARROW_RETURN_NOT_OK(Add(batch));
    }
    return arrow::Status::OK();
  }

  arrow::Result<std::vector<PortionPtr>> Finish() {
    if (rows_ > 0) ARROW_RETURN_NOT_OK(Write());
    return std::move(portions_);
  }

 private:
  arrow::Status Write() {
    rows_ = bytes_ = 0;
    ARROW_ASSIGN_OR_RAISE(portions_.emplace_back(),
                          Portion::Write(std::exchange(pending_, {}), table_, files_, context_));
    return arrow::Status::OK();
  }

  const TableDefinition& table_;
  TableFiles& files_;
  const WriteContext& context_;
  int64_t most_rows_;
  arrow::RecordBatchVector pending_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::vector<PortionPtr> portions_;
};

/// Returns how many of the portion's rows take about a mebibyte.
int64_t BatchRowsOf(const Portion& portion) {
  return std::clamp<int64_t>((portion.rows() << 20) / std::max<int64_t>(portion.memory_bytes, 1), 1,
                             kCopiedRows);
}

/// Streams the live rows of a run of portions, with all columns.
class RunReader {
 public:
  RunReader(const ColumnState& state, PortionRun run, const ReadContext& context)
      : state_(state), context_(context), columns_(state.definition().origins.size()) {
    std::iota(columns_.begin(), columns_.end(), 0);
    const std::span<const RowRange> rows = state.layout->numbering.file_rows();
    groups_ =
        state.layout->numbering.ByGroup(RowSet({rows[run.begin].begin, rows[run.end - 1].end}));
  }

  /// Returns the next batch, with the table's row numbers, or nothing at the end.
  arrow::Result<std::optional<GroupBatch>> Next() {
    while (!reader_ || reader_->done()) {
      if (next_ == groups_.size()) return std::nullopt;
      const RowNumbering::Group& group = state_.layout->numbering.groups()[groups_[next_++].group];
      const Portion& portion = *state_.layout->portions[group.file];
      first_row_ = group.rows.begin;
      reader_.reset();
      ARROW_ASSIGN_OR_RAISE(
          OpenGroup opened,
          OpenPortionGroup(portion, group.number, state_.definition(),
                           {.parallel = false, .batch_rows = BatchRowsOf(portion)}, context_));
      reader_.emplace(group_.emplace(std::move(opened)),
                      state_.Live(group.rows).Shifted(-first_row_), columns_);
    }
    ARROW_ASSIGN_OR_RAISE(const GroupBatch batch, reader_->Next());
    return GroupBatch{batch.rows.Shifted(first_row_), batch.values};
  }

 private:
  const ColumnState& state_;
  const ReadContext& context_;
  std::vector<int> columns_;
  std::vector<GroupRows> groups_;
  size_t next_ = 0;
  RowId first_row_ = 0;
  std::optional<OpenGroup> group_;
  std::optional<GroupReader> reader_;
};

void AppendNumbers(const RowSet& rows, std::vector<RowId>* numbers) {
  for (const RowRange range : rows.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) numbers->push_back(row);
  }
}

/// One run's place in a merge.
struct RunCursor {
  /// Moves to the next row. Returns false at the end.
  arrow::Result<bool> Advance() {
    if (fragment && ++offset < fragment->num_rows()) return true;
    ARROW_ASSIGN_OR_RAISE(const std::optional<GroupBatch> batch, reader->Next());
    if (!batch) return false;
    fragment = std::make_shared<const Fragment>(batch->values);
    offset = 0;
    numbers.clear();
    AppendNumbers(batch->rows, &numbers);
    return true;
  }
  RowRef row() const { return {fragment.get(), offset}; }

  std::unique_ptr<RunReader> reader;
  std::shared_ptr<const Fragment> fragment;
  std::vector<RowId> numbers;
  int32_t offset = 0;
};

/// Merges the rows of `runs`, each of which is sorted by the table's ORDER_BY, into `sink`.
arrow::Status MergeRuns(const ColumnState& state, std::span<const PortionRun> runs,
                        const ReadContext& context, PortionSink& sink,
                        std::vector<RowId>* origins) {
  const std::span<const int> order_by = state.definition().order_by;
  std::vector<RunCursor> cursors(runs.size());
  const auto comes_later = [&](size_t a, size_t b) {
    const int comparison = CompareRowsBy(order_by, cursors[a].row(), cursors[b].row());
    return comparison != 0 ? comparison > 0 : a > b;
  };
  std::priority_queue<size_t, std::vector<size_t>, decltype(comes_later)> heads(comes_later);
  for (size_t i = 0; i < runs.size(); ++i) {
    cursors[i].reader = std::make_unique<RunReader>(state, runs[i], context);
    ARROW_ASSIGN_OR_RAISE(const bool any, cursors[i].Advance());
    if (any) heads.push(i);
  }
  std::vector<RowRef> rows;
  while (!heads.empty()) {
    const size_t i = heads.top();
    heads.pop();
    RunCursor& cursor = cursors[i];
    rows.push_back(cursor.row());
    if (origins != nullptr) origins->push_back(cursor.numbers[cursor.offset]);
    // The rows must be copied before the cursor frees the fragment that holds some of them.
    if (cursor.offset + 1 == cursor.fragment->num_rows()) {
      ARROW_RETURN_NOT_OK(sink.Add(rows));
      rows.clear();
    }
    ARROW_ASSIGN_OR_RAISE(const bool more, cursor.Advance());
    if (more) heads.push(i);
  }
  return arrow::Status::OK();
}

/// Writes the live rows of `runs`, which are neighbours, as new portions.
arrow::Result<std::vector<PortionPtr>> CopyRuns(const ColumnState& state,
                                                std::span<const PortionRun> runs,
                                                const WriteContext& context,
                                                std::vector<RowId>* origins) {
  const ColumnLayout& layout = *state.layout;
  const PortionRun all{runs.front().begin, runs.back().end};
  const RowRange rows{layout.numbering.file_rows()[all.begin].begin,
                      layout.numbering.file_rows()[all.end - 1].end};
  PortionSink sink(state.definition(), state.CountLive(rows),
                   layout.portions[all.begin]->file->files(), context);
  if (runs.size() > 1) {
    context.Report("clustering", rows.begin, layout.rows);
    ARROW_RETURN_NOT_OK(MergeRuns(state, runs, *context.io, sink, origins));
    return sink.Finish();
  }
  for (RunReader reader(state, all, *context.io);;) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<GroupBatch> batch, reader.Next());
    if (!batch) return sink.Finish();
    context.Report("compacting", batch->rows.ranges().front().begin, layout.rows);
    if (origins != nullptr) AppendNumbers(batch->rows, origins);
    ARROW_RETURN_NOT_OK(sink.Add(batch->values));
  }
}

/// Merge-sorts portions that are each sorted already, in as many passes as it takes.
arrow::Result<std::vector<PortionPtr>> Cluster(const ColumnState& state, PortionRun run,
                                               const WriteContext& context,
                                               std::vector<RowId>* origins) {
  std::vector<PortionRun> runs;
  for (size_t i = run.begin; i < run.end; ++i) runs.push_back({i, i + 1});
  ColumnState pass = state;
  while (runs.size() > kMostMergedRuns && origins == nullptr) {
    std::vector<PortionPtr> portions;
    std::vector<PortionRun> longer;
    for (size_t at = 0; at < runs.size(); at += kMostMergedRuns) {
      const auto some = std::span(runs).subspan(at, std::min(kMostMergedRuns, runs.size() - at));
      ARROW_ASSIGN_OR_RAISE(const auto merged, CopyRuns(pass, some, context, nullptr));
      if (!merged.empty()) longer.push_back({portions.size(), portions.size() + merged.size()});
      std::ranges::copy(merged, std::back_inserter(portions));
    }
    if (longer.size() <= 1) return portions;
    pass = {std::make_shared<const ColumnLayout>(state.layout->definition, std::move(portions),
                                                 std::vector<IndexPacks>())};
    runs = std::move(longer);
  }
  return CopyRuns(pass, runs, context, origins);
}

std::vector<PortionPtr> Spliced(const ColumnLayout& layout, PortionRun run,
                                std::span<const PortionPtr> instead) {
  const std::span<const PortionPtr> all = layout.portions;
  std::vector<PortionPtr> portions;
  for (const auto part : {all.first(run.begin), instead, all.subspan(run.end)}) {
    std::ranges::copy(part, std::back_inserter(portions));
  }
  return portions;
}

arrow::Result<NewPortions> WithPacks(const ColumnLayout& layout, PortionRun run,
                                     std::vector<PortionPtr> portions,
                                     const WriteContext& context) {
  NewPortions replacement{std::move(portions)};
  const std::vector<PortionPtr> all = Spliced(layout, run, replacement.portions);
  const TableDefinition& table = *layout.definition;
  WriteContext quiet = context;
  quiet.on_progress = nullptr;
  if (replacement.portions.empty()) return replacement;
  int64_t rows = 0;
  for (const PortionPtr& portion : replacement.portions) rows += portion->rows();
  replacement.packs.resize(layout.packs.size());
  ARROW_RETURN_NOT_OK(ForEachIndex(layout, rows, quiet, [&](size_t i, const WriteContext& own) {
    const PackWork work(table, *table.indexes[i], layout.packs[i].id, all);
    return work.Build(replacement.portions, own).Value(&replacement.packs[i]);
  }));
  return replacement;
}

}  // namespace

arrow::Status ForEachIndex(const ColumnLayout& layout, int64_t rows, const WriteContext& context,
                           const std::function<arrow::Status(size_t, const WriteContext&)>& work) {
  const int64_t count = std::ssize(layout.packs);
  const int threads = count > 1 && context.threads != 1 ? std::min(ThreadsFor(rows), 2) : 1;
  WriteContext share = context;
  share.memory_bytes /= threads;
  return ParallelFor(count, threads, [&](int64_t i) { return work(i, share); });
}

arrow::Result<ColumnState> FlushLog(const ColumnState& state, const FragmentList& added,
                                    TableFiles& files, const WriteContext& context) {
  const ColumnLayout& layout = *state.layout;
  const TableDefinition& table = state.definition();
  std::vector<RowRef> rows;
  const RowSet live = state.Live(state.logged_rows());
  for (const auto& [begin, end] : live.ranges()) {
    LocateRange(state.logged.fragments(), {begin - layout.rows, end - layout.rows}, &rows);
  }
  PortionSink sink(table, std::ssize(rows) + added.num_rows(), files, context);
  if (!table.order_by.empty()) LocateRange(added, {0, added.num_rows()}, &rows);
  SortRowsBy(table.order_by, &rows);
  ARROW_RETURN_NOT_OK(sink.Add(rows));
  for (size_t i = 0; table.order_by.empty() && i < added.size(); ++i) {
    ARROW_RETURN_NOT_OK(sink.Add(added[i].batch()));
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<PortionPtr> portions, sink.Finish());

  const PortionRun end{layout.portions.size(), layout.portions.size()};
  ARROW_ASSIGN_OR_RAISE(const NewPortions more,
                        WithPacks(layout, end, std::move(portions), context));
  ARROW_ASSIGN_OR_RAISE(ColumnState emptied, ColumnState::Of(state.layout));
  if (live.CountRows() == state.logged_rows().size()) {
    emptied.dead = state.dead;
  } else {
    emptied.dead.AddFrom(state.dead, {0, layout.rows}, 0);
  }
  return ReplacePortions(emptied, end, more, {});
}

arrow::Result<NewPortions> RewritePortions(const ColumnState& state, PortionRun run,
                                           const WriteContext& context,
                                           std::vector<RowId>* origins) {
  ARROW_ASSIGN_OR_RAISE(std::vector<PortionPtr> portions,
                        state.definition().order_by.empty()
                            ? CopyRuns(state, {&run, 1}, context, origins)
                            : Cluster(state, run, context, origins));
  return WithPacks(*state.layout, run, std::move(portions), context);
}

ColumnState ReplacePortions(const ColumnState& state, PortionRun run,
                            const NewPortions& replacement, std::span<const RowId> dead) {
  const ColumnLayout& old = *state.layout;
  std::vector<IndexPacks> packs = old.packs;
  for (size_t i = 0; i < replacement.packs.size(); ++i)
    packs[i].packs.push_back(replacement.packs[i]);
  ColumnState next = state;
  next.layout = std::make_shared<const ColumnLayout>(
      old.definition, Spliced(old, run, replacement.portions), std::move(packs));

  const auto first_row = [&](size_t portion) {
    return portion < old.portions.size() ? old.numbering.file_rows()[portion].begin : old.rows;
  };
  const RowRange replaced{first_row(run.begin), first_row(run.end)};
  if (replaced.begin == state.row_limit() && dead.empty()) return next;
  next.dead = {};
  next.dead.AddFrom(state.dead, {0, replaced.begin}, 0);
  for (const RowId row : dead) next.dead.AddMarks(replaced.begin + row, 1);
  next.dead.AddFrom(state.dead, {replaced.end, state.row_limit()},
                    replaced.end + next.layout->rows - old.rows);
  return next;
}

ColumnState ReplacePacks(const ColumnState& state, size_t index, std::span<const PackPtr> replaced,
                         PackPtr pack) {
  std::vector<IndexPacks> packs = state.layout->packs;
  std::erase_if(packs[index].packs,
                [&](const PackPtr& each) { return std::ranges::count(replaced, each) > 0; });
  packs[index].packs.push_back(std::move(pack));
  ColumnState next = state;
  next.layout = std::make_shared<const ColumnLayout>(state.layout->definition,
                                                     state.layout->portions, std::move(packs));
  return next;
}

}  // namespace hayfork
