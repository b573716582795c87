#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"

namespace hayfork::packs {

/// Connects an index to the sink that receives its rows.
struct Feed {
  const LiveIndex* index = nullptr;
  SectionSink* sink = nullptr;
  /// Is called with the number of rows of each fragment that has ended. It may be empty.
  std::function<arrow::Status(int64_t)> after_fragment;
};

/// Reads a row group once, and gives each sink its columns, cut into its index's fragments.
arrow::Status FeedRowGroup(const Job& job, PackSource& source, const FileInfo& file,
                           const FileDescription& description, size_t row_group,
                           std::span<const Feed> feeds);

/// Returns SectionPlan::scratch_bytes for a job in which each thread feeds all of `indexes`.
int64_t ScratchBytes(const Job& job, std::span<const LiveIndex* const> indexes);

}  // namespace hayfork::packs
