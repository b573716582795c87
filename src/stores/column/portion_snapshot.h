// How the scanner reads the portions of a column table.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/scan/group_reader.h"
#include "core/snapshot/snapshot.h"
#include "stores/column/column_state.h"

namespace hayfork {

/// A portion as a file of its table. Its columns are matched by field id, and a column that was
/// added later gets the value that it gave to the existing rows.
class PortionFile final : public DataFile {
 public:
  /// `dead` marks the table's deleted rows, and may be null. `first_row` is the number that the
  /// portion's first row has in the table. The arguments must outlive this object.
  PortionFile(const Portion& portion, const TableDefinition& table, const DeadRows* dead = nullptr,
              RowId first_row = 0)
      : portion_(portion), table_(table), dead_(dead), first_row_(first_row) {}

  /// Reads the map that the portion itself holds for one of its row groups.
  arrow::Result<std::shared_ptr<const MappedRowGroup>> Map(size_t group,
                                                           const ReadContext& context) const;

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& version,
                                                 const ReadContext& context) const override;
  arrow::Result<RowSet> WithoutDeleted(RowSet rows, const ReadContext& context) const override;
  int PlaceOf(int column) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Fill(int column, const RowSet& rows) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Convert(
      int column, const std::shared_ptr<arrow::Array>& values) const override;
  arrow::Status OnReadError(const arrow::Status& error) const override;

 private:
  arrow::Result<MappedRowGroup> ReadMap(size_t group, const ReadContext& context) const;

  const Portion& portion_;
  const TableDefinition& table_;
  const DeadRows* dead_;
  RowId first_row_;
};

/// Prepares to read one row group of a portion, including its deleted rows.
arrow::Result<OpenGroup> OpenPortionGroup(const Portion& portion, size_t group,
                                          const TableDefinition& table, ReadOptions options,
                                          const ReadContext& context);

/// The portions of one version of a column table. The rows that are still in the log are no part of
/// it.
class PortionSnapshot final : public ListedSnapshot {
 public:
  /// `state` must outlive the snapshot.
  explicit PortionSnapshot(const ColumnState& state) : layout_(*state.layout), dead_(state.dead) {}

  const std::shared_ptr<const TableDefinition>& definition() const override {
    return layout_.definition;
  }
  std::span<const TableIndex> indexes() const override { return layout_.indexes; }
  int64_t live_rows() const override { return row_limit() - dead_.CountIn({0, row_limit()}); }
  int64_t fragment_count() const override { return layout_.fragments; }
  const DeadRows* dead_rows() const override { return dead_.count() > 0 ? &dead_ : nullptr; }

  const RowNumbering& numbering() const override { return layout_.numbering; }
  FileSystem* storage() const override {
    return layout_.portions.empty() ? nullptr : &layout_.portions.front()->file->files();
  }
  std::unique_ptr<DataFile> File(size_t file) const override;
  arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> MapRowGroups(
      std::span<const size_t> groups, const ReadContext& context) const override;

 private:
  int64_t fragment_rows() const override { return layout_.sizes.fragment_rows; }

  const ColumnLayout& layout_;
  const DeadRows& dead_;
};

}  // namespace hayfork
