/* A positive definite system so large that the host holds no second copy. */
#ifndef BENCH_ONCE_H
#define BENCH_ONCE_H

#include "measure.h"

/* Times one posv on host operands, in double and with one right-hand side. Entries are a hash of
 * their place, so the residual needs no copy of them. */
measurement measure_once(const tester *t, const problem *p);

#endif
