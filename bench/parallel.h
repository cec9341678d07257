/* Work on large host arrays, spread over the cores so that little time passes between the calls. */
#ifndef BENCH_PARALLEL_H
#define BENCH_PARALLEL_H

#include <stddef.h>
#include <stdint.h>

typedef void range_work(const void *job, int64_t begin, int64_t end);

/* Covers [0, count) with ranges of `grain`, in any order, and returns when all are done. */
void in_parallel(range_work *work, const void *job, int64_t count, int64_t grain);

void copy_in_parallel(void *to, const void *from, size_t bytes);

/* Asks for huge pages under a large array that is yet to be touched, as NumPy does. */
void prefer_huge_pages(void *data, size_t bytes);

#endif
