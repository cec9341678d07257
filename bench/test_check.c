/* The tester's check must pass a right result, and fail it once a single entry is spoiled. */
#include "check.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

static int misjudgements;

static void expect_verdict(const workload *w, bool right, const char *what, double amount)
{
    const problem *p = &w->problem;
    double residual = residual_of(&lapack_peer, w);
    if (residual_passes(p, residual) != right) {
        printf("%s.%c, %d x %d, misjudged %s %g by a residual of %.1e\n", p->routine->name, p->type,
               (int)p->m, (int)p->n, what, amount, residual);
        misjudgements++;
    }
}

static void run_afresh(const workload *w)
{
    workload_restore(w);
    must(w->problem.routine->run(w->queue, &w->problem, w->after));
}

/* An entry in the first column of the last member. */
static void *entry_of(const workload *w, int operand, int64_t row)
{
    return block_of(member_of(w->after, w->problem.batch - 1).at[operand], row, 0, 1, 1).data;
}

static void spoil_entry(const workload *w, int operand, int64_t row)
{
    bool single = is_single(w->problem.type);
    const double errors[] = {single ? 1e-2 : 1e-10, single ? 1e30 : 1e200, NAN, INFINITY};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        run_afresh(w);
        if (single)
            *(float *)entry_of(w, operand, row) += (float)errors[i];
        else
            *(double *)entry_of(w, operand, row) += errors[i];
        expect_verdict(w, false, "an error of", errors[i]);
    }
}

/* Another row that is in range, and then two that are not. */
static void spoil_pivot(const workload *w, int operand)
{
    int32_t m = (int32_t)w->problem.m, *pivot = entry_of(w, operand, w->after.at[operand].rows - 2);
    run_afresh(w);
    const int32_t wrong[] = {*pivot == m ? m - 1 : m, 0, m + 1};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        *pivot = wrong[i];
        expect_verdict(w, false, "a pivot of", wrong[i]);
    }
}

static void test_problem(lapilli_queue *queue, problem p)
{
    workload w = workload_create(queue, NULL, &p);
    workload_restore(&w);
    expect_verdict(&w, false, "a call that did nothing, in a batch of", (double)p.batch);
    run_afresh(&w);
    expect_verdict(&w, true, "an error of", 0);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        unsigned traits = p.routine->shapes[i].traits;
        if ((traits & SCRATCH) != OUTPUT)
            continue;
        if (traits & PIVOTS) {
            spoil_pivot(&w, i);
        } else {
            spoil_entry(&w, i, 0);
            spoil_entry(&w, i, w.after.at[i].rows - 1);
        }
    }
    workload_destroy(&w);
}

/* A dominant diagonal would spare getrf the exchanges that it is to be timed with. */
static void test_pivots_move_rows(lapilli_queue *queue)
{
    problem p = with_defaults((problem){.routine = find_routine("getrf"), .n = 100});
    workload w = workload_create(queue, NULL, &p);
    run_afresh(&w);
    const int32_t *pivots = w.after.b.data;
    int moved = 0;
    for (int i = 0; i < p.n; i++)
        moved += pivots[i] != i + 1;
    if (moved < 80) {
        printf("getrf's matrix is too easy: only %d of 100 rows were exchanged\n", moved);
        misjudgements++;
    }
    workload_destroy(&w);
}

/* The last reflector of a real square matrix is 1 - tau, so Q R stays A. */
static void test_q_must_be_unitary(lapilli_queue *queue)
{
    problem p = with_defaults((problem){.routine = find_routine("geqrf"), .n = 20});
    workload w = workload_create(queue, NULL, &p);
    run_afresh(&w);
    double *tau = entry_of(&w, 1, p.n - 1), *corner = (double *)w.after.a.data + p.n * p.n - 1;
    *corner *= 2 * (1 - *tau);
    *tau = 0.5;
    expect_verdict(&w, false, "a column of Q with a norm of", 0.5);
    workload_destroy(&w);
}

/* (a2, -a1) is in the null space of the row (a1, a2), so A x stays b. */
static void test_norm_must_be_least(lapilli_queue *queue)
{
    problem p = with_defaults((problem){.routine = find_routine("gels"), .m = 1, .n = 2});
    workload w = workload_create(queue, NULL, &p);
    run_afresh(&w);
    double *a = w.before.a.data, *x = w.after.b.data, amount = 1e-10;
    x[0] += amount * a[1];
    x[1] -= amount * a[0];
    expect_verdict(&w, false, "a null vector of", amount);
    workload_destroy(&w);
}

int main(void)
{
    lapilli_queue *queue;
    must(lapilli_queue_create(&queue, "cpu"));
    for (const routine *r = routines; r->name; r++) {
        for (const char *type = "SDCZ"; *type; type++) {
            problem p = {.routine = r, .type = (lapilli_type)*type, .n = 70, .k = 7, .batch = 2};
            test_problem(queue, with_defaults(p));
            p.m = 150;
            if (uses_extent(r, M))
                test_problem(queue, with_defaults(p));
            p.m = 30;
            if (uses_extent(r, M) && !(r->traits & NOT_WIDE))
                test_problem(queue, with_defaults(p));
        }
    }
    test_pivots_move_rows(queue);
    test_q_must_be_unitary(queue);
    test_norm_must_be_least(queue);
    must(lapilli_queue_destroy(queue));
    return misjudgements > 0;
}
