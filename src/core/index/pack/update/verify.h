#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {

/// Checks one pack's bytes, and its sections against those of its files that are listed. Adds a
/// sentence to `problems` for each disagreement; bytes that make no sense are an error.
arrow::Status CheckPack(Job& job, const DataListing& listing, PackSource& source, const Pack& pack,
                        std::span<const LiveIndex> indexes, std::vector<std::string>* problems);

}  // namespace hayfork::packs
