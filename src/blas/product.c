#include "blas/blas.h"

#include <complex.h>

void gemm(lane q, scalar alpha, matrix a, matrix b, scalar beta, matrix c)
{
    if (is_conjugated(c)) {
        gemm(q, conj(alpha), conjugated(a), conjugated(b), conj(beta), conjugated(c));
        return;
    }
    int64_t depth = alpha == 0 ? 0 : a.cols;
    if (is_empty(c) || (depth == 0 && beta == 1))
        return;
    if (q.call->pass == MEASURING && !q.call->status)
        keep_status(q.call, q.call->backend->prepare_gemm(q.stream));
    ENQUEUE(q, gemm, depth ? alpha : 0, column_range(a, 0, depth), row_range(b, 0, depth), beta, c,
            q.veto);
}

static void herk_lower(lane q, double alpha, matrix a, double beta, matrix c)
{
    if (c.cols <= q.call->tuning.herk_leaf) {
        ENQUEUE(q, herk, alpha, a, beta, c, q.veto);
        return;
    }
    int64_t order = c.rows > c.cols ? c.cols : half(c.cols);
    quadrants p = split(c, order);
    matrix a1 = row_range(a, 0, order), a2 = row_range(a, order, a.rows);
    herk_lower(q, alpha, a1, beta, p.a11);
    gemm(q, alpha, a2, adjoint(a1), beta, p.a21);
    if (!is_empty(p.a22))
        herk_lower(q, alpha, a2, beta, p.a22);
}

void herk(lane q, lapilli_uplo uplo, double alpha, matrix a, double beta, matrix c)
{
    if (uplo == LAPILLI_UPPER)
        c = adjoint(c);
    if (is_conjugated(c)) {
        a = conjugated(a);
        c = conjugated(c);
    }
    int64_t depth = alpha == 0 ? 0 : a.cols;
    if (!is_empty(c) && (depth > 0 || beta != 1))
        herk_lower(q, depth ? alpha : 0, column_range(a, 0, depth), beta, c);
}
