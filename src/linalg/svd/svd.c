#include "linalg/svd/svd.h"

#include "linalg/qr/qr.h"
#include "linalg/qr/reflectors.h"
#include "linalg/spectral/back_transformation.h"
#include "linalg/spectral/band_reduction.h"
#include "linalg/spectral/band_solver.h"
#include "linalg/spectral/ordering.h"
#include "linalg/spectral/sub_batches.h"
#include "linalg/svd/operations.h"
#include "linalg/svd/tuning.h"

/* Leaves the first `order` rows and columns of U, and makes the rest that of the identity. */
static void extend_by_identity(stream_context q, matrix u, int64_t order)
{
    if (u.rows > order)
        embed(q, whole_matrix(), block(u, 0, 0, order, order), true, u);
}

static void singular_vectors(stream_context q, stedc_problem tree, bool for_u, matrix reflectors,
                             back_transformation back, matrix vectors)
{
    if (is_empty(vectors))
        return;
    const size_t mark = scratch_mark(q);
    const int64_t n = reflectors.rows;
    const matrix ascending = carve_matrix(q, reflectors, n, n);
    band_vectors(q, tree, for_u, (selection){0}, reflectors, ascending);
    copy(q, whole_matrix(), columns_reversed(ascending), block(vectors, 0, 0, n, n));
    release_scratch(q, mark);
    extend_by_identity(q, vectors, n);
    back_transform(q, back, vectors);
}

static void svd_by_band(stream_context q, matrix a, matrix s, matrix u, matrix v)
{
    const int64_t n = a.cols;
    const matrix right = below_band(adjoint(a));
    const matrix tau_q = carve_matrix(q, a, n, 1), tau_p = carve_matrix(q, a, right.rows, 1);
    reduce_to_upper_band(q, a, tau_q, tau_p);
    const back_transformation to_u = prepare_back_transformation(q, a, tau_q, !is_empty(u));
    const back_transformation to_v = prepare_back_transformation(q, right, tau_p, !is_empty(v));

    const matrix both = carve_matrix(q, a, n, is_empty(u) && is_empty(v) ? 0 : n);
    const matrix of_u = column_range(both, 0, is_empty(u) ? 0 : n);
    const matrix of_v = column_range(upper_half_as_lower(both), 0, is_empty(v) ? 0 : n);
    /* Bulge chasing takes a lower band, so the sides change places. */
    const bulge_chasing c = {.band = adjoint(row_range(a, 0, n)), .left = of_v, .right = of_u};
    const stedc_problem tree = band_values(q, c, rows_reversed(s));
    const stream_context beside = is_empty(to_u.formed) || is_empty(v) ? q : fork_urgent(q);
    singular_vectors(q, tree, true, of_u, to_u, u);
    singular_vectors(beside, tree, false, of_v, to_v, v);
    wait_for(q, beside);
}

/* The R of A = Q R, or A itself if it is square. */
static matrix square_factor(stream_context q, matrix a, matrix *tau)
{
    *tau = carve_matrix(q, a, a.rows > a.cols ? a.cols : 0, 1);
    if (is_empty(*tau))
        return a;
    const matrix r = carve_matrix(q, a, a.cols, a.cols);
    qr_of_finite(q, a, *tau);
    embed(q, triangle(LAPILLI_UPPER), row_range(a, 0, a.cols), false, r);
    return r;
}

static void decompose(stream_context q, matrix a, const int32_t *spread, matrix s, matrix u,
                      matrix v, int32_t *info)
{
    const size_t mark = scratch_mark(q);
    const int64_t n = a.cols;
    const bool is_whole = n <= whole_up_to(q, a, svd_tuning_for(q, a.type).leaf);
    if (is_whole ? a.rows > n : 2 * a.rows >= 3 * n) {
        matrix tau;
        const matrix r = square_factor(q, a, &tau);
        decompose(q, r, spread, s, is_empty(u) ? u : block(u, 0, 0, n, n), v, info);
        if (!is_empty(u)) {
            extend_by_identity(q, u, n);
            apply_q(q, LAPILLI_LEFT, LAPILLI_PLAIN, a, tau, u);
        }
    } else if (is_whole) {
        const bool with_vectors = !is_empty(u) || !is_empty(v);
        void *work = borrow(q, q.call->backend->svd->work_bytes(a, with_vectors));
        ENQUEUE(q, svd->gesvd, a, spread, (svd_factors){s, u, v}, info, work);
    } else {
        svd_by_band(q, a, s, u, v);
    }
    release_scratch(q, mark);
}

void svd(stream_context q, matrix a, matrix s, matrix u, matrix v, int32_t *info)
{
    if (a.rows < a.cols) {
        svd(q, adjoint(a), s, v, u, info);
        return;
    }
    if (is_empty(a)) {
        set_identity(q, u);
        return;
    }
    const size_t mark = scratch_mark(q);
    const int64_t leaf = svd_tuning_for(q, a.type).leaf;
    for (sub_batch g = before_sub_batches(q, a, 6, leaf); next_sub_batch(&g, a.batch);) {
        const matrix given = members_of(g, a), values = members_of(g, s);
        const matrix work = carve_matrix(q, given, a.rows, a.cols);
        int32_t *removed = carve(q, (size_t)g.size * sizeof *removed);
        const ordering order = copy_sorted(q, given, false, work, removed, info + g.begin);
        decompose(q, work, order.spread, values, members_of(g, u), members_of(g, v),
                  info + g.begin);
        unsort(q, order, order.rows, members_of(g, u));
        unsort(q, order, order.columns, members_of(g, v));
        ENQUEUE(q, spectral->unscale_values, values, removed, values, info + g.begin);
        release_scratch(q, mark);
    }
    void_failed(q, s, info);
    void_failed(q, u, info);
    void_failed(q, v, info);
}
