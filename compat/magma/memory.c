/* Allocation. */
#include "arguments.h"
#include "device.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* MAGMA gives a pointer even for no bytes. */
static size_t some(size_t bytes)
{
    return bytes ? bytes : sizeof(magmaDoubleComplex);
}

static int allocate(const char *name, lapilli_memory kind, void **data, size_t bytes)
{
    call *c = &(call){.name = name, .on_device = true};
    take_array(c, "the pointer's address", data, true, false);
    if (c->error)
        return c->error;
    *data = NULL;
    if (has_queue(c))
        check(c, (kind == LAPILLI_PINNED ? lapilli_malloc_pinned : lapilli_malloc)(c->queue, data,
                                                                                   some(bytes)));
    const int error = finish(c, NULL);
    return kind == LAPILLI_PINNED && error == MAGMA_ERR_DEVICE_ALLOC ? MAGMA_ERR_HOST_ALLOC : error;
}

/* Device memory is freed on its own device, whichever is current. */
static int deallocate(const char *name, bool is_pinned, void *data)
{
    if (!data)
        return MAGMA_SUCCESS;
    call *c = &(call){.name = name};
    int gpu;
    const lapilli_memory kind = lapilli_locate(data, &gpu);
    c->queue = open_on_stream(c, kind == LAPILLI_ON_DEVICE ? gpu : CURRENT, NULL);
    if (c->queue && !is_on_cpu(c->queue) &&
        (kind == LAPILLI_PAGEABLE || is_pinned != (kind == LAPILLI_PINNED)))
        fail(c, MAGMA_ERR_INVALID_PTR, "%p is not %s memory, or is already free", data,
             is_pinned ? "pinned" : "device");
    TRY(c, lapilli_free(c->queue, data));
    return finish(c, NULL);
}

magma_int_t magma_malloc(magma_ptr *data, size_t bytes)
{
    return allocate(__func__, LAPILLI_ON_DEVICE, data, bytes);
}

magma_int_t magma_malloc_pinned(void **data, size_t bytes)
{
    return allocate(__func__, LAPILLI_PINNED, data, bytes);
}

magma_int_t magma_malloc_cpu(void **data, size_t bytes)
{
    call *c = &(call){.name = __func__};
    take_array(c, "the pointer's address", data, true, false);
    if (!c->error && posix_memalign(data, 64, some(bytes)) != 0) {
        *data = NULL;
        fail(c, MAGMA_ERR_HOST_ALLOC, "the host has no room for %zu bytes", bytes);
    }
    return c->error;
}

magma_int_t magma_free_internal(magma_ptr data, IGNORED_PLACE)
{
    return deallocate("magma_free", false, data);
}

magma_int_t magma_free_pinned_internal(void *data, IGNORED_PLACE)
{
    return deallocate("magma_free_pinned", true, data);
}

magma_int_t magma_free_cpu(void *data)
{
    call *c = &(call){.name = __func__};
    if (lapilli_locate(data, NULL) == LAPILLI_PAGEABLE)
        free(data);
    else
        fail(c, MAGMA_ERR_INVALID_PTR, "%p is CUDA's; use magma_free or magma_free_pinned", data);
    return c->error;
}

magma_int_t magma_is_devptr(const void *data)
{
    const lapilli_memory kind = lapilli_locate(data, NULL);
    return kind == LAPILLI_ON_DEVICE || kind == LAPILLI_MANAGED;
}
