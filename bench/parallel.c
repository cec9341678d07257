#define _GNU_SOURCE
#include "parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_THREADS = 64, LARGE_BYTES = 4 << 20 };

typedef struct ranges {
    range_work *work;
    const void *job;
    int64_t count, grain;
    _Atomic int64_t next;
} ranges;

static void *take_ranges(void *shared)
{
    ranges *r = shared;
    for (int64_t begin; (begin = atomic_fetch_add(&r->next, r->grain)) < r->count;)
        r->work(r->job, begin, r->count - begin < r->grain ? r->count : begin + r->grain);
    return NULL;
}

static int usable_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > MOST_THREADS)
        return MOST_THREADS;
    return CPU_COUNT(&cores);
}

/* Where a thread cannot be started, the others take its share. */
void in_parallel(range_work *work, const void *job, int64_t count, int64_t grain)
{
    ranges all = {work, job, count, grain, 0};
    pthread_t helpers[MOST_THREADS];
    int started = 0, cores = usable_cores();
    while (started + 1 < cores && (started + 1) * grain < count &&
           pthread_create(&helpers[started], NULL, take_ranges, &all) == 0)
        started++;
    take_ranges(&all);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

typedef struct copy_job {
    char *to;
    const char *from;
} copy_job;

static void copy_range(const void *job, int64_t begin, int64_t end)
{
    const copy_job *c = job;
    memcpy(c->to + begin, c->from + begin, (size_t)(end - begin));
}

void copy_in_parallel(void *to, const void *from, size_t bytes)
{
    enum { GRAIN = 32 << 20 };
    in_parallel(copy_range, &(copy_job){to, from}, (int64_t)bytes, GRAIN);
}

/* A refusal costs only time. */
void prefer_huge_pages(void *data, size_t bytes)
{
    size_t to_next_page = -(uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes >= LARGE_BYTES)
        (void)madvise((char *)data + to_next_page, bytes - to_next_page, MADV_HUGEPAGE);
}
