// How the scanner reads the Parquet files of a folder.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/file_layout.h"
#include "core/snapshot/folder/file_source.h"
#include "core/snapshot/snapshot.h"
#include "core/storage/file_set.h"

namespace hayfork {

/// A file in a folder. Its columns are matched by name, and its path may supply further ones.
class FolderFile final : public DataFile {
 public:
  /// Describes the layout's file at position `file`. The first two arguments must outlive it.
  FolderFile(const FileLayout& layout, const FileColumns& columns, size_t file)
      : layout_(layout), columns_(columns), file_(file) {}

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& version,
                                                 const ReadContext& context) const override {
    return layout_.Open(file_, version, context);
  }
  arrow::Status CheckReadable(int column) const override { return columns_.read_fault(column); }
  int PlaceOf(int column) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Fill(int column, const RowSet& rows) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Convert(
      int column, const std::shared_ptr<arrow::Array>& values) const override;
  arrow::Status OnReadError(const arrow::Status& error) const override {
    return layout_.Watch<bool>(file_, error).status();
  }

 private:
  const FileLayout& layout_;
  const FileColumns& columns_;
  size_t file_;
};

/// A FolderTable is one listing of Parquet files that others write, with the indexes found for
/// them.
class FolderTable final : public ListedSnapshot {
 public:
  /// Makes a table of the files in `layout`, and reads nothing. `listed` is the listing from which
  /// they were taken.
  static arrow::Result<std::shared_ptr<const FolderTable>> Make(
      const FileSource& source, const FileSet& listed, std::shared_ptr<const FileLayout> layout,
      std::string version = {});

  const FileLayout& layout() const { return *layout_; }
  const FileColumns& columns() const { return columns_; }
  /// Returns the FileSet::root of the listing.
  const std::string& root() const { return root_; }
  /// Returns the partitions that the listing has left out, by their paths from the root.
  std::span<const std::string> unlisted_folders() const { return unlisted_folders_; }
  bool is_partial() const { return !unlisted_folders_.empty(); }
  /// Returns how much of the table each of indexes() covers.
  std::span<const CoveredIndex> coverage() const { return coverage_; }

  const std::shared_ptr<const TableDefinition>& definition() const override { return definition_; }
  std::string_view version() const override { return version_; }
  std::span<const TableIndex> indexes() const override { return indexes_; }
  int64_t live_rows() const override { return row_limit(); }
  int64_t fragment_count() const override { return fragment_count_; }

  RowSet Narrow(const RowMatcher& filter) const override;

  const RowNumbering& numbering() const override { return *layout_; }
  FileSystem* storage() const override { return &layout_->storage(); }
  std::unique_ptr<DataFile> File(size_t file) const override;
  arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> MapRowGroups(
      std::span<const size_t> groups, const ReadContext& context) const override {
    return layout_->Map(groups, context);
  }

 private:
  void AttachIndexes(TableDefinition* definition);

  std::shared_ptr<const FileLayout> layout_;
  FileColumns columns_;
  std::string root_;
  std::shared_ptr<const TableDefinition> definition_;
  std::vector<TableIndex> indexes_;
  std::vector<CoveredIndex> coverage_;
  int64_t fragment_count_ = 0;
  std::vector<std::string> unlisted_folders_;
  std::string version_;
};

/// Binds a stored index to `columns`. Fails if one of its columns is missing or cannot be indexed.
arrow::Result<IndexDefinition> DefineStoredIndex(const StoredIndex& index,
                                                 const FileColumns& columns);

}  // namespace hayfork
