/* Hager's method with Higham's safeguards, as in LAPACK: a few solves climb towards the column of
 * A^-1 that has the largest norm. The host enqueues every round, and a member that has converged
 * vetoes the rest, so that nothing waits. */
#include "linalg/blas/blas.h"
#include "linalg/norm/norm.h"

static estimator carve_estimator(stream_context q, matrix a, const double *a_norm, double *rcond)
{
    int32_t *largest = carve_for_members(q, a);
    return (estimator){a_norm, rcond, largest, carve_for_members(q, a)};
}

void estimate_condition(stream_context q, lapilli_norm norm, const factored *a,
                        const double *a_norm, double *rcond)
{
    const int rounds =
        q.call->pass == MEASURING && !q.call->out_of_core ? 2 : 5; /* all are alike */
    if (is_empty(a->factors)) {
        fill(q, whole_matrix(), 1, one_for_each(rcond, a->factors));
        return;
    }
    /* The infinity-norm of a matrix is the one-norm of its adjoint. */
    const bool turned = norm == LAPILLI_INFINITY_NORM;
    matrix x = carve_matrix(q, a->factors, a->factors.rows, 1);
    const estimator e = carve_estimator(q, x, a_norm, rcond);
    const stream_context climbing = unless(e.done, q);

    ENQUEUE(q, norm->estimate, START_UNIFORM, x, e);
    for (int round = 1;; round++) {
        a->solve(climbing, a, turned, x);
        ENQUEUE(q, norm->estimate, TAKE_SIGNS, x, e);
        if (round == rounds)
            break;
        a->solve(climbing, a, !turned, x);
        ENQUEUE(q, norm->estimate, TAKE_LARGEST, x, e);
    }
    ENQUEUE(q, norm->estimate, START_ALTERNATING, x, e);
    a->solve(q, a, turned, x);
    ENQUEUE(q, norm->estimate, CONCLUDE_ALTERNATING, x, e);
}

/* Random starts need no safeguard, and the best of several gets as far in one round. The steps see
 * them as one long vector, which a block diagonal matrix multiplies. */
void estimate_from_images(stream_context q, const factored *a, matrix images, const double *a_norm,
                          double *rcond)
{
    const matrix stacked = carve_matrix(q, images, images.rows * images.cols, 1);
    matrix x = block(stacked, 0, 0, images.rows, images.cols);
    x.col_stride = images.rows;
    const estimator e = carve_estimator(q, x, a_norm, rcond);

    copy(in_scratch(q), whole_matrix(), images, x);
    ENQUEUE(q, norm->estimate, START_WITH_SIGNS, stacked, e);
    a->solve(q, a, true, x);
    ENQUEUE(q, norm->estimate, TAKE_LARGEST, stacked, e);
    a->solve(q, a, false, x);
    ENQUEUE(q, norm->estimate, CONCLUDE_UNIT, stacked, e);
}
