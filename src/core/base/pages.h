#pragma once

#include <cstddef>
#include <memory>

#include <arrow/result.h>

namespace hayfork {

/// Allocates zeroed memory that starts on a cache line. A large block is mapped on huge pages,
/// which spares random reads their TLB misses, and returns to the system as soon as it is freed.
arrow::Result<std::shared_ptr<std::byte>> AllocateZeroed(size_t bytes);

}  // namespace hayfork
