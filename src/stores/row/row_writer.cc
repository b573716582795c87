// A statement that changes a row table's rows.

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/table/constraints.h"
#include "core/table/describe_row.h"
#include "stores/row/row_reads.h"
#include "stores/row/row_table.h"

namespace hayfork::rowstore {
namespace {

/// A version as its writer sees it, with numbers for the rows that the statement meets. Its scans
/// are for before the first change. Only a scan may outlast `edits`.
class NumberedTable final : public RowTable {
 public:
  NumberedTable(const RowTable& base, StagedEdits& edits)
      : RowTable(base.folder(), base.version()), edits_(edits) {}

  RowNumbers& numbers() const { return numbers_; }

  std::unique_ptr<KeyScan> Seek(const Predicate& predicate) const override {
    return SeekRows(version(), predicate, &numbers_);
  }

  arrow::Result<std::vector<Collision>> FindCollisions(const TableIndex& /*index*/,
                                                       const FragmentList& added,
                                                       const ReadContext* context) const override {
    const CountedReads counted(context);
    std::vector<Collision> collisions;
    std::string key;
    for (RowId row = 0; row < added.num_rows(); ++row) {
      version().layout->keys.Encode(added.Locate(row), &key);
      ARROW_ASSIGN_OR_RAISE(const auto held, edits_.Find(key));
      if (held) collisions.push_back({row, numbers_.Add({&key, 1}).begin});
    }
    return collisions;
  }

  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> columns,
                                   const ReadContext* context) const override {
    const CountedReads counted(context);
    RowCollector collector(version().layout->values, columns);
    for (const RowId row : rows) {
      ARROW_ASSIGN_OR_RAISE(const auto value, edits_.Find(numbers_.KeyOf(row)));
      if (!value) return Invalid("a row that a scan has met is not found by its key");
      ARROW_RETURN_NOT_OK(collector.Add(*value));
    }
    return std::move(collector).Finish();
  }

 private:
  StagedEdits& edits_;
  mutable RowNumbers numbers_;
};

class RowTableWriter final : public TableWriter {
 public:
  RowTableWriter(const RowTable& base, const WriteContext& context)
      : base_(std::static_pointer_cast<const RowTable>(base.shared_from_this())),
        layout_(*base.version().layout),
        context_(context),
        rows_(base.live_rows()),
        edits_(base.home(), base.version(), context),
        table_(std::make_shared<const NumberedTable>(base, edits_)) {}

  TablePtr table() const override { return table_; }

  arrow::Status Add(const Change& change) override {
    const CountedReads counted(context_.io.get());
    FragmentList added;
    for (const auto& batch : change.append) ARROW_RETURN_NOT_OK(added.Append(batch));
    ARROW_RETURN_NOT_OK(CheckNotNull(*layout_.definition, added, change.rows_before));
    for (const RowId row : change.erase) {
      ARROW_RETURN_NOT_OK(edits_.Put(table_->numbers().KeyOf(row), ""));
    }
    table_->numbers().Clear();
    for (size_t i = 0; i < added.size(); ++i) {
      ARROW_RETURN_NOT_OK(Append(added, i, change.rows_before));
    }
    rows_ += added.num_rows() - std::ssize(change.erase);
    return arrow::Status::OK();
  }

  arrow::Result<TablePtr> Commit() override {
    if (edits_.in_memory() != nullptr && edits_.in_memory()->empty()) return base_;
    return TableOf(base_->folder(),
                   base_->folder()->Commit(base_->version(), edits_, rows_, context_));
  }

 private:
  arrow::Status Append(const FragmentList& added, size_t fragment, int64_t rows_before) {
    if (context_.io) ARROW_RETURN_NOT_OK(context_.io->CheckCancelled());
    const Fragment& rows = added[fragment];
    const std::vector<CellWriter> columns = layout_.values.WritersOf(rows);
    std::string key;
    std::string value;
    for (int32_t row = 0; row < rows.num_rows(); ++row) {
      layout_.keys.Encode({&rows, row}, &key);
      ARROW_ASSIGN_OR_RAISE(const auto held, edits_.Find(key));
      if (held) return Duplicate(added, added.rows(fragment).begin + row, key, rows_before);
      layout_.values.Encode(columns, row, &value);
      ARROW_RETURN_NOT_OK(edits_.Put(key, value));
    }
    return arrow::Status::OK();
  }

  arrow::Status Duplicate(const FragmentList& added, RowId row, std::string_view key,
                          int64_t rows_before) const {
    const std::string values = DescribeKey(added.Locate(row), layout_.keys.columns());
    std::string other;
    for (RowId earlier = 0; earlier < row; ++earlier) {
      layout_.keys.Encode(added.Locate(earlier), &other);
      if (other != key) continue;
      return Violation("duplicate primary key: {} is in row {} and again in row {}", values,
                       rows_before + earlier + 1, rows_before + row + 1);
    }
    return Violation(
        "duplicate primary key: {}, in row {} of those written, is already in the table", values,
        rows_before + row + 1);
  }

  const std::shared_ptr<const RowTable> base_;
  const RowLayout& layout_;
  const WriteContext& context_;
  int64_t rows_;
  StagedEdits edits_;
  const std::shared_ptr<const NumberedTable> table_;
};

}  // namespace

arrow::Result<std::unique_ptr<TableWriter>> RowTable::BeginWrite(
    const WriteContext& context) const {
  return std::make_unique<RowTableWriter>(*this, context);
}

}  // namespace hayfork::rowstore
