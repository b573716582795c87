// What the stores that keep their tables in a database folder offer beyond a Table.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"
#include "stores/table_home.h"

namespace hayfork {

/// What a check found. Each is a sentence that names the file.
struct Damage {
  /// Rows are lost or cannot be trusted.
  std::vector<std::string> data;
  /// Answers are still right, and RebuildIndexes mends it.
  std::vector<std::string> indexes;
};

/// Tidying that is done aside, while writes go on.
class Upkeep {
 public:
  virtual ~Upkeep() = default;

  /// The long part. Commits nothing.
  virtual arrow::Status Prepare(const WriteContext& context) = 0;

  /// In the table's turn: commits it on top of `newest`, a version of the same table. If what
  /// happened meanwhile has made it useless, returns `newest`.
  virtual arrow::Result<TablePtr> Commit(const Table& newest, const WriteContext& context) = 0;
};

/// Whatever returns a new version has written it to the folder, whole, and cannot be taken back,
/// but need not have synced it: the catalog ends the table's turn, calls AwaitDurable and only then
/// shows it to readers. So the next writer starts from a version whose sync is still due, and the
/// two can share one.
///
/// After any failure, AwaitDurable's too, writes go on from the last version that did not fail, and
/// the next that succeeds must leave no trace of the failed ones, in memory or on disk. So must
/// DiscardFailedWrites. Until then, reopening may show them, each whole.
class DurableTable : public Table {
 public:
  const DurableTable* durable() const final { return this; }
  bool lies_in_memory() const final { return false; }

  virtual const std::shared_ptr<TableHome>& home() const = 0;

  /// Returns once each write that led to this version is on disk, if it asked to be.
  virtual arrow::Status AwaitDurable() const = 0;

  // These three are for the newest version, in the table's turn.

  /// Makes sure that the folder opens as this version, whatever failed writes have left in it.
  virtual arrow::Result<TablePtr> DiscardFailedWrites() const = 0;

  /// Rewrites the table at its tidiest. Once older versions are gone, no file holds anything of a
  /// deleted row or a dropped column.
  virtual arrow::Result<TablePtr> Compact(const WriteContext& context) const = 0;
  /// Builds anew whatever is missing from the indexes, or damaged.
  virtual arrow::Result<TablePtr> RebuildIndexes(const WriteContext& context) const = 0;

  /// Reads every byte: verifies checksums, and the indexes against the rows.
  virtual arrow::Result<Damage> Check(const WriteContext& context) const = 0;

  /// Durably fills `folder`, which exists and is empty, so that it opens as this version. Only for
  /// a table that was opened read-only.
  virtual arrow::Status CopyTo(const std::string& folder, const WriteContext& context) const = 0;

  /// Whether the write that made this version may have left something for PlanUpkeep. Cheap.
  virtual bool wants_upkeep() const { return false; }
  /// Null when there is nothing to do, and in a store that tidies up by itself.
  virtual std::unique_ptr<Upkeep> PlanUpkeep() const { return nullptr; }

  /// For the newest version, as the database closes: syncs what is not synced, stops background
  /// work, and gives up the folder, which another process may then open. Versions and readers may
  /// outlive this; they must then fail rather than crash, and write nothing.
  virtual void Close() const = 0;
};

}  // namespace hayfork
