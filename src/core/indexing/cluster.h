// A cluster is a set of processes on other machines that index a table of files. This file also has
// the exchange by which they find the table's columns.

#pragma once

#include <functional>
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

/// A few files that together show every schema in a listing.
struct SchemaSample {
  /// This has at least the first file of each schema.
  std::vector<FileInfo> samples;
  /// The listing, without the files that are gone or were skipped as unreadable.
  std::vector<FileInfo> files;
};

/// Finds a listing's schemas. The cluster reads the footers of the files that no pack knows.
arrow::Result<SchemaSample> SampleSchemasOn(const Cluster& cluster,
                                            const FileStore::Listing& listing, bool skip_unreadable,
                                            const ReadContext& context);

/// Returns a worker's reply to a slice from SampleSchemasOn, which has no payload. `layout` has
/// those of the slice's files that could be read.
std::string DescribeSchemas(const TableSlice& slice, const FileLayout& layout);

/// Builds a worker's layout of the slice's files, without those that have changed.
arrow::Result<std::shared_ptr<const FileLayout>> BuildSliceLayout(
    FileStore& store, const StorageOptions& storage_options, const TableSlice& slice,
    const ReadContext& context);

}  // namespace hayfork
