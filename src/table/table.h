// What every store offers.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "index/fragment.h"
#include "index/index.h"
#include "table/definition.h"

namespace hayfork {

/// What a read cost.
struct ReadCost {
  int64_t fragments = 0;
  int64_t bytes = 0;
  int64_t requests = 0;
};

/// A part of a scan, as Arrow.
struct ScannedRows {
  /// The rows that the batches hold, in order.
  RowSet rows;
  /// Their columns may be of any type that StoresInPlace allows.
  arrow::RecordBatchVector batches;
  ReadCost cost;
};

/// Single rows, where they lie.
struct FetchedRows {
  std::vector<RowRef> rows;
  /// With the table itself, keeps the rows' fragments alive.
  std::vector<std::shared_ptr<const Fragment>> decoded;
  ReadCost cost;
};

/// One write. An update is the old row erased and the new one appended.
struct Change {
  /// Live rows, ascending.
  std::vector<RowId> erase;
  /// With the table's columns, of types that StoresInPlace allows.
  arrow::RecordBatchVector append;
  /// The batches belong to the caller's program: share them, however small, rather than merge them.
  bool borrowed = false;
};

/// One version of a table. It never changes, so any thread may read it for as long as it likes;
/// a write returns the next version. Row numbers mean nothing to another version.
class Table {
 public:
  virtual ~Table() = default;

  /// The same object until a version's columns or indexes differ.
  virtual const std::shared_ptr<const TableDefinition>& definition() const = 0;
  /// In the order of the definition's.
  virtual std::span<const TableIndex> indexes() const = 0;

  /// Rows are numbered from 0 up to this, dead ones included.
  virtual RowId row_limit() const = 0;
  virtual int64_t live_rows() const = 0;
  virtual int64_t fragment_count() const = 0;
  virtual bool IsLive(RowId row) const = 0;

  /// Cuts a selection into parts, in order, each worth one thread's turn. No two share a fragment.
  virtual std::vector<RowSet> Split(const RowSet& rows) const = 0;

  /// Some columns of the live rows of one part. With no columns, batches still have their lengths.
  virtual arrow::Result<ScannedRows> Scan(const RowSet& part,
                                          std::span<const int> columns) const = 0;

  /// `rows`, in the order given. Only `columns` may be read from them, under the table's numbers.
  virtual arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows,
                                           std::span<const int> columns) const = 0;

  // These are for the newest version, and for one writer at a time.

  /// Enforces NOT NULL and the unique indexes on the rows as they would be afterwards.
  virtual arrow::Result<std::shared_ptr<const Table>> Apply(const Change& change) const = 0;

  /// The same rows under a definition that has gained or lost indexes.
  virtual arrow::Result<std::shared_ptr<const Table>> Reindex(TableDefinition definition) const = 0;
};

}  // namespace hayfork
