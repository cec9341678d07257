/* Checks of eigenvalues and singular values that take a second result to compare with. */
#ifndef BENCH_SPECTRA_H
#define BENCH_SPECTRA_H

#include "workload.h"

/* The values that a call left, of all members, in host memory that is for free(). */
double _Complex *values_of(const workload *w);

/* How far two results' values differ, as a residual for residual_passes. */
double disagreement(const problem *p, const double _Complex *values, const double _Complex *others);

/* Whether the routine's identity can tell too little of the values alone. They must then be
 * compared with those of a run with vectors. */
bool needs_vectors_to_check(const problem *p);

#endif
