/* Assertions on eigenvalues, singular values and their vectors. The ratios and their threshold are
 * those of LAPACK's het21, sgt01, bdt01 and unt01. As there, a norm counts as at least the least
 * normal number, since values below that have fewer digits. */
#ifndef DECOMPOSITIONS_H
#define DECOMPOSITIONS_H

#include "test.h"

/* The 1-norm of `error`, in units in the last place of `size`, is within the threshold. */
void expect_small(const char *what, dense error, double size);
void expect_ratio(const char *what, double error, double size);
void expect_unitary(const char *what, dense q);
const char *in_member(const char *what, int64_t k); /* lasts until the next call */

/* One member and its values, scaled so that the tests' arithmetic is far from both ends. */
typedef struct normalized {
    dense a, values;
    double norm;
} normalized;

normalized normalize(dense a, dense values, int64_t k);

/* `found` is `all` from row `first` on, against the largest of `all` times `slack`. */
void expect_values(dense found, dense all, int64_t first, double slack);
void expect_ascending(dense values);
dense upside_down(dense values);

/* A Z = Z diag(w), with any number of orthonormal columns in Z. */
void expect_eigenvectors(dense a, dense w, dense z);

/* The same for a pencil of ordinary magnitude. `slack` allows for the condition of B. */
void expect_pencil_vectors(lapilli_pencil pencil, dense a, dense b, dense w, dense z, double slack);

/* `s` descends and agrees with LAPACK's. `u` and `vh` are thin, full or empty. */
void expect_svd(dense a, dense s, dense u, dense vh);

/* ---- Calls in drawn layouts, with all that is said above. They return the values. ------------ */

dense check_heev(dense a, bool with_vectors);

typedef enum extent { NO_VECTORS, THIN, FULL } extent;
dense check_gesvd(dense a, extent of_u, extent of_vh);

#endif
