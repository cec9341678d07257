/* Copies and fills. One that touches pageable memory blocks the host as little as CUDA's may, and
 * one within pinned memory waits, as CUDA's does. */
#include "allocations.h"
#include "streams.h"

#include <simulator.h>
#include <utility>

using namespace sim;

namespace
{

sim_traffic traffic[max_devices];

void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
               size_t height)
{
    for (size_t row = 0; row < height; row++)
        std::memmove(static_cast<char *>(to) + row * to_pitch,
                     static_cast<const char *>(from) + row * from_pitch, width);
}

bool in_bounds(const void *data, size_t pitch, size_t width, size_t height)
{
    return data && (memory_at(data) == Memory::pageable ||
                    is_allocated(data, (height - 1) * pitch + width));
}

cudaError_t enqueue_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, cudaStream_t stream)
{
    TRY(resolve(stream));
    if (width == 0 || height == 0)
        return cudaSuccess;
    REQUIRE(in_bounds(to, to_pitch, width, height) && in_bounds(from, from_pitch, width, height),
            cudaErrorInvalidValue);
    bool to_pageable = !stream->capture && memory_at(to) == Memory::pageable;
    bool from_pageable = !stream->capture && memory_at(from) == Memory::pageable;

    /* A pageable source is read now, but need not have arrived when the call returns. */
    if (from_pageable && !to_pageable) {
        std::vector<char> staged(width * height);
        copy_rows(staged.data(), width, from, from_pitch, width, height);
        return enqueue(stream, at_once([=, staged = std::move(staged)] {
                           copy_rows(to, to_pitch, staged.data(), width, width, height);
                       }));
    }
    TRY(enqueue(stream,
                at_once([=] { copy_rows(to, to_pitch, from, from_pitch, width, height); })));
    bool within_host =
        !stream->capture && memory_at(from) == Memory::pinned && memory_at(to) == Memory::pinned;
    if (to_pageable || within_host)
        wait_for(stream->last);
    return cudaSuccess;
}

} // namespace

sim_traffic sim_take_traffic(int device)
{
    Lock lock(mutex);
    return std::exchange(traffic[device], {});
}

void sim_count_traffic(int device, sim_traffic moved)
{
    Lock lock(mutex);
    traffic[device].sent += moved.sent;
    traffic[device].got += moved.got;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream)
{
    ENTER_RUNTIME();
    return enqueue_copy(to, bytes, from, bytes, bytes, 1, stream);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind, cudaStream_t stream)
{
    ENTER_RUNTIME();
    REQUIRE(width <= min(to_pitch, from_pitch) && max(to_pitch, from_pitch) <= INT32_MAX,
            cudaErrorInvalidPitchValue);
    return enqueue_copy(to, to_pitch, from, from_pitch, width, height, stream);
}

cudaError_t cudaMemsetAsync(void *data, int value, size_t bytes, cudaStream_t stream)
{
    ENTER_RUNTIME();
    TRY(resolve(stream));
    if (bytes == 0)
        return cudaSuccess;
    REQUIRE(is_allocated(data, bytes), cudaErrorInvalidValue);
    return enqueue(stream, at_once([=] { std::memset(data, value, bytes); }));
}
