// Processes on other machines that index a table of files, and how they learn its columns.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/table_slice.h"

namespace hayfork {

struct Cluster {
  /// Gives each task to FileIndexes::RunTask at least once, and returns a reply for each.
  std::function<arrow::Result<std::vector<std::string>>(std::vector<std::string>)> run;
  /// How many tasks run at a time.
  int workers = 1;
};

/// Which files of a listing show all of its schemas.
struct SchemaSample {
  /// The first file of each schema, at least.
  std::vector<FileInfo> samples;
  /// The listing, without the files that are gone or were skipped as unreadable.
  std::vector<FileInfo> files;
};

/// The cluster reads the footers of the files that no pack knows.
arrow::Result<SchemaSample> SampleSchemasOn(const Cluster& cluster,
                                            const FileStore::Listing& listing, bool skip_unreadable,
                                            const ReadContext& context);

/// The reply to a slice from there, which has no order. `layout` has those of
/// its files that could be read.
std::string DescribeSchemas(const TableSlice& slice, const FileLayout& layout);

/// For a worker: a layout of the slice's files, without those that have changed.
arrow::Result<std::shared_ptr<const FileLayout>> BuildSliceLayout(FileStore& store,
                                                                  const S3Options& s3,
                                                                  const TableSlice& slice,
                                                                  const ReadContext& context);

}  // namespace hayfork
