// Changing and checking the indexes of a table of files.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "hayfork/database.h"
#include "index/pack/maintenance.h"
#include "table/files/file_store.h"

namespace hayfork {

/// What it is given must outlive it.
class FileIndexes {
 public:
  /// `options.memory_bytes` is for the whole job.
  FileIndexes(FileStore& store, const FileSource& source, UpdateOptions options,
              const ReadContext& context);

  /// Builds them all in one pass. One that exists already, just so, is brought up to date.
  arrow::Result<UpdateSummary> Add(std::span<const NewIndex> indexes, int64_t fragment_rows);
  arrow::Result<UpdateSummary> Update();
  /// An unknown name is an error that IsKeyError.
  arrow::Status Drop(std::string_view name);
  /// A sentence for each problem.
  arrow::Result<std::vector<std::string>> Verify();

 private:
  using Job = std::function<arrow::Status(const IndexLocation&, const IndexedData&)>;

  arrow::Result<FileStore::Listing> ListIndexed(bool allow_empty);
  arrow::Result<std::vector<FileInfo>> WithOtherIndexedFiles(const FileStore::Listing& listing);
  arrow::Status Run(const Job& job);

  FileStore& store_;
  const FileSource& source_;
  UpdateOptions options_;
  /// A job reads each byte once or twice, and should not drive out what queries keep.
  Cache cache_;
  const ReadContext context_;
  /// For the steps before the job, which itself warns of what it finds in the packs.
  const ReadContext quiet_;
};

}  // namespace hayfork
