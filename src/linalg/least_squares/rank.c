/* Tests of growing cost look at the members that those before have left open.
 *
 * The long sums of QR leave dependent columns a singular value of tens of epsilons, and of far more
 * where a device adds equal terms one by one. True values may be as small. So R alone settles the
 * rank only beyond that doubt; within it, A itself is consulted again. */
#include "linalg/least_squares/rank.h"

#include "core/outcomes.h"
#include "core/progress.h"
#include "core/transfer/transfer.h"
#include "linalg/blas/blas.h"
#include "linalg/elementwise/operations.h"
#include "linalg/least_squares/refinement.h"
#include "linalg/norm/norm.h"
#include "linalg/out_of_core/transit.h"
#include "linalg/qr/qr.h"
#include "linalg/spectral/normalization.h"
#include "linalg/spectral/sub_batches.h"
#include "linalg/svd/svd.h"

/* Rounding the entries leaves about epsilon times the columns' usual norm, and the SVD as much
 * times the largest value. */
rank_rule rank_rule_for(lapilli_type type, double atol, double rtol)
{
    const double epsilon = epsilon_of(type);
    const cutoff by_default = {atol, 2 * epsilon, 6 * epsilon}, given = {atol, rtol, 0};
    return (rank_rule){rtol < 0 ? by_default : given, .is_default = rtol < 0};
}

/* The most that a reflection can lose, within reason. It rests on two sums over the rows, and equal
 * terms can cost each of them half an epsilon a row. */
static double doubt_for(matrix tall)
{
    return fmin((16 + (double)tall.rows) * epsilon_of(tall.type), 1. / 32);
}

double value_beyond_doubt(rank_rule rule, matrix tall)
{
    const double order = (double)tall.cols; /* which bounds the ratio of any two norms */
    return fmax(doubt_for(tall),
                rule.is_default ? 0 : 2 * order * sqrt(order) * rule.negligible.relative);
}

enum { MOST_TESTS = 4, FLAGS = MOST_TESTS + 1 };

typedef struct inquiry {
    const scaled_qr *f;
    rank_rule rule;
    column_sizes sizes; /* of R */
    powers of_rows;     /* of the tall matrix, where those are the columns of A */
    rank_test test;
} inquiry;

/* The flags follow the arrays, so that all are cleared at once. Those of the tests are the last. */
verdicts carve_verdicts(stream_context q, int64_t members, bool waits)
{
    const size_t bytes = (size_t)(7 * members + 1 + FLAGS) * sizeof(int32_t);
    int32_t *all = carve(q, bytes);
    ENQUEUE(q, clear, all, bytes);
    return (verdicts){all,
                      all + members,
                      all + 2 * members,
                      all + 3 * members,
                      all + 4 * members,
                      all + 5 * members,
                      all + 6 * members,
                      .cut = carve(q, (size_t)members * sizeof(double)),
                      .any_ill_conditioned = waits ? lowered_flag(q, 1) : NULL,
                      .any_weighted = all + 7 * members};
}

/* Whether a flag is set, or a call that cannot wait has to assume so. */
static bool may_be_set(stream_context q, const inquiry *in, const int32_t *flag)
{
    return !in->rule.waits || read_back(q, flag) || q.call->pass == MEASURING;
}

/* Gives whether any member may still be open. */
static bool judge(stream_context q, inquiry *in, evidence kind, matrix numbers, double doubt)
{
    rank_test *t = &in->test;
    t->kind = kind;
    t->numbers = numbers.data;
    t->stride = numbers.batch_stride;
    t->doubt = doubt;
    t->any_open++;
    ENQUEUE(q, least_squares->judge_rank, *t);
    return !t->is_last && may_be_set(q, in, t->any_open);
}

static powers as_powers(const inquiry *in, int32_t *exponents)
{
    return (powers){exponents, .batch_stride = in->f->order};
}

static powers to_judge(const inquiry *in)
{
    return as_powers(in, in->sizes.to_judge);
}

static matrix carve_square(stream_context q, const inquiry *in)
{
    return carve_matrix(q, in->f->tau, in->f->order, in->f->order);
}

/* ---- The sizes of columns ------------------------------------------------------------------- */

static matrix norms_in_triangle(stream_context q, vector_norm norm, located r)
{
    const matrix norms = carve_doubles(q, r.view, r.view.cols);
    for (transit t = begin_transit(q, triangle(LAPILLI_UPPER), r, nowhere()); next_columns(&t);)
        norms_of_columns(q, norm, t.part, t.in, column_range(norms, t.first, t.first + t.in.cols));
    return norms;
}

static void weigh_triangle(stream_context q, inquiry *in, located r)
{
    const size_t mark = scratch_mark(q);
    const powers lengths = carve_powers(q, r.view, r.view.cols);
    find_exponents(q, whole_matrix(), norms_in_triangle(q, EUCLIDEAN, r),
                   (scaling){.cols = lengths});
    in->sizes.lengths = lengths.exponents;
    ENQUEUE(q, least_squares->weigh_columns, in->sizes);
    release_scratch(q, mark);
}

static column_sizes sizes_in(const inquiry *in, int64_t count, powers removed)
{
    const matrix a = in->f->tall.view;
    return (column_sizes){count,
                          a.batch,
                          in->rule.equilibrates,
                          .digits = digits_of(a.type),
                          .range = only_into_range(removed, a.type).spared,
                          .removed = removed.exponents,
                          .has_tiny = in->test.of.has_tiny,
                          .info = in->test.of.info};
}

/* The columns of a wide A are scaled only to judge its rank, since the least norm needs them as
 * they are. Its rows may have units too. Zeros mislead a scaling of either before the other, so
 * the columns get the mean of the two. */
static void weigh_wide_columns(stream_context q, inquiry *in)
{
    const located tall = in->f->tall;
    in->of_rows = carve_powers(q, tall.view, tall.view.rows);
    const size_t mark = scratch_mark(q);
    const powers after_rows = carve_powers(q, tall.view, tall.view.rows);
    for (transit t = begin_transit(q, whole_matrix(), tall, nowhere()); next_columns(&t);) {
        const scaling second = {after_rows, powers_from(in->f->removed, t.first)};
        find_row_exponents(q, whole_matrix(), t.in, (scaling){.rows = in->of_rows}, t.first);
        find_row_exponents(q, whole_matrix(), t.in, second, t.first);
    }
    column_sizes of_all = sizes_in(in, in->f->order, in->f->removed);
    of_all.largest = carve_powers(q, tall.view, 1).exponents;
    ENQUEUE(q, least_squares->weigh_columns, of_all);
    column_sizes sizes = sizes_in(in, tall.view.rows, in->of_rows);
    sizes.known_largest = of_all.largest;
    sizes.drops_tiny = true;
    sizes.after_rows = after_rows.exponents;
    sizes.balanced = in->of_rows.exponents;
    ENQUEUE(q, least_squares->weigh_columns, sizes);
    release_scratch(q, mark);
}

static void weigh(stream_context q, inquiry *in)
{
    const scaled_qr *f = in->f;
    column_sizes *sizes = &in->sizes;
    *sizes = sizes_in(in, f->order, f->removed);
    sizes->drops_tiny = in->rule.equilibrates && !f->is_wide;
    sizes->has_light = in->test.of.has_light;
    sizes->to_judge = carve_powers(q, f->tau, f->order).exponents;
    sizes->to_given = carve_powers(q, f->tau, f->order).exponents;
    sizes->weights = carve_powers(q, f->tau, f->order).exponents;
    sizes->largest = carve_powers(q, f->tau, 1).exponents;
    sizes->shift = carve_powers(q, f->tau, 1).exponents;
    weigh_triangle(q, in, triangle_of(f));
    if (f->is_wide && in->rule.equilibrates && in->rule.reach == WITH_VECTORS)
        weigh_wide_columns(q, in);
}

/* ---- Tests for full rank -------------------------------------------------------------------- */

/* A = U diag(values) V^H, with the values as a row of doubles. */
static void decompose(stream_context q, const inquiry *in, matrix a, matrix values, matrix v)
{
    const size_t mark = scratch_mark(q);
    const matrix s = carve_values(q, a);
    svd(q, a, s, lapilli_none(), v, in->test.of.info);
    copy(q, whole_matrix(), transposed(s), values);
    release_scratch(q, mark);
}

/* What has full rank in the caller's units has it in any. */
static bool test_by_values(stream_context q, inquiry *in, double doubt, matrix s)
{
    const size_t mark = scratch_mark(q);
    const matrix r = carve_square(q, in), values = carve_doubles(q, r, r.cols);
    load_triangle(q, in->f, as_powers(in, in->sizes.to_given), r);
    decompose(q, in, r, values, lapilli_none());
    const matrix found = carve_values(q, r);
    copy(q, whole_matrix(), transposed(values), found);
    scale(q, found, (exponents){.of = in->sizes.shift}, NULL);
    find_not_finite(q, whole_matrix(), found, in->test.of.info);
    copy(q, whole_matrix(), for_all_of(s, found), s);

    in->test.removed = in->sizes.shift;
    const bool is_open = judge(q, in, SINGULAR_VALUES, values, doubt);
    in->test.removed = in->sizes.largest;
    release_scratch(q, mark);
    return is_open;
}

/* X = R^-1 X or R^-H X, for the R that is judged. */
static void solve_judged(stream_context q, const inquiry *in, bool with_adjoint, matrix x)
{
    const scaling s = {.rows = reciprocals(to_judge(in))};
    if (with_adjoint)
        rescale(q, whole_matrix(), x, s, x);
    solve_with_r(q, with_adjoint, in->f, x);
    if (!with_adjoint)
        rescale(q, whole_matrix(), x, s, x);
}

/* Inverse iteration, which leaves the direction that R shortens most in `z`. */
static bool test_by_growth(stream_context q, inquiry *in, double doubt, matrix z)
{
    const matrix norms = carve_doubles(q, z, 2);
    ENQUEUE(q, least_squares->fill_start, z);
    solve_judged(q, in, false, z);
    solve_judged(q, in, true, z);
    norms_of_columns(q, EUCLIDEAN, whole_matrix(), z, column_range(norms, 0, 1));
    solve_judged(q, in, false, z);
    norms_of_columns(q, EUCLIDEAN, whole_matrix(), z, column_range(norms, 1, 2));
    return judge(q, in, GROWTH, norms, doubt);
}

/* Factors that are good for z get it back from A z. No factors can, if z is near a null vector. */
static void test_by_contraction(stream_context q, inquiry *in, matrix z)
{
    const scaled_qr *f = in->f;
    const matrix norms = carve_doubles(q, z, 3);
    const matrix w = carve_matrix(q, z, f->factors.view.rows, 1), back = row_range(w, 0, z.rows);
    norms_of_columns(q, EUCLIDEAN, whole_matrix(), z, column_range(norms, 0, 1));
    rescale(q, whole_matrix(), z, (scaling){.rows = to_judge(in)}, z);

    fill(q, whole_matrix(), 0, w);
    subtract_products(q, f, z, row_range(w, f->padding, w.rows), lapilli_none(), lapilli_none());
    norms_of_columns(q, EUCLIDEAN, whole_matrix(), w, column_range(norms, 1, 2));

    solve_by_qr(q, false, f->factors, f->tau, on_device(w));
    add_columns(q, 1, z, 1, back, NULL);
    rescale(q, whole_matrix(), back, (scaling){.rows = reciprocals(to_judge(in))}, back);
    norms_of_columns(q, EUCLIDEAN, whole_matrix(), back, column_range(norms, 2, 3));
    judge(q, in, CONTRACTION, norms, 0);
}

typedef struct judged_triangle {
    factored as_factored;
    const inquiry *in;
} judged_triangle;

static void by_judged_triangle(stream_context q, const factored *a, bool with_adjoint, matrix x)
{
    solve_judged(q, ((const judged_triangle *)a)->in, with_adjoint, x);
}

/* In the one-norm, as lapilli_trcon has it. */
static void test_by_rcond(stream_context q, inquiry *in)
{
    const located r = triangle_of(in->f);
    const matrix sums = norms_in_triangle(q, SUM_OF_MAGNITUDES, r);
    const matrix norm = carve_doubles(q, sums, 1), rcond = carve_doubles(q, sums, 1);
    rescale(q, whole_matrix(), sums, (scaling){.cols = to_judge(in)}, sums);
    norms_of_columns(q, LARGEST_MAGNITUDE, whole_matrix(), transposed(sums), norm);
    const judged_triangle judged = {{by_judged_triangle, .factors = r.view}, in};
    estimate_condition(q, LAPILLI_ONE_NORM, &judged.as_factored, norm.data, rcond.data);
    judge(q, in, RCOND, rcond, 0);
}

static void require_full_rank(stream_context q, inquiry *in, double doubt)
{
    const scaled_qr *f = in->f;
    const matrix z = carve_matrix(q, f->tau, f->order, 1);
    const located r = triangle_of(f);
    transfer(q, whole_matrix(), seen_as(r, diagonal_of(r.view)), on_device(z));
    ENQUEUE(q, elementwise->find_zero, z, in->test.of.info);

    /* Without A, what rounding usually leaves has to stand for what it has left. */
    const double usual = (2 + sqrt((double)f->tall.view.rows)) * epsilon_of(z.type);
    in->test.is_last = !in->rule.is_default || f->is_spoiled;
    if (!in->rule.is_default) {
        test_by_rcond(q, in);
    } else if (test_by_growth(q, in, f->is_spoiled ? usual : doubt, z)) {
        const double planned = planned_work(q);
        in->test.is_last = true;
        test_by_contraction(q, in, z);
        discount_work(q, planned);
    }
}

/* ---- Lost rank ------------------------------------------------------------------------------ */

/* The columns of A V are as small as their values, and the rounding of QR is relative to each
 * column. So the factor of A V has those values free of it. */
static void refine(stream_context q, inquiry *in, matrix r, matrix values, matrix v)
{
    const size_t mark = scratch_mark(q);
    const stream_context open = unless(in->test.of.is_settled, q);
    factor_again(q, in->f, (scaling){in->of_rows, to_judge(in)}, v, r);
    const matrix turn = carve_square(q, in), refined = carve_doubles(q, r, r.cols);
    decompose(q, in, r, refined, turn);
    gemm(q, 1, v, turn, 0, r);
    copy(open, whole_matrix(), r, v);
    copy(open, whole_matrix(), refined, values);
    in->test.is_last = true;
    judge(q, in, SINGULAR_VALUES, values, 0);
    release_scratch(q, mark);
}

static subspace find_subspace(stream_context q, inquiry *in, double doubt)
{
    const scaled_qr *f = in->f;
    const verdicts of = in->test.of;
    const matrix r = carve_square(q, in), v = carve_square(q, in);
    const matrix values = carve_doubles(q, r, f->order);
    if (in->of_rows.exponents) {
        factor_again(q, f, (scaling){.rows = in->of_rows}, lapilli_none(), r);
        weigh_triangle(q, in, on_device(r));
        rescale(q, whole_matrix(), r, (scaling){.cols = to_judge(in)}, r);
    } else {
        load_triangle(q, f, to_judge(in), r);
    }
    decompose(q, in, r, values, v);
    in->test.counts = true;
    in->test.is_last = !in->rule.is_default;
    if (judge(q, in, SINGULAR_VALUES, values, doubt))
        refine(q, in, r, values, v);
    if (!may_be_set(q, in, in->test.any_lost))
        return (subspace){0};

    if (in->rule.equilibrates)
        to_least_norm(q, (null_space){v, values.data, in->sizes.weights, .of = of,
                                      .digits = in->sizes.digits, .range = in->sizes.range});
    else
        fill_by_rank(q, of.rank, false, 0, transposed(v));
    const subspace found = {carve_square(q, in), v, carve_matrix(q, r, f->order, 1)};
    set_identity(q, found.basis);
    rescale(unless(of.is_full, q), whole_matrix(), v, (scaling){.rows = to_judge(in)}, found.basis);
    load_triangle(q, f, (powers){0}, r);
    gemm(q, 1, r, found.basis, 0, found.reduced);
    qr_of_finite(q, found.reduced, found.tau);
    fill_by_rank(q, of.rank, false, 1, diagonal_of(found.reduced));
    return found;
}

subspace find_rank(stream_context q, const scaled_qr *f, rank_rule rule, verdicts v, matrix s)
{
    enum { ESTIMATE_ERROR = 20 };
    int32_t *flags = v.any_weighted + 1;
    inquiry in = {f, rule,
                  .test = {f->order, f->tau.batch, .negligible = rule.negligible, .of = v,
                           .any_lost = flags, .any_open = flags}};
    weigh(q, &in);
    in.test.removed = in.sizes.largest;
    in.test.margin = rule.is_default ? 1 : ESTIMATE_ERROR * sqrt((double)f->order);
    const double doubt = rule.is_default ? doubt_for(f->tall.view) : 0;

    if (rule.gives_up) {
        in.test.is_last = true;
        test_by_growth(q, &in, doubt, carve_matrix(q, f->tau, f->order, 1));
        if (!is_empty(s) && (f->tau.batch > 1 || !read_back(q, v.info)))
            test_by_values(q, &in, doubt, s);
        return (subspace){0};
    }
    if (!is_empty(s) && !test_by_values(q, &in, doubt, s))
        return (subspace){0};
    if (rule.reach < WITH_VECTORS) {
        require_full_rank(q, &in, doubt);
        return (subspace){0};
    }
    /* Values in the caller's units have said all that can be, unless the rank is judged in others.
     */
    const bool may_skip_the_svd = rule.waits && (is_empty(s) || rule.equilibrates);
    if (may_skip_the_svd && !test_by_growth(q, &in, doubt, carve_matrix(q, f->tau, f->order, 1)))
        return (subspace){0};
    return find_subspace(q, &in, doubt);
}
