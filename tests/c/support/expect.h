/* Assertions on statuses and on numbers. NaN passes none of the numerical ones. */
#ifndef EXPECT_H
#define EXPECT_H

#include "operand.h"

/* LAPACK's bound on an error that is measured in units of what rounding explains. */
#define THRESHOLD 30.0

#define OK(call) expect_status(call, LAPILLI_SUCCESS, "", #call, __FILE__, __LINE__)

/* The call fails with `status`, and a one-line message that holds each of the `words`. */
#define FAILS(call, status, words) expect_status(call, status, words, #call, __FILE__, __LINE__)

void expect_status(lapilli_status found, lapilli_status expected, const char *words,
                   const char *call, const char *file, int line);

/* These look at the stored part of `found`. */
void expect_equal(dense found, dense expected);
void expect_same_bits(dense found, dense expected);
void expect_all_nan(dense found);
void expect_near(dense found, dense expected, dense magnitude); /* entry by entry, times eps */

/* The same for the 1-norm of each column, times `slack` too. */
void expect_columns_near(dense found, dense expected, dense magnitude, double slack);

/* found = alpha A B + beta C, entry by entry, as the BLAS's tests have it. */
void expect_product(dense found, number alpha, dense a, dense b, number beta, dense c);

/* ||A x - b|| <= THRESHOLD eps ||A|| ||x|| in each column, as in LAPACK's trt02 and pot02. */
void expect_solution(dense a, dense x, dense b);

/* Member `bad` of B is as it was, and the others hold solutions. */
void expect_solved_but_for(int64_t bad, dense a, operand b);

/* The stored triangle of `factor` is the Cholesky factor of A. This is LAPACK's pot01, made
 * sharper: sqrt(n) stands for n, and A is scaled to a unit diagonal so that small rows count. */
void expect_factor(dense a, dense factor);

/* The same, in the triangle in which A is stored, with zeros in the other. */
void expect_clean_factor(dense a, dense factor);

#endif
