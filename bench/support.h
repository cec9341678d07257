/* Giving up, memory, random numbers and the clock. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <lapilli.h>

/* Prints one line and exits with 2; 1 is kept for a wrong result. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Dies unless a call of the library succeeded. */
void must(lapilli_status status);

/* Zeroed host memory, or death. */
void *allocate(size_t count, size_t size);

/* A column-major matrix on the queue's device, for lapilli_free, or death. */
lapilli_matrix new_matrix(lapilli_queue *queue, lapilli_type type, int64_t rows, int64_t cols);

/* As lapilli_block, but `data` points at the block itself, which is how a peer finds it. */
lapilli_matrix block_of(lapilli_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols);

/* The next number of the sequence that `state` stands for, uniform in [0, 1). */
double uniform(uint64_t *state);

double wall_seconds(void);

#endif
