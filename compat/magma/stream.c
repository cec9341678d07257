#include "stream.h"

#include <dlfcn.h>
#include <stdlib.h>

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static own_stream *idle;

/* Lapilli's backend has loaded the driver. One that is named by hand may have another beneath it.
 */
static int create_in_driver(void **stream)
{
    const char *backend = secure_getenv("LAPILLI_GPU_BACKEND");
    void *driver = dlopen(backend && *backend ? backend : "libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return -1;
    int (*create)(void **, unsigned) = (int (*)(void **, unsigned))dlsym(driver, "cuStreamCreate");
    const int result = create ? create(stream, 0) : -1;
    dlclose(driver);
    return result;
}

static own_stream *take_idle(int device)
{
    pthread_mutex_lock(&idle_lock);
    own_stream **link = &idle;
    while (*link && (*link)->device != device)
        link = &(*link)->next_idle;
    own_stream *found = *link;
    if (found)
        *link = found->next_idle;
    pthread_mutex_unlock(&idle_lock);
    return found;
}

own_stream *take_stream(call *c, int device)
{
    own_stream *stream = take_idle(device);
    if (stream)
        return stream;
    if (!(stream = malloc(sizeof *stream))) {
        fail(c, MAGMA_ERR_HOST_ALLOC, "the host is out of memory");
        return NULL;
    }
    stream->device = device;
    const int result = create_in_driver(&stream->native);
    if (result == 0)
        return stream;
    fail(c, MAGMA_ERR_UNKNOWN, "cuStreamCreate failed with error %d", result);
    free(stream);
    return NULL;
}

void return_stream(own_stream *stream)
{
    int count;
    /* A forked child has no use for it, and may have inherited the lock from another thread. */
    if (!stream || lapilli_gpu_count(&count)) {
        free(stream);
        return;
    }
    pthread_mutex_lock(&idle_lock);
    stream->next_idle = idle;
    idle = stream;
    pthread_mutex_unlock(&idle_lock);
}
