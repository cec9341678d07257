#ifndef LAPILLI_UNITARY_H
#define LAPILLI_UNITARY_H

#include "runtime/scratch.h"

/* As lapilli_unev, with a tolerance that is not negative. `info` starts as zeros. */
void solve_unitary(lane q, matrix a, double tolerance, matrix w, matrix z, double *departure,
                   int32_t *info);

#endif
