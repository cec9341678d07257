/* The crossovers of least squares. */
#ifndef LAPILLI_LEAST_SQUARES_TUNING_H
#define LAPILLI_LEAST_SQUARES_TUNING_H

#include "core/call.h"

/* What a GPU solves in one launch. */
typedef struct small_rule {
    int64_t work;   /* entries times steps */
    int64_t values; /* the order up to which that gives the singular values too */
} small_rule;

typedef struct least_squares_tuning {
    small_rule lone, batched;
    /* With up to so many columns in A and B together, more rows are first reduced in pieces. */
    int64_t piece_cols, piece_rows;
} least_squares_tuning;

static inline least_squares_tuning least_squares_tuning_for(stream_context q, lapilli_type type)
{
    const bool bulky = type == LAPILLI_COMPLEX_DOUBLE;
    const least_squares_tuning table[] = {
        [HOPPER] = {{1 << 18, 28}, {1 << 13, 12}, bulky ? 24 : 32, 384},
        [PORTABLE] = {{1 << 18, 28}, {1 << 13, 12}, bulky ? 10 : 20, 256},
        [SIMULATED_HOPPER] = {{30000, 20}, {4000, 9}, 12, 50},
        [SIMULATED_PORTABLE] = {{300, 3}, {100, 3}, 4, 20},
    };
    return table[q.call->tuned_for];
}

/* The CPU first tries QR with column pivoting, up to so many entries in A and B together. */
enum { MOST_PIVOTED_ORDER = 256, MOST_PIVOTED_ENTRIES = 1 << 18 };

/* Beyond those, it tries that in place of an SVD, with up to so many times the order in rows and
 * right-hand sides together. */
enum { MOST_PIVOTED_ASPECT = 12 };

#endif
