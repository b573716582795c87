#pragma once

#include <memory>

#include <arrow/result.h>

#include "stores/table_writer.h"

namespace hayfork {

class DurableTable;

/// A version of a table that one of Hayfork's stores holds. A write leaves this version as it is,
/// and returns the next one. Only the newest version may be written to, by one writer at a time.
class WritableTable : public Table {
 public:
  /// Starts a statement. `context` must outlive the writer.
  virtual std::unique_ptr<TableWriter> BeginWrite(const WriteContext& context) const = 0;

  /// Runs a statement that consists of one change.
  arrow::Result<WritableTablePtr> Apply(const Change& change,
                                        const WriteContext& context = {}) const {
    const std::unique_ptr<TableWriter> writer = BeginWrite(context);
    ARROW_RETURN_NOT_OK(writer->Add(change));
    return writer->Commit();
  }

  /// Returns the same rows under a definition in which columns or indexes were added, dropped or
  /// changed. Columns are matched by their origins. An index for which SameIndex holds is kept,
  /// even under a new name.
  virtual arrow::Result<WritableTablePtr> Redefine(TableDefinition definition,
                                                   const WriteContext& context) const = 0;

  /// Rewrites the whole table. Once the older versions are gone, nothing is left of a deleted row
  /// or a dropped column.
  virtual arrow::Result<WritableTablePtr> Compact(const WriteContext& context) const = 0;

  /// Returns this table if it is kept in a database folder, and null if it lies in memory.
  virtual const DurableTable* durable() const { return nullptr; }

  /// Returns a pointer that owns this version, as a write does that turns out to change nothing.
  WritableTablePtr Shared() const {
    return std::static_pointer_cast<const WritableTable>(shared_from_this());
  }
};

}  // namespace hayfork
