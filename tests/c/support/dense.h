/* The tests' own matrices and arithmetic: batches on the host, always in double complex. */
#ifndef DENSE_H
#define DENSE_H

#include <complex.h>
#include <lapilli.h>
#include <stdbool.h>

typedef double complex number;

#ifndef CMPLX /* glibc defines it for GCC alone */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

/* `part` and `diag` say which entries the library is given. The others hold what they stand for:
 * zeros, ones, or the mirror image in a Hermitian matrix. */
typedef struct dense {
    number *entries;
    int64_t rows, cols, batch;
    lapilli_uplo part;
    lapilli_diag diag;
} dense;

/* Entry (i, j) of member k. A batch of one stands for every member. */
static inline number *at(dense a, int64_t i, int64_t j, int64_t k)
{
    return &a.entries[i + a.rows * (j + a.cols * (a.batch > 1 ? k : 0))];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): i, j and k are names to declare */
#define FOR_EACH_ENTRY(a, i, j, k)                                                                 \
    for (int64_t k = 0; k < (a).batch; k++)                                                        \
        for (int64_t j = 0; j < (a).cols; j++)                                                     \
            for (int64_t i = 0; i < (a).rows; i++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool in_part(lapilli_uplo part, int64_t i, int64_t j)
{
    return part == LAPILLI_LOWER ? i >= j : part == LAPILLI_UPPER ? i <= j : true;
}

static inline bool is_stored(dense a, int64_t i, int64_t j)
{
    return in_part(a.part, i, j) && (i != j || a.diag != LAPILLI_UNIT);
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

bool is_complex(lapilli_type type);
bool is_single(lapilli_type type);
lapilli_type real_type(lapilli_type type);
lapilli_type complex_type(lapilli_type type);
double epsilon(lapilli_type type); /* the unit roundoff, as LAPACK's lamch('E') */
double least_normal(lapilli_type type);
number round_to(lapilli_type type, number value);

/* These share their entries with `a`. */
dense member(dense a, int64_t k);
dense stored_as(lapilli_uplo part, dense a);

/* Overwrites member k of `a`. */
void set_member(dense a, int64_t k, dense values);

/* These make new matrices, which last until the trial ends. */
dense filled(int64_t rows, int64_t cols, int64_t batch, number value);
dense identity(int64_t n);
dense diagonal_of(dense a); /* as a column */
dense rows_from(int64_t first, dense a);
dense columns_from(int64_t first, dense a);
dense leading(dense a, int64_t rows, int64_t cols);
dense duplicate(dense a);
dense rounded(dense a); /* to the trial's type */
dense triangle(lapilli_uplo uplo, lapilli_diag diag, dense a);
dense adjoint(dense a);
dense applied(lapilli_op op, dense a);
dense moduli(dense a); /* |re| + |im|, as LAPACK's cabs1 */
dense scaled(number alpha, dense a);
dense times_two_to(int power, dense a);
dense times_diagonal(dense a, dense column); /* A diag(column) */
dense sum(dense a, dense b);
dense difference(dense a, dense b);
dense product(dense a, dense b);
dense column_norms(dense a);   /* a row of the 1-norms, by `moduli` */
dense column_lengths(dense a); /* a row of the 2-norms */

/* The largest of the 1-norms, in any member. One that is not finite fails the test. */
double one_norm(dense a);
double largest_modulus(dense a);

#endif
