#include "linalg/least_squares/scaled_qr.h"

#include "core/transfer/transfer.h"
#include "linalg/blas/blas.h"
#include "linalg/blas/out_of_core.h"
#include "linalg/norm/norm.h"
#include "linalg/out_of_core/transit.h"
#include "linalg/qr/out_of_core.h"
#include "linalg/qr/qr.h"

matrix carve_doubles(stream_context q, matrix a, int64_t count)
{
    double *data = carve(q, (size_t)(a.batch * count) * sizeof(double));
    return lapilli_batch(lapilli_matrix_of(data, 1, count, 1), a.batch, count);
}

located carve_located(stream_context q, bool in_host_memory, matrix like, int64_t rows,
                      int64_t cols)
{
    return in_host_memory ? (located){carve_matrix(on_host(q), like, rows, cols), PAGEABLE}
                          : on_device(carve_matrix(q, like, rows, cols));
}

void find_column_exponents(stream_context q, matrix a, scaling s)
{
    enum { LONG = 16384 }; /* find_exponents gives a column to one block, and norms to several */
    const size_t mark = scratch_mark(q);
    if (a.rows > LONG && a.cols > 0 && !s.rows.exponents && !is_cpu(q.call->queue->device)) {
        const matrix largest = carve_doubles(q, a, a.cols);
        norms_of_columns(in_scratch(q), LARGEST_PART, whole_matrix(), a, largest);
        a = largest;
    }
    find_exponents(q, whole_matrix(), a, s);
    release_scratch(q, mark);
}

void factor_scaled(stream_context q, scaled_qr *f, bool out_of_core)
{
    const located copy = rows_in(f->factors, f->padding, f->factors.view.rows);
    f->removed = carve_powers(q, copy.view, f->order);
    f->tau = carve_matrix(q, copy.view, f->order, 1);
    fill_located(q, whole_matrix(), 0, rows_in(f->factors, 0, f->padding));
    for (transit t = begin_transit(q, whole_matrix(), f->tall, copy); next_columns(&t);) {
        const scaling s = {.cols = powers_from(f->removed, t.first)};
        find_column_exponents(q, t.in, s);
        rescale(q, whole_matrix(), t.in, s, t.out);
    }
    if (out_of_core) {
        int32_t *ignored = carve(q, sizeof *ignored); /* the exponents show NaN and Inf */
        ENQUEUE(q, clear, ignored, sizeof *ignored);
        out_of_core_geqrf(q, f->factors, f->tau, ignored);
    } else {
        qr_of_finite(q, f->factors.view, f->tau);
    }
}

void load_triangle(stream_context q, const scaled_qr *f, powers columns, matrix to)
{
    const region upper = triangle(LAPILLI_UPPER);
    fill(q, strictly(LAPILLI_LOWER), 0, to);
    for (transit t = begin_transit(q, upper, triangle_of(f), on_device(to)); next_columns(&t);)
        rescale(q, t.part, t.in, (scaling){.cols = powers_from(columns, t.first)}, t.out);
}

void solve_by_qr(stream_context q, bool with_adjoint, located factors, matrix tau, located b)
{
    if (is_near(factors) && is_near(b))
        qr_solve(q, with_adjoint, factors.view, tau, b.view);
    else
        out_of_core_qr_solve(q, with_adjoint, factors, tau, b);
}

void multiply_by_q(stream_context q, lapilli_op op, const scaled_qr *f, located c)
{
    if (is_near(f->factors) && is_near(c))
        qr_multiply(q, op, f->factors.view, f->tau, c.view);
    else
        out_of_core_unmqr(q, op, f->factors, f->tau, c);
}

void solve_with_r(stream_context q, bool with_adjoint, const scaled_qr *f, matrix b)
{
    const lapilli_uplo uplo = with_adjoint ? LAPILLI_LOWER : LAPILLI_UPPER;
    located r = triangle_of(f);
    r.view = with_adjoint ? adjoint(r.view) : r.view;
    if (is_near(r))
        trsm(q, LAPILLI_LEFT, uplo, LAPILLI_NON_UNIT, 1, for_all_of(b, r.view), b);
    else
        out_of_core_trsm(q, LAPILLI_LEFT, uplo, LAPILLI_NON_UNIT, 1, r, on_device(b), NULL);
}

void multiply(stream_context q, matrix a, located b, located c)
{
    if (is_near(b) && is_near(c))
        gemm(q, 1, for_all_of(b.view, a), b.view, 0, c.view);
    else
        out_of_core_gemm(q, 1, on_device(a), b, 0, c);
}
