/* Test matrices. Every entry is exact in the trial's type. */
#ifndef GENERATORS_H
#define GENERATORS_H

#include "dense.h"
#include "trial.h"

typedef enum character {
    RANDOM,          /* well conditioned */
    ILL_CONDITIONED, /* near 1 / eps, also within a small diagonal block */
    CLUSTERED,       /* two clusters of eigenvalues, at 1 and sqrt(eps) */
    GRADED,          /* rows that differ in scale by up to 1 / eps */
    NEAR_OVERFLOW,
    NEAR_UNDERFLOW
} character;

character draw_character(void);

number draw_number(lapilli_type type);
number draw_phase(void);          /* of modulus 1, and so not exact */
int64_t *shuffled(int64_t count); /* the numbers from 0 to count - 1 */
dense random_matrix(int64_t rows, int64_t cols, int64_t batch);
dense random_unitary(int64_t n, int64_t batch);
dense nan_matrix(int64_t rows, int64_t cols, int64_t batch);
dense hermitian(lapilli_uplo uplo, dense a); /* mirrors the lower triangle, in place */
dense random_hermitian(lapilli_uplo uplo, int64_t n, int64_t batch);
dense positive_definite(character kind, lapilli_uplo uplo, int64_t n, int64_t batch);
dense triangular(character kind, lapilli_uplo uplo, lapilli_diag diag, int64_t n, int64_t batch);

/* These have any shape. A graded one is so in its rows, its columns, or both. */
dense general(character kind, shape size, int64_t batch);
dense with_condition(double condition, shape size, int64_t batch);
dense with_dependent_columns(shape size, int64_t batch); /* some are zero, and some repeated */

/* Entries are 0 or of modulus 1, and stay so throughout any elimination, which is therefore exact
 * and finds a tie in most columns. */
dense totally_unimodular(shape size, int64_t batch);

/* Columns of row numbers up to `rows`, counted from 1. As in LU, none points backwards. */
dense random_pivots(int64_t count, int64_t rows, int64_t batch);

/* Puts NaN or Inf in one stored entry, or in its imaginary part, and returns which. */
double plant_non_finite(dense a);

/* A X for a random X. So modest a solution leaves an unstable solver's error nowhere to hide. */
dense right_hand_sides(dense a, int64_t count);

/* min(i, j), for i, j = 1...n. Its Cholesky factor is all ones, without rounding. */
dense min_matrix(lapilli_uplo uplo, int64_t n, int64_t batch);

#endif
