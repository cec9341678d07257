/* The block sizes and crossovers of the steps that eigenproblems and the SVD share. */
#ifndef LAPILLI_SPECTRAL_TUNING_H
#define LAPILLI_SPECTRAL_TUNING_H

#include "core/call.h"

typedef struct spectral_tuning {
    int64_t sub_batch_bytes; /* the scratch that the problems of any batch may take together */
    int64_t lone_leaf;  /* with less than half a full batch, a GPU takes no larger matrix whole */
    int64_t band_depth; /* the deepest update on the way to a band */
    int64_t band_share; /* which is at most one in so many of the columns that are left */
    int64_t band_strip; /* the columns that a Hermitian one takes at a time */
    int64_t hemm_order; /* beyond this, a real one is kept in one triangle; 0 for never */
    int64_t stedc_leaf; /* gemm multiplies the vectors of wider nodes in divide and conquer */
    int64_t idle_rows;  /* up to so many in a whole batch, the steps to the vectors overlap */
} spectral_tuning;

static inline spectral_tuning spectral_tuning_for(stream_context q)
{
    const spectral_tuning table[] = {
        [CPU] = {.sub_batch_bytes = 16 << 20},
        [HOPPER] = {.sub_batch_bytes = 64 << 20,
                    .lone_leaf = 48,
                    .band_depth = 512,
                    .band_share = 8,
                    .band_strip = 1024,
                    .hemm_order = 3072,
                    .stedc_leaf = 256,
                    .idle_rows = 2048},
        [PORTABLE] = {.sub_batch_bytes = 64 << 20,
                      .lone_leaf = 48,
                      .band_depth = 256,
                      .band_share = 8,
                      .band_strip = 1024,
                      .stedc_leaf = 256,
                      .idle_rows = 512},
        [SIMULATED_HOPPER] = {.sub_batch_bytes = 1 << 20,
                              .lone_leaf = 33,
                              .band_depth = 192,
                              .band_share = 1,
                              .band_strip = 48,
                              .hemm_order = 100,
                              .stedc_leaf = 48,
                              .idle_rows = 100},
        [SIMULATED_PORTABLE] = {.sub_batch_bytes = 1 << 20,
                                .lone_leaf = 12,
                                .band_depth = 192,
                                .band_share = 1,
                                .band_strip = 48,
                                .stedc_leaf = 48,
                                .idle_rows = 100},
    };
    return table[q.call->tuned_for];
}

static inline bool leaves_device_idle(stream_context q, matrix a)
{
    return a.batch * a.rows <= spectral_tuning_for(q).idle_rows;
}

#endif
