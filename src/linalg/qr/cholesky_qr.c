/* A panel too tall for the device's fast memory would be read once for each of its columns.
 * Cholesky QR reads it a few times in all, and the Householder form can be rebuilt from its Q
 * (Ballard and others, "Reconstructing Householder vectors from tall-skinny QR").
 *
 * That Q is orthonormal only if the columns are nearly orthogonal to begin with. Rounds with a
 * shifted Gram matrix make them so (Fukaya and others, "Shifted Cholesky QR"). Each keeps A = X R
 * to working precision, so whatever X they leave, Householder's method can still finish. */
#include "core/outcomes.h"
#include "linalg/blas/blas.h"
#include "linalg/cholesky/cholesky.h"
#include "linalg/panel/panel.h"
#include "linalg/qr/operations.h"
#include "linalg/qr/qr.h"
#include "linalg/qr/tuning.h"

/* Uniform entries take one round, and a lost rank two or three. */
enum { MOST_ROUNDS = 4 };

static gram_verdict carve_verdict(stream_context q)
{
    const int pieces = (int)qr_tuning_for(q).tall_pieces;
    int32_t *words = carve(q, (size_t)(4 + pieces) * sizeof *words);
    return (gram_verdict){words, words + 1, words + 2, words + 4, pieces};
}

/* The lower triangle of X^H X. It has few tiles, so the rows are cut into a batch of pieces. */
static void gram_matrix(stream_context q, matrix x, matrix parts, matrix gram)
{
    const int64_t each = x.rows / parts.batch / 4 * 4;
    const matrix pieces = lapilli_batch(row_range(x, 0, each), parts.batch, each * x.row_stride);
    const matrix rest = row_range(x, parts.batch * each, x.rows);
    herk(q, LAPILLI_LOWER, 1, adjoint(pieces), 0, parts);
    ENQUEUE(q, qr->gpu->add_pieces, parts, rest, rest, gram, q.veto);
}

/* A = X R, with X in A's place, and a verdict on its Gram matrix.
 *
 * If half the shift makes that matrix definite, the whole one keeps the next X near 1 in norm, and
 * so the errors small beside A. The move on the diagonal parts columns that depend on others
 * exactly, which rounding may never do. A panel with heavy rows on top takes no round, since only
 * Householder's method keeps the digits of its light ones. */
static void precondition(stream_context q, matrix x, matrix r, matrix gram, gram_verdict verdict)
{
    const size_t mark = scratch_mark(q);
    const int64_t n = x.cols;
    const matrix parts = carve_matrix(q, lapilli_batch(r, verdict.pieces, 0), n, n);
    const matrix shifted = carve_matrix(q, lapilli_batch(r, 2, 0), n, n);
    const matrix factor = adjoint(member_range(shifted, 0, 1));
    const stream_context open = unless(verdict.is_settled, q);
    fill(q, whole_matrix(), 0, parts);
    ENQUEUE(q, qr->gpu->replace_zero_columns, x, r);
    for (int round = 0;; round++) {
        gram_matrix(round == 0 ? q : open, x, parts, gram);
        ENQUEUE(q, qr->gpu->judge_gram, gram, shifted, verdict);
        if (round == MOST_ROUNDS || are_seen_zero(q, verdict.rejected, 1))
            break;
        cholesky(q, LAPILLI_LOWER, shifted, verdict.failed);
        ENQUEUE(q, qr->gpu->begin_round, round == 0, gram, x, r, verdict);
        trsm(open, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, factor, x);
        trmm(open, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, factor, r);
    }
    release_scratch(q, mark);
}

/* Q - S = L U, by halves, with R = S R and tau as the backend's signed_lu gives them. */
static void signed_lu(stream_context q, matrix top, matrix tau, matrix r)
{
    if (top.rows <= SIGNED_LU_ORDER) {
        ENQUEUE(q, qr->gpu->signed_lu, top, tau, r);
        return;
    }
    int64_t order = half(top.rows);
    quadrants p = split(top, order);
    signed_lu(q, p.a11, row_range(tau, 0, order), row_range(r, 0, order));
    trsm(q, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_UNIT, 1, p.a11, p.a12);
    trsm(q, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, p.a11, p.a21);
    gemm(q, -1, p.a21, p.a12, 1, p.a22);
    signed_lu(q, p.a22, row_range(tau, order, tau.rows), row_range(r, order, r.rows));
}

/* The Householder form of X = Q L^H, from the Cholesky factor of its Gram matrix. Only the top of Q
 * is formed. */
static void reconstruct(stream_context q, matrix x, matrix l, matrix tau)
{
    const stream_context always = in_scratch(q);
    const int64_t n = x.cols;
    const matrix top = row_range(x, 0, n), below = row_range(x, n, x.rows);
    const matrix lu = carve_matrix(q, x, n, n), r = carve_matrix(q, x, n, n);
    const matrix new_tau = carve_matrix(q, x, n, 1), divisor = carve_matrix(q, x, n, n);
    copy(always, whole_matrix(), top, lu);
    trsm(always, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, adjoint(l), lu);
    embed(always, triangle(LAPILLI_UPPER), adjoint(l), false, r);
    copy(always, whole_matrix(), r, divisor);
    signed_lu(always, lu, new_tau, r);
    trmm(always, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, lu, divisor);

    trsm(q, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, divisor, below); /* V = Q U^-1 */
    copy(q, strictly(LAPILLI_LOWER), lu, top);
    copy(q, triangle(LAPILLI_UPPER), r, top);
    copy(q, whole_matrix(), new_tau, tau);
}

static void factor_one(stream_context q, matrix a, matrix tau)
{
    const int64_t n = a.cols;
    const gram_verdict verdict = carve_verdict(q);
    const matrix r = carve_matrix(q, a, n, n), gram = carve_matrix(q, a, n, n);
    precondition(q, a, r, gram, verdict);

    const panel_work work = carve_panel_work(q, qr_tuning_for(q).panels, a);
    ENQUEUE(q, qr->geqrf, a, tau, verdict.accepted, work);
    cholesky(q, LAPILLI_LOWER, gram, verdict.failed);
    reconstruct(unless(verdict.rejected, q), a, gram, tau);

    const matrix top = row_range(a, 0, n);
    trmm(q, LAPILLI_LEFT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1, top, r);
    copy(q, triangle(LAPILLI_UPPER), r, top);
}

void cholesky_qr(stream_context q, matrix panel, matrix tau)
{
    for (int64_t k = 0; k < panel.batch; k++) {
        const size_t mark = scratch_mark(q);
        const matrix a = member_range(panel, k, k + 1), own_tau = member_range(tau, k, k + 1);
        if (is_pointer_batch(a)) { /* which cannot be cut into a batch of pieces */
            const matrix x = carve_like(q, a);
            copy(q, whole_matrix(), a, x);
            factor_one(q, x, own_tau);
            copy(q, whole_matrix(), x, a);
        } else {
            factor_one(q, a, own_tau);
        }
        release_scratch(q, mark);
    }
}
