/* One call of a routine, as its algorithm sees it.
 *
 * An algorithm runs twice. The first pass enqueues nothing, and only adds up the scratch that is
 * asked for; the second has that scratch, and does the work. Errors stick to the call and turn all
 * later steps into nothing, so an algorithm tests none of them. */
#ifndef LAPILLI_CALL_H
#define LAPILLI_CALL_H

#include "runtime/queue.h"

typedef enum pass { CHECKING, MEASURING, WORKING } pass;

/* A stack of scratch. Each stream has its own, so what is released can be carved again at once. */
typedef struct arena {
    char *start;
    size_t used, peak;
} arena;

typedef struct call {
    lapilli_queue *queue;
    const routine *routine;
    lapilli_status status;
    pass pass;
    const backend *backend;
    tuning tuning;
    arena main, urgent;
} call;

/* A stream of a call. Members whose entry of `veto` is not 0 are spared by all that writes. */
typedef struct lane {
    call *call;
    device_stream *stream;
    arena *arena;
    const int32_t *veto;
} lane;

/* Each keeps the call's first failure: its own, or a backend's. */
__attribute__((format(printf, 3, 4))) void fail(call *c, lapilli_status status, const char *format,
                                                ...);
void keep_status(call *c, lapilli_status from_backend);

static inline bool is_working(const call *c)
{
    return c->pass == WORKING && !c->status;
}

/* Calls a backend's operation on a lane's stream. */
#define ENQUEUE(q, operation, ...)                                                                 \
    (is_working((q).call)                                                                          \
         ? keep_status((q).call, (q).call->backend->operation((q).stream, __VA_ARGS__))            \
         : (void)0)

/* Scratch, until it is released. While measuring, the pointer must not be followed. */
void *carve(lane q, size_t bytes);

/* A matrix in scratch, stored by columns, with the type and batch count of `like`. */
matrix carve_matrix(lane q, matrix like, int64_t rows, int64_t cols);

/* Scratch for the lane's next operation alone. */
void *borrow(lane q, size_t bytes);

static inline size_t scratch_mark(lane q)
{
    return q.arena->used;
}

/* Releases all that was carved since the mark. No other lane may still be using it. */
static inline void release_scratch(lane q, size_t mark)
{
    q.arena->used = mark;
}

/* Holds what was measured against the memory limit, and takes it. */
void reserve_scratch(call *c);
void return_scratch(call *c);

static inline lane unless(const int32_t *veto, lane q)
{
    q.veto = veto;
    return q;
}

/* The queue's inner stream, whose work goes first. It starts behind all that `q` has so far, and
 * `q` must wait for it before the call ends. */
lane fork_urgent(lane q);

void wait_for(lane waiter, lane other);

/* Makes the host wait. */
void sync_lane(lane q);

#endif
