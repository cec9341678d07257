/* The routines: for each, its operands, its work, its call and the identity that checks it.
 * A peer for it is one more entry in peer_cuda.c and peer_lapack.c. */
#include "check.h"
#include "problem.h"

/* ---- Calls ---------------------------------------------------------------------------------- */

static lapilli_status gemm(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_gemm(queue, 1, x.a, x.b, 1, x.c);
}

static lapilli_status herk(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_herk(queue, p->uplo, 1, x.a, 1, x.b);
}

static lapilli_status trmm(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_trmm(queue, p->side, p->uplo, LAPILLI_NON_UNIT, 1, x.a, x.b);
}

static lapilli_status trsm(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_trsm(queue, p->side, p->uplo, LAPILLI_NON_UNIT, 1, x.a, x.b);
}

static lapilli_status potrf(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_potrf(queue, p->uplo, x.a, NULL);
}

static lapilli_status potrs(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_potrs(queue, p->uplo, x.a, x.b);
}

static lapilli_status posv(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_posv(queue, p->uplo, x.a, x.b, NULL);
}

/* ---- Checks: both sides of an identity, applied to a random vector -------------------------- */

static void check_gemm(checker *c, const problem *p, operands before, operands after)
{
    vector x = probe(c, p->n);
    vector product = times(c, general(before.a), times(c, general(before.b), x));
    expect_equal(c, times(c, general(after.c), x), plus(times(c, general(before.c), x), product));
    expect_sums_of(c, p->k * p->n);
}

static void check_herk(checker *c, const problem *p, operands before, operands after)
{
    vector x = probe(c, p->n);
    vector product = times(c, general(before.a), times(c, adjoint(general(before.a)), x));
    expect_equal(c, times(c, hermitian(p->uplo, after.b), x),
                 plus(times(c, hermitian(p->uplo, before.b), x), product));
}

/* product = A B or B A, by the side. */
static void expect_triangular_product(checker *c, const problem *p, lapilli_matrix product,
                                      lapilli_matrix a, lapilli_matrix b)
{
    factor first = p->side == LAPILLI_LEFT ? triangular(p->uplo, a) : general(b);
    factor second = p->side == LAPILLI_LEFT ? general(b) : triangular(p->uplo, a);
    vector x = probe(c, product.cols);
    expect_equal(c, times(c, general(product), x), times(c, first, times(c, second, x)));
    expect_sums_of(c, x.length);
}

static void check_trmm(checker *c, const problem *p, operands before, operands after)
{
    expect_triangular_product(c, p, after.b, before.a, before.b);
}

static void check_trsm(checker *c, const problem *p, operands before, operands after)
{
    expect_triangular_product(c, p, before.b, before.a, after.b);
}

/* L L^H x, or U^H U x. */
static vector times_cholesky(checker *c, lapilli_uplo uplo, lapilli_matrix a, vector x)
{
    factor l = uplo == LAPILLI_LOWER ? triangular(uplo, a) : adjoint(triangular(uplo, a));
    return times(c, l, times(c, adjoint(l), x));
}

static void check_potrf(checker *c, const problem *p, operands before, operands after)
{
    vector x = probe(c, p->n);
    expect_equal(c, times_cholesky(c, p->uplo, after.a, x),
                 times(c, hermitian(p->uplo, before.a), x));
}

static void check_potrs(checker *c, const problem *p, operands before, operands after)
{
    vector x = probe(c, p->k);
    expect_equal(c, times_cholesky(c, p->uplo, before.a, times(c, general(after.b), x)),
                 times(c, general(before.b), x));
    expect_sums_of(c, p->k);
}

static void check_posv(checker *c, const problem *p, operands before, operands after)
{
    check_potrf(c, p, before, after);
    vector x = probe(c, p->k);
    expect_equal(c, times(c, hermitian(p->uplo, before.a), times(c, general(after.b), x)),
                 times(c, general(before.b), x));
    expect_sums_of(c, p->k);
}

/* ---- The table ------------------------------------------------------------------------------ */

/* clang-format off */
const routine routines[] = {
    {"gemm", {{M, K, INPUT}, {K, N, INPUT}, {M, N, OUTPUT}},
     0, {.mnk = 2}, gemm, check_gemm},
    {"herk", {{N, K, INPUT}, {N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.mnk = 1}, herk, check_herk},
    {"trmm", {{N, N, DOMINANT}, {N, K, SIDED | OUTPUT}},
     HAS_UPLO | HAS_SIDE, {.mnk = 1}, trmm, check_trmm},
    {"trsm", {{N, N, DOMINANT}, {N, K, SIDED | OUTPUT}},
     HAS_UPLO | HAS_SIDE, {.mnk = 1}, trsm, check_trsm},
    {"potrf", {{N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.nnn = 1.0 / 3}, potrf, check_potrf},
    {"potrs", {{N, N, DOMINANT}, {N, K, OUTPUT}},
     HAS_UPLO | SOLVES, {.mnk = 2}, potrs, check_potrs},
    {"posv", {{N, N, DOMINANT | OUTPUT}, {N, K, OUTPUT}},
     HAS_UPLO | SOLVES, {.nnn = 1.0 / 3, .mnk = 2}, posv, check_posv},
    {0},
};
/* clang-format on */
