/* The algorithms, written once over spread views. All are collective, and finish their updates. */
#ifndef LAPILLI_MPI_ALGORITHMS_H
#define LAPILLI_MPI_ALGORITHMS_H

#include "call.h"

/* C = alpha A B + beta C */
void product(call *c, lapilli_scalar alpha, spread a, spread b, lapilli_scalar beta, spread target);

/* B = T^-1 B */
void triangular_solve(call *c, lapilli_uplo uplo, lapilli_diag diag, spread t, spread b);

/* These two give `info`, the same on all ranks. */
int32_t cholesky(call *c, lapilli_uplo uplo, spread a);
int32_t lu(call *c, spread a);

void cholesky_solve(call *c, lapilli_uplo uplo, spread factor, spread b);
void lu_solve(call *c, lapilli_op op, spread factors, spread b);

/* Makes the exchanges `steps` of the call's pivots, or unless `op` is LAPILLI_PLAIN undoes them. */
void exchange_rows(call *c, lapilli_op op, range steps, spread a);

#endif
