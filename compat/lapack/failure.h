/* How a call that cannot be served ends. */
#ifndef LAPILLI_LAPACK_FAILURE_H
#define LAPILLI_LAPACK_FAILURE_H

#include "call.h"

/* Sets INFO and calls the program's xerbla, which may not return. */
void report_bad_argument(const call *c);

/* Sets INFO and prints the cause. */
void report_failure(const call *c, const char *cause);

/* Puts NaN into the results, since many callers never look for a negative INFO. */
void void_results(const call *c);

#endif
