/* General square systems. */
#include "routines.h"

/* MAGMA reaches the pivots of a batch through pointers, and Lapilli wants them side by side. They
 * travel between the two as floats, bit for bit. */
typedef struct pivots {
    lapilli_matrix given;
    void *packed;
} pivots;

typedef enum access { READS, WRITES } access;

static pivots take_pivots(call *c, void *ipiv, int64_t count)
{
    take_array(c, "ipiv", ipiv, count > 0, c->is_batch);
    const lapilli_matrix one =
        lapilli_column_major(ipiv, LAPILLI_FLOAT, count, 1, larger(count, 1));
    return c->is_batch ? (pivots){lapilli_pointer_batch(one, c->batch, ipiv), NULL}
                       : (pivots){one, ipiv};
}

static lapilli_matrix packed_view(pivots p)
{
    const int64_t each = p.given.col_stride;
    return lapilli_batch(lapilli_column_major(p.packed, LAPILLI_FLOAT, p.given.rows, 1, each),
                         p.given.batch, each);
}

/* Returns whether the routine can go ahead. */
static bool open_pivots(call *c, pivots *p, access use)
{
    if (!is_ready(c) || !c->is_batch)
        return !c->error;
    check(c, lapilli_malloc_async(c->queue, &p->packed,
                                  (size_t)(p->given.rows * c->batch) * sizeof(int32_t)));
    return use == WRITES ? !c->error : TRY(c, lapilli_copy(c->queue, p->given, packed_view(*p)));
}

static int finish_with_pivots(call *c, pivots p, access use, int *info)
{
    if (c->is_batch && p.packed) {
        if (use == WRITES)
            TRY(c, lapilli_copy(c->queue, packed_view(p), p.given));
        check(c, lapilli_free_async(c->queue, p.packed));
    }
    return finish(c, info);
}

int getrf(call *c, int m, int n, void *A, int lda, void *ipiv, int *info)
{
    take_size(c, "m", m);
    take_size(c, "n", n);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, m, n);
    pivots p = take_pivots(c, ipiv, smaller(m, n));
    int32_t *outcome = take_info(c, info);
    if (open_pivots(c, &p, WRITES))
        check(c, lapilli_getrf(c->queue, a, p.packed, outcome));
    return finish_with_pivots(c, p, WRITES, info);
}

int getrs(call *c, magma_trans_t trans, int n, int nrhs, void *A, int lda, void *ipiv, void *B,
          int ldb, int *info)
{
    const lapilli_op op = take_trans(c, "trans", trans);
    take_size(c, "n", n);
    take_size(c, "nrhs", nrhs);
    const lapilli_matrix factors = take_matrix(c, "A", A, lda, n, n);
    pivots p = take_pivots(c, ipiv, n);
    const lapilli_matrix b = take_matrix(c, "B", B, ldb, n, nrhs);
    if (open_pivots(c, &p, READS))
        check(c, lapilli_getrs(c->queue, op, factors, p.packed, b));
    return finish_with_pivots(c, p, READS, info);
}

int gesv(call *c, int n, int nrhs, void *A, int lda, void *ipiv, void *B, int ldb, int *info)
{
    take_size(c, "n", n);
    take_size(c, "nrhs", nrhs);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    pivots p = take_pivots(c, ipiv, n);
    const lapilli_matrix b = take_matrix(c, "B", B, ldb, n, nrhs);
    int32_t *outcome = take_info(c, info);
    if (open_pivots(c, &p, WRITES))
        check(c, lapilli_gesv(c->queue, a, p.packed, b, outcome));
    return finish_with_pivots(c, p, WRITES, info);
}

/* B = A^-1, from the factors. */
int getri(call *c, int n, void *A, int lda, void *ipiv, void *B, int ldb, int *info)
{
    take_size(c, "n", n);
    const lapilli_matrix factors = take_matrix(c, "A", A, lda, n, n);
    pivots p = take_pivots(c, ipiv, n);
    const lapilli_matrix inverse = take_matrix(c, "the inverse", B, ldb, n, n);
    int32_t *outcome = take_info(c, info);
    if (open_pivots(c, &p, READS) && check(c, lapilli_copy(c->queue, factors, inverse)))
        check(c, lapilli_getri(c->queue, inverse, p.packed, outcome));
    return finish_with_pivots(c, p, READS, info);
}
