#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// Returns a query for the rows that have any of `hashes`, which must be cut to kStoredHashBits.
std::unique_ptr<const SectionQuery> MakePostingQuery(std::vector<uint64_t> hashes);

}  // namespace hayfork::packs
