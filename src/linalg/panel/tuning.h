/* The block sizes and crossovers of the panels of both LU and QR. */
#ifndef LAPILLI_PANEL_TUNING_H
#define LAPILLI_PANEL_TUNING_H

#include "core/call.h"

typedef struct panel_rule {
    int64_t widest;
    int64_t share; /* a panel is at most one in so many of the columns that are left */
    int64_t half_leaf_rows, quarter_leaf_rows; /* with more rows, its leaves are that narrow */
    /* Up to these, or half as many in double complex, a block holds whole columns. It has room for
     * 16 rows a thread. */
    int64_t pipeline_rows;
    int64_t least_leaves; /* in a panel of a single matrix */
} panel_rule;

typedef struct pipeline_rule {
    int threads;    /* of a block, at most */
    int64_t slices; /* that run at once, if each fills a multiprocessor */
} pipeline_rule;

typedef struct panel_tuning {
    int64_t leaf;            /* the most columns that getrf and geqrf factor in one step */
    int64_t look_ahead_from; /* the least columns beyond a panel that are worth an overlap */
    /* With more columns to factor, a batch of small matrices goes by panels too. */
    int64_t batched_qr, batched_lu;
    pipeline_rule pipeline;
} panel_tuning;

static inline panel_tuning panel_tuning_for(stream_context q, lapilli_type type)
{
    const int64_t leaf = widest_leaf((size_t)element_size(type));
    const bool bulky = type == LAPILLI_COMPLEX_DOUBLE;
    const int64_t in_registers = bulky ? 176 : 288, in_shared_memory = bulky ? 384 : 512;
    const panel_tuning table[] = {
        [CPU] = {.leaf = UNLIMITED, .look_ahead_from = UNLIMITED},
        [HOPPER] = {leaf, 1024, in_registers, in_shared_memory, {256, q.call->multiprocessors}},
        [PORTABLE] = {leaf, 1024, in_registers, in_registers, {256, q.call->multiprocessors}},
        [SIMULATED_HOPPER] = {leaf, 64, 135, 135, {64, 4}},
        [SIMULATED_PORTABLE] = {leaf, 64, 135, 135, {32, 8}},
    };
    return table[q.call->tuned_for];
}

#endif
