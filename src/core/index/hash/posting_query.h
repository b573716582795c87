#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// Finds the rows with any of `hashes`, which are cut to kStoredHashBits.
std::unique_ptr<const SectionQuery> MakePostingQuery(std::vector<uint64_t> hashes);

}  // namespace hayfork::packs
