#include "linalg/lu/lu.h"

#include "core/outcomes.h"
#include "linalg/blas/blas.h"
#include "linalg/elementwise/operations.h"
#include "linalg/elementwise/out_of_core.h"
#include "linalg/lu/operations.h"
#include "linalg/lu/out_of_core.h"
#include "linalg/lu/steps.h"
#include "linalg/lu/tuning.h"
#include "linalg/norm/norm.h"
#include "linalg/panel/panel.h"

/* The `count` pivots after `before`, or as many as `all` has. They also stand for their columns. */
static pivot_range following(pivot_range before, int64_t count, pivot_range all)
{
    all.first = before.end;
    all.end = before.end + smaller(count, all.end - before.end);
    return all;
}

static pivot_range none_of(pivot_range all)
{
    all.end = all.first;
    return all;
}

/* The columns of some pivots, from the diagonal down. */
static matrix lower_part(matrix a, pivot_range part)
{
    return block(a, part.first, part.first, a.rows - part.first, part.end - part.first);
}

void lu_update(stream_context q, matrix factors, pivot_range pivots, matrix columns)
{
    swap_rows(q, pivots, columns);
    lu_eliminate(q, lower_part(factors, pivots), row_range(columns, pivots.first, factors.rows));
}

static void factor_by_pipeline(stream_context q, matrix columns, pivot_range pivots, int32_t *info)
{
    const pipeline_work work = borrow_pipeline(q, columns);
    ENQUEUE(q, lu->gpu->pipelined_getrf, columns, pivots, info, work);
}

/* A panel's columns, with all rows of the matrix. */
typedef struct lu_panel {
    matrix columns;
    pivot_range pivots;
} lu_panel;

/* Those that are columns `begin` to `end` - 1 of the matrix. */
static matrix columns_in(lu_panel p, int64_t begin, int64_t end)
{
    return column_range(p.columns, begin - p.pivots.first, end - p.pivots.first);
}

/* Factors some columns of a panel. Rows are swapped in all of the panel, and only there. */
static void factor_part(stream_context q, lu_panel p, pivot_range part, int32_t *info,
                        panel_work work)
{
    const panel_rule rule = lu_tuning_for(q).panels;
    const matrix lower = row_range(columns_in(p, part.first, part.end), part.first, p.columns.rows);
    const pivot_range first = following(none_of(part), first_part(q, rule, lower), part);
    if (first.end < part.end) {
        const int64_t width = first.end - first.first;
        factor_part(q, p, first, info, work);
        lu_eliminate(q, column_range(lower, 0, width), column_range(lower, width, lower.cols));
        factor_part(q, p, following(first, lower.cols, part), info, work);
    } else if (suits_pipeline(rule, lower)) {
        factor_by_pipeline(q, lower, part, info);
        swap_rows(q, part, columns_in(p, p.pivots.first, part.first));
        swap_rows(q, part, columns_in(p, part.end, p.pivots.end));
    } else if (lower.cols > 0) {
        ENQUEUE(q, lu->getrf, p.columns, part.first - p.pivots.first, part, info, work);
    }
}

/* A leaf that is too tall for the chip is passed over once for each column, which is slow in a
 * matrix stored by rows. So there the panel is worked on in a copy. */
static void factor_panel(stream_context q, matrix a, pivot_range pivots, int32_t *info,
                         panel_work work)
{
    const matrix given = lower_part(a, pivots);
    if (is_empty(given) || !runs_along_rows(a) || suits_pipeline(lu_tuning_for(q).panels, given) ||
        fits_on_chip(q, given) || !may_carve_for_speed(q)) {
        factor_part(q, (lu_panel){column_range(a, pivots.first, pivots.end), pivots}, pivots, info,
                    work);
        return;
    }
    const size_t mark = scratch_mark(q);
    const lu_panel p = {carve_matrix(q, a, a.rows, given.cols), pivots};
    const matrix lower = row_range(p.columns, pivots.first, a.rows);
    copy(q, whole_matrix(), given, lower);
    factor_part(q, p, pivots, info, work);
    copy(q, whole_matrix(), lower, given);
    release_scratch(q, mark);
}

static pivot_range next_panel(stream_context q, matrix a, pivot_range before, pivot_range all)
{
    const pivot_range rest = following(before, all.end, all);
    if (is_one_launch(q, lu_tuning_for(q).panels, lower_part(a, rest)))
        return rest;
    /* Nothing runs beside the first panel, so the widths start small. */
    const int64_t width =
        panel_width(q, lu_tuning_for(q).panels, column_range(a, before.end, a.cols));
    const int64_t most = larger(lu_tuning_for(q).first_panel, 2 * (before.end - before.first));
    return following(before, smaller(width, most), all);
}

static void factor_whole(stream_context q, small_lu p)
{
    void *work = borrow(q, q.call->backend->lu->gpu->batched_work_bytes(q.stream, p.a));
    p.outcomes = outcomes_of_next(q, p.outcomes.info, p.a.batch);
    ENQUEUE(q, lu->gpu->batched_getrf, p, work);
}

/* A finite complex entry whose size overflows ties with Inf for the pivot. In the last column, that
 * Inf then never reaches U, where a GPU looks for it. */
static void check_last_multipliers(stream_context q, matrix a, int32_t *info)
{
    if (on_gpu(q) && is_complex(a.type) && a.rows > a.cols)
        find_not_finite(q, whole_matrix(), block(a, a.cols, a.cols - 1, a.rows - a.cols, 1), info);
}

void lu(stream_context q, matrix a, pivot_range pivots, int32_t *info)
{
    if (is_empty(a))
        return;
    a = unconjugated(a); /* the factors of conj(A) are conj(L) and conj(U) */
    const bool takes_all = pivots.first == 0 && pivots.end == smaller(a.rows, a.cols);
    if (takes_all && is_whole_lu(q, a)) {
        factor_whole(q, (small_lu){a, a, pivots, 1, {.info = info}});
        return;
    }
    if (takes_all && is_one_launch(q, lu_tuning_for(q).panels, a)) {
        factor_by_pipeline(q, a, pivots, info);
        check_last_multipliers(q, a, info);
        return;
    }
    sections done =
        sections_of(pivots.first, pivots.end, pieces_in(lu_tuning_for(q).section, a.batch));

    pivot_range panel = next_panel(q, a, none_of(pivots), pivots);
    const panel_work work =
        carve_panel_work(q, lu_tuning_for(q).panels, split(a, pivots.first).a22);
    factor_panel(q, a, panel, info, work);
    while (panel.first < panel.end) {
        pivot_range next = next_panel(q, a, panel, pivots);
        const matrix beyond = left_for_later(q, column_range(a, next.end, a.cols));
        lu_update(q, a, panel, column_range(a, next.first, a.cols - beyond.cols));
        const stream_context ahead = look_ahead(q, beyond);
        factor_panel(ahead, a, next, info, work);
        lu_update(q, a, panel, beyond);
        swap_rows(q, panel, column_range(a, add_to_section(&done, panel.first), panel.first));
        wait_for(q, ahead);
        panel = next;
    }
    for (int k = done.last; k > 0; k--) {
        pivots.first = done.starts[k];
        swap_rows(q, pivots, column_range(a, done.starts[k - 1], done.starts[k]));
    }
    /* NaN and Inf never vanish from the factors, so one look at the end finds them. */
    if (takes_all) {
        find_not_finite_in_factors(q, a, info);
        check_last_multipliers(q, a, info);
    } else {
        find_not_finite(q, whole_matrix(), column_range(a, done.starts[0], a.cols), info);
    }
}

void lu_afresh(stream_context q, matrix a, pivot_range pivots, int32_t *info)
{
    if (a.batch > 0 && !is_whole_lu(q, a))
        ENQUEUE(q, clear, info, (size_t)a.batch * sizeof *info);
    lu(q, a, pivots, info);
}

void add_to_pivots(stream_context q, pivot_range pivots, int64_t members, int32_t term)
{
    const matrix all = integers_as_column(pivots.with, pivots.end);
    if (term && members > 0 && !is_empty(all))
        ENQUEUE(q, elementwise->add_to_integers, lapilli_batch(all, members, pivots.batch_stride),
                term);
}

void lu_into(stream_context q, located a, located factors, pivot_range pivots, int pivots_from,
             int32_t *info)
{
    if (!q.call->out_of_core && is_whole_lu(q, a.view)) {
        const matrix from = is_conjugated(factors.view) ? conjugated(a.view) : a.view;
        factor_whole(
            q, (small_lu){from, unconjugated(factors.view), pivots, pivots_from, {.info = info}});
        return;
    }
    copy_anywhere(q, whole_matrix(), a, factors);
    getrf_anywhere(q, factors, pivots, info);
    add_to_pivots(q, pivots, a.view.batch, pivots_from - 1);
}

static void solve_with_triangles(stream_context q, lapilli_op op, matrix factors, matrix b)
{
    matrix t = operated(op, factors);
    trsm(q, LAPILLI_LEFT, LAPILLI_LOWER, lu_diagonal(op, LAPILLI_LOWER), 1, t, b);
    trsm(q, LAPILLI_LEFT, LAPILLI_UPPER, lu_diagonal(op, LAPILLI_UPPER), 1, t, b);
}

void lu_solve(stream_context q, lapilli_op op, matrix factors, pivot_range pivots, matrix b)
{
    if (op == LAPILLI_PLAIN)
        swap_rows(q, pivots, b);
    solve_with_triangles(q, op, factors, b);
    if (op != LAPILLI_PLAIN)
        swap_rows_back(q, pivots, b);
}

/* Row swaps change no norm, so the pivots are not needed. */
static void solve_for_estimate(stream_context q, const factored *a, bool with_adjoint, matrix x)
{
    solve_with_triangles(q, with_adjoint ? LAPILLI_ADJOINT : LAPILLI_PLAIN, a->factors, x);
}

void lu_condition(stream_context q, lapilli_norm norm, matrix factors, const double *a_norm,
                  double *rcond)
{
    const factored a = {solve_for_estimate, .factors = factors};
    estimate_condition(q, norm, &a, a_norm, rcond);
}
