/* A whole attempt at each member, which for a small one stays in the cache. */
#ifndef LAPILLI_LEAST_SQUARES_CPU_SMALL_H
#define LAPILLI_LEAST_SQUARES_CPU_SMALL_H

#include "linalg/least_squares/operations.h"

/* Unlike a GPU, the CPU also solves members that have clearly lost rank. B may be the top of X,
 * whose further rows are as in lapilli_gelsd. */
typedef struct pivoted_least_squares {
    small_least_squares small;
    cutoff negligible;
} pivoted_least_squares;

/* The `info` of a member that is left to the general method. Nothing else of it is written. */
enum { OPEN = INT32_MAX };

size_t cpu_least_squares_work_bytes(const pivoted_least_squares *p);
void cpu_solve_small(device_stream *stream, const pivoted_least_squares *p, void *work);

#endif
