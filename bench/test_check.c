/* The tester's check must pass a right result, and fail it once a single entry is spoiled. */
#include "check.h"
#include "spectra.h"
#include "support.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int misjudgements;

static void expect_verdict(const workload *w, bool right, const char *what, double amount)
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

/* The last range of so long a batch is shorter than the others. */
static void test_every_member_counts(lapilli_queue *queue)
{
    problem p = with_defaults((problem){.routine = find_routine("potrf"), .n = 2, .batch = 263});
    workload w = workload_create(queue, NULL, &p);
    for (int64_t member = 0; member < p.batch; member++) {
        run_afresh(&w);
        *(double *)member_of(w.after, member).a.data += 1e-10;
        expect_verdict(&w, false, "an error in member", (double)member);
        const workload sample = workload_sample(&w, 3), clone = workload_clone(queue, &sample);
        expect_verdict(&clone, member % 131 != 0, "a sample, with an error in", (double)member);
        workload_destroy(&clone);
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

/* ---- Eigenvalues and singular values -------------------------------------------------------- */

static workload solved(lapilli_queue *queue, const char *routine, problem p)
{
    p.routine = find_routine(routine);
    p = with_defaults(p);
    workload w = workload_create(queue, NULL, &p);
    run_afresh(&w);
    expect_verdict(&w, true, "an error of", 0);
    return w;
}

/* The vectors are the operands that follow. */
static lapilli_matrix *values_in(workload *w)
{
    return w->problem.routine == find_routine("hegv") ? &w->after.c : &w->after.b;
}

static void swap_columns(lapilli_matrix a, int64_t i, int64_t j)
{
    double *entries = a.data;
    for (int64_t row = 0; row < a.rows; row++) {
        double *x = entries + row * a.row_stride + i * a.col_stride;
        double *y = entries + row * a.row_stride + j * a.col_stride;
        double displaced = *x;
        *x = *y;
        *y = displaced;
    }
}

static void scale_column(lapilli_matrix a, int64_t col, double scale)
{
    for (int64_t row = 0; row < a.rows; row++)
        *(double *)block_of(a, row, col, 1, 1).data *= scale;
}

/* Each value keeps its vectors, so the decomposition and the traces still hold. */
static void test_values_must_be_sorted(lapilli_queue *queue, const char *routine, bool values_only)
{
    workload w = solved(queue, routine, (problem){.n = 20, .values_only = values_only});
    lapilli_matrix *values = values_in(&w);
    swap_columns(lapilli_transpose(*values), 4, 5);
    if (!values_only)
        swap_columns(values[1], 4, 5);
    if (!values_only && w.problem.routine == find_routine("gesvd"))
        swap_columns(lapilli_transpose(values[2]), 4, 5);
    expect_verdict(&w, false, "a value out of order, at", 4);
    workload_destroy(&w);
}

/* The same pair twice has no residual either. */
static void test_eigenvectors_must_be_orthonormal(lapilli_queue *queue, const char *routine)
{
    workload w = solved(queue, routine, (problem){.n = 20});
    double *values = values_in(&w)->data;
    lapilli_matrix z = values_in(&w)[1];
    scale_column(z, 4, 1 + 1e-10);
    expect_verdict(&w, false, "a vector too long by", 1e-10);
    run_afresh(&w);
    values[5] = values[4];
    must(lapilli_copy(queue, block_of(z, 0, 4, z.rows, 1), block_of(z, 0, 5, z.rows, 1)));
    expect_verdict(&w, false, "a second copy of pair", 4);
    workload_destroy(&w);
}

/* A vector takes over a factor from its value, so the product stays A. */
static void test_singular_vectors_must_be_orthonormal(lapilli_queue *queue)
{
    workload w = solved(queue, "gesvd", (problem){.m = 30, .n = 20});
    double *last = entry_of(&w, 1, 19);
    const lapilli_matrix sets[] = {w.after.c, lapilli_transpose(w.after.d)};
    for (int set = 0; set < 2; set++) {
        const double scales[] = {1 + 1e-10, -1};
        for (int i = 0; i < 2; i++) {
            run_afresh(&w);
            *last /= scales[i];
            scale_column(sets[set], 19, scales[i]);
            expect_verdict(&w, false, "a singular value divided by", scales[i]);
        }
    }
    workload_destroy(&w);
}

/* Right pairs in the right order, but one is missing and the next has moved up. */
static void test_range_must_be_lowest(lapilli_queue *queue, const char *routine, lapilli_type type)
{
    enum { ORDER = 200, COUNT = 20 };
    workload all = solved(queue, routine, (problem){.type = type, .n = ORDER});
    workload w = solved(queue, routine, (problem){.type = type, .n = ORDER, .k = COUNT});
    const lapilli_matrix *from = values_in(&all), *to = values_in(&w);
    for (int missing = 0; missing <= COUNT; missing++) {
        for (int i = 0; i < COUNT; i++) {
            int source = i + (i >= missing);
            must(lapilli_copy(queue, block_of(from[0], source, 0, 1, 1),
                              block_of(to[0], i, 0, 1, 1)));
            must(lapilli_copy(queue, block_of(from[1], 0, source, ORDER, 1),
                              block_of(to[1], 0, i, ORDER, 1)));
        }
        expect_verdict(&w, missing == COUNT, "a range without value", missing);
    }
    workload_destroy(&all);
    workload_destroy(&w);
}

static void test_values_alone(lapilli_queue *queue, const char *routine, problem p)
{
    p.values_only = true;
    workload w = solved(queue, routine, p);
    spoil_entry(&w, 1, 0);
    workload_destroy(&w);
}

/* Each change leaves one of the two traces as it was. */
static void test_both_traces_count(lapilli_queue *queue)
{
    workload w = solved(queue, "heev", (problem){.n = 20, .values_only = true});
    double *values = w.after.b.data;
    values[0] -= 1e-10;
    values[19] += 1e-10;
    expect_verdict(&w, false, "a spectrum stretched by", 1e-10);
    run_afresh(&w);
    swap_columns(lapilli_transpose(w.after.b), 0, 19);
    values[0] = -values[0];
    values[19] = -values[19];
    expect_verdict(&w, false, "extreme values that were mirrored, of", 20);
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
static void test_values_must_agree(lapilli_queue *queue, const char *routine, lapilli_type type,
                                   int64_t k)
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

/* A dominant diagonal would let divide and conquer deflate, and gather the values around it. */
static void test_spectrum_is_a_semicircle(lapilli_queue *queue)
{
    workload w = solved(queue, "heev", (problem){.n = 100, .values_only = true});
    const double *values = w.after.b.data, radius = 2 * sqrt(100.0 / 3);
    if (fabs(values[0] / radius + 1) > 0.1 || fabs(values[99] / radius - 1) > 0.1) {
        printf("heev's values run from %g to %g\n", values[0], values[99]);
        misjudgements++;
    }
    workload_destroy(&w);
}

static void test_spectra(lapilli_queue *queue)
{
    for (const char *const *name = (const char *[]){"heev", "hegv", NULL}; *name; name++) {
        test_values_must_be_sorted(queue, *name, false);
        test_values_must_be_sorted(queue, *name, true);
        test_eigenvectors_must_be_orthonormal(queue, *name);
        for (const char *letter = "SDCZ"; *letter; letter++) {
            lapilli_type type = (lapilli_type)*letter;
            test_problem(
                queue,
                with_defaults((problem){
                    .routine = find_routine(*name), .type = type, .n = 70, .uplo = LAPILLI_UPPER}));
            test_range_must_be_lowest(queue, *name, type);
            test_values_must_agree(queue, *name, type, strcmp(*name, "heev") == 0 ? 7 : 70);
        }
    }
    test_values_must_be_sorted(queue, "gesvd", false);
    test_values_must_be_sorted(queue, "gesvd", true);
    test_singular_vectors_must_be_orthonormal(queue);
    for (const char *letter = "SDCZ"; *letter; letter++) {
        problem p = {.type = (lapilli_type)*letter, .n = 20, .batch = 2};
        test_values_alone(queue, "heev", p);
        p.m = 30;
        test_values_alone(queue, "gesvd", p);
    }
    /* These take two strips of the sum of squares. */
    test_values_alone(queue, "gesvd", (problem){.m = 3, .n = 520});
    workload wide =
        solved(queue, "heev", (problem){.n = 520, .uplo = LAPILLI_UPPER, .values_only = true});
    workload_destroy(&wide);
    test_both_traces_count(queue);
    test_spectrum_is_a_semicircle(queue);
}

/* ---- General eigenproblems ------------------------------------------------------------------ */

static void copy_column(const workload *w, lapilli_matrix a, int64_t from, int64_t to)
{
    must(lapilli_copy(w->queue, block_of(a, 0, from, a.rows, 1), block_of(a, 0, to, a.rows, 1)));
}

/* Neither fault leaves a residual. Each is put into every member in turn. */
static void test_no_pair_may_be_lost(lapilli_queue *queue, const char *routine, lapilli_type type)
{
    workload w = solved(queue, routine, (problem){.type = type, .n = 20, .batch = 3});
    for (int member = 0; member < 3; member++) {
        const operands x = member_of(w.after, member);
        run_afresh(&w);
        copy_column(&w, lapilli_transpose(x.b), 4, 11);
        copy_column(&w, x.c, 4, 11);
        expect_verdict(&w, false, "a second copy of a pair, in member", member);
        run_afresh(&w);
        must(lapilli_laset(queue, LAPILLI_FULL, 0, 0, block_of(x.c, 0, 4, x.c.rows, 1)));
        expect_verdict(&w, false, "a vector of zeros, in member", member);
    }
    workload_destroy(&w);
}

/* Each change leaves one of the two traces as it was. */
static void test_both_general_traces_count(lapilli_queue *queue, lapilli_type type)
{
    workload w = solved(queue, "geev", (problem){.type = type, .n = 20, .values_only = true});
    double complex *values = w.after.b.data;
    values[0] -= 1e-10 * I;
    values[19] += 1e-10 * I;
    expect_verdict(&w, false, "two values moved apart by", 1e-10);
    run_afresh(&w);
    values[7] = -values[7];
    expect_verdict(&w, false, "the wrong sign of value", 7);
    workload_destroy(&w);
}

/* Any vectors of norm 1 are right for the identity, unless they are to be orthogonal. */
static void test_unitary_vectors_must_be_orthogonal(lapilli_queue *queue)
{
    workload w = solved(queue, "unev", (problem){.n = 20});
    must(lapilli_laset(queue, LAPILLI_FULL, 0, 1, w.before.a));
    run_afresh(&w);
    expect_verdict(&w, true, "the identity, of order", 20);
    copy_column(&w, w.after.c, 4, 5);
    expect_verdict(&w, false, "a second copy of vector", 4);
    workload_destroy(&w);
}

/* Each eighth of the circle has its share of the eigenvalues. */
static void test_unitary_spectrum_is_even(lapilli_queue *queue, lapilli_type type)
{
    enum { ORDER = 160, ARCS = 8 };
    workload w = solved(queue, "unev", (problem){.type = type, .n = ORDER, .values_only = true});
    const double complex *values = w.after.b.data;
    int counts[ARCS] = {0};
    for (int i = 0; i < ORDER; i++)
        counts[lround((carg(values[i]) / (2 * M_PI) + 1) * ARCS) % ARCS]++;
    for (int arc = 0; arc < ARCS; arc++) {
        if (abs(counts[arc] - ORDER / ARCS) > 3) {
            printf("unev.%c has %d of %d values in arc %d\n", type, counts[arc], ORDER, arc);
            misjudgements++;
        }
    }
    workload_destroy(&w);
}

/* A = I T I holds for T = A, and w is its diagonal. The matrices have an entry far below the
 * diagonal, a block with real eigenvalues, and two blocks that overlap. */
static void test_schur_form_must_be_triangular(lapilli_queue *queue)
{
    static const double forms[][9] = {{1, 0, 0, 2, 3, 0, 4, 5, 6},
                                      {1, 0, 1e-10, 2, 3, 0, 4, 5, 6},
                                      {1, 1e-40, 0, 2, 1, 0, 4, 5, 6},
                                      {1, -1e-40, 0, 2, 1, -1e-40, 4, 5, 1}};
    workload w = solved(queue, "gees", (problem){.n = 3});
    must(lapilli_laset(queue, LAPILLI_FULL, 0, 1, w.after.d));
    for (int form = 0; form < 4; form++) {
        memcpy(w.before.a.data, forms[form], sizeof *forms);
        memcpy(w.after.c.data, forms[form], sizeof *forms);
        for (int i = 0; i < 3; i++)
            ((double complex *)w.after.b.data)[i] = forms[form][4 * i];
        expect_verdict(&w, form == 0, "form", form);
    }
    workload_destroy(&w);
}

/* The tester only remarks on a peer's wrong result, so a smoke test would not show it. */
static void test_lapack_passes(lapilli_queue *queue, const char *routine, problem p)
{
    p.routine = find_routine(routine);
    p.for_peer = true;
    p = with_defaults(p);
    const peer_routine *r = lapack_peer.routines;
    while (strcmp(r->routine, routine) != 0)
        r++;
    workload w = workload_create(queue, NULL, &p);
    workload_restore(&w);
    r->run(&p, w.after);
    r->collect(&p, w.after);
    expect_verdict(&w, true, "LAPACK's batch of", (double)p.batch);
    workload_destroy(&w);
}

static void test_general(lapilli_queue *queue)
{
    for (const char *letter = "SDCZ"; *letter; letter++) {
        const problem p = {.type = (lapilli_type)*letter, .n = 20, .batch = 5};
        for (const char *const *name = (const char *[]){"geev", "unev", NULL}; *name; name++) {
            test_no_pair_may_be_lost(queue, *name, p.type);
            test_values_alone(queue, *name, p);
            test_values_must_agree(queue, *name, p.type, 70);
            test_lapack_passes(queue, *name, p);
        }
        test_lapack_passes(queue, "gees", p);
    }
    for (const char *letter = "DZ"; *letter; letter++) {
        test_both_general_traces_count(queue, (lapilli_type)*letter);
        test_unitary_spectrum_is_even(queue, (lapilli_type)*letter);
    }
    test_unitary_vectors_must_be_orthogonal(queue);
    test_schur_form_must_be_triangular(queue);
    /* This takes two strips of the columns' norms, and three tiles of the trace. */
    workload wide = solved(queue, "geev", (problem){.n = 520});
    workload_destroy(&wide);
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
    test_every_member_counts(queue);
    test_pivots_move_rows(queue);
    test_q_must_be_unitary(queue);
    test_norm_must_be_least(queue);
    test_spectra(queue);
    test_general(queue);
    must(lapilli_queue_destroy(queue));
    return misjudgements > 0;
}
