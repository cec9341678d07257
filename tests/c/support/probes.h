/* Matrices that are made on the device, and checked there by their products with a vector. */
#ifndef PROBES_H
#define PROBES_H

#include "test.h"

/* The order itself on hardware, and a small one in its place on the simulator. */
int64_t scaled_order(int64_t on_hardware);

void *stream(void); /* the queue's */

/* Skips the test on a card without room for the matrix and its scratch. */
lapilli_matrix device_matrix(int64_t rows, int64_t cols, bool row_major, formula f);

/* Small integers, so that products with integer matrices are exact. */
probe *random_vector(int64_t n);

probe *times(lapilli_uplo part, lapilli_matrix a, const probe *x);
probe *full_times(lapilli_matrix a, const probe *x);

lapilli_uplo opposite(lapilli_uplo uplo);

/* The product with the triangle that a routine on `uplo` must leave alone; n - 1 entries. */
probe *other_triangle_times(lapilli_uplo uplo, lapilli_matrix a, const probe *v);

/* The first `count` entries as a column, above zeros. */
dense as_column(const probe *x, int64_t count, int64_t rows);

/* Row by row, against the magnitudes of `expected`. */
void expect_agreement(const probe *found, const probe *expected, int64_t n);

/* In the 2-norm, against the length of `expected` times `slack`. This is the sharper test where the
 * factors of a product are much larger than it. */
void expect_agreement_in_norm(dense found, dense expected, double slack);

void expect_same_probes(const probe *found, const probe *expected, int64_t n);

#endif
