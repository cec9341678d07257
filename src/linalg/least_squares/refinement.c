#include "linalg/least_squares/refinement.h"

#include "core/transfer/transfer.h"
#include "linalg/blas/blas.h"
#include "linalg/least_squares/operations.h"
#include "linalg/qr/qr.h"
#include "linalg/spectral/tuning.h"

/* Some rows at a time, so that their copies stay small beside A. */
static int64_t rows_at_a_time(stream_context q, matrix tall, int64_t least)
{
    enum { SHARE = 16, LEAST_SHARE = 256 };
    const int64_t row_bytes = tall.batch * tall.cols * element_size(tall.type);
    const int64_t rows =
        larger(spectral_tuning_for(q).sub_batch_bytes / row_bytes, tall.rows / SHARE);
    const int64_t in_room = larger(q.call->room / 8 / row_bytes, tall.rows / LEAST_SHARE);
    return smaller(larger(smaller(rows, in_room), least), tall.rows);
}

void load_scaled(stream_context q, located from, scaling s, matrix to)
{
    if (!is_near(from))
        transfer(q, whole_matrix(), from, on_device(to));
    rescale(q, whole_matrix(), is_near(from) ? from.view : to, s, to);
}

/* `to` = the scaled matrix's rows from `top` on. */
static void load_rows(stream_context q, const scaled_qr *f, powers of_rows, int64_t top, matrix to)
{
    load_scaled(q, rows_in(f->tall, top, top + to.rows),
                (scaling){powers_from(of_rows, top), f->removed}, to);
}

/* C = A V, without the rounding of sums that cancel. Floats are multiplied in double. Doubles are
 * split so that the product of their high parts is exact (Ozaki and others, "Error-free
 * transformations of matrix multiplication"). A is overwritten. */
static void multiply_accurately(stream_context q, matrix a, matrix v, matrix c)
{
    const size_t mark = scratch_mark(q);
    matrix like = a;
    like.type = in_double_precision(a.type);
    const matrix a1 = carve_matrix(q, like, a.rows, a.cols);
    const matrix v1 = carve_matrix(q, like, v.rows, v.cols);
    if (is_single(a.type)) {
        const matrix wide = carve_matrix(q, like, c.rows, c.cols);
        copy(q, whole_matrix(), a, a1);
        copy(q, whole_matrix(), v, v1);
        gemm(q, 1, a1, v1, 0, wide);
        copy(q, whole_matrix(), wide, c);
    } else {
        const int bits = (DBL_MANT_DIG - 4 - ilogb((double)a.cols)) / 2;
        const matrix v2 = carve_matrix(q, like, v.rows, v.cols);
        const scaling of_a = {.rows = carve_powers(q, a, a.rows)};
        find_row_exponents(q, whole_matrix(), a, of_a, 0);
        copy(q, whole_matrix(), v, v2);
        ENQUEUE(q, least_squares->split_entries, a, of_a, bits, a1);
        ENQUEUE(q, least_squares->split_entries, v2, (scaling){0}, bits, v1);
        gemm(q, 1, a1, v1, 0, c);
        gemm(q, 1, a1, v2, 1, c);
        gemm(q, 1, a, v, 1, c);
    }
    release_scratch(q, mark);
}

void factor_again(stream_context q, const scaled_qr *f, scaling s, matrix right, matrix r)
{
    const size_t mark = scratch_mark(q);
    const int64_t m = f->tall.view.rows, n = r.cols;
    const int64_t step = rows_at_a_time(q, f->tall.view, n);
    const matrix stack = carve_matrix(q, r, step < m ? n + step : m, n);
    const matrix room = carve_matrix(q, r, step, right.cols), tau = carve_matrix(q, r, n, 1);
    for (int64_t top = 0, held = 0; top < m && !q.call->status; top += step, held = n) {
        const matrix next = block(stack, held, 0, smaller(step, m - top), n);
        const matrix rows = is_empty(right) ? next : row_range(room, 0, next.rows);
        load_rows(q, f, s.rows, top, rows);
        if (!is_empty(right)) {
            rescale(q, whole_matrix(), rows, (scaling){.cols = s.cols}, rows);
            multiply_accurately(q, rows, right, next);
        }
        qr_of_finite(q, row_range(stack, 0, held + next.rows), tau);
        fill(q, strictly(LAPILLI_LOWER), 0, row_range(stack, 0, n));
    }
    copy(q, whole_matrix(), row_range(stack, 0, n), r);
    release_scratch(q, mark);
}

void subtract_products(stream_context q, const scaled_qr *f, matrix x, matrix d, matrix r, matrix h)
{
    const matrix tall = f->tall.view;
    const size_t mark = scratch_mark(q);
    const int64_t step = rows_at_a_time(q, tall, 1);
    const matrix room = carve_matrix(q, f->tau, step, tall.cols);
    for (int64_t top = 0; top < tall.rows && !q.call->status; top += step) {
        const int64_t end = smaller(top + step, tall.rows);
        const matrix rows = row_range(room, 0, end - top);
        load_rows(q, f, (powers){0}, top, rows);
        gemm(q, -1, for_all_of(x, rows), x, 1, row_range(d, top, end));
        if (!is_empty(r))
            gemm(q, -1, adjoint(for_all_of(x, rows)), row_range(r, top, end), top > 0, h);
    }
    release_scratch(q, mark);
}
