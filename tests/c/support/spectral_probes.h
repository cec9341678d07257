/* Assertions on eigenvectors and singular vectors that stay on the device, as in probes.h. */
#ifndef SPECTRAL_PROBES_H
#define SPECTRAL_PROBES_H

#include "probes.h"

/* The order itself on hardware, and one of a few dozen in its place on the simulator. */
int64_t order_for(int64_t on_hardware);

probe *weighted(dense values, const probe *x); /* diag(values) x */

void expect_probes_near(const probe *found, const probe *expected, int64_t n, int64_t order);
void expect_orthonormal_columns(lapilli_matrix q);

/* A right = left diag(values), in the columns that have a value. */
void expect_vectors(lapilli_matrix a, lapilli_matrix left, dense values, lapilli_matrix right);

/* The latest call took no more scratch than so many matrices of order n. */
void expect_scratch_within(int64_t squares, int64_t n);

#endif
