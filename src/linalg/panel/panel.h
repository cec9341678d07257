/* What LU and QR share: how wide a panel is, and when the next one is worth a stream of its own. */
#ifndef LAPILLI_PANEL_H
#define LAPILLI_PANEL_H

#include "linalg/blas/blas.h"
#include "linalg/blas/small_batch.h"
#include "linalg/panel/operations.h"
#include "linalg/panel/tuning.h"

/* Whether the backend's operations on batches factor A, with no panels. */
static inline bool is_whole_qr(stream_context q, matrix a)
{
    return is_small_batch(q, a) &&
           smaller(a.rows, a.cols) <= panel_tuning_for(q, a.type).batched_qr;
}

static inline bool is_whole_lu(stream_context q, matrix a)
{
    return is_small_batch(q, a) &&
           smaller(a.rows, a.cols) <= panel_tuning_for(q, a.type).batched_lu;
}

/* Whether a block holds whole columns of A. */
static inline bool suits_pipeline(panel_rule rule, matrix a)
{
    return !is_empty(a) && a.rows << (a.type == LAPILLI_COMPLEX_DOUBLE) <= rule.pipeline_rows;
}

/* Whether all of A's slices run at once. Up to eight short ones share a multiprocessor. */
static inline bool is_one_launch(stream_context q, panel_rule rule, matrix a)
{
    const pipeline_rule pipeline = panel_tuning_for(q, a.type).pipeline;
    if (pipeline.threads == 0 || !suits_pipeline(rule, a))
        return false;
    const int width = q.call->backend->panel->gpu->slice_width(a, pipeline.threads);
    const int64_t eighths = smaller(pieces_in(2 * a.rows, pipeline.threads), 8);
    return a.batch * pieces_in(a.cols, width) * eighths <= 8 * pipeline.slices;
}

static inline pipeline_work borrow_pipeline(stream_context q, matrix a)
{
    const int threads = panel_tuning_for(q, a.type).pipeline.threads;
    return (pipeline_work){borrow(q, q.call->backend->panel->gpu->pipeline_bytes(a, threads)),
                           threads};
}

/* Wide panels make the update a deep product, but all work within them is slow. So they narrow,
 * in whole leaves, with the columns that they will update. */
static inline int64_t panel_width(stream_context q, panel_rule rule, matrix updated)
{
    const int64_t leaf = panel_tuning_for(q, updated.type).leaf;
    const int64_t least = updated.batch == 1 ? larger(rule.least_leaves, 1) : 1;
    return smaller(larger(updated.cols / rule.share / leaf, least) * leaf, rule.widest);
}

/* The columns of a panel to factor first: a leaf, or in a wide panel some leaves together, so that
 * the rest is not passed over once for each. All of them, if the panel is a leaf. */
static inline int64_t first_part(stream_context q, panel_rule rule, matrix panel)
{
    enum { MOST_PARTS = 4 };
    if (is_one_launch(q, rule, panel))
        return panel.cols;
    int64_t part = panel_tuning_for(q, panel.type).leaf;
    if (!suits_pipeline(rule, panel)) {
        part >>= (panel.rows > rule.half_leaf_rows) + (panel.rows > rule.quarter_leaf_rows);
        part = smaller(part, q.call->backend->panel->widest(q.stream, panel));
    }
    while (part < pieces_in(panel.cols, MOST_PARTS))
        part *= 2;
    return smaller(part, panel.cols);
}

/* Whether the device's registers hold a leaf this tall. The narrowest there is a quarter. */
static inline bool fits_on_chip(stream_context q, matrix leaf)
{
    return q.call->backend->panel->widest(q.stream, leaf) >=
           panel_tuning_for(q, leaf.type).leaf / 4;
}

static inline panel_work carve_panel_work(stream_context q, panel_rule rule, matrix a)
{
    if (suits_pipeline(rule, a))
        return (panel_work){0};
    matrix panels = column_range(a, 0, smaller(a.rows, a.cols));
    size_t each = q.call->backend->panel->work_bytes(q.stream, panels),
           all = each * (size_t)a.batch;
    panel_work work = {carve(q, all), each};
    if (all)
        ENQUEUE(q, clear, work.data, all);
    return work;
}

/* The columns beyond the next panel, if they are worth updating beside it, and otherwise none. */
static inline matrix left_for_later(stream_context q, matrix beyond)
{
    const bool are_many = beyond.cols >= panel_tuning_for(q, beyond.type).look_ahead_from;
    return column_range(beyond, are_many ? 0 : beyond.cols, beyond.cols);
}

/* The stream for the next panel, given the columns beyond it. */
static inline stream_context look_ahead(stream_context q, matrix beyond)
{
    return is_empty(left_for_later(q, beyond)) ? q : fork_urgent(q);
}

/* For finished factors. A GPU's kernels would take NaN or Inf below the diagonal for a pivot, or
 * into a column's norm, so there U or R shows all. */
static inline void find_not_finite_in_factors(stream_context q, matrix a, int32_t *info)
{
    if (on_gpu(q))
        find_not_finite(q, triangle(LAPILLI_UPPER), row_range(a, 0, smaller(a.rows, a.cols)), info);
    else
        find_not_finite(q, whole_matrix(), a, info);
}

#endif
