/* The memory that a device can reach. All of it comes from the host's heap, so that the address
 * sanitizer watches its bounds. */
#pragma once

#include "machine.h"

namespace sim
{

enum class Memory { pageable, pinned, device, managed };

Memory memory_at(const void *address);

/* Whether the bytes lie within one live allocation. */
bool is_allocated(const void *first, size_t bytes);

/* What CUDA does whenever the host has waited. */
void trim_pools_to_thresholds(int device);

} // namespace sim
