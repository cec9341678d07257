/* Positive definite systems. */
#include "routines.h"

int potrf(call *c, magma_uplo_t uplo, int n, void *A, int lda, int *info)
{
    const lapilli_uplo triangle = take_uplo(c, uplo);
    take_size(c, "n", n);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    int32_t *outcome = take_info(c, info);
    if (is_ready(c))
        check(c, lapilli_potrf(c->queue, triangle, a, outcome));
    return finish(c, info);
}

/* The host does not learn the outcome. NaN on the diagonal spoils all that uses a failed factor. */
int potf2(call *c, magma_uplo_t uplo, int n, void *A, int lda, int *info)
{
    const lapilli_uplo triangle = take_uplo(c, uplo);
    take_size(c, "n", n);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    const lapilli_matrix diagonal = lapilli_column_major(A, c->type, 1, n, a.col_stride + 1);
    void *outcome;
    if (is_ready(c) && check(c, lapilli_malloc_async(c->queue, &outcome, sizeof(int32_t)))) {
        TRY(c, lapilli_potrf(c->queue, triangle, a, outcome));
        TRY(c, lapilli_void_failed(c->queue, outcome, diagonal));
        check(c, lapilli_free_async(c->queue, outcome));
    }
    return finish(c, info);
}

int potrs(call *c, magma_uplo_t uplo, int n, int nrhs, void *A, int lda, void *B, int ldb,
          int *info)
{
    const lapilli_uplo triangle = take_uplo(c, uplo);
    take_size(c, "n", n);
    take_size(c, "nrhs", nrhs);
    const lapilli_matrix factor = take_matrix(c, "A", A, lda, n, n);
    const lapilli_matrix b = take_matrix(c, "B", B, ldb, n, nrhs);
    if (is_ready(c))
        check(c, lapilli_potrs(c->queue, triangle, factor, b));
    return finish(c, info);
}

int posv(call *c, magma_uplo_t uplo, int n, int nrhs, void *A, int lda, void *B, int ldb, int *info)
{
    const lapilli_uplo triangle = take_uplo(c, uplo);
    take_size(c, "n", n);
    take_size(c, "nrhs", nrhs);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    const lapilli_matrix b = take_matrix(c, "B", B, ldb, n, nrhs);
    int32_t *outcome = take_info(c, info);
    if (is_ready(c))
        check(c, lapilli_posv(c->queue, triangle, a, b, outcome));
    return finish(c, info);
}
