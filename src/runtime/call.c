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

/* Sizes that overflow stay at one which no limit allows. */
static size_t sum_of(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static size_t product_of(size_t a, size_t b)
{
    return b && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

void *carve(lane q, size_t bytes)
{
    enum { ALIGNMENT = 256 };
    static max_align_t stand_in;
    arena *a = q.arena;
    size_t offset = a->used;
    a->used = sum_of(offset, sum_of(bytes, -bytes % ALIGNMENT));
    if (a->used > a->peak)
        a->peak = a->used;
    return a->start ? (void *)(a->start + offset) : &stand_in;
}

matrix carve_matrix(lane q, matrix like, int64_t rows, int64_t cols)
{
    int64_t ld = rows < 256 ? larger(rows, 1) : round_up(rows, 16);
    size_t member_bytes = product_of((size_t)(ld * cols), (size_t)element_size(like.type));
    void *data = carve(q, product_of(member_bytes, (size_t)like.batch));
    return lapilli_batch(lapilli_column_major(data, like.type, rows, cols, ld), like.batch,
                         ld * cols);
}

void *borrow(lane q, size_t bytes)
{
    size_t mark = scratch_mark(q);
    void *data = carve(q, bytes);
    release_scratch(q, mark);
    return data;
}

/* Asking a device what it has free takes longer than a small call does. */
static bool must_ask_for_limit(const lapilli_queue *queue, size_t need)
{
    return queue->memory_limit || need > 16 << 20;
}

void reserve_scratch(call *c)
{
    lapilli_queue *queue = c->queue;
    size_t need = sum_of(c->main.peak, c->urgent.peak), limit = need;
    c->main.used = c->urgent.used = 0;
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
        c->main.start = scratch;
        c->urgent.start = scratch ? c->main.start + c->main.peak : NULL;
        queue->last_scratch = need;
    }
}

void return_scratch(call *c)
{
    lapilli_queue *queue = c->queue;
    /* A failure may have cut the algorithm short of its join. The first cause is the one told. */
    if (c->status && c->main.start && queue->urgent)
        (void)c->backend->wait_for(queue->stream, queue->urgent);
    if (c->main.start)
        keep_status(c, c->backend->return_scratch(queue->stream, c->main.start));
    c->main.start = NULL;
}

lane fork_urgent(lane q)
{
    call *c = q.call;
    if (!c->queue->urgent && !c->status)
        keep_status(c, c->backend->open(&c->queue->urgent, c->queue->device.index, true));
    if (!c->queue->urgent) /* the call has failed, but a lane must still have a stream */
        return q;
    lane urgent = q;
    urgent.stream = c->queue->urgent;
    urgent.arena = &c->urgent;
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
