/* What a pool costs: the time of a job that does nothing, on two workers. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static lapilli_status do_nothing(lapilli_queue *queue, void *context)
{
    (void)queue, (void)context;
    return LAPILLI_SUCCESS;
}

static double seconds_for(lapilli_pool *pool, long jobs, bool awaited)
{
    const double start = wall_seconds();
    for (long job = 0; job < jobs; job++) {
        lapilli_future *future;
        must(lapilli_pool_submit(pool, do_nothing, NULL, &future));
        if (awaited)
            must(lapilli_future_sync(future));
        must(lapilli_future_destroy(future));
    }
    must(lapilli_pool_sync(pool));
    return wall_seconds() - start;
}

int main(int argc, char **argv)
{
    const long jobs = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
    if (argc > 2 || jobs < 1)
        die("usage: %s [JOBS]", argv[0]);
    lapilli_pool *pool;
    must(lapilli_pool_create(&pool, NULL, 2));
    printf("in a stream   %6.2f us a job\n", 1e6 * seconds_for(pool, jobs, false) / (double)jobs);
    printf("each awaited  %6.2f us a job\n", 1e6 * seconds_for(pool, jobs, true) / (double)jobs);
    must(lapilli_pool_destroy(pool));
    return EXIT_SUCCESS;
}
