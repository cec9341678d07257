/* What a device provides for norms, residuals and condition estimates. */
#ifndef LAPILLI_NORM_OPERATIONS_H
#define LAPILLI_NORM_OPERATIONS_H

#include "linalg/norm/estimator.h"

/* The largest real or imaginary part is finite if the entries are. */
typedef enum vector_norm {
    SUM_OF_MAGNITUDES,
    LARGEST_MAGNITUDE,
    LARGEST_PART,
    EUCLIDEAN
} vector_norm;

/* See lapilli_residual. The sums of the magnitudes in the rows of alpha A are a column of doubles.
 */
typedef struct residual_problem {
    lapilli_uplo part;
    const double *alpha;
    matrix a, x, r, row_sums;
} residual_problem;

/* See lapilli_check_hermitian. `row` starts as zeros. */
typedef struct symmetry_check {
    matrix a;
    double rtol;
    const double *atol;
    int32_t *row;
} symmetry_check;

/* `gap` is |a_ij - conj(a_ji)|. The others are rtol times |a_ij| and sqrt|a_ii a_jj|, and atol. */
HOST_OR_DEVICE static inline bool is_allowed(double gap, double by_entry, double by_diagonal,
                                             double atol)
{
    return gap <= DBL_MAX && (gap <= by_entry || gap <= by_diagonal || gap <= atol);
}

typedef struct norm_gpu_operations {
    lapilli_status (*residual)(device_stream *, residual_problem);
    lapilli_status (*check_hermitian)(device_stream *, symmetry_check);
} norm_gpu_operations;

typedef struct norm_operations {
    /* A norm of each column's part, as doubles. A's rows are cut into one piece for each row of
     * `norms`, of ceil(a.rows / norms.rows) rows as far as they last. */
    lapilli_status (*column_norms)(device_stream *, vector_norm, region, matrix a, matrix norms);
    lapilli_status (*estimate)(device_stream *, estimate_step, matrix x, estimator);

    const norm_gpu_operations *gpu;
} norm_operations;

#endif
