#include "measure.h"

#include "check.h"
#include "gauge.h"
#include "spectra.h"
#include "support.h"
#include "workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FEWEST_REPEATS = 3,
    MOST_INTERFACES = 2, /* of one peer, for one problem */
    MOST_REPEATS = 51,   /* unless the user asks for more */
    SMALL_MEMBER = 512, /* up to this order, the host checks a batch faster than a GPU's launches */
};

tester tester_open(const char *device)
{
    tester t = {.with_peer = true, .patience_seconds = 10};
    must(lapilli_queue_create(&t.queue, device));
    must(lapilli_queue_create(&t.host, "cpu"));
    t.gpu_peer = cuda_peer_open(t.queue);
    return t;
}

void tester_close(const tester *t)
{
    cuda_peer_close();
    must(lapilli_queue_destroy(t->host));
    must(lapilli_queue_destroy(t->queue));
}

measurement too_large(double need, const lapilli_queue *home, double room)
{
    measurement m = {.verdict = SKIPPED};
    snprintf(m.remark, sizeof m.remark, "needs %.3g GB, and %s has room for %.3g", need / 1e9,
             lapilli_queue_device(home), room / 1e9);
    return m;
}

measurement failed_call(lapilli_status status)
{
    measurement m = {.verdict = status == LAPILLI_OUT_OF_MEMORY ? SKIPPED : FAILED,
                     .seconds = NAN,
                     .residual = NAN};
    snprintf(m.remark, sizeof m.remark, "%s", lapilli_last_error());
    return m;
}

/* On the host we take half at most: to overdraw it gets a process killed, and not refused. */
static double room_on(lapilli_queue *queue)
{
    size_t limit;
    must(lapilli_queue_memory_limit(queue, &limit));
    double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return is_cpu(queue) ? fmin((double)limit, host / 2) : (double)limit;
}

/* ---- Timing --------------------------------------------------------------------------------- */

/* Who does the work: the library on a queue, or else one of a peer's routines. */
typedef struct contestant {
    lapilli_queue *queue;
    const peer *peer;
    const peer_routine *routine;
} contestant;

static lapilli_status run_to_the_end(contestant who, const workload *w)
{
    const problem *p = &w->problem;
    if (!who.routine) {
        lapilli_status status = p->routine->run(who.queue, p, w->after);
        return status ? status : lapilli_queue_sync(who.queue);
    }
    if (who.routine->takes == LOOP)
        for (int64_t member = 0; member < p->batch; member++)
            who.routine->run(p, member_of(w->after, member));
    else
        who.routine->run(p, w->after);
    if (who.peer->wait)
        who.peer->wait();
    return LAPILLI_SUCCESS;
}

static lapilli_status time_once(contestant who, const workload *w, double *seconds)
{
    workload_restore(w);
    double start = wall_seconds();
    lapilli_status status = run_to_the_end(who, w);
    *seconds = wall_seconds() - start;
    return status;
}

/* Many runs of a short call, three of a long one, and one of a call that tries the patience. */
static bool timed_enough(const tester *t, int repeats, int count, double total_seconds)
{
    if (repeats)
        return count == repeats;
    return count == MOST_REPEATS || (count >= FEWEST_REPEATS && total_seconds > 0.1) ||
           total_seconds > t->patience_seconds;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The median of runs that follow a warm-up. The last run's result stays in the workload, to be
 * checked. */
static lapilli_status time_median(const tester *t, contestant who, const workload *w, int repeats,
                                  double *median)
{
    double *times = allocate(repeats ? (size_t)repeats : MOST_REPEATS, sizeof *times);
    double total = 0;
    int count = 0;
    lapilli_status status = LAPILLI_SUCCESS;
    while (!status && !timed_enough(t, repeats, count, total)) {
        status = time_once(who, w, &times[count]);
        total += times[count++];
    }
    qsort(times, (size_t)count, sizeof *times, ascending);
    *median = (times[(count - 1) / 2] + times[count / 2]) / 2;
    free(times);
    return status;
}

/* ---- Checking ------------------------------------------------------------------------------- */

static double residual_of_result(const tester *t, const workload *whole)
{
    const problem *p = &whole->problem;
    const bool sampled = t->checked_members && t->checked_members < p->batch;
    const workload w = sampled ? workload_sample(whole, t->checked_members) : *whole;
    const bool has_small_members = p->batch > 1 && largest_extent(p) <= SMALL_MEMBER;
    const peer *host_peer = has_small_members ? &plain_peer : &lapack_peer;
    if (is_cpu(w.queue))
        return residual_of(host_peer, &w);
    if (t->gpu_peer && !has_small_members)
        return residual_of(t->gpu_peer, &w);
    workload on_host = workload_clone(t->host, &w);
    double residual = residual_of(host_peer, &on_host);
    workload_destroy(&on_host);
    return residual;
}

/* ---- The library and its peer --------------------------------------------------------------- */

static workload library_workload(const tester *t, const problem *p)
{
    lapilli_queue *home = p->on_host ? t->host : t->queue;
    return workload_create(home, is_cpu(home) ? NULL : t->gpu_peer, p);
}

/* A SPECTRAL routine's values go to `*values`, if the call succeeds and they will be compared. */
static measurement measure_library(const tester *t, const problem *p, double _Complex **values)
{
    measurement m = {.verdict = PASSED};
    workload w = library_workload(t, p);
    contestant library = {.queue = t->queue};
    double warm_up;
    gauge memory;
    gauge_start(&memory, t, p);
    lapilli_status status = time_once(library, &w, &warm_up);
    gauge_pause(&memory);
    if (!status)
        status = time_median(t, library, &w, t->repeats, &m.seconds);
    if (status)
        m = failed_call(status);
    else
        m.scratch = (double)lapilli_queue_last_scratch(t->queue) / largest_operand_bytes(p);
    gauge_finish(&memory, p, &m);
    if (!status) {
        m.residual = residual_of_result(t, &w);
        if (!residual_passes(p, m.residual))
            m.verdict = FAILED;
        if ((p->routine->traits & SPECTRAL) && (t->with_peer || needs_vectors_to_check(p)))
            *values = values_of(&w);
    }
    workload_destroy(&w);
    return m;
}

static void count_residual(const problem *p, double residual, const char *cause, measurement *m)
{
    if (isnan(residual) || residual > m->residual)
        m->residual = residual;
    if (!residual_passes(p, residual)) {
        m->verdict = FAILED;
        snprintf(m->remark, sizeof m->remark, "%s", cause);
    }
}

static void compare_values(const double _Complex *values, const workload *other, const char *cause,
                           measurement *m)
{
    double _Complex *others = values_of(other);
    count_residual(&other->problem, disagreement(&other->problem, values, others), cause, m);
    free(others);
}

/* One more run, which is not timed. Vectors that pass their check prove its values. */
static void check_with_vectors(const tester *t, problem p, const double _Complex *values,
                               measurement *m)
{
    p.values_only = false;
    workload w = library_workload(t, &p);
    double seconds;
    lapilli_status status = time_once((contestant){.queue = t->queue}, &w, &seconds);
    if (status) {
        *m = failed_call(status);
    } else {
        compare_values(values, &w, "the values differ from those of a run with vectors", m);
        count_residual(&p, residual_of_result(t, &w), "the run with vectors is wrong", m);
    }
    workload_destroy(&w);
}

static bool can_run(const peer_routine *r, const problem *p)
{
    if (strcmp(r->routine, p->routine->name) != 0)
        return false;
    if (r->takes == TALL_32 && p->m < p->n)
        return false;
    int64_t elements = extent_of(p, GREATER) * extent_of(p, LESSER);
    if ((r->takes == SINGLE_32 || r->takes == TALL_32) &&
        (elements > INT32_MAX || p->m * p->k > INT32_MAX))
        return false;
    if (r->takes == BATCH_NO_RANGE)
        return p->batch > 1 && !is_range(p) && elements * p->batch <= INT32_MAX;
    return r->takes == LOOP || r->takes == ALL_CORES || (r->takes == BATCH) == (p->batch > 1);
}

/* One of a peer's ways to do a problem. */
typedef struct interface {
    contestant who;
    const double _Complex *library_values; /* which its own must agree with, unless NULL */
    double first_seconds;                  /* of its warm-up */
} interface;

static int by_first_run(const void *a, const void *b)
{
    return ascending(&((const interface *)a)->first_seconds,
                     &((const interface *)b)->first_seconds);
}

static void prepare(contestant who, const workload *w)
{
    if (who.routine->prepare)
        who.routine->prepare(&w->problem, w->after);
}

/* Keeps the time in `m` if the result is right, and the fastest so far. */
static void judge_interface(const tester *t, const interface *i, const workload *w, double seconds,
                            measurement *m)
{
    const contestant who = i->who;
    if (who.routine->collect)
        who.routine->collect(&w->problem, w->after);
    double residual = residual_of_result(t, w);
    if (!residual_passes(&w->problem, residual)) {
        snprintf(m->remark, sizeof m->remark, "%s's own result has a residual of %.1e",
                 who.routine->library, residual);
        return;
    }
    if (i->library_values)
        compare_values(i->library_values, w, "the values differ from the peer's", m);
    if (!m->peer || seconds < m->peer_seconds) {
        m->peer = who.routine->library;
        m->peer_seconds = seconds;
    }
}

static void time_interface(const tester *t, const interface *i, const workload *w, int repeats,
                           measurement *m)
{
    double seconds;
    prepare(i->who, w);
    must(time_median(t, i->who, w, repeats, &seconds));
    judge_interface(t, i, w, seconds, m);
}

/* Where a call is long, the interfaces share as many runs as the library had. If their warm-ups
 * agree, the faster gets all that are left. If not, one may just have had kernels to load. */
static void time_interfaces(const tester *t, interface *all, int count, const workload *w,
                            measurement *m)
{
    const double long_call_seconds = 0.1, slow_peer_seconds = 2, agreement = 1.05;
    for (interface *i = all; i < all + count; i++) {
        prepare(i->who, w);
        must(time_once(i->who, w, &i->first_seconds));
    }
    if (count == 1 && (w->problem.routine->traits & SLOW_PEERS) &&
        all->first_seconds > slow_peer_seconds) {
        judge_interface(t, all, w, all->first_seconds, m);
        return;
    }
    qsort(all, (size_t)count, sizeof *all, by_first_run);
    int repeats = t->repeats;
    if (count > 1 && all[0].first_seconds > long_call_seconds) {
        int left = 1 + (repeats ? repeats : FEWEST_REPEATS) - count;
        if (all[count - 1].first_seconds < agreement * all[0].first_seconds)
            count = 1;
        repeats = left > count ? left / count : 1;
    }
    for (interface *i = all; i < all + count; i++)
        time_interface(t, i, w, repeats, m);
}

/* No GPU library has such a batch, so its users turn to the host's cores. */
static bool is_left_to_the_host(const tester *t, const problem *p)
{
    if (p->batch == 1 || workload_bytes(p) > room_on(t->host))
        return false;
    for (const peer_routine *r = lapack_peer.routines; r->routine; r++)
        if (r->takes == ALL_CORES && can_run(r, p))
            return true;
    return false;
}

/* The peer is, as a rule, the one that works where the operands live, in the storage order that it
 * knows. */
static void measure_peer(const tester *t, const problem *original, const char *only_peer,
                         const double _Complex *values, measurement *m)
{
    problem p = *original;
    p.row_major = false;
    p.for_peer = true;
    bool on_gpu = t->gpu_peer && !p.on_host && !is_left_to_the_host(t, &p);
    const peer *peer = on_gpu ? t->gpu_peer : &lapack_peer;
    const double _Complex *to_match = p.routine->traits & UNORDERED ? NULL : values;
    interface all[MOST_INTERFACES];
    int count = 0;
    for (const peer_routine *r = peer->routines; r->routine; r++) {
        if (!can_run(r, &p) || (only_peer && strcmp(r->library, only_peer) != 0))
            continue;
        if (count == MOST_INTERFACES)
            die("a peer has more than %d ways to do %s", MOST_INTERFACES, r->routine);
        all[count++] = (interface){.who = {.peer = peer, .routine = r}, .library_values = to_match};
    }
    if (count == 0)
        return;
    workload w = workload_create(on_gpu ? t->queue : t->host, peer, &p);
    /* Another layout or device draws other matrices, which have other values. */
    if (values && (original->row_major || !(on_gpu || p.on_host || is_cpu(t->queue)))) {
        workload ours = library_workload(t, original);
        workload_copy_inputs(&ours, &w);
        workload_destroy(&ours);
    }
    if (t->peer_once)
        for (interface *i = all; i < all + count; i++)
            time_interface(t, i, &w, 1, m);
    else
        time_interfaces(t, all, count, &w, m);
    workload_destroy(&w);
}

/* Of the library's workload, the peer's and the one that checks values, which take turns. */
static double largest_workload_bytes(const tester *t, problem p)
{
    problem with_vectors = p;
    with_vectors.values_only = p.values_only && !needs_vectors_to_check(&p);
    p.for_peer = t->with_peer;
    return fmax(workload_bytes(&p), workload_bytes(&with_vectors));
}

measurement measure(const tester *t, const problem *p, const char *only_peer)
{
    if ((p->routine->traits & NOT_WIDE) && p->m < p->n)
        return (measurement){.verdict = SKIPPED, .remark = "m must be at least n"};
    if ((p->routine->traits & SPECTRAL) && p->k > p->n)
        return (measurement){.verdict = SKIPPED, .remark = "k must be at most n"};
    lapilli_queue *home = p->on_host ? t->host : t->queue;
    double need = largest_workload_bytes(t, *p), room = room_on(home);
    if (need > room)
        return too_large(need, home, room);
    double _Complex *values = NULL;
    measurement m = measure_library(t, p, &values);
    if (values && needs_vectors_to_check(p))
        check_with_vectors(t, *p, values, &m);
    if (t->with_peer && !isnan(m.seconds))
        measure_peer(t, p, only_peer, values, &m);
    free(values);
    return m;
}
