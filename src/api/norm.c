/* Norms and condition estimates. */
#include "norm/norm.h"
#include "api/arguments.h"
#include "api/request.h"
#include "blas/blas.h"
#include "factor/cholesky.h"
#include "factor/lu.h"

static lapilli_status norm_of_part(request *r, lane q, lapilli_norm norm, lapilli_uplo part,
                                   lapilli_diag diag, matrix a, double *result)
{
    check_norm(q.call, norm);
    add_matrix(r, "a", &a, band_of(part, diag), READS);
    add_numbers(r, "result", &result, WRITES);
    while (next_pass(r))
        triangular_norm(q, norm, part, diag, a, result);
    return end_request(r);
}

lapilli_status lapilli_lange(lapilli_queue *queue, lapilli_norm norm, lapilli_matrix a,
                             double *result)
{
    static const routine lange = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &lange);
    return norm_of_part(&r, q, norm, LAPILLI_FULL, LAPILLI_NON_UNIT, a, result);
}

lapilli_status lapilli_lantr(lapilli_queue *queue, lapilli_norm norm, lapilli_uplo uplo,
                             lapilli_diag diag, lapilli_matrix a, double *result)
{
    static const routine lantr = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &lantr);
    check_uplo(q.call, uplo);
    check_diag(q.call, diag);
    return norm_of_part(&r, q, norm, uplo, diag, a, result);
}

lapilli_status lapilli_lanhe(lapilli_queue *queue, lapilli_norm norm, lapilli_uplo uplo,
                             lapilli_matrix a, double *result)
{
    static const routine lanhe = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &lanhe);
    check_norm(q.call, norm);
    check_uplo(q.call, uplo);
    add_matrix(&r, "a", &a, triangle(uplo), READS);
    check_square(q.call, "a", a);
    add_numbers(&r, "result", &result, WRITES);
    while (next_pass(&r))
        hermitian_norm(q, norm, uplo, a, result);
    return end_request(&r);
}

/* ---- Condition estimates -------------------------------------------------------------------- */

/* Exchanges change no norm, so the pivots are not needed. */
static void by_lu(lane q, const factored *a, bool with_adjoint, matrix x)
{
    solve_with_triangles(q, with_adjoint ? LAPILLI_ADJOINT : LAPILLI_PLAIN, a->factors, x);
}

static void by_cholesky(lane q, const factored *a, bool with_adjoint, matrix x)
{
    (void)with_adjoint;
    cholesky_solve(q, a->uplo, a->factors, x);
}

static void by_triangle(lane q, const factored *a, bool with_adjoint, matrix x)
{
    trsm(q, LAPILLI_LEFT, with_adjoint ? flipped(a->uplo) : a->uplo, a->diag, 1,
         with_adjoint ? adjoint(a->factors) : a->factors, x);
}

static lapilli_status condition_from(request *r, lane q, lapilli_norm norm, const char *name,
                                     factored a, const double *a_norm, double *rcond)
{
    double *norms = (double *)a_norm;
    check_operator_norm(q.call, norm);
    add_matrix(r, name, &a.factors, band_of(a.uplo, a.diag), READS);
    check_square(q.call, name, a.factors);
    add_numbers(r, "a_norm", &norms, READS);
    add_numbers(r, "rcond", &rcond, WRITES);
    if (rcond && a_norm == rcond)
        fail(q.call, LAPILLI_INVALID_ARGUMENT, "a_norm and rcond overlap; pass two arrays");
    while (next_pass(r))
        estimate_condition(q, norm, &a, norms, rcond);
    return end_request(r);
}

lapilli_status lapilli_gecon(lapilli_queue *queue, lapilli_norm norm, lapilli_matrix factors,
                             const double *a_norm, double *rcond)
{
    static const routine gecon = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &gecon);
    factored a = {by_lu, factors, LAPILLI_FULL, LAPILLI_NON_UNIT};
    return condition_from(&r, q, norm, "factors", a, a_norm, rcond);
}

lapilli_status lapilli_pocon(lapilli_queue *queue, lapilli_uplo uplo, lapilli_matrix factor,
                             const double *a_norm, double *rcond)
{
    static const routine pocon = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &pocon);
    check_uplo(q.call, uplo);
    factored a = {by_cholesky, factor, uplo, LAPILLI_NON_UNIT};
    return condition_from(&r, q, LAPILLI_ONE_NORM, "factor", a, a_norm, rcond);
}

lapilli_status lapilli_trcon(lapilli_queue *queue, lapilli_norm norm, lapilli_uplo uplo,
                             lapilli_diag diag, lapilli_matrix a, double *rcond)
{
    static const routine trcon = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &trcon);
    check_operator_norm(q.call, norm);
    check_uplo(q.call, uplo);
    check_diag(q.call, diag);
    add_matrix(&r, "a", &a, band_of(uplo, diag), READS);
    check_square(q.call, "a", a);
    add_numbers(&r, "rcond", &rcond, WRITES);
    while (next_pass(&r)) {
        double *a_norm = carve(q, (size_t)a.batch * sizeof(double));
        triangular_norm(q, norm, uplo, diag, a, a_norm);
        estimate_condition(q, norm, &(factored){by_triangle, a, uplo, diag}, a_norm, rcond);
    }
    return end_request(&r);
}
