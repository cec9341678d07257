#ifndef LAPILLI_LU_H
#define LAPILLI_LU_H

#include "runtime/call.h"

/* P A = L U, in place. `info` starts as zeros. */
void lu(lane q, matrix a, exchanges pivots, int32_t *info);

/* B = op(A)^-1 B, from the factors of A. */
void lu_solve(lane q, lapilli_op op, matrix factors, exchanges pivots, matrix b);

/* The same for L U alone, without the exchanges. */
void solve_with_triangles(lane q, lapilli_op op, matrix factors, matrix b);

#endif
