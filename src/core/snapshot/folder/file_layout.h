#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/index_folder.h"
#include "core/parquet/footer.h"
#include "core/scan/data_file.h"
#include "core/scan/row_numbering.h"
#include "core/snapshot/folder/file_columns.h"
#include "core/snapshot/folder/index_search.h"
#include "core/snapshot/folder/stale_files.h"

namespace hayfork {

/// A FileLayout has the schemas of some listed Parquet files, and numbers their rows in the
/// listing's order. It learns of a file from the packs if they know it, and otherwise from its
/// footer. It is immutable, so any thread may use it.
class FileLayout : public RowNumbering {
 public:
  struct VersionedFooter {
    Footer footer;
    std::string version;
  };

  /// Builds the layout of `files`. A damaged footer is an error, unless `skip_unreadable` leaves
  /// its file out. If the files are only some of a table's, or none, `whole` gives the table's
  /// schemas. schemas() then starts with those, so that the layout has the table's columns.
  static arrow::Result<std::shared_ptr<const FileLayout>> Make(
      const std::shared_ptr<FileSystem>& storage, std::vector<FileInfo> files,
      const std::optional<IndexHome>& home, const std::shared_ptr<StaleFiles>& stale_files,
      const ReadContext& context, bool skip_unreadable = false,
      const std::vector<SchemaUse>* whole = nullptr);

  /// Returns a warning for each file that was left out. Make does not report them itself.
  std::span<const std::string> skipped() const { return skipped_; }

  FileSystem& storage() const { return *storage_; }
  std::span<const FileInfo> files() const { return files_; }

  /// Returns the distinct schemas, into which schema_of gives a place.
  std::span<const SchemaUse> schemas() const { return schemas_; }
  size_t schema_of(size_t file) const { return schema_numbers_[file]; }
  /// Whether further files with the same schemas could give a column another type.
  bool types_depend_on_contents() const { return types_depend_on_contents_; }

  /// These are null when the table has no folder of indexes.
  const IndexPlace* index_place() const { return indexes_ ? &index_place_ : nullptr; }
  const IndexFolder* indexes() const { return indexes_.get(); }
  const Coverage* coverage() const { return coverage_.get(); }

  /// Returns the map of pages of each of `groups`. Those that are not cached take one round trip,
  /// unless a pack is damaged.
  arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> Map(
      std::span<const size_t> groups, const ReadContext& context) const;
  arrow::Result<std::shared_ptr<const VersionedFooter>> FooterOf(size_t file,
                                                                 const ReadContext& context) const;
  /// Opens a file as it was listed. Unless `version` is empty, the file must have that version too.
  arrow::Result<std::shared_ptr<InputFile>> Open(size_t file, std::string version,
                                                 const ReadContext& context) const;

  /// Returns a key under which to cache something about this version of a file.
  std::string CacheKey(std::string_view kind, size_t file, size_t number = 0) const;

  /// Passes on the outcome of reading a file, and marks the file stale if it has changed.
  template <typename T>
  arrow::Result<T> Watch(size_t file, arrow::Result<T> outcome) const {
    if (IsChangedFile(outcome.status())) stale_files_->Add(files_[file]);
    return outcome;
  }

 private:
  arrow::Status Cover(const IndexHome& home, const ReadContext& context);
  /// Finds each file's schema, and numbers the rows. If `faults` has a place for each file, the
  /// errors of unreadable files go there, and then no rows are numbered.
  arrow::Status NumberRows(std::span<arrow::Status> faults, const ReadContext& context);
  /// Stops using packs whose keys for a file come from a reading that its footer contradicts.
  void DropMisreadCoverage();
  /// Whether a failure to read the file's footer is one that a later listing would not cure.
  bool IsUnreadable(size_t file, const arrow::Status& fault, const ReadContext& context) const;
  arrow::Result<std::shared_ptr<const MappedRowGroup>> MapFromFooter(
      const Group& group, const ReadContext& context) const;

  std::shared_ptr<FileSystem> storage_;
  std::shared_ptr<StaleFiles> stale_files_;
  std::vector<FileInfo> files_;
  /// For each file, its Mark::number or 0.
  std::vector<uint64_t> stale_marks_;
  std::vector<size_t> schema_numbers_;
  std::vector<SchemaUse> schemas_;
  bool types_depend_on_contents_ = false;
  std::vector<std::string> skipped_;
  IndexPlace index_place_;
  std::shared_ptr<const IndexFolder> indexes_;
  std::shared_ptr<const Coverage> coverage_;
};

}  // namespace hayfork
