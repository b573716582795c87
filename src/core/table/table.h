// The read-only view of a table that every store, and every list of files, offers to a query.
//
// A table is read in one of two ways: by row number (numbered_rows.h) or in the order of its
// primary key (key_order.h). Tables that can also be changed are in stores/writable_table.h.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"
#include "core/index/index.h"
#include "core/predicate/row_matcher.h"
#include "core/table/definition.h"

namespace hayfork {

class KeyOrder;
class NumberedRows;

/// One version of a table. It never changes, so any thread may read it for as long as it likes.
class Table : public std::enable_shared_from_this<Table> {
 public:
  virtual ~Table() = default;

  /// Versions share one definition object for as long as their columns and indexes are the same.
  virtual const std::shared_ptr<const TableDefinition>& definition() const = 0;
  /// The indexes, in the order in which the definition lists them.
  virtual std::span<const TableIndex> indexes() const = 0;

  virtual int64_t live_rows() const = 0;
  virtual int64_t fragment_count() const = 0;

  /// Whether all rows and indexes are in memory. If not, reads and probes need a ReadContext.
  virtual bool lies_in_memory() const = 0;

  /// Returns about how many bytes of storage a scan of `rows` would read. It may stop counting once
  /// it is past `enough`. A table in key order looks only at how many rows there are.
  virtual arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                               int64_t enough,
                                               const ReadContext* context) const = 0;

  // These two give the way to read the table. Exactly one of them returns an object, which lives as
  // long as the table does. The other returns null.
  virtual const NumberedRows* numbered() const { return nullptr; }
  virtual const KeyOrder* key_order() const { return nullptr; }
};

using TablePtr = std::shared_ptr<const Table>;

/// What a scan wants from each of its parts. All threads of the scan share one request.
struct ScanRequest {
  std::vector<int> columns;
  /// The store may leave out the rows that this filter rejects.
  const RowMatcher& filter;
  /// May be null only if the table lies in memory.
  const ReadContext* context = nullptr;
  /// Whether the scan has too few parts to keep the cores busy.
  bool spare_cores = false;
  /// Whether the reader also takes a short decimal as decimal32 or decimal64.
  bool short_decimals = false;
  /// The store counts here how many times in a row testing `filter` first has not paid.
  mutable std::atomic<int64_t> wasted_filters = 0;
};

/// The rows that one step of a PartReader has read.
struct ScannedRows {
  /// The numbers of the rows in `batches`, in order.
  RowSet rows;
  /// The columns may be of any type that StoresInPlace allows. A batch without columns still has
  /// its length.
  arrow::RecordBatchVector batches;
  /// For statistics: how many selected live rows, and fragments, this step began to work on.
  int64_t rows_read = 0;
  int64_t fragments_read = 0;
};

/// Streams the live rows of one part of a scan. One thread at a time may use it.
class PartReader {
 public:
  virtual ~PartReader() = default;

  /// Returns the next step's rows, of which there may be none. Returns nothing at the end.
  virtual arrow::Result<std::optional<ScannedRows>> Next() = 0;

  /// Reads up to the first batch and returns it, or null if there are no rows.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> FirstBatch() {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, Next());
      if (!scanned) return nullptr;
      if (!scanned->batches.empty()) return scanned->batches.front();
    }
  }
};

/// Rows that were fetched one by one. They are references into fragments, not copies.
struct FetchedRows {
  std::vector<RowRef> rows;
  /// Owns the fragments that were decoded for this fetch. The table owns the others.
  std::vector<std::shared_ptr<const Fragment>> decoded;
  int64_t fragments_read = 0;
};

}  // namespace hayfork
