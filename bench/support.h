/* Giving up, sizes, memory, random numbers and the clock. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <lapilli.h>
#include <stdbool.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

typedef struct byte_unit {
    const char *name;
    size_t bytes;
} byte_unit;

/* From the largest down to "B", and then an entry that has no name. */
extern const byte_unit byte_units[];

/* Prints one line and exits with 2; 1 is kept for a wrong result. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Dies unless a call of the library succeeded. */
void must(lapilli_status status);

bool is_cpu(const lapilli_queue *queue);

/* Zeroed host memory, or death. */
void *allocate(size_t count, size_t size);

/* A column-major matrix on the queue's device, for lapilli_free, or death. */
lapilli_matrix new_matrix(lapilli_queue *queue, lapilli_type type, int64_t rows, int64_t cols);

/* As lapilli_block, but `data` points at the block itself, which is how a peer finds it. */
lapilli_matrix block_of(lapilli_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols);

/* The next number of the sequence that `state` stands for, uniform in [0, 1). */
double uniform(uint64_t *state);

/* Steele, Lea and Flood's SplitMix64, which can start anywhere: the state after `count` numbers,
 * and the number that comes then. */
static inline uint64_t skipped(uint64_t state, int64_t count)
{
    return state + (uint64_t)count * 0x9e3779b97f4a7c15;
}

static inline uint64_t bits_at(uint64_t state, int64_t count)
{
    uint64_t z = skipped(state, count + 1);
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline double uniform_at(uint64_t state, int64_t count)
{
    return (double)(int64_t)(bits_at(state, count) >> 11) * 0x1p-53;
}

double wall_seconds(void);

#endif
