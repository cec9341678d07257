/* Householder's method leaves errors that are small beside each column, but not beside its light
 * rows. To keep those takes pivoting of rows and columns, and reflectors applied one by one. In
 * their place, the solution x and its residual r are refined together, as the solution of
 *
 *     r + T x = b,   T^H r = 0
 *
 * (Bjorck, "Iterative refinement of linear least squares solutions I"). The residuals of these
 * equations are rounded row by row, so the working precision is enough. */
#include "linalg/least_squares/weighted.h"

#include "core/progress.h"
#include "core/transfer/transfer.h"
#include "linalg/blas/blas.h"
#include "linalg/least_squares/refinement.h"
#include "linalg/out_of_core/transit.h"
#include "linalg/qr/qr.h"
#include "linalg/qr/reflectors.h"
#include "linalg/spectral/tuning.h"

/* Each gains the digits that the weights leave of the precision. */
enum { MOST_STEPS = 16 };

static bool is_measuring(stream_context q)
{
    return q.call->pass == MEASURING;
}

/* A call that cannot wait spares the benign members by a veto. */
static stream_context unless_benign(stream_context q, const judged_qr *a, int64_t members)
{
    return a->waits || members != a->f->tau.batch ? q : unless(a->of.is_benign, q);
}

bool may_be_weighted(stream_context q, const judged_qr *a)
{
    if (a->f->is_spoiled || a->f->order < 2)
        return false;
    if (a->waits) {
        sync_stream(q); /* as the last test of the rank has most often done */
        if (is_working(q.call) && !*a->of.any_ill_conditioned)
            return false;
    }
    const size_t mark = scratch_mark(q);
    const double planned = planned_work(q);
    const located tall = a->f->tall;
    const powers sizes = carve_powers(q, tall.view, tall.view.rows);
    for (transit t = begin_transit(q, whole_matrix(), tall, nowhere()); next_columns(&t);)
        find_row_exponents(unless_benign(q, a, tall.view.batch), whole_matrix(), t.in,
                           (scaling){.rows = sizes}, t.first);
    ENQUEUE(q, least_squares->judge_rows, sizes.exponents, tall.view.rows, tall.view.batch, a->of);
    discount_work(q, planned);
    release_scratch(q, mark);
    return !a->waits || read_back(q, a->of.any_weighted) || is_measuring(q);
}

/* ---- One step ------------------------------------------------------------------------------- */

static bool has_subspace(const judged_qr *a)
{
    return !is_empty(a->within.basis);
}

/* With the subspace's basis S, the factors are those of T S. Its Q is the product of two. */
static void reflect_by_factors(stream_context q, const judged_qr *a, lapilli_op op, matrix c)
{
    if (op == LAPILLI_ADJOINT)
        multiply_by_q(q, op, a->f, on_device(c));
    if (has_subspace(a))
        qr_multiply(q, op, a->within.reduced, a->within.tau, row_range(c, 0, a->f->order));
    if (op == LAPILLI_PLAIN)
        multiply_by_q(q, op, a->f, on_device(c));
}

/* X = S R^-1 X, or R^-H S^H X. */
static void divide_by_triangle(stream_context q, const judged_qr *a, bool with_adjoint, matrix x)
{
    if (!has_subspace(a)) {
        solve_with_r(q, with_adjoint, a->f, x);
        return;
    }
    const size_t mark = scratch_mark(q);
    const matrix s = for_all_of(x, a->within.basis), r = for_all_of(x, a->within.reduced);
    const matrix y = carve_like(q, x);
    if (with_adjoint) {
        gemm(q, 1, adjoint(s), x, 0, y);
        trsm(q, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_NON_UNIT, 1, adjoint(r), y);
    } else {
        trsm(q, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, r, x);
        gemm(q, 1, s, x, 0, y);
    }
    copy(q, whole_matrix(), y, x);
    release_scratch(q, mark);
}

/* Leaves the correction of x in `dx`, and Q^H times that of r in `d`. An empty r counts as 0. */
static void find_corrections(stream_context q, const judged_qr *a, matrix b, matrix x, matrix r,
                             matrix dx, matrix d)
{
    const size_t mark = scratch_mark(q);
    const matrix top = row_range(d, 0, x.rows), h = is_empty(r) ? r : carve_like(q, dx);
    copy(q, whole_matrix(), b, d);
    if (!is_empty(r))
        add_columns(q, -1, r, 1, d, NULL);
    subtract_products(q, a->f, x, d, r, h); /* d = b - r - T x, and h = -T^H r */
    reflect_by_factors(q, a, LAPILLI_ADJOINT, d);
    copy(q, whole_matrix(), top, dx);
    fill_by_rank(q, a->of.rank, true, 0, a->f->tau.batch == 1 ? side_by_side(top) : top);
    if (!is_empty(r)) {
        divide_by_triangle(q, a, true, h);
        add_columns(q, -1, h, 1, dx, NULL);
        add_columns(q, 1, h, 1, top, NULL);
    }
    divide_by_triangle(q, a, false, dx);
    release_scratch(q, mark);
}

/* ---- The iteration -------------------------------------------------------------------------- */

static convergence carve_convergence(stream_context q, const judged_qr *a, matrix x)
{
    const int64_t count = x.batch * x.cols;
    const size_t bytes = (size_t)(4 * count + MOST_STEPS) * sizeof(int32_t);
    int32_t *all = carve(q, bytes);
    ENQUEUE(q, clear, all, bytes);
    return (convergence){count,
                         a->f->tau.batch == 1 ? count : x.cols,
                         a->of.is_benign,
                         digits_of(x.type),
                         .of_x = all,
                         .of_dx = all + count,
                         .previous = all + 2 * count,
                         .is_done = all + 3 * count,
                         .any_open = all + 4 * count};
}

/* In the caller's units. */
static void find_sizes(stream_context q, const judged_qr *a, matrix x, int32_t *sizes)
{
    powers units = a->f->removed;
    units.batch_stride = a->f->tau.batch == 1 ? 0 : units.batch_stride;
    find_exponents(q, whole_matrix(), x, (scaling){units, {sizes, .batch_stride = x.cols}});
}

/* A call that cannot wait would pay for all steps with any matrix. It takes the first, which mends
 * what merged reflectors have lost. */
static void iterate(stream_context q, const judged_qr *a, matrix b, matrix c)
{
    const int64_t n = a->f->order;
    const int steps = !a->waits ? 1 : is_measuring(q) ? 2 : MOST_STEPS;
    const matrix x = row_range(c, 0, n), dx = carve_matrix(q, c, n, c.cols);
    const matrix d = carve_like(q, b), r = steps > 1 ? carve_like(q, b) : lapilli_none();
    for (convergence k = carve_convergence(q, a, x);; k.step++, k.any_open++) {
        const bool is_first = k.step == 0;
        find_corrections(q, a, b, x, is_first ? lapilli_none() : r, dx, d);
        find_sizes(q, a, dx, k.of_dx);
        if (!is_first)
            find_sizes(q, a, x, k.of_x);
        ENQUEUE(q, least_squares->judge_corrections, k);
        add_columns(q, 1, dx, 1, x, k.is_done);
        add_columns(q, 1, row_range(d, n, d.rows), !is_first, row_range(c, n, c.rows), k.is_done);
        if (k.step + 1 == steps || (!is_first && !read_back(q, k.any_open)))
            break;
        reflect_by_factors(q, a, LAPILLI_PLAIN, d);
        add_columns(q, 1, d, !is_first, r, NULL);
    }
}

/* Some columns at a time, so that their copies stay small beside B. */
static int64_t columns_at_a_time(stream_context q, matrix b)
{
    enum { COPIES = 4, SHARE = 16 };
    const int64_t bytes = COPIES * b.batch * b.rows * element_size(b.type);
    const int64_t cols = larger(spectral_tuning_for(q).sub_batch_bytes / bytes, b.cols / SHARE);
    return larger(smaller(cols, q.call->room / 8 / bytes), 1);
}

void refine_solutions(stream_context q, const judged_qr *a, located b, powers removed, located c)
{
    const double planned = planned_work(q);
    const stream_context open = unless_benign(q, a, c.view.batch);
    const int64_t cols = c.view.cols, width = columns_at_a_time(q, c.view);
    for (int64_t first = 0; first < cols && !q.call->status; first += width) {
        const size_t mark = scratch_mark(q);
        const int64_t end = smaller(first + width, cols);
        const located own = seen_as(c, column_range(c.view, first, end));
        const matrix scaled = carve_matrix(q, c.view, c.view.rows, end - first);
        const matrix near = is_near(c) ? own.view : carve_like(q, scaled);
        load_scaled(open, seen_as(b, column_range(b.view, first, end)),
                    (scaling){.cols = powers_from(removed, first)}, scaled);
        if (!is_near(c))
            transfer(q, whole_matrix(), own, on_device(near));
        iterate(open, a, scaled, near);
        if (!is_near(c))
            transfer(q, whole_matrix(), on_device(near), own);
        release_scratch(q, mark);
    }
    discount_work(q, planned);
}

/* ---- The pseudoinverse -----------------------------------------------------------------------
 * A step of refinement would bring X A nearer to I at the cost of A X. So the reflectors of the
 * heavy rows are applied one by one, if they come first. */

/* LAPACK forms a Q of so many in that way. Each is a pass over X. */
static int64_t held_reflectors(const judged_qr *a)
{
    enum { MOST = 128 };
    return smaller(a->f->order, MOST);
}

matrix hold_back_reflectors(stream_context q, const judged_qr *a)
{
    const matrix tau = carve_like(q, a->f->tau);
    copy(q, whole_matrix(), a->f->tau, tau);
    fill(unless(a->of.is_benign, q), whole_matrix(), 0, row_range(tau, 0, held_reflectors(a)));
    return tau;
}

/* With its zeros written out, each has the same shape, so one is measured for all. */
void apply_held_reflectors(stream_context q, const judged_qr *a, matrix c)
{
    const size_t mark = scratch_mark(q);
    const double planned = planned_work(q);
    const stream_context open = a->f->tau.batch > 1 ? unless(a->of.is_benign, q) : q;
    const matrix factors = a->f->factors.view, v = carve_matrix(q, factors, c.rows, 1);
    fill(q, whole_matrix(), 0, v);
    for (int64_t j = is_measuring(q) ? 0 : held_reflectors(a) - 1; j >= 0; j--) {
        const matrix tau = row_range(a->f->tau, j, j + 1);
        embed(q, strictly(LAPILLI_LOWER), block(factors, j, j, c.rows - j, 1), true,
              row_range(v, j, c.rows));
        reflect(open, (block_reflector){.v = v, .tau = tau}, c);
    }
    discount_work(q, planned);
    release_scratch(q, mark);
}
