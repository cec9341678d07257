#include "linalg/qr/qr.h"

#include "linalg/blas/blas.h"
#include "linalg/panel/panel.h"
#include "linalg/qr/operations.h"
#include "linalg/qr/reflectors.h"
#include "linalg/qr/tuning.h"

static bool is_tall(stream_context q, matrix a)
{
    const qr_tuning t = qr_tuning_for(q);
    return on_gpu(q) && a.rows > t.tall_rows && a.cols >= t.tall_least_cols;
}

static void factor_leaf(stream_context q, matrix a, matrix tau, int32_t *info, panel_work work)
{
    if (suits_pipeline(qr_tuning_for(q).panels, a)) {
        const pipeline_work own = borrow_pipeline(q, a);
        ENQUEUE(q, qr->gpu->pipelined_geqrf, a, tau, info, own);
    } else {
        ENQUEUE(q, qr->geqrf, a, tau, NULL, work);
    }
}

/* A part at a time, unless the panel is tall. */
static void factor_panel(stream_context q, matrix panel, matrix tau, panel_work work)
{
    const int64_t leaf = first_part(q, qr_tuning_for(q).panels, panel);
    if (is_tall(q, panel)) {
        cholesky_qr(q, panel, tau);
    } else if (panel.cols > leaf) {
        size_t mark = scratch_mark(q);
        matrix first = column_range(panel, 0, leaf), first_tau = row_range(tau, 0, leaf);
        factor_panel(q, first, first_tau, work);
        (void)merge_and_reflect(q, panel, first_tau);
        release_scratch(q, mark);
        factor_panel(q, split(panel, leaf).a22, row_range(tau, leaf, tau.rows), work);
    } else if (!is_empty(panel)) {
        factor_leaf(q, panel, tau, NULL, work);
    }
}

static int64_t first_width(stream_context q, matrix a)
{
    if (is_one_launch(q, qr_tuning_for(q).panels, a))
        return a.cols;
    int64_t width = is_tall(q, a) ? panel_tuning_for(q, a.type).leaf
                                  : panel_width(q, qr_tuning_for(q).panels, a);
    return smaller(width, smaller(a.rows, a.cols));
}

static void factor_first(stream_context q, matrix a, matrix tau, panel_work work)
{
    const int64_t width = first_width(q, a);
    factor_panel(q, column_range(a, 0, width), row_range(tau, 0, smaller(width, tau.rows)), work);
}

/* Each panel is factored beside the update of the columns beyond it. */
static void factor_by_panels(stream_context q, matrix a, matrix tau)
{
    const panel_work work = carve_panel_work(q, qr_tuning_for(q).panels, a);
    const size_t mark = scratch_mark(q);
    factor_first(q, a, tau, work);
    for (int64_t width = first_width(q, a); 0 < width && width < a.cols;
         width = first_width(q, a)) {
        const matrix rest = split(a, width).a22;
        const matrix beyond =
            left_for_later(q, column_range(a, width + first_width(q, rest), a.cols));
        const block_reflector h = merge_and_reflect(q, column_range(a, 0, a.cols - beyond.cols),
                                                    row_range(tau, 0, width));
        a = rest;
        tau = row_range(tau, width, tau.rows);

        const stream_context ahead = look_ahead(q, beyond);
        factor_first(ahead, a, tau, work);
        reflect(q, h, beyond);
        wait_for(q, ahead);
        release_scratch(q, mark);
    }
}

/* The reflectors of conj(A) are those of A, conjugated. */
static matrix tau_as_stored(matrix a, matrix tau)
{
    return is_conjugated(a) ? conjugated(tau) : tau;
}

void qr_of_finite(stream_context q, matrix a, matrix tau)
{
    qr(q, a, tau, NULL);
}

void qr_of_leaf(stream_context q, matrix a, matrix tau, panel_work work)
{
    if (a.rows < a.cols || is_whole_qr(q, a))
        qr_of_finite(q, a, tau);
    else
        factor_leaf(q, unconjugated(a), tau_as_stored(a, tau), NULL, work);
}

void qr(stream_context q, matrix a, matrix tau, int32_t *info)
{
    if (is_empty(a))
        return;
    if (is_whole_qr(q, a)) {
        ENQUEUE(q, qr->gpu->batched_geqrf, unconjugated(a), tau_as_stored(a, tau), info);
        return;
    }
    if (is_one_launch(q, qr_tuning_for(q).panels, a)) {
        factor_leaf(q, unconjugated(a), tau_as_stored(a, tau), info, (panel_work){0});
        return;
    }
    const size_t mark = scratch_mark(q);
    if (is_flat(q, a)) {
        const matrix square = column_range(a, 0, a.rows);
        qr_of_finite(q, square, tau);
        apply_q(q, LAPILLI_LEFT, LAPILLI_ADJOINT, square, tau, column_range(a, a.rows, a.cols));
    } else {
        factor_by_panels(q, unconjugated(a), tau_as_stored(a, tau));
    }
    release_scratch(q, mark);
    if (info) {
        find_not_finite_in_factors(q, a, info);
        find_not_finite(q, whole_matrix(), tau, info); /* LAPACK's overflows before R does */
    }
}

/* Reflectors that all members share are merged once. */
void qr_multiply(stream_context q, lapilli_op op, matrix factors, matrix tau, matrix c)
{
    if (factors.batch == c.batch)
        apply_q(q, LAPILLI_LEFT, op, factors, tau, c);
    else if (!is_empty(c) && !is_empty(tau))
        apply_by_blocks(q, op != LAPILLI_PLAIN, factors, tau, 32, c);
}

void qr_solve(stream_context q, bool with_adjoint, matrix factors, matrix tau, matrix b)
{
    const matrix top = row_range(b, 0, factors.cols);
    const matrix r = for_all_of(b, row_range(factors, 0, factors.cols));
    if (with_adjoint) { /* X = Q [R^-H B; 0] */
        trsm(q, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_NON_UNIT, 1, adjoint(r), top);
        fill(q, whole_matrix(), 0, row_range(b, top.rows, b.rows));
        qr_multiply(q, LAPILLI_PLAIN, factors, tau, b);
    } else { /* X = R^-1 Q^H B */
        qr_multiply(q, LAPILLI_ADJOINT, factors, tau, b);
        trsm(q, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, r, top);
    }
}
