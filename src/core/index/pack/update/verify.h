#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {

/// Checks one pack's bytes, and compares its sections with those of its files that are listed. It
/// adds a sentence to `problems` for each disagreement. Bytes that make no sense are an error.
arrow::Status CheckPack(Job& job, const DataListing& listing, PackSource& source, const Pack& pack,
                        std::span<const LiveIndex> indexes, std::vector<std::string>* problems);

}  // namespace hayfork::packs
