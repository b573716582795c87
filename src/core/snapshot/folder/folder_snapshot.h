// A query must be bound to a table's columns before its filter is known. For a large partitioned
// table, an outline supplies the columns, so that the listing can wait for the filter.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "core/storage/partition_matcher.h"

namespace hayfork {

/// What a table of files is expected to look like. It may be out of date, so FolderSnapshot checks
/// it against the files that it lists.
struct FolderOutline {
  /// Describes a table that has been listed.
  static FolderOutline Of(const FileSource& source, const FolderTable& table);

  std::shared_ptr<const TableDefinition> definition;
  /// The partition columns in their places among the table's columns, and null for the others.
  arrow::FieldVector partitions;
  /// Whether the table has gained kFilenameColumn.
  bool adds_filename = false;
  /// About how many rows the whole table has.
  int64_t rows = 0;
  /// The version of the listing that it describes, or "" if it comes from the packs.
  std::string version;
};

/// A FolderSnapshot is one statement's view of a table of files. FileStore::OpenSnapshot makes it.
///
/// Most tables are listed at once. A large partitioned table takes its columns from an outline, and
/// is listed by the first call of Files, which leaves out the partitions that its predicate rules
/// out. That listing is the only one. Files fails if it shows other columns than the outline, or
/// lacks partitions that a later call needs. The statement must then start over.
class FolderSnapshot final : public Snapshot {
 public:
  using Lister = std::function<arrow::Result<std::shared_ptr<const FolderTable>>(
      const PartitionMatcher&, const ReadContext&)>;

  enum class State : uint8_t { kUnlisted, kPartlyListed, kListed, kColumnsDiffer, kLacksFiles };

  explicit FolderSnapshot(std::shared_ptr<const FolderTable> table)
      : table_(std::move(table)), state_(State::kListed) {}
  FolderSnapshot(std::shared_ptr<const FolderOutline> outline, Lister list)
      : outline_(std::move(outline)), list_(std::move(list)) {}

  /// Returns the table if it was listed at once, and otherwise null.
  std::shared_ptr<const FolderTable> listed_at_once() const { return outline_ ? nullptr : table_; }
  /// Whether the table has gained kFilenameColumn.
  bool adds_filename() const {
    return outline_ ? outline_->adds_filename : table_->columns().adds_filename();
  }
  State state() const;

  const std::shared_ptr<const TableDefinition>& definition() const override {
    return outline_ ? outline_->definition : table_->definition();
  }
  std::string_view version() const override {
    return outline_ ? outline_->version : table_->version();
  }
  int64_t estimated_rows() const override {
    return outline_ ? outline_->rows : table_->live_rows();
  }
  /// The result is a FolderTable. `predicate` may have the casts that PartitionMatcher describes.
  arrow::Result<std::shared_ptr<const FileList>> Files(const Predicate& predicate,
                                                       const ReadContext& context) const override;

 private:
  /// This is null if the table was listed at once.
  const std::shared_ptr<const FolderOutline> outline_;
  const Lister list_;
  mutable std::mutex mutex_;  // guards the rest
  mutable std::shared_ptr<const FolderTable> table_;
  /// The key of the matcher with which `table_` was listed.
  mutable std::string listed_for_;
  mutable State state_ = State::kUnlisted;
};

}  // namespace hayfork
