// The interface of the stores that keep their tables in a database folder: column and row.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "stores/table_home.h"
#include "stores/writable_table.h"

namespace hayfork {

/// The problems that DurableTable::Check found. Each is a sentence that names the file.
struct Damage {
  /// Problems through which rows are lost or cannot be trusted.
  std::vector<std::string> data;
  /// Problems that leave the answers right, and that RebuildIndexes mends.
  std::vector<std::string> indexes;
};

/// One step of compaction that runs in the background, while writes go on.
class Compaction {
 public:
  virtual ~Compaction() = default;

  /// Writes the new files. This takes long, needs no lock, and commits nothing.
  virtual arrow::Status Prepare(const WriteContext& context) = 0;

  /// Commits the new files on top of `newest`, a version of the same table. The caller holds the
  /// table's write lock. Returns `newest` if writes since Prepare have made the work useless.
  virtual arrow::Result<WritableTablePtr> Commit(const DurableTable& newest,
                                                 const WriteContext& context) = 0;
};

/// A version of a table that is kept in a database folder.
///
/// A method that returns a new version has written all of it to the folder, and cannot be undone,
/// but it need not have synced it. The catalog releases the table's write lock, calls AwaitDurable,
/// and only then shows the version to readers. The next writer can thus start from a version that
/// is not synced yet, and the two writes can share one sync.
///
/// After any failure, even that of AwaitDurable, writes go on from the last version that did not
/// fail. The next write that succeeds must remove every trace of the failed ones, in memory and on
/// disk, and so must DiscardFailedWrites. Until then, a reopened table may show them, each whole.
class DurableTable : public WritableTable {
 public:
  const DurableTable* durable() const final { return this; }
  bool lies_in_memory() const final { return false; }

  virtual const std::shared_ptr<TableHome>& home() const = 0;

  /// Waits until each write that led to this version is on disk, if that write asked for a sync.
  virtual arrow::Status AwaitDurable() const = 0;

  // These two are for the newest version, and the caller must hold the table's write lock.

  /// Makes sure that the folder opens as this version, whatever failed writes have left in it.
  virtual arrow::Result<WritableTablePtr> DiscardFailedWrites() const = 0;

  /// Rebuilds the parts of the indexes that are missing or damaged.
  virtual arrow::Result<WritableTablePtr> RebuildIndexes(const WriteContext& context) const = 0;

  /// Reads every byte of the table, verifies the checksums, and compares the indexes with the rows.
  virtual arrow::Result<Damage> Check(const WriteContext& context) const = 0;

  /// Copies this version durably into `folder`, which must exist and be empty. The table must have
  /// been opened read-only.
  virtual arrow::Status CopyTo(const std::string& folder, const WriteContext& context) const = 0;

  /// Whether the write that made this version may have left work for PlanCompaction. This is cheap.
  virtual bool wants_compaction() const { return false; }
  /// Returns the next step of compaction. Returns null if there is nothing to do, or if the store
  /// compacts by itself.
  virtual std::unique_ptr<Compaction> PlanCompaction() const { return nullptr; }

  /// Is called on the newest version when the database closes. It syncs what is not synced, stops
  /// background work, and releases the folder, which another process may then open. Versions and
  /// readers may outlive this call. They must then fail rather than crash, and write nothing.
  virtual void Close() const = 0;
};

}  // namespace hayfork
