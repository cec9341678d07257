#include "linalg/hermitian/hermitian.h"

#include "core/transfer/transfer.h"
#include "linalg/cholesky/cholesky.h"
#include "linalg/elementwise/out_of_core.h"
#include "linalg/hermitian/operations.h"
#include "linalg/hermitian/tuning.h"
#include "linalg/panel/tuning.h"
#include "linalg/spectral/back_transformation.h"
#include "linalg/spectral/band_reduction.h"
#include "linalg/spectral/band_solver.h"
#include "linalg/spectral/normalization.h"
#include "linalg/spectral/ordering.h"
#include "linalg/spectral/sub_batches.h"

static matrix lower_triangle_of(lapilli_uplo uplo, matrix a)
{
    return uplo == LAPILLI_LOWER ? a : adjoint(a);
}

/* ---- From a pencil to one matrix, and back -------------------------------------------------- */

/* Large entries of A stay large, so that small ones do not underflow, as far as leaves room for a
 * solve with any L. */
static exponents sparing_large(exponents removed, matrix a)
{
    enum { HEADROOM = 16 };
    removed.spared = (is_single(a.type) ? FLT_MAX_EXP : DBL_MAX_EXP) / 2 - HEADROOM;
    return removed;
}

/* With B = L L^H, `a` becomes L^-1 A L^-H or L^H A L, which is then sorted. */
static ordering absorb_b(stream_context q, hermitian_problem p, matrix l, matrix a,
                         exponents removed)
{
    ENQUEUE(q, clear, removed.of, (size_t)a.batch * sizeof *removed.of);
    copy_hermitian(q, lower_triangle_of(p.uplo, p.a), a);
    copy_hermitian(q, lower_triangle_of(p.uplo, p.b), l);
    find_not_finite(q, triangle(LAPILLI_LOWER), l, p.info);
    cholesky_of_corner(q, l, a.rows, p.info);
    for (int side = 0; side < 2; side++) {
        const matrix half_done = side ? adjoint(a) : a;
        normalize(q, a, sparing_large(removed, a), p.info);
        if (p.pencil == LAPILLI_AZ_WBZ)
            trsm(q, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_NON_UNIT, 1, l, half_done);
        else
            trmm(q, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, adjoint(l), half_done);
    }
    mirror(q, true, LAPILLI_LOWER, on_device(a));
    return normalize_and_sort(q, a, true, removed, p.info);
}

static void restore_b(stream_context q, hermitian_problem p, matrix l, matrix z)
{
    q = unless(p.info, q);
    if (p.pencil == LAPILLI_BAZ_WZ)
        trmm(q, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_NON_UNIT, 1, l, z);
    else
        trsm(q, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, adjoint(l), z);
    find_not_finite(q, whole_matrix(), z, p.info);
}

/* ---- One matrix ----------------------------------------------------------------------------- */

typedef enum method { WHOLE, ONE_STAGE, TWO_STAGES } method;

static bool goes_by_slices(stream_context q, matrix a)
{
    const int threads = panel_tuning_for(q, a.type).pipeline.threads;
    return q.call->backend->hermitian->gpu->hetrd_blocks(a, threads) <= q.call->multiprocessors;
}

static void tridiagonalize(stream_context q, matrix a, matrix tau, matrix diagonals)
{
    if (goes_by_slices(q, a)) {
        void *work = borrow(q, (size_t)(a.batch * a.rows * (a.cols + 1) * element_size(a.type)));
        ENQUEUE(q, hermitian->gpu->hetrd_by_slices, a, tau, diagonals,
                panel_tuning_for(q, a.type).pipeline.threads, work);
    } else {
        ENQUEUE(q, hermitian->gpu->hetrd, a, tau, diagonals);
    }
}

/* It must not depend on the vectors, which leave the values' bits as they are. */
static method method_for(stream_context q, matrix a)
{
    const hermitian_tuning t = hermitian_tuning_for(q, a.type);
    if (a.rows <= whole_up_to(q, a, t.leaf))
        return WHOLE;
    return a.rows <= t.shared_order || goes_by_slices(q, a) ? ONE_STAGE : TWO_STAGES;
}

/* What is known once the values are. A backend that took the whole problem has left the vectors in
 * A, and otherwise A holds the reflectors of each stage. */
typedef struct reduced {
    method by;
    matrix a;
    back_transformation back;
    stedc_problem tree;
} reduced;

static reduced find_values(stream_context q, matrix a, ordering order, bool with_vectors,
                           matrix values, int32_t *info)
{
    reduced r = {method_for(q, a), .a = a};
    if (r.by == WHOLE) {
        void *work = borrow(q, q.call->backend->hermitian->work_bytes(a, with_vectors));
        ENQUEUE(q, hermitian->heev, a, order.spread, with_vectors, values, info, work);
    } else if (r.by == ONE_STAGE) {
        const matrix diagonals = carve_diagonals(q, values);
        const matrix tau = carve_matrix(q, a, a.rows - 1, 1);
        tridiagonalize(q, a, tau, diagonals);
        r.back = prepare_back_transformation(q, row_range(a, 1, a.rows), tau, with_vectors);
        r.tree = tree_values(q, true, diagonals, values);
    } else {
        const matrix tau = carve_matrix(q, a, below_band(a).rows, 1);
        reduce_hermitian_to_band(q, a, tau);
        r.back = prepare_back_transformation(q, below_band(a), tau, with_vectors);
        const matrix reflectors =
            block(upper_half_as_lower(a), 0, 0, a.rows, with_vectors ? a.cols : 0);
        r.tree =
            band_values(q, (bulge_chasing){true, a, reflectors, column_range(a, 0, 0)}, values);
    }
    return r;
}

static void find_vectors(stream_context q, reduced r, selection chosen, matrix z)
{
    if (!is_empty(z)) {
        if (r.by == ONE_STAGE)
            tree_vectors(q, r.tree, false, chosen, z);
        else if (r.by == TWO_STAGES)
            band_vectors(q, r.tree, false, chosen, upper_half_as_lower(r.a), z);
        else if (chosen.first)
            ENQUEUE(q, spectral->take_columns, chosen, r.a, z);
        else
            copy(q, whole_matrix(), r.a, z);
    }
    if (r.by != WHOLE)
        back_transform(q, r.back, z);
}

/* The columns of Z that are needed. Fewer never take more scratch than was measured. */
static int64_t columns_in_use(stream_context q, hermitian_problem p, selection chosen)
{
    if (!p.may_wait)
        return p.z.cols;
    int32_t count = (int32_t)p.z.cols;
    transfer(q, whole_matrix(), on_device(integer_for_each(chosen.count, 1)),
             (located){integer_for_each(&count, 1), PAGEABLE});
    return smaller(count, p.z.cols);
}

/* Gives the caller those in the range. */
static selection deliver_values(stream_context q, hermitian_problem p, matrix values,
                                exponents removed)
{
    if (!p.count && p.w.rows == values.rows) {
        ENQUEUE(q, spectral->unscale_values, values, removed.of, p.w, p.info);
        return (selection){0};
    }
    scale(q, values, removed, NULL);
    int32_t *bounds = carve(q, 2 * (size_t)values.batch * sizeof(int32_t));
    const selection chosen = {bounds, bounds + values.batch, 0};
    ENQUEUE(q, spectral->find_range, values, p.range, chosen);
    if (!is_empty(p.w))
        ENQUEUE(q, spectral->take_columns, chosen, transposed(values), transposed(p.w));
    find_not_finite(q, whole_matrix(), p.w, p.info);
    return chosen;
}

static void solve_sub_batch(stream_context q, hermitian_problem p, sub_batch g)
{
    const int64_t n = p.a.rows, members = p.a.batch;
    const exponents removed = {.of = carve(q, (size_t)members * sizeof(int32_t))};
    const matrix a = carve_matrix(q, p.a, n, n), values = carve_values(q, a);
    const matrix l = is_empty(p.b) ? p.b : carve_matrix(q, a, n, n);
    const ordering order =
        is_empty(l) ? copy_sorted(q, lower_triangle_of(p.uplo, p.a), true, a, removed.of, p.info)
                    : absorb_b(q, p, l, a, removed);
    const reduced r = find_values(q, a, order, !is_empty(p.z), values, p.info);
    const selection chosen = deliver_values(q, p, values, removed);

    if (!is_empty(p.z)) {
        const matrix wanted = column_range(p.z, 0, columns_in_use(q, p, chosen));
        const bool is_direct = r.by == WHOLE && is_empty(l) && !p.in_place;
        const matrix z = is_direct ? wanted : carve_matrix(q, a, n, wanted.cols);
        find_vectors(q, r, chosen, z);
        unsort(q, order, order.columns, z);
        if (!is_empty(l))
            restore_b(q, p, l, z);
        if (!is_direct)
            deliver_in_place(q, g, z, wanted, p.info);
        fill(unless(p.info, q), whole_matrix(), 0,
             member_range(column_range(p.z, z.cols, p.z.cols), 0, g.kept));
    }
    deliver_counts(q, chosen.count, p.count, members, p.info);
}

void solve_hermitian(stream_context q, hermitian_problem p)
{
    if (is_empty(p.a)) {
        fill(q, whole_matrix(), 0, integer_for_each(p.count, p.count ? p.a.batch : 0));
        return;
    }
    const size_t mark = scratch_mark(q);
    const int64_t leaf = hermitian_tuning_for(q, p.a.type).leaf;
    for (sub_batch g = before_sub_batches(q, p.a, 4, leaf); next_sub_batch(&g, p.a.batch);) {
        hermitian_problem part = p;
        part.a = members_of(g, p.a);
        part.b = members_of(g, p.b);
        part.w = members_of(g, p.w);
        part.z = members_of(g, p.z);
        part.count = p.count ? p.count + g.begin : NULL;
        part.info = p.info + g.begin;
        solve_sub_batch(q, part, g);
        release_scratch(q, mark);
    }
    void_failed(q, p.w, p.info);
    if (!p.in_place)
        void_failed(q, p.z, p.info);
}
