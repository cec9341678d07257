#include "runtime/crew.h"

#include "runtime/progress.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { BYTES_PER_THREAD = 4 << 20, BYTES_PER_REPORT = 64 << 20 };

struct crew {
    call *call;
    crew_work *work;
    const void *job;
    int64_t pieces, counted;
    double piece_bytes;
    _Atomic int64_t next;
    _Atomic int hired;
    _Atomic lapilli_status failure;
    char cause[256];
};

/* A quarter of the cores is left to the driver and the program: with all, copies are slower. */
int crew_size(double bytes)
{
    cpu_set_t allowed;
    if (bytes < 2 * BYTES_PER_THREAD || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    const int cores = CPU_COUNT(&allowed);
    return (int)fmin(bytes / BYTES_PER_THREAD, (double)smaller(cores - cores / 4, LARGEST_CREW));
}

static void count_pieces(crew *c, int64_t done)
{
    count_work(c->call, FLOPS_PER_BYTE * c->piece_bytes * (double)(done - c->counted));
    c->counted = done;
}

bool take_piece(crew *c, int worker, int64_t *piece)
{
    *piece = c->next++;
    if (*piece >= c->pieces)
        return false;
    if (worker == 0 && c->piece_bytes * (double)(*piece - c->counted) >= BYTES_PER_REPORT) {
        count_pieces(c, *piece);
        report_progress(c->call);
        if (c->call->status)
            c->next = c->pieces;
    }
    return true;
}

/* A backend keeps the cause of a failure for each thread. */
static void work_as(crew *c, int worker)
{
    lapilli_status status = c->work(c, worker, c->job), none = LAPILLI_SUCCESS;
    if (status && atomic_compare_exchange_strong(&c->failure, &none, status)) {
        snprintf(c->cause, sizeof c->cause, "%s", c->call->backend->error());
        c->next = c->pieces;
    }
}

static void *work_as_hired(void *whole_crew)
{
    crew *c = whole_crew;
    work_as(c, ++c->hired);
    return NULL;
}

void run_crew(call *owner, crew_work *work, const void *job, int64_t pieces, double bytes)
{
    crew c = {owner, work, job, pieces, .piece_bytes = bytes / (double)pieces};
    if (is_working(owner)) {
        /* Where threads cannot be had, those that there are do it all. */
        pthread_t threads[LARGEST_CREW];
        const int64_t wanted = smaller(crew_size(bytes), pieces) - 1;
        int started = 0;
        while (started < wanted && pthread_create(threads + started, NULL, work_as_hired, &c) == 0)
            started++;
        work_as(&c, 0);
        while (started > 0)
            pthread_join(threads[--started], NULL);
    }
    count_pieces(&c, pieces);
    if (c.failure)
        fail(owner, LAPILLI_DEVICE_ERROR, "%s", c.cause);
}
