#include "runtime/call.h"

#include "runtime/error.h"

void fail(call *c, lapilli_status status, const char *format, ...)
{
    if (c->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    c->status = report_list(status, c->routine->name, format, arguments);
    va_end(arguments);
}

void keep_status(call *c, lapilli_status from_backend)
{
    /* LAPILLI_OUT_OF_MEMORY promises that nothing has changed. */
    if (from_backend == LAPILLI_OUT_OF_MEMORY && c->pass == WORKING)
        from_backend = LAPILLI_DEVICE_ERROR;
    if (!c->status)
        c->status = relay(c->backend, c->routine->name, from_backend);
}

void *carve(call *c, size_t bytes)
{
    enum { ALIGNMENT = 256 };
    static max_align_t stand_in;
    size_t start = c->carved;
    /* A sum that overflows stays at a size which no limit allows. */
    if (__builtin_add_overflow(start, bytes, &c->carved) || c->carved > SIZE_MAX - ALIGNMENT)
        c->carved = SIZE_MAX;
    else
        c->carved += -c->carved % ALIGNMENT;
    return c->scratch ? (void *)(c->scratch + start) : &stand_in;
}

/* Asking a device what it has free takes longer than a small call does. */
static bool must_ask_for_limit(const lapilli_queue *queue, size_t need)
{
    return queue->memory_limit || need > 16 << 20;
}

void reserve_scratch(call *c)
{
    lapilli_queue *queue = c->queue;
    size_t need = c->carved, limit = need;
    c->carved = 0;
    if (!c->status && must_ask_for_limit(queue, need))
        keep_status(c, current_memory_limit(queue, &limit));
    if (need > limit)
        fail(c, LAPILLI_OUT_OF_MEMORY, "needs %s of memory on %s, but %s %s; %s",
             readable_size(need).text, queue->device_name,
             queue->memory_limit ? "the queue's memory limit is" : "the device can spare only",
             readable_size(limit).text,
             queue->memory_limit ? "raise the limit" : "free some, or choose another device");
    if (c->status)
        return;

    void *scratch = NULL;
    lapilli_status status =
        need ? c->backend->take_scratch(queue->stream, &scratch, need) : LAPILLI_SUCCESS;
    if (status == LAPILLI_OUT_OF_MEMORY)
        fail(c, status, "cannot allocate %s of memory on %s; free some, or choose another device",
             readable_size(need).text, queue->device_name);
    keep_status(c, status);
    if (!status) {
        c->scratch = scratch;
        queue->last_scratch = need;
    }
}

void return_scratch(call *c)
{
    lapilli_queue *queue = c->queue;
    /* A failure may have cut the algorithm short of its join. The first cause is the one told. */
    if (c->status && c->scratch && queue->urgent)
        (void)c->backend->wait_for(queue->stream, queue->urgent);
    if (c->scratch)
        keep_status(c, c->backend->return_scratch(queue->stream, c->scratch));
    c->scratch = NULL;
}

lane fork_urgent(lane q)
{
    call *c = q.call;
    if (!c->queue->urgent && !c->status)
        keep_status(c, c->backend->open(&c->queue->urgent, c->queue->device.index, true));
    lane urgent = q;
    urgent.stream = c->queue->urgent;
    wait_for(urgent, q);
    return urgent;
}

void wait_for(lane waiter, lane other)
{
    ENQUEUE(waiter, wait_for, other.stream);
}

void sync_lane(lane q)
{
    if (is_working(q.call))
        keep_status(q.call, q.call->backend->sync(q.stream));
}
