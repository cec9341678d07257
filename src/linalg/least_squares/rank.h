/* The rank of a matrix, and the subspace in which its solutions of least norm lie. */
#ifndef LAPILLI_LEAST_SQUARES_RANK_H
#define LAPILLI_LEAST_SQUARES_RANK_H

#include "linalg/least_squares/least_squares.h"
#include "linalg/least_squares/operations.h"
#include "linalg/least_squares/scaled_qr.h"

/* The first `rank` columns of `basis` span the subspace, and the others are 0. R times the basis
 * has the QR factors `reduced` and `tau`, with ones on the diagonal beyond the rank. A member of
 * full rank has the identity. The matrices are empty if all members are known to have that. */
typedef struct subspace {
    matrix basis, reduced, tau;
} subspace;

verdicts carve_verdicts(stream_context q, int64_t members, bool waits);

/* Every test finds full rank if the least singular value is greater, for columns of norm 1. */
double value_beyond_doubt(rank_rule rule, matrix tall);

/* Also fills `s`, unless it is empty. All its members get those of a shared A. */
subspace find_rank(stream_context q, const scaled_qr *f, rank_rule rule, verdicts v, matrix s);

static inline void fill_by_rank(stream_context q, const int32_t *rank, bool leading, double value,
                                matrix a)
{
    if (!is_empty(a))
        ENQUEUE(q, least_squares->fill_by_rank, rank, leading, value, a);
}

/* Y = alpha X + beta Y, as the operation has it. */
static inline void add_columns(stream_context q, double alpha, matrix x, double beta, matrix y,
                               const int32_t *spared)
{
    if (!is_empty(y))
        ENQUEUE(q, least_squares->add_columns, alpha, x, beta, y, spared);
}

/* Turns the right singular vectors of a matrix whose columns were divided by 2^weights, so that
 * those within the rank are orthogonal to the null space in the units from before. */
void to_least_norm(stream_context q, null_space n);

#endif
