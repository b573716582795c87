// What every store offers.

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/dead_rows.h"
#include "core/index/fragment.h"
#include "core/index/index.h"
#include "core/predicate/row_matcher.h"
#include "core/table/definition.h"

namespace hayfork {

class DurableTable;
class KeyOrder;
class Table;
using TablePtr = std::shared_ptr<const Table>;

/// What a scan wants of each of its parts. Its threads share one.
struct ScanRequest {
  std::vector<int> columns;
  /// A store may leave out the rows that this rejects.
  const RowMatcher& filter;
  /// Null only for a table that lies in memory.
  const ReadContext* context = nullptr;
  /// Whether the scan has too few parts to keep the cores busy.
  bool spare_cores = false;
  /// For the store: how often in a row testing `filter` first has not paid.
  mutable std::atomic<int64_t> wasted_filters = 0;
};

/// Some of a part's rows, as Arrow.
struct ScannedRows {
  /// The rows that the batches hold, in order.
  RowSet rows;
  /// Their columns may be of any type that StoresInPlace allows. With no columns, they still have
  /// their lengths.
  arrow::RecordBatchVector batches;
  /// The selected live rows, and their fragments, on which this step began work.
  int64_t rows_read = 0;
  int64_t fragments_read = 0;
};

/// Streams the live rows of one part. For one thread at a time.
class PartReader {
 public:
  virtual ~PartReader() = default;

  /// Nothing after the last. A step may bring no rows.
  virtual arrow::Result<std::optional<ScannedRows>> Next() = 0;
};

/// Single rows, where they lie.
struct FetchedRows {
  std::vector<RowRef> rows;
  /// With the table itself, keeps the rows' fragments alive.
  std::vector<std::shared_ptr<const Fragment>> decoded;
  int64_t fragments_read = 0;
};

/// One write. An update is the old row erased and the new one appended.
struct Change {
  /// Live rows, ascending.
  std::vector<RowId> erase;
  /// With the table's columns, of types that StoresInPlace allows.
  arrow::RecordBatchVector append;
  /// The batches belong to the caller's program: share them, however small, rather than merge them.
  bool borrowed = false;
  /// How many rows the statement's earlier changes brought. Errors count on from there.
  int64_t rows_before = 0;
};

/// A new row, by its number among the new rows, and the table's live row with the same key.
struct Collision {
  RowId added = 0;
  RowId held = 0;
};

/// What a statement lends to the code that changes a table.
struct WriteContext {
  /// Null only for a table that lies in memory.
  std::shared_ptr<const ReadContext> io;
  /// Without this, a write is acknowledged once the system has it. It then outlasts the process,
  /// but perhaps not the machine; it is still whole or absent.
  bool sync = true;
  int64_t memory_bytes = int64_t{1} << 30;
  /// 0 for all cores.
  int threads = 0;
  /// `verb` is such as "indexing". Called from any thread. May be empty.
  std::function<void(std::string_view verb, int64_t done, int64_t total)> on_progress;

  void Report(std::string_view verb, int64_t done, int64_t total) const {
    if (on_progress) on_progress(verb, done, total);
  }
};

/// One statement's changes to a table: all of them, or none if this is dropped before Commit or
/// anything fails. A durable store takes any number, and holds only about one in memory.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// With the changes so far. The next change's row numbers are those of this.
  virtual TablePtr table() const = 0;

  /// Enforces NOT NULL and the unique indexes on the rows as they would be afterwards.
  virtual arrow::Status Add(const Change& change) = 0;

  /// Returns the table's next version.
  virtual arrow::Result<TablePtr> Commit() = 0;
};

/// One version of a table. It never changes, so any thread may read it for as long as it likes;
/// a write returns the next version. Row numbers mean nothing to another version.
class Table : public std::enable_shared_from_this<Table> {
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
  /// Null when every row is live.
  virtual const DeadRows* dead_rows() const { return nullptr; }

  /// Otherwise reads and probes need a ReadContext.
  virtual bool lies_in_memory() const = 0;

  /// The rows that may pass `filter`, as far as where they lie can tell.
  virtual RowSet Narrow(const RowMatcher& /*filter*/) const { return RowSet({0, row_limit()}); }

  /// About how many bytes of storage a scan of `rows` would read. It may stop counting
  /// past `enough`.
  virtual arrow::Result<int64_t> EstimateBytes(const RowSet& /*rows*/,
                                               std::span<const int> /*columns*/, int64_t /*enough*/,
                                               const ReadContext* /*context*/) const {
    return 0;
  }

  /// Cuts a selection into parts, in order, each worth one thread's turn. No two share a fragment.
  virtual std::vector<RowSet> Split(const RowSet& rows) const = 0;

  /// Reads nothing yet. The table and both arguments must outlive the reader.
  virtual std::unique_ptr<PartReader> Scan(const RowSet& part,
                                           const ScanRequest& request) const = 0;

  /// `rows`, which ascend unless the table lies in memory. Only `columns` may be read from them,
  /// under the table's numbers.
  virtual arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows,
                                           std::span<const int> columns,
                                           const ReadContext* context) const = 0;

  /// The collisions of `added`, which has the table's columns, under one of its unique indexes, in
  /// order. As given, it asks the index's KeyFinder.
  virtual arrow::Result<std::vector<Collision>> FindCollisions(const TableIndex& index,
                                                               const FragmentList& added,
                                                               const ReadContext* context) const;

  /// Null unless it is read by its primary key (key_order.h) rather than through its indexes. Only
  /// a TableWriter's table then numbers rows, as its scans and FindCollisions meet them, and Split
  /// leaves all rows in one part.
  virtual const KeyOrder* key_order() const { return nullptr; }

  /// Null unless it is kept in a database folder.
  virtual const DurableTable* durable() const { return nullptr; }

  // These are for the newest version, and for one writer at a time.

  /// `context` must outlive the writer.
  virtual arrow::Result<std::unique_ptr<TableWriter>> BeginWrite(
      const WriteContext& context) const = 0;

  /// A statement of one change.
  arrow::Result<TablePtr> Apply(const Change& change, const WriteContext& context = {}) const;

  /// The same rows under a definition that has gained, lost or changed indexes or columns. Columns
  /// are known by their origins, and an index is kept, whatever its name, if it is SameIndex.
  virtual arrow::Result<TablePtr> Redefine(TableDefinition definition,
                                           const WriteContext& context) const = 0;
};

}  // namespace hayfork
