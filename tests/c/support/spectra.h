/* Matrices whose eigenvalues or singular values are hard to find, or known. As in generators.h,
 * every entry is exact in the trial's type. */
#ifndef SPECTRA_H
#define SPECTRA_H

#include "test.h"

typedef enum pattern {
    RANDOM_ENTRIES,
    GRADED_ENTRIES,

    /* Tridiagonal or bidiagonal, unless they are rotated. */
    RANDOM_BAND,
    GRADED_BAND,
    GLUED_WILKINSON,
    SECOND_DIFFERENCES, /* whose halves have equal values, and vectors that do not decay */

    /* Diagonal, unless they are rotated. */
    CLUSTERS,
    GEOMETRIC_VALUES,
    LOW_RANK,
    RANDOM_VALUES,
    IDENTITY,
    ZERO,
    PATTERNS
} pattern;

typedef struct form {
    pattern pattern;
    bool rotated;
} form;

/* A loop condition through every form: in each type, or on the simulator in a drawn one. */
bool next_form(form *f);

/* One matrix each. A band is two columns: the diagonal, and the entries beside it. */
dense hermitian_of_form(form f, lapilli_uplo uplo, int64_t n);
dense general_of_form(form f, shape size);
dense tridiagonal(dense band, bool rotated, lapilli_uplo uplo);
dense bidiagonal(dense band, bool rotated, shape size); /* lower, if it is wide */
dense band_with_diagonal(dense column);

typedef enum magnitude {
    ORDINARY,
    HIGHEST,       /* the norm is within a factor of 8 of overflow */
    LOWEST_NORMAL, /* the largest entry is just normal */
    SUBNORMAL,
    MAGNITUDES
} magnitude;

magnitude draw_magnitude(void);
dense at_magnitude(magnitude size, dense a); /* for one member */

/* Each member has a form and a magnitude of its own. */
dense mixed_hermitian(lapilli_uplo uplo, int64_t n, int64_t batch);
dense mixed_general(shape size, int64_t batch);

/* Positive definite, with a 2-norm of 1. */
dense definite_with_condition(double condition, lapilli_uplo uplo, int64_t n, int64_t batch);

/* Those of min_matrix, in ascending order. */
dense min_matrix_eigenvalues(int64_t n);

/* Draws an order near the width of the band, or twice that, or a tiny one; beyond the simulator,
 * also a larger one. */
int64_t draw_spectral_order(void);

/* Square, slightly or very tall, or the transpose of those, with such an order as the lesser. */
shape draw_spectral_shape(void);
shape shape_around(int64_t order);

#endif
