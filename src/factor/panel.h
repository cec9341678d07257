/* What LU and QR share: how wide a panel is, and when the next one is worth a lane of its own. */
#ifndef LAPILLI_PANEL_H
#define LAPILLI_PANEL_H

#include "blas/blas.h"

/* Whether the backend's operation on batches factors A, with no panels. */
static inline bool is_factored_whole(lane q, matrix a)
{
    return is_small_batch(q, a) && smaller(a.rows, a.cols) <= q.call->tuning.crowd_steps;
}

/* Wide panels make the update a deep product, but all work within them is slow. So they narrow,
 * in whole leaves, with the `cols` that they will update. */
static inline int64_t panel_width(lane q, panel_rule rule, int64_t cols)
{
    const int64_t leaf = q.call->tuning.panel_leaf;
    return smaller(larger(cols / rule.share / leaf, 1) * leaf, rule.widest);
}

/* The columns of a panel to factor first: a leaf, or in a wide panel some leaves together, so that
 * the rest is not passed over once for each. All of them, if the panel is a leaf. */
static inline int64_t first_part(lane q, panel_rule rule, matrix panel)
{
    enum { MOST_PARTS = 4 };
    int64_t part = q.call->tuning.panel_leaf;
    part >>= (panel.rows > rule.half_leaf_rows) + (panel.rows > rule.quarter_leaf_rows);
    part = smaller(part, q.call->backend->widest_panel(q.stream, panel));
    while (part < pieces_in(panel.cols, MOST_PARTS))
        part *= 2;
    return smaller(part, panel.cols);
}

/* Whether the device's registers hold a leaf this tall. The narrowest there is a quarter. */
static inline bool fits_on_chip(lane q, matrix leaf)
{
    return q.call->backend->widest_panel(q.stream, leaf) >= q.call->tuning.panel_leaf / 4;
}

static inline panel_work carve_panel_work(lane q, matrix a)
{
    matrix panels = column_range(a, 0, smaller(a.rows, a.cols));
    size_t each = q.call->backend->panel_work_bytes(q.stream, panels), all = each * (size_t)a.batch;
    panel_work work = {carve(q, all), each};
    if (all)
        ENQUEUE(q, clear, work.data, all);
    return work;
}

/* The lane for the next panel, given the columns that are updated beside it. */
static inline lane look_ahead(lane q, int64_t cols_beyond)
{
    return cols_beyond >= q.call->tuning.look_ahead_from ? fork_urgent(q) : q;
}

static inline bool is_forked(lane q, lane ahead)
{
    return ahead.stream != q.stream;
}

#endif
