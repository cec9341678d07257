/* Test matrices. Every entry is exact in the trial's type. */
#ifndef GENERATORS_H
#define GENERATORS_H

#include "dense.h"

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
dense random_matrix(int64_t rows, int64_t cols, int64_t batch);
dense nan_matrix(int64_t rows, int64_t cols, int64_t batch);
dense random_hermitian(lapilli_uplo uplo, int64_t n, int64_t batch);
dense positive_definite(character kind, lapilli_uplo uplo, int64_t n, int64_t batch);
dense triangular(character kind, lapilli_uplo uplo, lapilli_diag diag, int64_t n, int64_t batch);

/* A X for a random X. So modest a solution leaves an unstable solver's error nowhere to hide. */
dense right_hand_sides(dense a, int64_t count);

/* min(i, j), for i, j = 1...n. Its Cholesky factor is all ones, without rounding. */
dense min_matrix(lapilli_uplo uplo, int64_t n, int64_t batch);

#endif
