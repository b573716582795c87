#pragma once

#include <cstdint>
#include <span>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {

struct DescribedFile {
  const ListedFile* listed = nullptr;
  FileDescription description;
};

struct PackRequest {
  std::span<const DescribedFile> files;
  std::span<const LiveIndex* const> indexes;
  /// Of all the table's files.
  int64_t table_bytes = 0;
  FileName name;
  /// Hears, on any thread, of a file that changed while it was read. The build then fails.
  std::function<void(const ListedFile&)> on_changed;
};

/// Reads the files and commits one pack of them. Advances the job's progress by their bytes.
///
/// Threads take runs of row groups and make small sections of them, which are then merged.
arrow::Status BuildPack(Job& job, PackSource& source, const PackRequest& request);

}  // namespace hayfork::packs
