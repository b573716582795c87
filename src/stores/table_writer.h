// How one statement changes the rows of a table, in any store.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/repeats.h"
#include "core/scan/key_fetch.h"
#include "core/storage/read_context.h"
#include "core/table/numbered_rows.h"

namespace hayfork {

class WritableTable;
using WritableTablePtr = std::shared_ptr<const WritableTable>;

/// The settings and services that a statement lends to the code that changes a table.
struct WriteContext {
  /// May be null only if the table lies in memory.
  std::shared_ptr<const ReadContext> io;
  /// If false, a write is acknowledged once the operating system has it. It then survives the end
  /// of the process, but perhaps not that of the machine. It is still either whole or absent.
  bool sync = true;
  int64_t memory_bytes = int64_t{1} << 30;
  /// 0 means all cores.
  int threads = 0;
  /// Is told of progress, from any thread, with a verb such as "indexing". It may be empty.
  std::function<void(std::string_view verb, int64_t done, int64_t total)> on_progress;

  arrow::Status CheckCancelled() const { return io ? io->CheckCancelled() : arrow::Status::OK(); }
  void Report(std::string_view verb, int64_t done, int64_t total) const {
    if (on_progress) on_progress(verb, done, total);
  }
};

/// Rows to erase and rows to append. An update erases the old row and appends the new one.
struct Change {
  /// The numbers of live rows, ascending.
  std::vector<RowId> erase;
  /// These batches have all of the table's columns, in types that StoresInPlace allows.
  arrow::RecordBatchVector append;
  /// Whether the batches belong to the caller's program. They are then shared, however small they
  /// are, and not merged.
  bool borrowed = false;
  /// How many rows the statement's earlier changes brought. Error messages count on from there.
  int64_t rows_before = 0;
};

/// Collects one statement's changes to a table, and commits all of them or none. Nothing changes if
/// a call fails or the writer is destroyed before Commit. A durable store takes any number of
/// changes, and keeps only about one of them in memory.
///
/// A row number comes from a scan of table() or from FindCollisions, and is valid until the next
/// Add. That holds for a table in key order too, whose writer numbers the rows as it meets them.
class TableWriter {
 public:
  /// `io` is for the reads of the default methods, which serve tables that number their rows.
  explicit TableWriter(const ReadContext* io = nullptr) : io_(io) {}
  virtual ~TableWriter() = default;

  /// Returns the table in which the statement looks for the rows to change.
  virtual TablePtr table() const = 0;

  /// Returns, in order, each of the rows of `added` whose key under the unique `index` is that of a
  /// live row. `added` has all of the table's columns.
  virtual arrow::Result<std::vector<Collision>> FindCollisions(const TableIndex& index,
                                                               const FragmentList& added) {
    const TablePtr now = table();
    const auto current =
        std::ranges::find(now->indexes(), index.definition, &TableIndex::definition);
    return FindCollisionsByKey(*now, *current, added, io_);
  }
  /// Returns the rows of `added` whose key under the unique `index` is that of an earlier one.
  virtual arrow::Result<std::vector<Repeat>> FindRepeats(const TableIndex& index,
                                                         const FragmentList& added) const {
    return hayfork::FindRepeats(added, *index.definition);
  }
  /// Fetches the rows that a change will replace, as NumberedRows::Fetch does.
  virtual arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows,
                                           std::span<const int> columns) {
    return table()->numbered()->Fetch(rows, columns, io_);
  }

  /// Adds a change. Fails if the table would then break NOT NULL or a unique index.
  virtual arrow::Status Add(const Change& change) = 0;

  /// Returns the table's next version.
  virtual arrow::Result<WritableTablePtr> Commit() = 0;

 private:
  const ReadContext* const io_;
};

}  // namespace hayfork
