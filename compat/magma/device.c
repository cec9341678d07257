#include "device.h"

#include "arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cpu_stands_in(void)
{
    const char *named = getenv("LAPILLI_DEVICE");
    int count;
    return named && *named ? strcasecmp(named, "cpu") == 0
                           : lapilli_gpu_count(&count) == LAPILLI_NO_DEVICE;
}

bool is_on_cpu(const lapilli_queue *queue)
{
    return strcmp(lapilli_queue_device(queue), "cpu") == 0;
}

int device_of(const lapilli_queue *queue)
{
    const char *colon = strchr(lapilli_queue_device(queue), ':');
    return colon ? atoi(colon + 1) : 0;
}

static int count_devices(call *c)
{
    int count = 1;
    if (!cpu_stands_in())
        check(c, lapilli_gpu_count(&count));
    return count;
}

/* 0 if the variable is not set. */
static size_t number_in(call *c, const char *variable)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return 0;
    char *end;
    const size_t number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end)
        return number;
    fail(c, MAGMA_ERR_ILLEGAL_VALUE, "$%s is \"%.64s\"; it must be a whole number", variable, text);
    return 0;
}

static int sharing_gpus(call *c)
{
    const size_t wanted = number_in(c, "MAGMA_NUM_GPUS");
    if (wanted <= 1)
        return 1;
    return (int)larger(
        smaller(wanted < MagmaMaxGPUs ? (int)wanted : MagmaMaxGPUs, count_devices(c)), 1);
}

/* ---- Queues --------------------------------------------------------------------------------- */

static lapilli_queue *with_memory_limit(call *c, lapilli_queue *queue)
{
    if (TRY(c, lapilli_queue_set_memory_limit(queue, number_in(c, "LAPILLI_MAGMA_MEMORY_LIMIT"))))
        return queue;
    lapilli_queue_destroy(queue);
    return NULL;
}

lapilli_queue *open_on_stream(call *c, int device, void *stream)
{
    char name[24];
    snprintf(name, sizeof name, "cuda:%d", device);
    lapilli_queue *queue = NULL;
    if (!c->error)
        check(c, cpu_stands_in()
                     ? lapilli_queue_create(&queue, "cpu")
                     : lapilli_queue_from_stream(&queue, device == CURRENT ? NULL : name, stream));
    return with_memory_limit(c, queue);
}

/* The call waits in any case. So it can let the default stream finish, and then take a stream of
 * its own, on which it runs beside the calls of other threads. */
lapilli_queue *open_for_host_matrices(call *c)
{
    const int count = c->ngpu ? c->ngpu : sharing_gpus(c);
    if (count > 1 && count > count_devices(c))
        fail(c, -1, "argument 1, ngpu, is %d, but the last device is %d", count,
             count_devices(c) - 1);
    lapilli_queue *queue = open_on_stream(c, CURRENT, NULL);
    char names[MagmaMaxGPUs * sizeof ",cuda:0"];
    snprintf(names, sizeof names, "%s", lapilli_queue_device(queue));
    for (int d = 0, used = 0; count > 1 && d < count; d++)
        used += sprintf(names + used, "%scuda:%d", d ? "," : "", d);
    TRY(c, lapilli_queue_sync(queue));
    check(c, lapilli_queue_destroy(queue));
    queue = NULL;
    TRY(c, lapilli_queue_create(&queue, names));
    return with_memory_limit(c, queue);
}

void select_device(call *c, int device)
{
    take_size(c, "device", device);
    const int count = count_devices(c);
    if (device >= count)
        refuse(c, "device", "is %d, but the last is %d", device, count - 1);
    lapilli_queue *queue = open_on_stream(c, device, NULL);
    if (queue)
        check(c, lapilli_queue_make_current(queue));
    check(c, lapilli_queue_destroy(queue));
}

/* ---- The interface -------------------------------------------------------------------------- */

magma_int_t magma_num_gpus(void)
{
    return sharing_gpus(&(call){.name = __func__});
}

void magma_getdevices(magma_device_t *devices, magma_int_t size, magma_int_t *count)
{
    call *c = &(call){.name = __func__};
    take_array(c, "devices", devices, size > 0, false);
    take_size(c, "size", size);
    take_array(c, "count", count, true, false);
    const int listed = c->error ? 0 : (int)smaller(size, count_devices(c));
    for (int d = 0; d < listed; d++)
        devices[d] = d;
    if (count)
        *count = listed;
}

void magma_getdevice(magma_device_t *device)
{
    call *c = &(call){.name = __func__};
    take_array(c, "device", device, true, false);
    if (!c->error)
        *device = magma_queue_get_device(NULL);
}

void magma_setdevice(magma_device_t device)
{
    select_device(&(call){.name = __func__}, device);
}

size_t magma_mem_size(magma_queue_t queue)
{
    call *c = &(call){.name = __func__, .on_device = true, .given = queue};
    size_t bytes = 0;
    if (has_queue(c))
        check(c, lapilli_queue_memory_limit(c->queue, &bytes));
    finish(c, NULL);
    return bytes;
}

void magma_print_environment(void)
{
    call *c = &(call){.name = __func__};
    printf("%% The interface of MAGMA %d.%d, provided by Lapilli %s\n", MAGMA_VERSION_MAJOR,
           MAGMA_VERSION_MINOR, lapilli_version());
    for (int d = 0, count = count_devices(c); d < count; d++) {
        char name[24], text[256];
        snprintf(name, sizeof name, "cuda:%d", d);
        if (check(c, lapilli_device_describe(cpu_stands_in() ? "cpu" : name, text, sizeof text)))
            printf("%% device %d: %s\n", d, text);
    }
}
