#include "gauge.h"

#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A queue's default limit is what is free, less an eighth of that or 512 MiB. */
static double free_memory_of(const struct watched *device)
{
    if (!device->witness)
        return (double)cuda_free_memory(device->index);
    size_t limit;
    must(lapilli_queue_memory_limit(device->witness, &limit));
    return (double)limit + fmin(floor((double)limit / 7), 512 * MIB);
}

static void take_reading(gauge *g)
{
    for (struct watched *d = g->devices; d < g->devices + g->count; d++)
        d->least_free = fmin(d->least_free, free_memory_of(d));
    g->last_reading_time = wall_seconds();
}

/* Reports may come faster than the driver answers. */
static int on_progress(void *context, const char *routine, double fraction)
{
    (void)routine, (void)fraction;
    const double interval_seconds = 0.02;
    gauge *g = context;
    if (wall_seconds() - g->last_reading_time > interval_seconds)
        take_reading(g);
    return 0;
}

static void watch(gauge *g, int index)
{
    struct watched *d = &g->devices[g->count++];
    char name[32];
    snprintf(name, sizeof name, "cuda:%d", d->index = index);
    if (!g->tester->gpu_peer)
        must(lapilli_queue_create(&d->witness, name));
    d->least_free = d->free_at_start = free_memory_of(d);
}

void gauge_start(gauge *g, const tester *t, const problem *p)
{
    *g = (gauge){.tester = t};
    must(lapilli_queue_release_scratch(t->queue));
    must(lapilli_queue_set_memory_limit(t->queue, p->memory_limit));
    if (!p->on_host || is_cpu(t->queue))
        return;
    for (const char *list = lapilli_queue_device(t->queue); (list = strchr(list, ':'));)
        watch(g, (int)strtol(++list, NULL, 10));
    must(lapilli_queue_set_progress(t->queue, on_progress, g));
}

void gauge_pause(const gauge *g)
{
    must(lapilli_queue_set_progress(g->tester->queue, NULL, NULL));
}

/* CUDA loads a kernel at its first launch, so only afterwards is it known what a device has free
 * with all of them in place. That is the base, and what it lacks of the start is told apart. */
void gauge_finish(gauge *g, const problem *p, measurement *m)
{
    lapilli_queue *queue = g->tester->queue;
    gauge_pause(g);
    take_reading(g); /* the pool still holds all that the unwatched calls took */
    must(lapilli_queue_set_memory_limit(queue, 0));
    must(lapilli_queue_release_scratch(queue));

    m->has_peak = g->count > 0;
    for (struct watched *d = g->devices; d < g->devices + g->count; d++) {
        double base = free_memory_of(d);
        m->peak_bytes = fmax(m->peak_bytes, base - d->least_free);
        m->kept_bytes = fmax(m->kept_bytes, d->free_at_start - base);
    }
    for (struct watched *d = g->devices; d < g->devices + g->count; d++)
        must(lapilli_queue_destroy(d->witness));

    double most = fmax(m->peak_bytes, (double)lapilli_queue_last_scratch(queue));
    if (m->verdict == PASSED && p->memory_limit && most > (double)p->memory_limit) {
        m->verdict = FAILED;
        snprintf(m->remark, sizeof m->remark, "took %.0f bytes, and the limit is %zu", most,
                 p->memory_limit);
    }
}
