/* Memory that users allocate through us. */
#include "runtime/error.h"
#include "runtime/queue.h"

static lapilli_status allocate(const char *function, lapilli_queue *queue, memory_kind kind,
                               void **data, size_t bytes)
{
    if (!data)
        return report_null(function, "data");
    *data = NULL;
    if (!queue)
        return report_null(function, "queue");
    if (bytes == 0)
        return LAPILLI_SUCCESS;

    device d = queue->device;
    lapilli_status status = d.backend->allocate(d.index, kind, data, bytes);
    if (status == LAPILLI_OUT_OF_MEMORY && kind == PINNED)
        return report(status, function, "the host cannot pin another %s",
                      readable_size(bytes).text);
    size_t free_bytes;
    if (status == LAPILLI_OUT_OF_MEMORY && !d.backend->free_memory(d.index, &free_bytes))
        return report(status, function, "cannot allocate %s on %s, which has %s of memory free",
                      readable_size(bytes).text, queue->device_name,
                      readable_size(free_bytes).text);
    return relay(d.backend, function, status);
}

lapilli_status lapilli_malloc(lapilli_queue *queue, void **data, size_t bytes)
{
    return allocate(__func__, queue, ON_DEVICE, data, bytes);
}

lapilli_status lapilli_malloc_pinned(lapilli_queue *queue, void **data, size_t bytes)
{
    return allocate(__func__, queue, PINNED, data, bytes);
}

lapilli_status lapilli_free(const lapilli_queue *queue, void *data)
{
    if (!data)
        return LAPILLI_SUCCESS;
    if (!queue)
        return report_null(__func__, "queue");
    device d = queue->device;
    if (is_cpu(d) && locate(data).kind != PAGEABLE)
        return report(LAPILLI_INVALID_ARGUMENT, __func__,
                      "data came from a GPU's queue, but queue is on cpu");
    lapilli_status status = d.backend->deallocate(d.index, data);
    return status == LAPILLI_FORKED ? LAPILLI_SUCCESS : relay(d.backend, __func__, status);
}
