#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"

namespace hayfork::packs {

struct Feed {
  const LiveIndex* index = nullptr;
  SectionSink* sink = nullptr;
  /// Hears of each fragment that has ended, and its rows. May be empty.
  std::function<arrow::Status(int64_t)> after_fragment;
};

/// Reads a row group once, and gives each sink its columns, cut into its index's fragments.
arrow::Status FeedRowGroup(const Job& job, PackSource& source, const FileInfo& file,
                           const FileDescription& description, size_t row_group,
                           std::span<const Feed> feeds);

/// SectionPlan::scratch_bytes, when each of the job's threads feeds all of `indexes`.
int64_t ScratchBytes(const Job& job, std::span<const LiveIndex* const> indexes);

}  // namespace hayfork::packs
