#ifndef LAPILLI_CHOLESKY_H
#define LAPILLI_CHOLESKY_H

#include "runtime/call.h"

/* A = L L^H or U^H U, in place. `info` starts as zeros. */
void cholesky(lane q, lapilli_uplo uplo, matrix a, int32_t *info);

/* B = A^-1 B, from the factor of A. */
void cholesky_solve(lane q, lapilli_uplo uplo, matrix factor, matrix b);

#endif
