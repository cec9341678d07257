#include "test_verdicts.h"

#include "check.h"
#include "spectra.h"
#include "support.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int misjudgements;

void expect_verdict(const workload *w, bool right, const char *what, double amount)
{
    const problem *p = &w->problem;
    const peer *const peers[] = {&lapack_peer, &plain_peer};
    for (int i = 0; i < (p->batch > 1 ? 2 : 1); i++) {
        double residual = residual_of(peers[i], w);
        if (residual_passes(p, residual) == right)
            continue;
        printf("%s.%c, %d x %d, misjudged %s %g by a residual of %.1e\n", p->routine->name, p->type,
               (int)p->m, (int)p->n, what, amount, residual);
        misjudgements++;
    }
}

void run_afresh(const workload *w)
{
    workload_restore(w);
    must(w->problem.routine->run(w->queue, &w->problem, w->after));
}

void *entry_of(const workload *w, int operand, int64_t row)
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

void test_problem(lapilli_queue *queue, problem p)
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

workload solved(lapilli_queue *queue, const char *routine, problem p)
{
    p.routine = find_routine(routine);
    p = with_defaults(p);
    workload w = workload_create(queue, NULL, &p);
    run_afresh(&w);
    expect_verdict(&w, true, "an error of", 0);
    return w;
}

void test_values_alone(lapilli_queue *queue, const char *routine, problem p)
{
    p.values_only = true;
    workload w = solved(queue, routine, p);
    spoil_entry(&w, 1, 0);
    workload_destroy(&w);
}

static void expect_agreement(const workload *w, const double complex *others, bool right,
                             double error)
{
    const problem *p = &w->problem;
    double complex *values = values_of(w), *last = &values[value_count(p) * p->batch - 1];
    *last += error;
    if (residual_passes(p, disagreement(p, values, others)) != right) {
        printf("%s.%c misjudged values that differ by %g\n", p->routine->name, p->type, error);
        misjudgements++;
    }
    free(values);
}

/* This comparison alone stands behind the values of a pencil or of a range, and behind all but
 * two sums of those of a general matrix. */
void test_values_must_agree(lapilli_queue *queue, const char *routine, lapilli_type type, int64_t k)
{
    problem p = {.type = type, .n = 70, .k = k, .batch = 2};
    workload with_vectors = solved(queue, routine, p);
    p.values_only = true;
    workload w = solved(queue, routine, p);
    double complex *others = values_of(&with_vectors);
    expect_agreement(&w, others, true, 0);
    expect_agreement(&w, others, false, is_single(type) ? 1e-3 : 1e-11);
    expect_agreement(&w, others, false, NAN);
    if (!needs_vectors_to_check(&w.problem)) {
        printf("%s's lowest %d values would go unchecked\n", routine, (int)k);
        misjudgements++;
    }
    free(others);
    workload_destroy(&with_vectors);
    workload_destroy(&w);
}
