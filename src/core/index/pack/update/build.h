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

/// The files and indexes of a pack that is to be built.
struct PackRequest {
  std::span<const DescribedFile> files;
  std::span<const LiveIndex* const> indexes;
  /// The size of all the table's files.
  int64_t table_bytes = 0;
  FileName name;
  /// Is called, on any thread, for a file that changed while it was read. The build then fails.
  std::function<void(const ListedFile&)> on_changed;
};

/// Reads the files and commits one pack of them. It advances the job's progress by their bytes.
///
/// Each thread takes some consecutive row groups and makes small sections of them, which are then
/// merged.
arrow::Status BuildPack(Job& job, PackSource& source, const PackRequest& request);

}  // namespace hayfork::packs
