/* LAPACK's general eigensolvers as peers. They take the whole batch: one matrix gets OpenBLAS's
 * threads, and several are spread over the cores, each in a call with a single thread. */
#ifndef BENCH_LAPACK_GENERAL_H
#define BENCH_LAPACK_GENERAL_H

#include "problem.h"

void lapack_geev(const problem *p, operands x);
void lapack_gees(const problem *p, operands x);

/* For a real matrix, LAPACK and cuSOLVER give real vectors, with the two parts of a conjugate pair
 * side by side. This turns them, at the start of each member of x.c, into the complex ones that
 * fill it. The values, x.b, are complex already, and both are in host memory. */
void unpack_eigenvectors(const problem *p, operands x);

#endif
