/* The checks of eigenvalues, singular values and their vectors. */
#include "spectra.h"

#include "check.h"
#include "identities.h"
#include "support.h"

#include <complex.h>
#include <math.h>

/* A vector passes through several transformations, each of which errs as a factorization does. */
enum { GROWTH = 4 };

/* ---- Values --------------------------------------------------------------------------------- */

/* Also false for NaN and Inf. A `direction` of -1 asks for descending order. */
static bool is_sorted(vector values, int direction)
{
    for (int64_t i = 0; i < values.length; i++) {
        double value = creal(values.entries[i]);
        if (!isfinite(value) || (i > 0 && direction * (value - creal(values.entries[i - 1])) < 0))
            return false;
    }
    return true;
}

static double last_of(vector values)
{
    return creal(values.entries[values.length - 1]);
}

static double sum_of(vector values)
{
    long double sum = 0;
    for (int64_t i = 0; i < values.length; i++)
        sum += creal(values.entries[i]);
    return (double)sum;
}

static void expect_same_number(checker *c, double complex x, double complex y)
{
    expect_equal(c, (vector){&x, 1}, (vector){&y, 1});
    expect_growth(c, GROWTH);
}

/* ---- Vectors -------------------------------------------------------------------------------- */

/* B x, where a B with no data is the identity. */
static vector times_b(checker *c, factor b, vector x)
{
    return b.stored.data ? times(c, b, x) : padded(c, x, x.length);
}

/* Z^H B Z = I. */
static void expect_orthonormal(checker *c, factor z, factor b, int64_t columns)
{
    vector x = probe(c, columns);
    expect_equal(c, times(c, adjoint(z), times_b(c, b, times(c, z, x))), x);
    expect_growth(c, GROWTH);
}

/* ---- Eigenproblems -------------------------------------------------------------------------- */

typedef struct eigenpairs {
    factor a, b, z;
    vector w;
    double rounding; /* a bound on what it does to an eigenvalue of A - w B */
} eigenpairs;

/* A - last B, for the last value found, with the pairs that were found moved above zero. It is
 * positive definite unless a lower value was missed. */
static vector times_deflated(checker *c, const void *context, vector x)
{
    const eigenpairs *e = context;
    const double last = last_of(e->w), target = fabs(creal(e->w.entries[0]));
    vector b_x = times_b(c, e->b, x), weights = times(c, adjoint(e->z), b_x);
    for (int64_t i = 0; i < weights.length; i++)
        weights.entries[i] *= target - (e->w.entries[i] - last);
    vector y = plus(times(c, e->a, x), times_b(c, e->b, times(c, e->z, weights)));
    return plus_multiple(plus_multiple(y, -last, b_x), e->rounding, x);
}

/* A Z = B Z diag(w). */
static void expect_eigenpairs(checker *c, const problem *p, eigenpairs e)
{
    vector x = probe(c, p->k), y = times(c, e.z, x);
    expect_equal(c, times(c, e.a, y), times_b(c, e.b, times(c, e.z, times_diagonal(e.w, x))));
    expect_terms_of(c, two_norm(y) / 2); /* A's entries are near 1/2 */
    expect_growth(c, GROWTH);
    expect_orthonormal(c, e.z, e.b, p->k);
    if (is_range(p)) {
        e.rounding = residual_limit(p) * sqrt((double)p->n);
        expect_true(c, seems_positive_definite(c, times_deflated, &e, p->n));
    }
}

/* The values and their squares add up to the traces of A and of A^2. */
static void expect_traces(checker *c, factor a, vector w)
{
    vector diagonal = diagonal_of(c, a.stored);
    double squares = 2 * sum_of_squares(c, a.uplo, a.stored) - pow(two_norm(diagonal), 2);
    expect_same_number(c, sum_of(w), sum_of(diagonal));
    expect_terms_of(c, sqrt(squares));
    expect_same_number(c, two_norm(w), sqrt(squares));
}

void check_heev(checker *c, const problem *p, operands before, operands after)
{
    eigenpairs e = {
        .a = hermitian(p->uplo, before.a), .z = general(after.c), .w = entries_of(c, after.b)};
    expect_true(c, is_sorted(e.w, 1));
    if (!p->values_only)
        expect_eigenpairs(c, p, e);
    else if (!is_range(p))
        expect_traces(c, e.a, e.w);
}

void check_hegv(checker *c, const problem *p, operands before, operands after)
{
    eigenpairs e = {.a = hermitian(p->uplo, before.a),
                    .b = hermitian(p->uplo, before.b),
                    .z = general(after.d),
                    .w = entries_of(c, after.c)};
    expect_true(c, is_sorted(e.w, 1));
    if (!p->values_only)
        expect_eigenpairs(c, p, e);
}

/* ---- The SVD -------------------------------------------------------------------------------- */

void check_gesvd(checker *c, const problem *p, operands before, operands after)
{
    vector s = entries_of(c, after.b);
    expect_true(c, is_sorted(s, -1) && last_of(s) >= 0);
    if (p->values_only) {
        expect_same_number(c, two_norm(s), sqrt(sum_of_squares(c, LAPILLI_FULL, before.a)));
        return;
    }
    const factor u = general(after.c), vh = general(after.d), no_b = {0};
    vector x = probe(c, p->n);
    expect_equal(c, times(c, u, times_diagonal(s, times(c, vh, x))),
                 times(c, general(before.a), x));
    expect_sums_of(c, p->n);
    expect_growth(c, GROWTH);
    expect_orthonormal(c, u, no_b, s.length);
    expect_orthonormal(c, adjoint(vh), no_b, s.length);
}

/* ---- One result against another ------------------------------------------------------------- */

double complex *values_of(const workload *w)
{
    const problem *p = &w->problem;
    int operand = 0;
    while (!has_traits(p->routine->shapes[operand], VALUES))
        operand++;
    int64_t count = value_count(p);
    double complex *values = allocate((size_t)(count * p->batch), sizeof *values);
    must(lapilli_copy(w->queue, w->after.at[operand],
                      lapilli_batch(lapilli_matrix_of(values, count, 1, count), p->batch, count)));
    return values;
}

double disagreement(const problem *p, const double complex *values, const double complex *others)
{
    /* The few values of a small matrix may all lie near zero, however large its entries are. */
    double size = 0.25, difference = 0;
    for (int64_t i = 0; i < value_count(p) * p->batch; i++) {
        if (!isfinite(cabs(values[i] - others[i])))
            return NAN;
        difference = fmax(difference, cabs(values[i] - others[i]));
        size = fmax(size, cabs(others[i]));
    }
    return difference / size / GROWTH;
}

bool needs_vectors_to_check(const problem *p)
{
    return p->values_only &&
           (is_range(p) || p->routine->check == check_hegv || (p->routine->traits & UNORDERED));
}
