/* The singular value decomposition, and least squares for any rank. */
#include "svd/svd.h"
#include "api/arguments.h"
#include "api/request.h"

#include <inttypes.h>
#include <math.h>

static void add_singular_values(request *r, matrix *s, matrix a)
{
    add_values(r, "s", s);
    check_shape(&r->call, "s", *s, smaller(a.rows, a.cols), 1);
}

/* `vectors` has them as its columns. */
static void check_vectors(call *c, const char *name, const char *along, matrix vectors,
                          int64_t length, int64_t thin)
{
    check_order_on_cpu(c, thin, CPU_GESVD_ORDER);
    if (vectors.rows != length || (vectors.cols != thin && vectors.cols != length))
        fail(c, LAPILLI_INVALID_ARGUMENT,
             "%s has %" PRId64 " %s of length %" PRId64 "; it must have %" PRId64
             " (thin) or %" PRId64 " (full) of length %" PRId64 ", or be lapilli_none()",
             name, vectors.cols, along, vectors.rows, thin, length, length);
}

lapilli_status lapilli_gesvd(lapilli_queue *queue, lapilli_matrix a, lapilli_matrix s,
                             lapilli_matrix u, lapilli_matrix vh, int32_t *info)
{
    static const routine gesvd = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &gesvd);
    add_matrix(&r, "a", &a, whole_matrix(), READS);
    add_singular_values(&r, &s, a);
    if (!is_none(u)) {
        add_matrix(&r, "u", &u, whole_matrix(), WRITES);
        check_vectors(q.call, "u", "columns", u, a.rows, s.rows);
    }
    if (!is_none(vh)) {
        add_matrix(&r, "vh", &vh, whole_matrix(), WRITES);
        check_vectors(q.call, "vh", "rows", transposed(vh), a.cols, s.rows);
    }
    add_info(&r, &info, WRITES);
    while (next_pass(&r))
        svd(q, a, s, u, adjoint(vh), info);
    return end_request(&r);
}

static cutoff checked_cutoff(call *c, matrix a, double atol, double rtol)
{
    check_order_on_cpu(c, smaller(a.rows, a.cols), CPU_GESVD_ORDER);
    if (!(atol >= 0))
        fail(c, LAPILLI_INVALID_ARGUMENT, "atol is %g; it must be 0 or more", atol);
    if (isnan(rtol))
        fail(c, LAPILLI_INVALID_ARGUMENT, "rtol is NaN; pass a negative number for the default");
    if (rtol < 0)
        rtol = (sqrt((double)a.rows + (double)a.cols) + (double)smaller(a.rows, a.cols) / 2) *
               epsilon_of(a.type);
    return (cutoff){atol, rtol, NULL};
}

lapilli_status lapilli_gelsd(lapilli_queue *queue, lapilli_matrix a, lapilli_matrix b, double rtol,
                             lapilli_matrix s, int32_t *rank, int32_t *info)
{
    static const routine gelsd = {.name = __func__, .inputs = "a or b"};
    request r;
    lane q = begin_request(&r, queue, &gelsd);
    add_matrix(&r, "a", &a, whole_matrix(), READS);
    add_matrix(&r, "b", &b, whole_matrix(), UPDATES);
    check_equal(q.call, "b.rows", b.rows, "the larger of a.rows and a.cols",
                larger(a.rows, a.cols));
    const cutoff negligible = checked_cutoff(q.call, a, 0, rtol);
    if (!is_none(s))
        add_singular_values(&r, &s, a);
    add_counts(&r, "rank", &rank);
    add_info(&r, &info, WRITES);
    while (next_pass(&r))
        least_norm(q, a, b, negligible, s, rank, info);
    return end_request(&r);
}

lapilli_status lapilli_pinv(lapilli_queue *queue, lapilli_matrix a, double atol, double rtol,
                            lapilli_matrix x, int32_t *rank, int32_t *info)
{
    static const routine pinv = {.name = __func__};
    request r;
    lane q = begin_request(&r, queue, &pinv);
    add_matrix(&r, "a", &a, whole_matrix(), READS);
    const cutoff negligible = checked_cutoff(q.call, a, atol, rtol);
    add_matrix(&r, "x", &x, whole_matrix(), WRITES);
    check_shape(q.call, "x", x, a.cols, a.rows);
    add_counts(&r, "rank", &rank);
    add_info(&r, &info, WRITES);
    while (next_pass(&r))
        pseudoinverse(q, a, negligible, x, rank, info);
    return end_request(&r);
}
