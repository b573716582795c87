// The statements that change a column table's rows or its definition.

#include <algorithm>
#include <string>
#include <utility>

#include <arrow/api.h>

#include "core/table/conform.h"
#include "stores/column/column_table.h"
#include "stores/column/compaction.h"
#include "stores/column/log_records.h"
#include "stores/constraints.h"

namespace hayfork {
namespace {

/// A writer merges packs itself once there are this many of a size, as in a long load or when
/// compaction has fallen behind, so that lookups and key checks stay cheap.
constexpr size_t kPacksMergedByWriter = 16;

class ColumnWriter final : public TableWriter {
 public:
  ColumnWriter(const ColumnTable& base, const WriteContext& context)
      : TableWriter(context.io.get()),
        base_(std::static_pointer_cast<const ColumnTable>(base.shared_from_this())),
        context_(context),
        state_(base.state()),
        table_(base_) {}

  TablePtr table() const override {
    if (!table_) {
      table_ = std::make_shared<const ColumnTable>(base_->files(), state_, ColumnTable::LogPlace(),
                                                   false);
    }
    return table_;
  }

  arrow::Status Add(const Change& change) override {
    const TableDefinition& definition = state_.definition();
    arrow::RecordBatchVector batches;
    for (const auto& batch : change.append) {
      if (batch->schema() == definition.schema) {
        batches.push_back(batch);
      } else {
        ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), Conform(*batch, definition.schema));
      }
    }
    ARROW_ASSIGN_OR_RAISE(const FragmentList added, CutIntoFragments(batches, definition));
    if (added.size() == 0 && change.erase.empty()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(CheckNotNull(definition, added, change.rows_before));
    if (added.size() > 0) ARROW_RETURN_NOT_OK(CheckUniqueKeys(*this, added, change));

    table_ = nullptr;
    state_.dead.Add(change.erase);
    const int64_t bytes = MemoryBytes(batches);
    if (state_.logged_rows().size() + added.num_rows() < state_.layout->sizes.log_rows &&
        state_.logged_bytes + bytes < ColumnTableSizes::kLogBytes) {
      if (flushes_ == 0) ARROW_RETURN_NOT_OK(EncodeChange(change.erase, added, &record_));
      return state_.Log(added, bytes);
    }
    ARROW_ASSIGN_OR_RAISE(state_, FlushLog(state_, added, *base_->files(), context_));
    ++flushes_;
    return MergePacksInTiers(state_, kPacksMergedByWriter, context_).Value(&state_);
  }

  arrow::Result<WritableTablePtr> Commit() override {
    if (flushes_ > 2) {
      ARROW_ASSIGN_OR_RAISE(state_, MergePacksInTiers(state_, 2, context_));
    }
    if (flushes_ > 0) return base_->CommitCheckpoint(std::move(state_));
    if (record_.empty()) return base_;
    return base_->CommitToLog(std::move(state_), record_, context_.sync);
  }

 private:
  const std::shared_ptr<const ColumnTable> base_;
  const WriteContext& context_;
  ColumnState state_;
  /// The table for `state_`. It is made when someone asks for it.
  mutable TablePtr table_;
  /// The log record for the changes so far. It is used only if none of them flushed the log.
  std::string record_;
  size_t flushes_ = 0;
};

/// Fails if two live rows of the portions have the same key in the index at position `index`. It
/// holds only a batch of rows in memory at a time.
arrow::Status CheckUnique(const ColumnState& state, size_t index, const WriteContext& context) {
  const IndexDefinition& definition = *state.definition().indexes[index];
  const std::vector<int> columns = ColumnsOf(definition);
  const auto repeated = [&](RowRef row) {
    return Violation("duplicate key in unique index \"{}\": {} is in more than one row",
                     definition.name, DescribeKey(row, definition));
  };
  const PortionSnapshot portions(state);
  const auto check = [&](std::span<const RowId> numbers, const FetchedRows& fetched) {
    FragmentList rows;
    for (const auto& fragment : fetched.decoded) ARROW_RETURN_NOT_OK(rows.Append(fragment));
    // Repeats within the batch are found first. Otherwise a key that most rows have would make a
    // quadratic number of collisions.
    ARROW_ASSIGN_OR_RAISE(const std::vector<Repeat> repeats, FindRepeats(rows, definition));
    if (!repeats.empty()) return repeated(rows.Locate(repeats[0].row));

    ARROW_ASSIGN_OR_RAISE(
        const std::vector<Collision> collisions,
        FindCollisionsByKey(portions, portions.indexes()[index], rows, context.io.get()));
    for (const auto& [place, held] : collisions) {
      if (held != numbers[place]) return repeated(rows.Locate(place));
    }
    context.Report("checking the keys of", numbers.back(), portions.row_limit());
    return arrow::Status::OK();
  };
  return FetchInBatches(portions, RowSet({0, portions.row_limit()}), columns, context.io.get(),
                        check);
}

}  // namespace

std::unique_ptr<TableWriter> ColumnTable::BeginWrite(const WriteContext& context) const {
  return std::make_unique<ColumnWriter>(*this, context);
}

arrow::Result<WritableTablePtr> ColumnTable::Redefine(TableDefinition definition,
                                                      const WriteContext& context) const {
  // The log's rows have the old columns, and portions may.
  ARROW_ASSIGN_OR_RAISE(const ColumnState flushed, FlushLog(state_, {}, *files_, context));
  const ColumnLayout& old = *flushed.layout;
  const auto table = std::make_shared<const TableDefinition>(std::move(definition));

  std::vector<IndexPacks> packs;
  std::vector<size_t> unchecked;
  std::vector<bool> taken(old.packs.size());
  for (const auto& index : table->indexes) {
    size_t same = 0;
    while (same < taken.size() && (taken[same] || !SameIndex(*table, *index, *old.definition,
                                                             *old.definition->indexes[same]))) {
      ++same;
    }
    if (same < taken.size()) {
      taken[same] = true;
      packs.push_back(old.packs[same]);
      continue;
    }
    if (index->unique) unchecked.push_back(packs.size());
    IndexPacks& built = packs.emplace_back(IndexPacks{TableFiles::NewId()});
    if (old.portions.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(
        built.packs.emplace_back(),
        PackWork(*table, *index, built.id, old.portions).Build(old.portions, context));
  }

  ARROW_ASSIGN_OR_RAISE(ColumnState next, ColumnState::Of(std::make_shared<const ColumnLayout>(
                                              table, old.portions, std::move(packs))));
  next.dead = flushed.dead;
  for (const size_t index : unchecked) ARROW_RETURN_NOT_OK(CheckUnique(next, index, context));
  ARROW_RETURN_NOT_OK(context.io->CheckCancelled());
  return CommitCheckpoint(std::move(next));
}

}  // namespace hayfork
