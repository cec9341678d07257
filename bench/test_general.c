/* Faults in general and unitary eigenpairs and Schur forms that the tester's check must find. */
#include "peer.h"
#include "support.h"
#include "test_verdicts.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void test_general(lapilli_queue *queue)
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
