/* Device memory, pinned memory and scratch. */
#include "context.cuh"

place locate(const void *data)
{
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT};
    unsigned type = 0, managed = 0;
    int device = 0;
    CUcontext owner = nullptr; /* pools and mapped ranges have none */
    void *answers[] = {&type, &managed, &device, &owner};
    if (was_forked() ||
        cuPointerGetAttributes(4, questions, answers, CUdeviceptr(data)) != CUDA_SUCCESS)
        return {PAGEABLE, 0, false};
    if (managed)
        return {MANAGED, 0, false};
    if (type == CU_MEMORYTYPE_DEVICE)
        return {ON_DEVICE, device, owner && owner != primary_context(device)};
    return {type == CU_MEMORYTYPE_HOST ? PINNED : PAGEABLE, 0, false};
}

namespace
{

lapilli_status allocate(int index, memory_kind kind, void **data, size_t bytes)
{
    return within(index, [&](Device *device) {
        if (kind == PINNED)
            return status_of(cudaHostAlloc(data, bytes, cudaHostAllocPortable), "cudaHostAlloc");
        size_t free_bytes, total;
        TRY(cudaMemGetInfo(&free_bytes, &total));
        if (bytes > free_bytes)
            TRY(cudaMemPoolTrimTo(device->scratch, 0));
        return status_of(cudaMalloc(data, bytes), "cudaMalloc");
    });
}

/* cudaFree waits only for other memory. */
lapilli_status wait_if_pooled(void *data)
{
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
    cudaMemPool_t pool = nullptr;
    void *answer = &pool;
    TRY(cuPointerGetAttributes(1, &question, &answer, CUdeviceptr(data)));
    if (pool)
        TRY(cudaDeviceSynchronize());
    return LAPILLI_SUCCESS;
}

lapilli_status deallocate(int index, void *data)
{
    return within(index, [&](Device *) {
        place at = locate(data);
        if (at.kind == PAGEABLE)
            return fail(
                LAPILLI_INVALID_ARGUMENT,
                "data is %p, which no queue on a GPU has allocated, or which is already free",
                data);
        if (at.kind == ON_DEVICE && at.device != index)
            return fail(LAPILLI_INVALID_ARGUMENT, "data is on cuda:%d, but queue is on cuda:%d",
                        at.device, index);
        if (at.kind == PINNED)
            return status_of(cudaFreeHost(data), "cudaFreeHost");
        TRY(wait_if_pooled(data));
        return status_of(cudaFree(data), "cudaFree");
    });
}

lapilli_status free_memory(int index, size_t *bytes)
{
    return within(index, [&](Device *device) {
        size_t total;
        uint64_t pooled, in_use;
        TRY(cudaMemGetInfo(bytes, &total));
        TRY(cudaMemPoolGetAttribute(device->scratch, cudaMemPoolAttrReservedMemCurrent, &pooled));
        TRY(cudaMemPoolGetAttribute(device->scratch, cudaMemPoolAttrUsedMemCurrent, &in_use));
        *bytes += pooled > in_use ? pooled - in_use : 0;
        return LAPILLI_SUCCESS;
    });
}

lapilli_status take_scratch(device_stream *stream, void **data, size_t bytes)
{
    return within(stream, [&] {
        return cudaMallocFromPoolAsync(data, bytes, stream->device->scratch, stream->native);
    });
}

lapilli_status return_scratch(device_stream *stream, void *data)
{
    return within(stream, [&] { return cudaFreeAsync(data, stream->native); });
}

lapilli_status release_idle_scratch(int index)
{
    return within(index, [](Device *device) { return cudaMemPoolTrimTo(device->scratch, 0); });
}

lapilli_status prepare_bounce(device_stream *stream, int slots)
{
    if (stream->bounce[slots - 1].data)
        return LAPILLI_SUCCESS;
    return within(stream, [&] {
        for (auto *slot = stream->bounce; slot < stream->bounce + slots; slot++) {
            if (!slot->last_copy)
                TRY(cudaEventCreateWithFlags(&slot->last_copy, cudaEventDisableTiming));
            if (!slot->data)
                TRY(cudaHostAlloc(&slot->data, BOUNCE_BYTES, cudaHostAllocPortable));
        }
        return LAPILLI_SUCCESS;
    });
}

lapilli_status await_bounce(device_stream *stream, int slot, void **data)
{
    *data = stream->bounce[slot].data;
    return within(stream, [&] { return cudaEventSynchronize(stream->bounce[slot].last_copy); });
}

lapilli_status mark_bounce(device_stream *stream, int slot)
{
    return within(stream,
                  [&] { return cudaEventRecord(stream->bounce[slot].last_copy, stream->native); });
}

lapilli_status clear(device_stream *stream, void *data, size_t bytes)
{
    return within(stream, [&] { return cudaMemsetAsync(data, 0, bytes, stream->native); });
}

} // namespace

void add_memory(backend &table)
{
    table.locate = locate;
    table.takes_layout = [](matrix) { return true; };
    table.allocate = allocate;
    table.deallocate = deallocate;
    table.free_memory = free_memory;
    table.take_scratch = take_scratch;
    table.return_scratch = return_scratch;
    table.release_idle_scratch = release_idle_scratch;
    table.prepare_bounce = prepare_bounce;
    table.await_bounce = await_bounce;
    table.mark_bounce = mark_bounce;
    table.clear = clear;
}
