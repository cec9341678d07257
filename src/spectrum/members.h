/* What the eigensolvers and the SVD do alike for the members of a batch. */
#ifndef LAPILLI_MEMBERS_H
#define LAPILLI_MEMBERS_H

#include "blas/blas.h"

/* A column in scratch for the eigenvalues or singular values of A. */
static inline matrix carve_values(lane q, matrix a)
{
    return carve_matrix(q, real_parts(a), smaller(a.rows, a.cols), 1);
}

/* A matrix in scratch of A's complex type, with as many rows. */
static inline matrix carve_complex(lane q, matrix a, int64_t cols)
{
    a.type = complex_type(a.type);
    return carve_matrix(q, a, a.rows, cols);
}

/* Integers travel as floats, which a plain copy leaves bit for bit. */
static inline matrix as_column(int32_t *integers, int64_t members)
{
    return lapilli_batch(lapilli_column_major(integers, LAPILLI_FLOAT, 1, 1, 1), members, 1);
}

/* Copies a count for each member, or 0 if it has failed. `to` may be NULL. */
static inline void deliver_counts(lane q, int32_t *from, int32_t *to, int64_t members,
                                  const int32_t *info)
{
    if (!to)
        return;
    fill(q, whole_matrix(), 0, as_column(to, members));
    copy(unless(info, q), whole_matrix(), as_column(from, members), as_column(to, members));
}

#endif
