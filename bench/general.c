/* The checks of general and unitary eigenproblems, and of the Schur and Hessenberg forms. */
#include "check.h"
#include "identities.h"
#include "support.h"

#include <complex.h>
#include <math.h>

/* The QR iteration passes over each entry many times, where a reduction does so from two sides. */
enum { ITERATION_GROWTH = 8, REDUCTION_GROWTH = 2 };

static double frobenius_norm(checker *c, lapilli_matrix a)
{
    return sqrt(sum_of_squares(c, LAPILLI_FULL, a));
}

/* A y = `image`, for an A of that Frobenius norm. */
static void expect_image(checker *c, lapilli_matrix a, double norm, vector y, vector image)
{
    expect_equal(c, times(c, general(a), y), image);
    expect_terms_of(c, norm / (double)a.rows * two_norm(y));
}

static void expect_unitary(checker *c, lapilli_matrix z)
{
    vector x = probe(c, z.cols);
    expect_equal(c, times(c, adjoint(general(z)), times(c, general(z), x)), x);
    expect_growth(c, ITERATION_GROWTH);
}

static void expect_magnitudes_of_one(checker *c, vector x)
{
    vector magnitudes = padded(c, x, x.length), ones = padded(c, x, x.length);
    for (int64_t i = 0; i < x.length; i++) {
        magnitudes.entries[i] = cabs(x.entries[i]);
        ones.entries[i] = 1;
    }
    expect_equal(c, magnitudes, ones);
}

/* ---- Eigenproblems -------------------------------------------------------------------------- */

static double complex sum_of(vector x)
{
    long double complex sum = 0;
    for (int64_t i = 0; i < x.length; i++)
        sum += x.entries[i];
    return (double complex)sum;
}

static void expect_sum(checker *c, vector terms, double complex wanted, double scale)
{
    double complex sum = sum_of(terms);
    expect_equal(c, (vector){&sum, 1}, (vector){&wanted, 1});
    expect_terms_of(c, scale);
    expect_growth(c, ITERATION_GROWTH);
}

/* A pair that is given twice, in place of another, has no residual, but it moves the traces of A
 * and A^2. Unlike single eigenvalues, these are well conditioned whatever A is. */
static void expect_traces(checker *c, lapilli_matrix a, double norm, vector w)
{
    expect_sum(c, w, sum_of(diagonal_of(c, a)), norm);
    expect_sum(c, times_diagonal(w, padded(c, w, w.length)), trace_of_square(c, a),
               2 * norm * norm / sqrt((double)a.rows));
}

/* A V = V diag(w), with columns of norm 1, since one of zeros would have no residual. */
void check_geev(checker *c, const problem *p, operands before, operands after)
{
    const double norm = frobenius_norm(c, before.a);
    vector w = entries_of(c, after.b);
    expect_traces(c, before.a, norm, w);
    if (p->values_only)
        return;
    vector x = probe(c, p->n), y = times(c, general(after.c), x);
    expect_image(c, before.a, norm, y, times(c, general(after.c), times_diagonal(w, x)));
    expect_growth(c, ITERATION_GROWTH);
    expect_magnitudes_of_one(c, column_norms(c, after.c));
    expect_growth(c, ITERATION_GROWTH);
}

/* The peers are general solvers, whose vectors lose orthogonality where the values are close. */
void check_unev(checker *c, const problem *p, operands before, operands after)
{
    check_geev(c, p, before, after);
    if (p->for_peer)
        return;
    expect_magnitudes_of_one(c, entries_of(c, after.b));
    if (!p->values_only)
        expect_unitary(c, after.c);
}

/* ---- The Schur and Hessenberg forms --------------------------------------------------------- */

/* The diagonal that starts in that row of the first column, or in that column of the first row. */
static vector off_diagonal(checker *c, lapilli_matrix a, int64_t row, int64_t col)
{
    const int64_t length = a.rows - row - col;
    return length > 0 ? diagonal_of(c, block_of(a, row, col, length, length)) : (vector){0};
}

/* T is triangular, but for a real T's standard 2 x 2 blocks, and has the eigenvalues w. */
static void expect_schur_form(checker *c, lapilli_matrix t, vector w)
{
    const int64_t n = t.rows;
    vector values = diagonal_of(c, t);
    vector below = off_diagonal(c, t, 1, 0), above = off_diagonal(c, t, 0, 1);
    bool has_form = n < 3 || sum_of_squares(c, LAPILLI_LOWER, block_of(t, 2, 0, n - 2, n - 2)) == 0;
    for (int64_t i = 0; i < below.length; i++) {
        if (below.entries[i] == 0)
            continue;
        const double product = creal(below.entries[i] * above.entries[i]);
        /* A block that overlaps the last one meets an entry that is no longer real. */
        has_form &=
            !is_complex(t.type) && product < 0 && values.entries[i] == values.entries[i + 1];
        values.entries[i] += I * sqrt(fabs(product));
        values.entries[i + 1] = conj(values.entries[i]);
    }
    expect_true(c, has_form);
    expect_equal(c, values, w);
}

void check_gees(checker *c, const problem *p, operands before, operands after)
{
    const factor t = general(after.c), z = general(after.d);
    vector x = probe(c, p->n);
    expect_image(c, before.a, frobenius_norm(c, before.a), times(c, z, x),
                 times(c, z, times(c, t, x)));
    expect_growth(c, ITERATION_GROWTH);
    expect_unitary(c, after.d);
    expect_schur_form(c, after.c, entries_of(c, after.b));
}

/* Q x, for the Q that gehrd left, which does not touch the first entry. */
static vector times_hessenberg_q(checker *c, operands reduced, vector x)
{
    const int64_t rest = x.length - 1;
    if (rest == 0)
        return x;
    return joined(c, part_of(x, 0, 1),
                  times_q(c, block_of(reduced.a, 1, 0, rest, rest),
                          block_of(reduced.b, 0, 0, rest, 1), part_of(x, 1, rest)));
}

/* A Q = Q H. The operand for tau has one entry to spare, which must stay as it was. */
void check_gehrd(checker *c, const problem *p, operands before, operands after)
{
    const int64_t last = p->n - 1;
    vector x = probe(c, p->n), y = times_hessenberg_q(c, after, x);
    vector h_x = times(c, triangular(LAPILLI_UPPER, after.a), x);
    plus(part_of(h_x, 1, last), times_diagonal(x, off_diagonal(c, after.a, 1, 0)));
    expect_image(c, before.a, frobenius_norm(c, before.a), y, times_hessenberg_q(c, after, h_x));
    expect_growth(c, REDUCTION_GROWTH);
    expect_same_norm(c, y, x);
    expect_equal(c, part_of(entries_of(c, after.b), last, 1),
                 part_of(entries_of(c, before.b), last, 1));
}
