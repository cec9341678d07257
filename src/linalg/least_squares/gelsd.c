/* Least squares for any rank. The taller of A and A^H is Q R D, where D scales the columns. At full
 * rank that is all. Otherwise R gives way to R S, for a basis S of the subspace of least norm. */
#include "core/progress.h"
#include "core/transfer/transfer.h"
#include "linalg/elementwise/out_of_core.h"
#include "linalg/least_squares/cpu/small.h"
#include "linalg/least_squares/least_squares.h"
#include "linalg/least_squares/weighted.h"
#include "linalg/norm/norm.h"
#include "linalg/out_of_core/transit.h"
#include "linalg/spectral/sub_batches.h"
#include "linalg/svd/tuning.h"

/* The right-hand sides on their way to solutions, with 2^removed taken out of each. */
typedef struct sides {
    located c;
    powers removed;
    matrix residuals; /* the norms of their parts within R's rows, and below; or empty */
    bool is_shared;   /* A is */
    bool out_of_core;
} sides;

static bool is_short_of_room(stream_context q, const least_squares_problem *p)
{
    return q.call->room < UNLIMITED || (p->shares_out && q.call->queue->site_count > 1);
}

/* For a shared A, a GPU takes many members faster that way, and out of core in one pass. OpenBLAS
 * would give a column other bits in another place. */
static located as_a_takes(stream_context q, const sides *s, located c)
{
    enum { MANY = 16 };
    const bool pays = !is_cpu(q.call->queue->device) && (s->out_of_core || c.view.batch >= MANY);
    return s->is_shared && pays ? seen_as(c, side_by_side(c.view)) : c;
}

/* Members that stream take a turn each, and the others one together. */
static int64_t turns_for(const least_squares_problem *p)
{
    return p->out_of_core ? p->b.view.batch : 1;
}

static located in_turn(stream_context q, const least_squares_problem *p, located a, int64_t turn)
{
    return p->out_of_core ? located_member(q.call, a, turn) : a;
}

/* D, for each member of B. */
static powers powers_of_a(const scaled_qr *f, const sides *s)
{
    return (powers){f->removed.exponents, .batch_stride = s->is_shared ? 0 : f->order};
}

/* The rows of a wide A^H are the unknowns, which may differ widely in size. Below as many rows of
 * zeros as it has columns, Householder's method is modified Gram-Schmidt, whose errors do not
 * depend on their order (Bjorck and Paige, "Loss and recapture of orthogonality"). */
static scaled_qr factor(stream_context q, const least_squares_problem *p, located a)
{
    const located tall = taller_of(a);
    scaled_qr f = {a.view.rows < a.view.cols, p->spoils_a, tall, tall, .order = tall.view.cols};
    if (!p->spoils_a) {
        const bool on_host = !is_near(a) && is_short_of_room(q, p);
        f.padding =
            f.is_wide && p->rule.equilibrates && p->rule.reach == WITH_VECTORS ? f.order : 0;
        const int64_t rows = f.padding + tall.view.rows;
        const bool turned = on_host && runs_along_rows(tall.view); /* a GPU transposes faster */
        f.factors =
            carve_located(q, on_host, a.view, turned ? f.order : rows, turned ? rows : f.order);
        f.factors.view = turned ? transposed(f.factors.view) : f.factors.view;
    }
    if (f.order > 0)
        factor_scaled(q, &f, p->out_of_core);
    return f;
}

static void load_sides(stream_context q, const least_squares_problem *p, const scaled_qr *f,
                       const sides *s)
{
    const matrix b = p->b.view;
    const powers of_rows = f->is_wide ? powers_of_a(f, s) : (powers){0};
    for (int64_t k = 0; k < turns_for(p); k++) {
        const located to = rows_in(in_turn(q, p, s->c, k), 0, b.rows);
        for (transit t = begin_transit(q, whole_matrix(), in_turn(q, p, p->b, k), to);
             next_columns(&t);) {
            const scaling by = {of_rows, powers_from(s->removed, k * b.cols + t.first)};
            find_column_exponents(q, t.in, by);
            rescale(q, whole_matrix(), t.in, by, t.out);
            find_not_finite(q, whole_matrix(), t.out, p->info + k);
        }
    }
}

/* Where the part of a residual goes that turn k has in transit. */
static matrix residual_part(const sides *s, int part, int64_t k, const transit *t)
{
    return block(member_range(s->residuals, k, k + t->in.batch), part, t->first, 1, t->in.cols);
}

/* Y is what a solve in the subspace has left. Its rows beyond the rank belong to the residual. */
static void measure_beyond_rank(stream_context q, const least_squares_problem *p, const sides *s,
                                located y, const int32_t *rank)
{
    for (int64_t k = 0; k < turns_for(p) && !is_empty(s->residuals); k++)
        for (transit t = begin_transit(q, whole_matrix(), in_turn(q, p, y, k), nowhere());
             next_columns(&t);) {
            fill_by_rank(q, rank, true, 0, s->is_shared ? side_by_side(t.in) : t.in);
            norms_of_columns(q, EUCLIDEAN, whole_matrix(), t.in, residual_part(s, 0, k, &t));
        }
}

/* For a member of full rank, each step beyond those of qr_solve is exact. */
static void solve_in_subspace(stream_context q, const least_squares_problem *p, const scaled_qr *f,
                              const sides *s, subspace within, const int32_t *rank)
{
    const located apart = carve_located(q, !is_near(s->c), s->c.view, f->order, s->c.view.cols);
    const located c = as_a_takes(q, s, s->c), top = rows_in(c, 0, f->order),
                  y = as_a_takes(q, s, apart);
    if (f->is_wide) { /* X = Q [(R S)^+H S^H B; 0] */
        multiply(q, adjoint(within.basis), top, y);
        solve_by_qr(q, true, on_device(within.reduced), within.tau, y);
        transfer(q, whole_matrix(), y, top);
        fill_located(q, whole_matrix(), 0, rows_in(c, f->order, c.view.rows));
        multiply_by_q(q, LAPILLI_PLAIN, f, c);
    } else { /* X = S (R S)^+ Q^H B */
        multiply_by_q(q, LAPILLI_ADJOINT, f, c);
        transfer(q, whole_matrix(), top, y);
        solve_by_qr(q, false, on_device(within.reduced), within.tau, y);
        multiply(q, within.basis, y, top);
        measure_beyond_rank(q, p, s, apart, rank);
    }
}

/* Takes the scaling back, in place. */
static void finish_sides(stream_context q, const least_squares_problem *p, const scaled_qr *f,
                         const sides *s)
{
    const int64_t n = p->a.view.cols;
    const powers of_rows = f->is_wide ? (powers){0} : powers_of_a(f, s);
    for (int64_t k = 0; k < turns_for(p); k++) {
        const located c = rows_in(in_turn(q, p, s->c, k), f->padding, s->c.view.rows);
        for (transit t = begin_transit(q, whole_matrix(), c, c); next_columns(&t);) {
            const powers up = reciprocals(powers_from(s->removed, k * c.view.cols + t.first));
            const matrix x = row_range(t.in, 0, n), below = row_range(t.in, n, t.in.rows);
            rescale_result(q, x, (scaling){of_rows, up}, x, p->info + k);
            if (!is_empty(below) && !is_empty(s->residuals))
                norms_of_columns(q, EUCLIDEAN, whole_matrix(), below, residual_part(s, 1, k, &t));
            if (p->in_place)
                rescale(q, whole_matrix(), below, (scaling){.cols = up}, below);
        }
    }
    if (!is_empty(s->residuals))
        ENQUEUE(q, least_squares->square_residuals, s->residuals.data, s->removed, p->residues);
}

static void deliver(stream_context q, const least_squares_problem *p, sub_batch g, located x)
{
    if (p->in_place) {
        deliver_in_place(q, g, x.view, p->x.view, p->info);
        return;
    }
    transfer(q, whole_matrix(), x, p->x);
    void_anywhere(q, p->x, p->info, false);
}

static sides carve_sides(stream_context q, const least_squares_problem *p, int64_t rows)
{
    const matrix b = p->b.view;
    sides s = {carve_located(q, !is_near(p->b) && is_short_of_room(q, p), b, rows, b.cols),
               carve_powers(q, b, b.cols), .is_shared = is_one_for_all(p->a.view),
               .out_of_core = p->out_of_core};
    if (!is_empty(p->residues)) {
        double *parts = carve_doubles(q, b, 2 * b.cols).data;
        s.residuals = lapilli_batch(lapilli_matrix_of(parts, 2, b.cols, 2), b.batch, 2 * b.cols);
        fill(q, whole_matrix(), 0, s.residuals);
    }
    return s;
}

static void solve_sub_batch(stream_context q, const least_squares_problem *p, sub_batch g)
{
    const size_t mark = scratch_mark(q), host_mark = scratch_mark(on_host(q));
    const bool is_one = p->out_of_core || p->a.view.batch_stride == 0;
    const located a = is_one ? located_member(q.call, p->a, 0) : p->a;
    const verdicts v = carve_verdicts(q, a.view.batch, p->rule.waits);
    const scaled_qr f = factor(q, p, a);
    const subspace within = f.order > 0 ? find_rank(q, &f, p->rule, v, p->s) : (subspace){0};
    const judged_qr judged = {&f, within, v, p->rule.waits};
    const bool is_weighted = p->refines && !is_empty(p->b.view) && may_be_weighted(q, &judged);
    scaled_qr merged = f;
    if (is_weighted && f.is_wide)
        merged.tau = hold_back_reflectors(q, &judged);

    const sides s = carve_sides(q, p, f.factors.view.rows);
    load_sides(q, p, &f, &s);
    if (is_empty(within.basis) || is_empty(s.c.view))
        solve_by_qr(q, f.is_wide, f.factors, merged.tau, as_a_takes(q, &s, s.c));
    else
        solve_in_subspace(q, p, &merged, &s, within, v.rank);
    if (is_weighted && f.is_wide)
        apply_held_reflectors(q, &judged, s.c.view);
    for (int64_t k = 0; k < turns_for(p) && is_weighted && !f.is_wide; k++)
        refine_solutions(q, &judged, in_turn(q, p, p->b, k),
                         powers_from(s.removed, k * s.c.view.cols), in_turn(q, p, s.c, k));
    finish_sides(q, p, &f, &s);

    const outcomes o = {f.order,         g.size,  s.is_shared, v,
                        p->common_notes, p->rank, p->notes,    p->info};
    ENQUEUE(q, least_squares->conclude, o);
    deliver(q, p, g, rows_in(s.c, f.padding, f.padding + p->x.view.rows));
    release_scratch(q, mark);
    release_scratch(on_host(q), host_mark);
}

static int32_t *from_member(int32_t *array, sub_batch g)
{
    return array ? array + g.begin : NULL;
}

static matrix wanted_members(sub_batch g, matrix a)
{
    return is_empty(a) ? a : members_of(g, a);
}

static least_squares_problem part_of(const least_squares_problem *p, sub_batch g)
{
    least_squares_problem part = *p;
    part.a.view = members_of(g, p->a.view);
    part.b.view = members_of(g, p->b.view);
    part.x.view = members_of(g, p->x.view);
    part.residues = wanted_members(g, p->residues);
    part.s = wanted_members(g, p->s);
    part.rank = from_member(p->rank, g);
    part.notes = from_member(p->notes, g);
    part.info = from_member(p->info, g);
    return part;
}

static void solve_members(stream_context q, const least_squares_problem *p)
{
    const matrix a = p->a.view;
    const bool goes_whole = is_empty(a) || a.batch_stride == 0 || p->rule.reach == NO_SVD;
    enum { SQUARES = 12 }; /* nine, and in a tiny member the verdicts and the columns' norms */
    sub_batch g = goes_whole ? (sub_batch){.size = a.batch}
                             : before_sub_batches(q, a, SQUARES, svd_tuning_for(q, a.type).leaf);
    while (next_sub_batch(&g, a.batch)) {
        const least_squares_problem part = part_of(p, g);
        solve_sub_batch(q, &part, g);
    }
    void_failed(q, p->residues, p->info);
    void_failed(q, p->s, p->info);
}

typedef void method(stream_context, const least_squares_problem *);

static void solve_run(stream_context q, const least_squares_problem *p, method *solve,
                      int64_t begin, int64_t count)
{
    const least_squares_problem run = part_of(p, (sub_batch){count, begin, begin + count, count});
    solve(q, &run);
}

/* Takes the runs of members whose `info` is OPEN, in pieces of a few lengths that are all
 * measured. */
static void solve_open_members(stream_context q, const least_squares_problem *p, method *solve)
{
    enum { RATIO = 16 };
    const int64_t batch = p->a.view.batch;
    for (int64_t count = 1; count <= batch && q.call->pass == MEASURING; count *= RATIO)
        solve_run(q, p, solve, 0, count);
    for (int64_t begin = 0, end = 0; begin < batch && is_working(q.call);) {
        for (end = larger(begin, end); end < batch && p->info[end] == OPEN; end++)
            p->info[end] = 0;
        int64_t count = 1;
        while (count * RATIO <= end - begin)
            count *= RATIO;
        if (begin < end)
            solve_run(q, p, solve, begin, count);
        begin += count;
    }
}

static void solve_by_growing_cost(stream_context q, const least_squares_problem *p)
{
    least_squares_problem at_full_rank = *p;
    at_full_rank.rule.gives_up = true;
    solve_members(q, &at_full_rank);
    const double planned = planned_work(q);
    for (int64_t k = 0; k < p->a.view.batch && is_working(q.call); k++)
        p->info[k] = p->info[k] ? OPEN : 0;
    solve_open_members(q, p, attempt_on_cpu);
    solve_open_members(q, p, solve_members);
    discount_work(q, planned);
}

static void solve_by_pivoting_first(stream_context q, const least_squares_problem *p)
{
    attempt_on_cpu(q, p);
    if (!p->wants_retry) {
        solve_open_members(q, p, solve_members);
    } else if (is_working(q.call)) {
        *p->wants_retry = *p->info == OPEN;
        *p->info = 0;
    }
}

void solve_least_squares(stream_context q, const least_squares_problem *p)
{
    static method *const methods[] = {[NEVER] = solve_members,
                                      [AT_ONCE] = solve_by_pivoting_first,
                                      [IN_DOUBT] = solve_by_growing_cost};
    if (p->a.view.batch > 0)
        methods[turn_of_pivoting(q, p)](q, p);
}

/* A X = I, on the side where I is the smaller. */
void pseudoinverse(stream_context q, matrix a, rank_rule rule, matrix x, int32_t *rank,
                   int32_t *info)
{
    if (a.rows > a.cols) {
        pseudoinverse(q, adjoint(a), rule, adjoint(x), rank, info);
        return;
    }
    const matrix identity = row_range(x, 0, a.rows);
    set_identity(q, identity);
    solve_least_squares(q, &(least_squares_problem){on_device(a), on_device(identity), on_device(x),
                                                    .rank = rank, .info = info, .rule = rule,
                                                    .refines = rule.waits && a.rows < a.cols,
                                                    .in_place = true});
    void_failed(q, x, info);
}
