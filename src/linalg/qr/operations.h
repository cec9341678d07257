/* What a device provides for QR. A and C are not conjugated views. */
#ifndef LAPILLI_QR_OPERATIONS_H
#define LAPILLI_QR_OPERATIONS_H

#include "linalg/panel/operations.h"

enum { SIGNED_LU_ORDER = 32 };

typedef enum q_product { Q_TIMES_C, Q_ADJOINT_TIMES_C, Q_ITSELF } q_product;

/* The vetoes of Cholesky QR. */
typedef struct gram_verdict {
    int32_t *accepted, *rejected; /* the latest Gram matrix is well conditioned, or is not */
    int32_t *failed;              /* the infos of its two shifted copies */
    int32_t *is_settled;          /* so that no round follows; it stands once for each piece */
    int pieces;
} gram_verdict;

typedef struct qr_gpu_operations {
    /* These two take whole members of a batch of small matrices. `info` may be NULL. */
    lapilli_status (*batched_geqrf)(device_stream *, matrix a, matrix tau, int32_t *info);
    /* C = Q C or Q^H C. */
    lapilli_status (*batched_unmqr)(device_stream *, matrix reflectors, matrix tau, bool adjoint,
                                    matrix c, const int32_t *veto);

    /* The same two where a block holds whole columns. The reflectors are stored by columns. */
    lapilli_status (*pipelined_geqrf)(device_stream *, matrix a, matrix tau, int32_t *info,
                                      pipeline_work);
    lapilli_status (*sliced_unmqr)(device_stream *, matrix reflectors, matrix tau, q_product,
                                   matrix c, int threads, const int32_t *veto);

    /* All of lapilli_qr, for members that fit in shared memory. Q and tau may be lapilli_none(). */
    lapilli_status (*small_qr)(device_stream *, matrix a, matrix q, matrix r, matrix tau,
                               outcome_places);

    /* C = X^H V + the sum of the members of `pieces`, where C is one matrix. X may have no rows. */
    lapilli_status (*add_pieces)(device_stream *, matrix pieces, matrix x, matrix v, matrix c,
                                 const int32_t *veto);

    /* These serve Cholesky QR, on one matrix. */

    /* R = I, but a column of zeros in X gets 1 on the diagonal, and 0 in R. */
    lapilli_status (*replace_zero_columns)(device_stream *, matrix x, matrix r);
    /* Accepts or rejects the lower triangle, and copies it to both members of `shifted`. The
     * diagonal of the first is raised, and that of the second by half as much. */
    lapilli_status (*judge_gram)(device_stream *, matrix gram, matrix shifted, gram_verdict);
    /* Sets is_settled, the first time also if a column of X R lies mostly in its top square. If a
     * round follows, each X(j, j) moves by a rounding of its row. */
    lapilli_status (*begin_round)(device_stream *, bool is_first, matrix gram, matrix x, matrix r,
                                  gram_verdict);
    /* Q - S = L U in place, for Q up to SIGNED_LU_ORDER, where the signs S keep each pivot at 1 or
     * more. Then tau = -diag(U) S and R = S R. */
    lapilli_status (*signed_lu)(device_stream *, matrix q, matrix tau, matrix r);
} qr_gpu_operations;

typedef struct qr_operations {
    /* A is at least as tall as wide. `tau` may be conjugated. */
    lapilli_status (*geqrf)(device_stream *, matrix a, matrix tau, const int32_t *veto, panel_work);
    /* W = diag(tau) W, where W is stored by columns. */
    lapilli_status (*multiply_rows)(device_stream *, matrix tau, matrix w);

    const qr_gpu_operations *gpu;
} qr_operations;

#endif
