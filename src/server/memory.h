// Measures the process's memory as the operating system sees it.

#pragma once

#include <cstdint>

namespace hayfork {

/// Returns the size of the machine's memory, or the container's limit if that is less.
int64_t MachineMemoryBytes();

int64_t ResidentBytes();

/// Hands back to the system what the allocators hold unused.
void ReleaseFreeMemory();

}  // namespace hayfork
