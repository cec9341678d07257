/* The block sizes and crossovers of QR. */
#ifndef LAPILLI_QR_TUNING_H
#define LAPILLI_QR_TUNING_H

#include "linalg/panel/tuning.h"

/* How inner_products cuts its sums into pieces on a GPU. */
typedef struct sum_rule {
    int64_t least_rows, most_pieces;
    int64_t most_entries; /* in the products of all pieces together */
} sum_rule;

typedef struct qr_tuning {
    panel_rule panels, apply_q;
    int64_t tall_rows, tall_least_cols; /* beyond this shape, a GPU tries Cholesky QR */
    int64_t tall_pieces;                /* whose Gram matrix is summed from so many parts */
    sum_rule sums, batch_sums;          /* in a batch, each piece is a launch */
    int64_t lone_work,
        batched_work; /* up to so many entries times steps, lapilli_qr is one launch */
    /* The same for one step on the CPU, and where most columns only have reflectors applied. */
    int64_t cached_work, flat_work;
    int64_t ungqr_rows; /* up to which LAPACK forms Q; only for the CPU */
    int64_t unmqr_work; /* and the entries times reflectors up to which it applies Q */
} qr_tuning;

static inline qr_tuning qr_tuning_for(stream_context q)
{
    const int64_t pieces = q.call->multiprocessors;
    const sum_rule sums = {32, 64, 384 << 10}, batch_sums = {64, 16, UNLIMITED};
    const panel_rule small = {256, 2, 200, 300, 140, 1},
                     small_portable = {256, 2, 200, 300, 290, 1};
    const qr_tuning table[] = {
        [CPU] = {.panels = {UNLIMITED, 1, UNLIMITED, UNLIMITED, 0, 1},
                 .apply_q = {.widest = 128, .share = 1},
                 .cached_work = 1 << 21,
                 .flat_work = 1 << 15,
                 .ungqr_rows = 128,
                 .unmqr_work = 1 << 13},
        [HOPPER] = {.panels = {1024, 20, 2048, 8192, 4096, 2},
                    .apply_q = {.widest = 1024, .share = 8, .pipeline_rows = 4096},
                    .tall_rows = 65536,
                    .tall_least_cols = 32,
                    .tall_pieces = pieces,
                    .sums = sums,
                    .batch_sums = batch_sums,
                    .lone_work = 28 * 28 * 28,
                    .batched_work = 48 * 48 * 48},
        [PORTABLE] = {.panels = {256, 24, 2048, 4096, 2048, 1},
                      .apply_q = {.widest = 256, .share = 8, .pipeline_rows = 2048},
                      .tall_rows = 32768,
                      .tall_least_cols = 32,
                      .tall_pieces = pieces,
                      .sums = sums,
                      .batch_sums = batch_sums,
                      .lone_work = 28 * 28 * 28,
                      .batched_work = 48 * 48 * 48},
        [SIMULATED_HOPPER] = {.panels = small,
                              .apply_q = small,
                              .tall_rows = 399,
                              .tall_least_cols = 32,
                              .tall_pieces = 3,
                              .sums = {12, 16, 1 << 18},
                              .batch_sums = {12, 3, UNLIMITED},
                              .lone_work = 30000,
                              .batched_work = 4000},
        [SIMULATED_PORTABLE] = {.panels = small_portable,
                                .apply_q = small_portable,
                                .tall_rows = 399,
                                .tall_least_cols = 32,
                                .tall_pieces = 3,
                                .sums = {12, 16, 1 << 18},
                                .batch_sums = {12, 3, UNLIMITED},
                                .lone_work = 300,
                                .batched_work = 100},
    };
    return table[q.call->tuned_for];
}

#endif
