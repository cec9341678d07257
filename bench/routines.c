/* The routines: for each, its operands, its work, its call and the identity that checks it.
 * A peer for it is one more entry in peer_cuda.c and peer_lapack.c. */
#include "identities.h"
#include "problem.h"
#include "support.h"

#include <stdlib.h>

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

static lapilli_status potri(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_potri(queue, p->uplo, x.a, NULL);
}

static lapilli_status trtri(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_trtri(queue, p->uplo, LAPILLI_NON_UNIT, x.a, NULL);
}

static lapilli_status getrf(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_getrf(queue, x.a, x.b.data, NULL);
}

static lapilli_status getrs(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_getrs(queue, LAPILLI_PLAIN, x.a, x.b.data, x.c);
}

static lapilli_status gesv(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_gesv(queue, x.a, x.b.data, x.c, NULL);
}

static lapilli_status inv(lapilli_queue *queue, const problem *p, operands x)
{
    lapilli_status status = getrf(queue, p, x);
    return status ? status : lapilli_getri(queue, x.a, x.b.data, NULL);
}

static lapilli_status geqrf(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_geqrf(queue, x.a, x.b, NULL);
}

static lapilli_status ungqr(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_ungqr(queue, x.a, x.b);
}

static lapilli_status unmqr(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_unmqr(queue, p->side, LAPILLI_PLAIN, x.a, x.b, x.c);
}

static lapilli_status gels(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_gels(queue, x.a, x.b, NULL);
}

static lapilli_status heev(lapilli_queue *queue, const problem *p, operands x)
{
    if (is_range(p))
        return lapilli_heevx(queue, p->uplo, x.a, lapilli_by_index(0, p->k), x.b, x.c, NULL, NULL);
    return lapilli_heev(queue, p->uplo, x.a, x.b, x.c, NULL);
}

static lapilli_status hegv(lapilli_queue *queue, const problem *p, operands x)
{
    if (is_range(p))
        return lapilli_hegvx(queue, LAPILLI_AZ_WBZ, p->uplo, x.a, x.b, lapilli_by_index(0, p->k),
                             x.c, x.d, NULL, NULL);
    return lapilli_hegv(queue, LAPILLI_AZ_WBZ, p->uplo, x.a, x.b, x.c, x.d, NULL);
}

static lapilli_status gesvd(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_gesvd(queue, x.a, x.b, x.c, x.d, NULL);
}

static lapilli_status geev(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_geev(queue, x.a, x.b, lapilli_none(), x.c, NULL);
}

static lapilli_status unev(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_unev(queue, x.a, -1, x.b, x.c, NULL, NULL);
}

static lapilli_status gees(lapilli_queue *queue, const problem *p, operands x)
{
    (void)p;
    return lapilli_gees(queue, x.a, x.b, x.c, x.d, NULL);
}

static lapilli_status gehrd(lapilli_queue *queue, const problem *p, operands x)
{
    return lapilli_gehrd(queue, x.a, block_of(x.b, 0, 0, p->n - 1, 1), NULL);
}

/* ---- Inputs that are more than random numbers ----------------------------------------------- */

/* The checks take these factors as given, so they do not rest on their being right. */
static void factor_lu(lapilli_queue *queue, operands x)
{
    must(lapilli_getrf(queue, x.a, x.b.data, NULL));
}

static void factor_qr(lapilli_queue *queue, operands x)
{
    must(lapilli_geqrf(queue, x.a, x.b, NULL));
}

/* Tall random columns are all but orthogonal, which would flatter a method that goes through
 * A^H A. Their running sums have a condition near n, as a square random matrix has. */
static void correlate_tall_columns(lapilli_queue *queue, operands x)
{
    if (x.a.rows < 2 * x.a.cols)
        return;
    lapilli_matrix ones = new_matrix(queue, x.a.type, x.a.cols, x.a.cols);
    must(lapilli_laset(queue, LAPILLI_FULL, 1, 1, ones));
    must(lapilli_trmm(queue, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1,
                      lapilli_batch(ones, x.a.batch, 0), x.a));
    must(lapilli_free(queue, ones.data));
}

/* The Q of a random matrix, with a random sign for each column. The signs that geqrf chooses would
 * keep the eigenvalues away from one side of the circle. */
static void make_unitary(lapilli_queue *queue, operands x)
{
    const int64_t n = x.a.rows;
    lapilli_matrix all_tau = new_matrix(queue, x.a.type, n, x.a.batch);
    lapilli_matrix tau = lapilli_batch(block_of(all_tau, 0, 0, n, 1), x.a.batch, n);
    must(lapilli_geqrf(queue, x.a, tau, NULL));
    must(lapilli_ungqr(queue, x.a, tau));
    must(lapilli_free(queue, all_tau.data));

    double *signs = allocate((size_t)n, sizeof *signs);
    for (int64_t i = 0; i < n; i++)
        signs[i] = uniform_at(3, i) < 0.5 ? -1 : 1;
    lapilli_matrix flips = new_matrix(queue, x.a.type, n, n);
    must(lapilli_laset(queue, LAPILLI_FULL, 0, 0, flips));
    must(lapilli_copy(queue, lapilli_matrix_of(signs, n, 1, n),
                      lapilli_row_major(flips.data, flips.type, n, 1, n + 1)));
    must(lapilli_trmm(queue, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1,
                      lapilli_batch(flips, x.a.batch, 0), x.a));
    must(lapilli_free(queue, flips.data));
    free(signs);
}

/* ---- The table ------------------------------------------------------------------------------ */

/* clang-format off */
const routine routines[] = {
    {"gemm", {{M, K, INPUT}, {K, N, INPUT}, {M, N, OUTPUT}},
     0, {.mnk = 2}, gemm, check_gemm, NULL},
    {"herk", {{N, K, INPUT}, {N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.mnk = 1}, herk, check_herk, NULL},
    {"trmm", {{N, N, DOMINANT}, {N, K, SIDED | OUTPUT}},
     HAS_UPLO | HAS_SIDE, {.mnk = 1}, trmm, check_trmm, NULL},
    {"trsm", {{N, N, DOMINANT}, {N, K, SIDED | OUTPUT}},
     HAS_UPLO | HAS_SIDE, {.mnk = 1}, trsm, check_trsm, NULL},
    {"potrf", {{N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.nnn = 1.0 / 3}, potrf, check_potrf, NULL},
    {"potrs", {{N, N, DOMINANT}, {N, K, OUTPUT}},
     HAS_UPLO | SOLVES, {.mnk = 2}, potrs, check_potrs, NULL},
    {"posv", {{N, N, DOMINANT | OUTPUT}, {N, K, OUTPUT}},
     HAS_UPLO | SOLVES, {.nnn = 1.0 / 3, .mnk = 2}, posv, check_posv, NULL},
    {"potri", {{N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.nnn = 2.0 / 3}, potri, check_potri, NULL},
    {"trtri", {{N, N, DOMINANT | OUTPUT}},
     HAS_UPLO, {.nnn = 1.0 / 3}, trtri, check_trtri, NULL},
    {"getrf", {{M, N, FULL_RANK | OUTPUT}, {LESSER, ONE, PIVOTS | OUTPUT}},
     0, {.mnn = 1, .nnn = -1.0 / 3}, getrf, check_getrf, NULL},
    {"getrs", {{N, N, FULL_RANK}, {N, ONE, PIVOTS}, {N, K, OUTPUT}},
     SOLVES, {.mnk = 2}, getrs, check_getrs, factor_lu},
    {"gesv", {{N, N, FULL_RANK | OUTPUT}, {N, ONE, PIVOTS | OUTPUT}, {N, K, OUTPUT}},
     SOLVES, {.nnn = 2.0 / 3, .mnk = 2}, gesv, check_gesv, NULL},
    {"inv", {{N, N, FULL_RANK | OUTPUT}, {N, ONE, PIVOTS | SCRATCH}},
     0, {.nnn = 2}, inv, check_inv, NULL},
    {"geqrf", {{M, N, FULL_RANK | OUTPUT}, {LESSER, ONE, OUTPUT}},
     0, {.mnn = 2, .nnn = -2.0 / 3}, geqrf, check_geqrf, correlate_tall_columns},
    {"ungqr", {{M, N, FULL_RANK | OUTPUT}, {N, ONE, INPUT}},
     NOT_WIDE, {.mnn = 2, .nnn = -2.0 / 3}, ungqr, check_ungqr, factor_qr},
    {"unmqr", {{M, N, FULL_RANK}, {N, ONE, INPUT}, {M, K, SIDED | OUTPUT}},
     NOT_WIDE | HAS_SIDE, {.mnk = 4, .nnk = -2}, unmqr, check_unmqr, factor_qr},
    {"gels", {{M, N, FULL_RANK | SCRATCH}, {GREATER, K, OUTPUT}},
     SOLVES, {.mnn = 2, .nnn = -2.0 / 3, .mnk = 4, .nnk = -1}, gels, check_gels, NULL},
    {"heev", {{N, N, FULL_RANK | REAL_DIAGONAL | CONSUMED}, {K, ONE, VALUES}, {N, K, VECTORS}},
     HAS_UPLO | SPECTRAL, {.nnn = 4.0 / 3, .mn_per_vector = 2}, heev, check_heev, NULL},
    {"hegv", {{N, N, FULL_RANK | REAL_DIAGONAL | CONSUMED}, {N, N, DOMINANT | CONSUMED},
              {K, ONE, VALUES}, {N, K, VECTORS}},
     HAS_UPLO | SPECTRAL, {.nnn = 8.0 / 3, .mn_per_vector = 3}, hegv, check_hegv, NULL},
    {"gesvd", {{M, N, FULL_RANK | CONSUMED}, {LESSER, ONE, VALUES},
               {M, LESSER, VECTORS}, {LESSER, N, VECTORS}},
     SPECTRAL, {.mnn = 4, .nnn = -4.0 / 3, .mn_per_vector = 4}, gesvd, check_gesvd, NULL},
    {"geev", {{N, N, FULL_RANK | CONSUMED}, {N, ONE, VALUES | ALWAYS_COMPLEX},
              {N, N, VECTORS | ALWAYS_COMPLEX}},
     SPECTRAL | UNORDERED | SLOW_PEERS, {.nnn = 10, .mn_per_vector = 15 + 4.0 / 3},
     geev, check_geev, NULL},
    {"unev", {{N, N, FULL_RANK | CONSUMED}, {N, ONE, VALUES | ALWAYS_COMPLEX},
              {N, N, VECTORS | ALWAYS_COMPLEX}},
     SPECTRAL | UNORDERED | SLOW_PEERS, {.nnn = 10, .mn_per_vector = 15},
     unev, check_unev, make_unitary},
    {"gees", {{N, N, FULL_RANK | CONSUMED}, {N, ONE, OUTPUT | ALWAYS_COMPLEX},
              {N, N, OUTPUT}, {N, N, OUTPUT}},
     SLOW_PEERS, {.nnn = 25}, gees, check_gees, NULL},
    {"gehrd", {{N, N, FULL_RANK | OUTPUT}, {N, ONE, OUTPUT}},
     0, {.nnn = 10.0 / 3}, gehrd, check_gehrd, NULL},
    {0},
};
/* clang-format on */
