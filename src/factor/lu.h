#ifndef LAPILLI_LU_H
#define LAPILLI_LU_H

#include "runtime/scratch.h"

/* P A = L U, in place. `info` starts as zeros. Columns before pivots.first are not touched: they
 * must have updated the rest already, and are left without its exchanges. */
void lu(lane q, matrix a, exchanges pivots, int32_t *info);

/* The same for all of A, where `info` may hold anything. That spares small matrices a launch. */
void lu_afresh(lane q, matrix a, exchanges pivots, int32_t *info);

/* B = op(A)^-1 B, from the factors of A. */
void lu_solve(lane q, lapilli_op op, matrix factors, exchanges pivots, matrix b);

/* Brings the columns of `factors` that have these pivots to bear on others. */
void lu_update(lane q, matrix factors, exchanges pivots, matrix columns);

void lu_condition(lane q, lapilli_norm norm, matrix factors, const double *a_norm, double *rcond);

#endif
