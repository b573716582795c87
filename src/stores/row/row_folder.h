// Manages a row table's files, and the order in which they change.
//
// A small statement becomes one record in the log, and then goes into RocksDB's memory. A
// checkpoint flushes that memory and starts a new log. A large statement is written as SST files,
// which RocksDB ingests atomically. A rewrite fills a new RocksDB, called the next generation, and
// a new log names it.
//
// A table is first opened for reading only. Its first write resumes it, which means opening RocksDB
// for writing and replaying the log up to the version that the write starts from. The first write
// after any failure does the same.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "stores/row/row_log.h"
#include "stores/row/staged_edits.h"

namespace hayfork::rowstore {

/// The folder of one row table. Callers must hold the table's write lock. In every method, `base`
/// is the newest version that has not failed.
class RowFolder {
 public:
  using DefinitionPtr = std::shared_ptr<const TableDefinition>;

  explicit RowFolder(std::shared_ptr<TableHome> home) : home_(std::move(home)) {}

  const std::shared_ptr<TableHome>& home() const { return home_; }

  // Call one of these two before anything else.
  arrow::Result<RowVersion> Create(DefinitionPtr definition);
  arrow::Result<RowVersion> Open(const ReadContext& context);

  /// Commits one statement's edits. `rows` is the number of rows that the table has afterwards.
  arrow::Result<RowVersion> Commit(const RowVersion& base, StagedEdits& edits, int64_t rows,
                                   const WriteContext& context);

  /// Changes to a definition that needs no change to the files.
  arrow::Result<RowVersion> Redefine(const RowVersion& base, const DefinitionPtr& definition,
                                     const WriteContext& context);

  /// Writes a new generation that holds only the live rows, with the columns and filters of
  /// `definition`. `verb` labels the progress reports.
  arrow::Result<RowVersion> Rewrite(const RowVersion& base, const DefinitionPtr& definition,
                                    std::string_view verb, const WriteContext& context);

  // These three implement the methods of DurableTable that have the same names.
  arrow::Result<RowVersion> DiscardFailedWrites(const RowVersion& base);
  arrow::Status CopyTo(const RowVersion& base, const std::string& folder,
                       const WriteContext& context) const;
  void Close(const RowVersion& base);

 private:
  /// Whether the open RocksDB and log hold exactly `base`, so that a write need not resume first.
  bool CanWriteAfter(const RowVersion& base) const;
  arrow::Status Resume(const RowVersion& base, const DefinitionPtr& definition,
                       const WriteContext& context);
  arrow::Status Checkpoint();
  /// Makes `rows` the next generation.
  arrow::Result<RowVersion> Replace(const RowVersion& base, const DefinitionPtr& definition,
                                    const RowCounts& counts, const EditSource& rows);
  void Stop();
  /// Removes the other generations. With `all`, it also removes anything else that a crash may have
  /// left.
  void Sweep(bool all) const;
  RowVersion Newest() const;

  const std::shared_ptr<TableHome> home_;
  /// The generation that the last log known to be in place names.
  int64_t generation_ = 0;
  /// Whether the log on disk may differ from the one that Open read, or has to be replaced.
  bool has_written_ = false;

  // The state from which the next write continues. `layout_` is null until the table is resumed.
  std::shared_ptr<const RowLayout> layout_;
  std::shared_ptr<TableLog> log_;
  RowCounts counts_;
  int64_t logged_rows_ = 0;
};

}  // namespace hayfork::rowstore
