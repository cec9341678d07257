/* Faults in Hermitian eigenpairs and singular values that the tester's check must find. */
#include "support.h"
#include "test_verdicts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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

void test_spectra(lapilli_queue *queue)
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
