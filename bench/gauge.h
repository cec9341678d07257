/* The most device memory that calls take, as the device sees it and not as the library counts. */
#ifndef BENCH_GAUGE_H
#define BENCH_GAUGE_H

#include "measure.h"

enum { MOST_DEVICES = 16 };

typedef struct gauge {
    const tester *tester;
    int count; /* 0 where there is nothing to watch */
    struct watched {
        int index;
        lapilli_queue *witness; /* on a GPU that CUDA does not know */
        double free_at_start, least_free;
    } devices[MOST_DEVICES];
    double last_reading_time;
} gauge;

/* Sets the problem's memory limit. For host operands on a GPU, it then reads what each device has
 * free whenever a call reports progress. */
void gauge_start(gauge *g, const tester *t, const problem *p);

/* Spares the calls that follow, since progress reports pace them. */
void gauge_pause(const gauge *g);

/* Puts the peak in `m`, and fails it if that is over the limit. The limit is then lifted, and idle
 * scratch is released. */
void gauge_finish(gauge *g, const problem *p, measurement *m);

#endif
