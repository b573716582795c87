// A row table's files, and the order in which they change.
//
// A small statement is one record in the log, and then goes to RocksDB's memory. A checkpoint
// flushes that, and starts a new log. A large statement is written as SST files, which RocksDB
// takes in at one stroke. A rewrite fills a new RocksDB, the next generation, and a new log names
// it.
//
// The table is opened for reading only. Its first write resumes it: opens RocksDB for writing, and
// replays the log up to the version that the write starts from. So does the first after any
// failure.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "stores/row/row_log.h"
#include "stores/row/staged_edits.h"

namespace hayfork::rowstore {

/// Its functions are for the table's turn, and `base` is the newest version that has not failed.
class RowFolder {
 public:
  using DefinitionPtr = std::shared_ptr<const TableDefinition>;

  explicit RowFolder(std::shared_ptr<TableHome> home) : home_(std::move(home)) {}

  const std::shared_ptr<TableHome>& home() const { return home_; }

  // One of these two comes first.
  arrow::Result<RowVersion> Create(DefinitionPtr definition);
  arrow::Result<RowVersion> Open(const ReadContext& context);

  /// `rows` is how many the table has afterwards.
  arrow::Result<RowVersion> Commit(const RowVersion& base, StagedEdits& edits, int64_t rows,
                                   const WriteContext& context);

  /// For a definition under which the files are right as they are.
  arrow::Result<RowVersion> Redefine(const RowVersion& base, const DefinitionPtr& definition,
                                     const WriteContext& context);

  /// New files, with nothing but the live rows and the definition's columns and filters. `verb` is
  /// for the progress.
  arrow::Result<RowVersion> Rewrite(const RowVersion& base, const DefinitionPtr& definition,
                                    std::string_view verb, const WriteContext& context);

  // These three are as DurableTable's.
  arrow::Result<RowVersion> DiscardFailedWrites(const RowVersion& base);
  arrow::Status CopyTo(const RowVersion& base, const std::string& folder,
                       const WriteContext& context) const;
  void Close(const RowVersion& base);

 private:
  bool Continues(const RowVersion& base) const;
  arrow::Status Resume(const RowVersion& base, const DefinitionPtr& definition,
                       const WriteContext& context);
  arrow::Status Checkpoint();
  /// Makes `rows` the next generation.
  arrow::Result<RowVersion> Replace(const RowVersion& base, const DefinitionPtr& definition,
                                    const RowCounts& counts, const EditSource& rows);
  void Stop();
  /// Removes the other generations. With `all`, whatever else a crash may have left, too.
  void Sweep(bool all) const;
  RowVersion Newest() const;

  const std::shared_ptr<TableHome> home_;
  /// That of the last log that is known to be in place.
  int64_t generation_ = 0;
  /// Whether the log on disk may be another than the one that Open read, or has to be replaced.
  bool has_written_ = false;

  // What the next write goes on from. `layout_` is null while there is nothing to go on from.
  std::shared_ptr<const RowLayout> layout_;
  std::shared_ptr<TableLog> log_;
  RowCounts counts_;
  int64_t logged_rows_ = 0;
};

}  // namespace hayfork::rowstore
