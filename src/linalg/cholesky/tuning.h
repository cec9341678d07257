/* The block sizes and crossovers of the Cholesky factorization. */
#ifndef LAPILLI_CHOLESKY_TUNING_H
#define LAPILLI_CHOLESKY_TUNING_H

#include "core/call.h"

typedef struct cholesky_tuning {
    int64_t leaf;          /* up to this order, potrf factors a matrix in one step */
    int64_t panel;         /* the columns that it takes at a time above that */
    int64_t overlap;       /* it looks ahead when at most this many are left */
    int64_t batched_order; /* beyond this, a batch of small matrices goes by tiles too */
} cholesky_tuning;

static inline cholesky_tuning cholesky_tuning_for(stream_context q, lapilli_type type)
{
    const int64_t batched_order = type == LAPILLI_COMPLEX_DOUBLE ? 112
                                  : is_complex(type)             ? 160
                                                                 : 192;
    /* On Hopper, the triangle must fit in shared memory. */
    const int64_t shared_order = type == LAPILLI_COMPLEX_DOUBLE ? 160 : 224;
    const int64_t small_leaf = is_complex(type) ? 192 : 256;
    const cholesky_tuning table[] = {
        [CPU] = {.leaf = UNLIMITED},
        [HOPPER] = {.leaf = 8192, .panel = 4096, .overlap = 12288, .batched_order = shared_order},
        [PORTABLE] = {.leaf = 4096,
                      .panel = 2048,
                      .overlap = UNLIMITED,
                      .batched_order = batched_order},
        [SIMULATED_HOPPER] = {.leaf = small_leaf,
                              .panel = 128,
                              .overlap = small_leaf + 128,
                              .batched_order = 100},
        [SIMULATED_PORTABLE] = {.leaf = 128,
                                .panel = 64,
                                .overlap = UNLIMITED,
                                .batched_order = 100},
    };
    return table[q.call->tuned_for];
}

#endif
