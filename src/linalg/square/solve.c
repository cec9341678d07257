/* With R A C = S and R B = Z D, where all of R, C and D are powers of two, X = C S^-1 Z D. */
#include "core/progress.h"
#include "core/transfer/transfer.h"
#include "linalg/blas/blas.h"
#include "linalg/norm/norm.h"
#include "linalg/out_of_core/transit.h"
#include "linalg/scaling/scaling.h"
#include "linalg/square/attempts.h"
#include "linalg/square/tuning.h"

/* The substitutions are made in `work`. That is X, or has the probes beside room for it. */
static void solve_members(stream_context q, const factorization *f, square_problem p, located work)
{
    const size_t mark = scratch_mark(q);
    const matrix b = p.b.view;
    const located z = seen_as(work, column_range(work.view, 0, b.cols));
    const powers sizes = only_into_range(carve_powers(q, b, b.cols), b.type);
    const stream_context sparing = p.x_is_input ? unless(p.info, q) : q;
    const stream_context working = work.view.cols > b.cols ? q : sparing;
    for (transit t = begin_transit(q, whole_matrix(), p.b, z); next_columns(&t);) {
        const scaling s = {f->scaled_by.rows, powers_from(sizes, t.first)};
        find_exponents(q, whole_matrix(), t.in, s);
        rescale(working, whole_matrix(), t.in, s, t.out);
    }
    solve_with_factors(working, f, false, work);
    for (transit t = begin_transit(q, whole_matrix(), z, p.x); next_columns(&t);) {
        const scaling s = {f->scaled_by.cols, reciprocals(powers_from(sizes, t.first))};
        rescale_result(sparing, t.in, s, t.out, p.info);
    }
    release_scratch(q, mark);
}

/* ---- The condition of A itself -------------------------------------------------------------- */

static void apply_inverse(stream_context q, const factored *a, bool with_adjoint, matrix x)
{
    const factorization *f = a->context;
    const scaling s = with_adjoint ? scaling_transposed(f->scaled_by) : f->scaled_by;
    rescale(q, whole_matrix(), x, (scaling){.rows = s.rows}, x);
    solve_with_factors(q, f, with_adjoint, on_device(x));
    rescale(q, whole_matrix(), x, (scaling){.rows = s.cols}, x);
}

static factored as_factored(const factorization *f)
{
    return (factored){apply_inverse, f->factors.view, .context = f};
}

/* The probes' images, where they have not shared the substitutions for X. */
static matrix solve_for_probes(stream_context q, const factorization *f)
{
    const matrix a = f->factors.view, x = carve_matrix(q, a, a.rows, PROBES);
    ENQUEUE(q, square->set_probes, f->norm, f->scaled_by.rows, x);
    solve_with_factors(q.call->out_of_core ? unless(f->info, q) : q, f, false, on_device(x));
    return x;
}

/* Starts from the probes' images, unless there are none. */
static void estimate_unless(const int32_t *is_cleared, stream_context q, const factorization *f,
                            matrix images, double *rcond)
{
    const factored a = as_factored(f);
    const double planned = planned_work(q);
    double *estimates = carve(q, (size_t)a.factors.batch * sizeof(double));
    if (is_empty(images))
        estimate_condition(q, LAPILLI_ONE_NORM, &a, f->norm, estimates);
    else
        estimate_from_images(unless(is_cleared, q), &a, images, f->norm, estimates);
    copy(unless(is_cleared, q), whole_matrix(), one_for_each(estimates, a.factors),
         one_for_each(rcond, a.factors));
    discount_work(q, planned);
}

/* The probes clear most matrices of being singular to working precision, and bound their rcond.
 * Returns the alerts, which it has to read in any case. */
static alerts find_condition(stream_context q, square_problem p, const factorization *f,
                             matrix images)
{
    int32_t *is_cleared = NULL;
    if (p.rcond && !p.rcond_is_sharp) {
        is_cleared = carve_for_members(q, p.a.view);
        images = is_empty(images) ? solve_for_probes(q, f) : images;
        ENQUEUE(q, square->conclude_probes, images, f->scaled_by.cols,
                (condition){images.rows, images.batch, epsilon_of(images.type), f->norm, f->info,
                            p.rcond, is_cleared, f->any_doubt});
    }
    const alerts raised = read_alerts(q, p, f);
    const bool may_skip = is_cleared && p.may_wait && q.call->pass == WORKING;
    if (p.rcond && (raised.doubt || !may_skip)) {
        estimate_unless(is_cleared, q, f, images, p.rcond);
        judge_conditions(q, p);
    }
    return raised;
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* A matrix that all members share is a problem of its own, whose results are then handed round. */
static square_problem with_distinct_a(stream_context q, square_problem p)
{
    if (!is_one_for_all(p.a.view))
        return p;
    p = members_in(q, p, 0, 1);
    p.rcond = p.rcond ? carve(q, sizeof(double)) : NULL;
    p.info = carve(q, sizeof(int32_t));
    ENQUEUE(q, clear, p.info, sizeof(int32_t));
    return p;
}

static void hand_round(stream_context q, matrix one, matrix all)
{
    copy(q, whole_matrix(), lapilli_batch(one, all.batch, 0), all);
}

/* A few more columns cost a substitution little, but X then needs a copy. */
static bool carries_probes(stream_context q, square_problem p)
{
    return p.rcond && !p.rcond_is_sharp && !q.call->out_of_core && !is_one_for_all(p.a.view) &&
           p.b.view.cols > 0 && p.b.view.cols <= square_tuning_for(q, p.a.view.type).beside_probes;
}

static bool solve_by(stream_context q, square_problem p, factor_method by)
{
    const int64_t members = p.a.view.batch, step = q.call->out_of_core ? 1 : members;
    const square_problem distinct = with_distinct_a(q, p);
    const factorization f = factor_square(q, distinct, by, room_for_factors(q, distinct), false);
    if (is_one_for_all(p.a.view))
        hand_round(unless(p.info, q), integer_for_each(f.info, 1),
                   integer_for_each(p.info, members));

    const factorization for_b = is_one_for_all(p.a.view) ? shared_among(f, step) : f;
    matrix images = lapilli_none();
    if (carries_probes(q, p)) {
        const matrix b = p.b.view, work = carve_matrix(q, b, b.rows, b.cols + PROBES);
        images = column_range(work, b.cols, work.cols);
        ENQUEUE(q, square->set_probes, f.norm, f.scaled_by.rows, images);
        solve_members(q, &f, p, on_device(work));
    } else {
        for (int64_t k = 0; k < members; k += step)
            if (!q.call->out_of_core || !read_back(q, p.info + k)) {
                const square_problem some = members_in(q, p, k, k + step);
                solve_members(q, &for_b, some, some.x);
            }
    }

    const alerts raised = find_condition(q, distinct, &f, images);
    if (is_one_for_all(p.a.view) && p.rcond) {
        hand_round(q, one_for_each(distinct.rcond, distinct.a.view),
                   one_for_each(p.rcond, p.a.view));
        judge_conditions(q, p);
    }
    return raised.retry;
}

void solve_square_system(stream_context q, square_problem p)
{
    if (!is_empty(p.a.view))
        make_attempts(q, solve_by, p, keeps_a(q, p));
    else if (p.rcond)
        fill(q, whole_matrix(), 1, one_for_each(p.rcond, p.a.view));
}
