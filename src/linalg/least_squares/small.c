/* A small problem takes one launch if its rank is clearly full. A tall and narrow one is first made
 * small, by QR of its pieces (Demmel and others, "Communication-optimal parallel and sequential QR
 * and LU factorizations"). */
#include "linalg/least_squares/cpu/small.h"
#include "core/outcomes.h"
#include "linalg/blas/small_batch.h"
#include "linalg/least_squares/rank.h"
#include "linalg/least_squares/tuning.h"

static bool goes_in_pieces(stream_context q, matrix a, int64_t sides)
{
    const least_squares_tuning t = least_squares_tuning_for(q, a.type);
    return a.cols + sides <= t.piece_cols && a.rows > t.piece_rows;
}

bool is_small_least_squares(stream_context q, matrix a, int64_t sides, bool with_values)
{
    if (q.call->status || !on_gpu(q) || is_empty(a) || is_one_for_all(a))
        return false;
    const least_squares_tuning t = least_squares_tuning_for(q, a.type);
    const small_rule rule = are_lone(q, a) ? t.lone : t.batched;
    const int64_t order = smaller(a.rows, a.cols), rows = a.rows + (a.rows < a.cols ? a.cols : 0);
    if (with_values && order > rule.values)
        return false;
    return goes_in_pieces(q, a, sides) ||
           (fits_in_shared_memory(q, rows, a.type) &&
            fits_in_shared_memory(q, (rows + order + 5) * (order + sides), a.type) &&
            rows * (order + sides) * order <= rule.work);
}

/* Reflections from the left change neither the solutions, nor the norms of columns or residuals. */
static void reduce_rows(stream_context q, small_least_squares *p)
{
    const int64_t n = p->a.cols, cols = n + p->b.cols;
    const int64_t most_rows = larger(least_squares_tuning_for(q, p->a.type).piece_rows, 1);
    while (goes_in_pieces(q, p->a, p->b.cols)) {
        const int64_t pieces = pieces_in(p->a.rows, most_rows);
        const matrix stack = carve_matrix(q, p->a, pieces * cols, cols);
        row_sizes *sizes = NULL;
        if (p->leaves_weighted && p->pieces == 0) {
            p->pieces = pieces;
            p->of_pieces = sizes = carve(q, (size_t)(stack.batch * pieces) * sizeof *sizes);
        }
        ENQUEUE(q, least_squares->gpu->reduce_rows, p->a, p->b, pieces_in(p->a.rows, pieces), stack,
                sizes);
        p->a = column_range(stack, 0, n);
        p->b = column_range(stack, n, cols);
    }
}

static small_least_squares as_small(const least_squares_problem *p)
{
    return (small_least_squares){p->a.view,
                                 p->b.view,
                                 p->x.view,
                                 p->residues,
                                 p->s,
                                 p->rule.equilibrates,
                                 value_beyond_doubt(p->rule, taller_of(p->a).view),
                                 p->rank,
                                 p->notes,
                                 p->common_notes,
                                 .info = p->info,
                                 .leaves_weighted = p->refines,
                                 .given_rows = p->a.view.rows};
}

/* Returns whether a member may have been left open. */
static bool attempt(stream_context q, const least_squares_problem *p, bool may_wait)
{
    const size_t mark = scratch_mark(q);
    const matrix a = p->a.view;
    small_least_squares whole = as_small(p);
    reduce_rows(q, &whole);
    const outcome_places outcomes = outcomes_to_act_on(q, p->info, a.batch, may_wait);
    whole.any_open = outcomes.any_failure;
    ENQUEUE(q, least_squares->gpu->solve_small, whole);
    release_scratch(q, mark);
    return may_have_failed(q, outcomes, a.batch);
}

/* The last attempt gives a member the bits that it has without open neighbours. */
void solve_small_least_squares(stream_context q, const least_squares_problem *p)
{
    if (p->rule.waits && !attempt(q, p, true))
        return;
    ENQUEUE(q, clear, p->info, (size_t)p->a.view.batch * sizeof *p->info);
    solve_least_squares(q, p);
    if (!p->rule.waits || p->a.view.batch > 1)
        attempt(q, p, false);
}

pivoting_turn turn_of_pivoting(stream_context q, const least_squares_problem *p)
{
    const matrix a = p->a.view;
    if (q.call->status || on_gpu(q) || p->out_of_core || p->rule.reach != WITH_VECTORS ||
        is_empty(a) || is_empty(p->b.view) || is_one_for_all(a))
        return NEVER;
    const int64_t order = smaller(a.rows, a.cols), length = larger(a.rows, a.cols);
    if (order <= MOST_PIVOTED_ORDER && length * (order + p->b.view.cols) <= MOST_PIVOTED_ENTRIES)
        return AT_ONCE;
    return length + p->b.view.cols <= MOST_PIVOTED_ASPECT * order ? IN_DOUBT : NEVER;
}

/* The CPU's memory limit is for scratch, and a working copy does not count. */
void attempt_on_cpu(stream_context q, const least_squares_problem *p)
{
    const pivoted_least_squares whole = {as_small(p), p->rule.negligible};
    void *work = borrow(on_host(q), cpu_least_squares_work_bytes(&whole));
    if (is_working(q.call))
        cpu_solve_small(q.stream, &whole, work);
}
