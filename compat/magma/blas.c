/* Products and triangular solves. */
#include "routines.h"

int gemm(call *c, magma_trans_t trans_a, magma_trans_t trans_b, int m, int n, int k,
         lapilli_scalar alpha, const void *A, int lda, const void *B, int ldb, lapilli_scalar beta,
         void *C, int ldc)
{
    const lapilli_op op_a = take_trans(c, "transA", trans_a);
    const lapilli_op op_b = take_trans(c, "transB", trans_b);
    take_size(c, "m", m);
    take_size(c, "n", n);
    take_size(c, "k", k);
    skip(c, 1);
    const lapilli_matrix a = take_operand(c, "A", A, lda, op_a, m, k);
    const lapilli_matrix b = take_operand(c, "B", B, ldb, op_b, k, n);
    skip(c, 1);
    const lapilli_matrix product = take_matrix(c, "C", C, ldc, m, n);
    if (is_ready(c))
        check(c, lapilli_gemm(c->queue, alpha, a, b, beta, product));
    return finish(c, NULL);
}

int herk(call *c, magma_uplo_t uplo, magma_trans_t trans, int n, int k, double alpha, const void *A,
         int lda, double beta, void *C, int ldc)
{
    const lapilli_uplo triangle = take_uplo(c, uplo);
    const lapilli_op op = take_trans(c, "trans", trans);
    if (op == LAPILLI_TRANSPOSE && is_complex(c->type))
        refuse(c, "trans", "is MagmaTrans; use MagmaNoTrans or MagmaConjTrans");
    take_size(c, "n", n);
    take_size(c, "k", k);
    skip(c, 1);
    const lapilli_matrix a = take_operand(c, "A", A, lda, op, n, k);
    skip(c, 1);
    const lapilli_matrix product = take_matrix(c, "C", C, ldc, n, n);
    if (is_ready(c))
        check(c, lapilli_herk(c->queue, triangle, alpha, a, beta, product));
    return finish(c, NULL);
}

int trsm(call *c, magma_side_t side, magma_uplo_t uplo, magma_trans_t trans, magma_diag_t diag,
         int m, int n, lapilli_scalar alpha, const void *A, int lda, void *B, int ldb)
{
    take_option(c, "side", side, MagmaLeft, MagmaRight, MagmaLeft,
                "MagmaLeft (141) or MagmaRight (142)");
    const lapilli_uplo stored = take_uplo(c, uplo);
    const lapilli_op op = take_trans(c, "trans", trans);
    take_option(c, "diag", diag, MagmaNonUnit, MagmaUnit, MagmaUnit,
                "MagmaNonUnit (131) or MagmaUnit (132)");
    take_size(c, "m", m);
    take_size(c, "n", n);
    skip(c, 1);
    const int order = side == MagmaLeft ? m : n;
    const lapilli_matrix a = take_operand(c, "A", A, lda, op, order, order);
    const lapilli_matrix b = take_matrix(c, "B", B, ldb, m, n);
    const bool is_lower = (stored == LAPILLI_LOWER) == (op == LAPILLI_PLAIN);
    if (is_ready(c))
        check(c, lapilli_trsm(c->queue, side == MagmaLeft ? LAPILLI_LEFT : LAPILLI_RIGHT,
                              is_lower ? LAPILLI_LOWER : LAPILLI_UPPER,
                              diag == MagmaUnit ? LAPILLI_UNIT : LAPILLI_NON_UNIT, alpha, a, b));
    return finish(c, NULL);
}
