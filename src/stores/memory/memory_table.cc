#include "stores/memory/memory_table.h"

#include <algorithm>
#include <utility>

#include <arrow/util/byte_size.h>

#include "core/index/kind.h"
#include "core/table/conform.h"
#include "stores/constraints.h"
#include "stores/memory/memory_rows.h"
#include "stores/memory/memory_scan.h"

namespace hayfork {
namespace {

class MemoryTable final : public WritableTable, public NumberedRows {
 public:
  MemoryTable(std::shared_ptr<const TableDefinition> definition, MemoryRows rows)
      : definition_(std::move(definition)), rows_(std::move(rows)) {}

  const std::shared_ptr<const TableDefinition>& definition() const override { return definition_; }
  std::span<const TableIndex> indexes() const override { return indexes_; }
  RowId row_limit() const override { return rows_.fragments().num_rows(); }
  int64_t live_rows() const override { return rows_.live_rows(); }
  int64_t fragment_count() const override { return static_cast<int64_t>(rows_.fragments().size()); }
  const DeadRows* dead_rows() const override {
    return rows_.dead().count() > 0 ? &rows_.dead() : nullptr;
  }
  bool lies_in_memory() const override { return true; }
  const NumberedRows* numbered() const override { return this; }

  arrow::Result<int64_t> EstimateBytes(const RowSet&, std::span<const int>, int64_t,
                                       const ReadContext*) const override {
    return 0;
  }

  std::vector<RowSet> Split(const RowSet& rows) const override {
    return SplitRows({rows_.fragments(), rows_.dead()}, rows);
  }

  std::unique_ptr<PartReader> Scan(const RowSet& part, const ScanRequest& request) const override {
    return ScanRows({rows_.fragments(), rows_.dead()}, *definition_->schema, part, request.columns);
  }

  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> /*columns*/,
                                   const ReadContext* /*context*/) const override {
    FetchedRows fetched;
    FetchRows({rows_.fragments(), rows_.dead()}, rows, &fetched);
    return fetched;
  }

  std::unique_ptr<TableWriter> BeginWrite(const WriteContext&) const override {
    return std::make_unique<Writer>(*this);
  }

  /// Returns the version after `change`, which appends the rows `added`.
  arrow::Result<std::shared_ptr<const MemoryTable>> With(const Change& change,
                                                         const FragmentList& added) const {
    const bool first_load = row_limit() == 0;
    MemoryRows rows = rows_;
    rows.Erase(change.erase);
    int64_t bytes = 0;
    for (const auto& batch : change.append) bytes += arrow::util::TotalBufferSize(*batch);
    ARROW_ASSIGN_OR_RAISE(const size_t unchanged,
                          rows.Append(added, bytes, !change.borrowed, *definition_));
    const bool compact = rows.NeedsCompaction();
    if (compact) {
      ARROW_ASSIGN_OR_RAISE(rows, rows.Compact(*definition_));
    }

    auto next = std::make_shared<MemoryTable>(definition_, std::move(rows));
    for (const TableIndex& index : indexes_) {
      if (first_load || compact) {
        ARROW_RETURN_NOT_OK(next->BuildIndex(index.definition));
      } else if (added.size() == 0) {
        next->indexes_.push_back(index);
      } else {
        ARROW_RETURN_NOT_OK(next->BuildIndex(index.definition, index.index.get(), unchanged));
      }
    }
    return next;
  }

  arrow::Result<WritableTablePtr> Redefine(TableDefinition definition,
                                           const WriteContext&) const override {
    // An index holds the fragments that it was built on, and knows its columns by their places.
    const bool reshaped = row_limit() > 0 && definition.schema != definition_->schema;
    const auto find = [&](const auto& wanted) {
      return std::ranges::find_if(indexes_, [&](const TableIndex& held) {
        return definition.schema == definition_->schema &&
               SameIndex(definition, *wanted, *definition_, *held.definition);
      });
    };
    // A new unique index assumes that a key's newest row is the live one, so dead rows must go
    // first.
    const bool compact =
        rows_.dead().count() > 0 && std::ranges::any_of(definition.indexes, [&](const auto& index) {
          return index->unique && find(index) == indexes_.end();
        });
    MemoryRows rows = rows_;
    if (reshaped) {
      ARROW_ASSIGN_OR_RAISE(rows, rows.Reshape(*definition_, definition));
    }
    if (compact) {
      ARROW_ASSIGN_OR_RAISE(rows, rows.Compact(definition));
    }
    auto next = std::make_shared<MemoryTable>(std::make_shared<const TableDefinition>(definition),
                                              std::move(rows));
    for (const auto& index : definition.indexes) {
      if (const auto held = find(index); held != indexes_.end() && !compact) {
        next->indexes_.push_back({index, held->index});
      } else {
        ARROW_RETURN_NOT_OK(next->BuildIndex(index));
      }
    }
    return next;
  }

  arrow::Result<WritableTablePtr> Compact(const WriteContext&) const override {
    ARROW_ASSIGN_OR_RAISE(MemoryRows rows, rows_.Compact(*definition_));
    auto next = std::make_shared<MemoryTable>(definition_, std::move(rows));
    for (const TableIndex& index : indexes_)
      ARROW_RETURN_NOT_OK(next->BuildIndex(index.definition));
    return next;
  }

 private:
  class Writer final : public TableWriter {
   public:
    explicit Writer(const MemoryTable& table)
        : table_(std::static_pointer_cast<const MemoryTable>(table.shared_from_this())) {}

    TablePtr table() const override { return table_; }

    arrow::Status Add(const Change& change) override {
      const TableDefinition& definition = *table_->definition();
      ARROW_ASSIGN_OR_RAISE(const FragmentList added, CutIntoFragments(change.append, definition));
      ARROW_RETURN_NOT_OK(CheckNotNull(definition, added));
      // A first load is checked by building its indexes. A later write is checked before they are
      // touched, since an abandoned version leaves its entries in buckets that this one shares.
      if (table_->row_limit() > 0) ARROW_RETURN_NOT_OK(CheckUniqueKeys(*this, added, change));
      return table_->With(change, added).Value(&table_);
    }

    arrow::Result<WritableTablePtr> Commit() override { return table_; }

   private:
    std::shared_ptr<const MemoryTable> table_;
  };

  /// Builds the next index. Without `previous`, a unique one checks its keys, and no row may be
  /// dead.
  arrow::Status BuildIndex(const std::shared_ptr<const IndexDefinition>& definition,
                           const Index* previous = nullptr, size_t unchanged_fragments = 0) {
    ARROW_ASSIGN_OR_RAISE(
        std::shared_ptr<const Index> index,
        definition->kind->build({*definition, rows_.fragments(), previous, unchanged_fragments}));
    if (previous == nullptr && definition->unique && index->may_repeat_keys()) {
      ARROW_RETURN_NOT_OK(CheckNoRepeats(*definition, rows_.fragments()));
    }
    indexes_.push_back({definition, std::move(index)});
    return arrow::Status::OK();
  }

  std::shared_ptr<const TableDefinition> definition_;
  MemoryRows rows_;
  std::vector<TableIndex> indexes_;
};

}  // namespace

arrow::Result<WritableTablePtr> MakeMemoryTable(TableDefinition definition) {
  return MemoryTable(nullptr, MemoryRows()).Redefine(std::move(definition), {});
}

arrow::Result<TablePtr> MemoryTableOf(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector columns, ColumnsFor(*batch.schema()));
  ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(columns, {}, {}));
  ARROW_ASSIGN_OR_RAISE(auto rows, Conform(batch, definition.schema));
  ARROW_ASSIGN_OR_RAISE(const WritableTablePtr table, MakeMemoryTable(std::move(definition)));
  return table->Apply({.append = {std::move(rows)}, .borrowed = true});
}

}  // namespace hayfork
