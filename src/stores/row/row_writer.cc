// A statement that changes a row table's rows.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/error.h"
#include "stores/constraints.h"
#include "stores/row/row_table.h"

namespace hayfork::rowstore {
namespace {

class RowTableWriter final : public TableWriter {
 public:
  RowTableWriter(const RowTable& base, const WriteContext& context)
      : base_(std::static_pointer_cast<const RowTable>(base.shared_from_this())),
        layout_(*base.version().layout),
        context_(context),
        rows_(base.live_rows()),
        edits_(base.home(), base.version(), context),
        table_(std::make_shared<const RowTable>(base.folder(), base.version(), numbers_)) {}

  TablePtr table() const override { return table_; }

  // A row table's only unique index is its primary key, in which NULL equals itself.
  arrow::Result<std::vector<Collision>> FindCollisions(const TableIndex& /*index*/,
                                                       const FragmentList& added) override {
    const CountedReads counted(context_.io.get());
    std::vector<Collision> collisions;
    std::string key;
    for (RowId row = 0; row < added.num_rows(); ++row) {
      layout_.keys.Encode(added.Locate(row), &key);
      ARROW_ASSIGN_OR_RAISE(const auto held, edits_.Find(key));
      if (held) collisions.push_back({row, numbers_->Add({&key, 1}).begin});
    }
    return collisions;
  }

  arrow::Result<std::vector<Repeat>> FindRepeats(const TableIndex& /*index*/,
                                                 const FragmentList& added) const override {
    std::vector<Repeat> repeats;
    std::unordered_map<std::string, RowId> last;
    std::string key;
    for (RowId row = 0; row < added.num_rows(); ++row) {
      layout_.keys.Encode(added.Locate(row), &key);
      const auto [held, is_new] = last.try_emplace(key, row);
      if (!is_new) repeats.push_back({row, std::exchange(held->second, row)});
    }
    return repeats;
  }

  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows,
                                   std::span<const int> columns) override {
    const CountedReads counted(context_.io.get());
    RowDecoder decoder(layout_.values, columns);
    for (const RowId row : rows) {
      ARROW_ASSIGN_OR_RAISE(const auto value, edits_.Find(numbers_->KeyOf(row)));
      if (!value) return Invalid("a row that a scan has met is not found by its key");
      ARROW_RETURN_NOT_OK(decoder.Collect(*value));
    }
    return decoder.TakeFetched();
  }

  arrow::Status Add(const Change& change) override {
    const CountedReads counted(context_.io.get());
    FragmentList added;
    for (const auto& batch : change.append) ARROW_RETURN_NOT_OK(added.Append(batch));
    ARROW_RETURN_NOT_OK(CheckNotNull(*layout_.definition, added, change.rows_before));
    for (const RowId row : change.erase) {
      ARROW_RETURN_NOT_OK(edits_.Put(numbers_->KeyOf(row), ""));
    }
    numbers_->Clear();
    for (size_t i = 0; i < added.size(); ++i) {
      ARROW_RETURN_NOT_OK(Append(added, i, change.rows_before));
    }
    rows_ += added.num_rows() - std::ssize(change.erase);
    return arrow::Status::OK();
  }

  arrow::Result<WritableTablePtr> Commit() override {
    if (edits_.in_memory() != nullptr && edits_.in_memory()->empty()) return base_;
    return TableOf(base_->folder(),
                   base_->folder()->Commit(base_->version(), edits_, rows_, context_));
  }

 private:
  arrow::Status Append(const FragmentList& added, size_t fragment, int64_t rows_before) {
    ARROW_RETURN_NOT_OK(context_.CheckCancelled());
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
  const std::shared_ptr<RowNumbers> numbers_ = std::make_shared<RowNumbers>();
  const TablePtr table_;
};

}  // namespace

std::unique_ptr<TableWriter> RowTable::BeginWrite(const WriteContext& context) const {
  return std::make_unique<RowTableWriter>(*this, context);
}

}  // namespace hayfork::rowstore
