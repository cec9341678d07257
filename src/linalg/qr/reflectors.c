#include "linalg/qr/reflectors.h"

#include "linalg/blas/blas.h"
#include "linalg/panel/panel.h"
#include "linalg/qr/cpu/small.h"
#include "linalg/qr/cpu/ungqr.h"
#include "linalg/qr/operations.h"
#include "linalg/qr/qr.h"
#include "linalg/qr/tuning.h"

/* The rows of a piece, which keep it aligned; or all, if it would be one of only two. Pieces cost
 * time, so they need be no shorter than those of the longest sum. */
static int64_t rows_of_piece(stream_context q, int64_t rows, int64_t longest, matrix c)
{
    const sum_rule rule = c.batch > 1 ? qr_tuning_for(q).batch_sums : qr_tuning_for(q).sums;
    if (is_empty(c) || !on_gpu(q))
        return rows;
    const int64_t affordable = smaller(rule.most_pieces, rule.most_entries / (c.rows * c.cols));
    const int64_t count = smaller(rows / rule.least_rows, affordable * rows / longest);
    return count > 2 ? rows / count / 4 * 4 : rows;
}

/* The reflectors of a panel whose rows are alike have equal entries. In a sum of equal terms the
 * rounding errors are equal too, so they grow with its length, and not with the root of that. */
void inner_products(stream_context q, matrix x, matrix v, int64_t longest, matrix c)
{
    const int64_t each = rows_of_piece(q, x.rows, longest, c);
    if (each == x.rows) {
        gemm(q, 1, adjoint(x), v, 0, c);
        return;
    }
    const int64_t count = x.rows / each, whole = count * each;
    if (c.batch > 1) {
        for (int64_t i = 0; i < whole; i += each) {
            const int64_t end = i + each < whole ? i + each : x.rows;
            gemm(q, 1, adjoint(row_range(x, i, end)), row_range(v, i, end), i > 0, c);
        }
        return;
    }
    const size_t mark = scratch_mark(q);
    const matrix of_x = lapilli_batch(row_range(x, 0, each), count, each * x.row_stride);
    const matrix of_v = lapilli_batch(row_range(v, 0, each), count, each * v.row_stride);
    const matrix pieces = carve_matrix(q, of_v, c.rows, c.cols);
    gemm(q, 1, adjoint(of_x), of_v, 0, pieces);
    ENQUEUE(q, qr->gpu->add_pieces, pieces, row_range(x, whole, x.rows),
            row_range(v, whole, v.rows), c, NULL);
    release_scratch(q, mark);
}

static matrix written_out(stream_context q, matrix panel)
{
    const matrix v = carve_matrix(q, panel, panel.rows, panel.cols);
    embed(in_scratch(q), strictly(LAPILLI_LOWER), panel, true, v);
    return v;
}

/* Given W = D V^H C. */
static void finish_reflection(stream_context q, block_reflector h, matrix w, matrix c)
{
    if (h.v.cols > 1)
        trsm(in_scratch(q), LAPILLI_LEFT, h.uplo, LAPILLI_UNIT, 1, for_all_of(c, h.scaled), w);
    gemm(q, -1, for_all_of(c, h.v), w, 1, c);
}

/* W = D V^H C */
static matrix scaled_products(stream_context q, block_reflector h, matrix c)
{
    const matrix w = carve_matrix(q, c, h.v.cols, c.cols);
    gemm(in_scratch(q), 1, adjoint(for_all_of(c, h.v)), c, 0, w);
    ENQUEUE(q, qr->multiply_rows, for_all_of(c, h.tau), w);
    return w;
}

void reflect(stream_context q, block_reflector h, matrix c)
{
    if (is_empty(c))
        return;
    const size_t mark = scratch_mark(q);
    finish_reflection(q, h, scaled_products(q, h, c), c);
    release_scratch(q, mark);
}

/* Below the diagonal of V^H A, the entries of R meet only zeros. So one product gives G and W. */
block_reflector merge_and_reflect(stream_context q, matrix a, matrix tau)
{
    const int64_t width = tau.rows;
    block_reflector h = {written_out(q, column_range(a, 0, width)), conjugated(tau),
                         .uplo = LAPILLI_LOWER};
    const matrix both = scaled_products(q, h, a);
    h.scaled = column_range(both, 0, width);
    finish_reflection(q, h, column_range(both, width, a.cols), column_range(a, width, a.cols));
    return h;
}

static int64_t block_width(stream_context q, matrix tau, matrix c)
{
    return smaller(panel_width(q, qr_tuning_for(q).apply_q, c), tau.rows);
}

/* Up to `width` reflectors from number j on, in scratch. */
static block_reflector merge_from(stream_context q, bool adjoint_of_h, matrix a, matrix tau,
                                  int64_t j, int64_t width)
{
    tau = row_range(tau, j, smaller(j + width, tau.rows));
    const matrix v = written_out(q, block(a, j, j, a.rows - j, tau.rows));
    const block_reflector h = {v, adjoint_of_h ? conjugated(tau) : tau,
                               carve_matrix(q, a, v.cols, v.cols),
                               adjoint_of_h ? LAPILLI_LOWER : LAPILLI_UPPER};
    inner_products(in_scratch(q), v, v, a.rows, h.scaled);
    ENQUEUE(q, qr->multiply_rows, h.tau, h.scaled);
    return h;
}

void apply_by_blocks(stream_context q, bool adjoint_of_q, matrix reflectors, matrix tau,
                     int64_t width, matrix c)
{
    const size_t mark = scratch_mark(q);
    const int64_t last = (tau.rows - 1) / width * width;
    for (int64_t done = 0; done <= last; done += width) {
        const int64_t j = adjoint_of_q ? done : last - done;
        reflect(q, merge_from(q, adjoint_of_q, reflectors, tau, j, width), row_range(c, j, c.rows));
        release_scratch(q, mark);
    }
}

/* They are copied if C is about to take their place, or if they are not stored by columns. */
static void reflect_slices(stream_context q, matrix reflectors, matrix tau, q_product product,
                           matrix c)
{
    const size_t mark = scratch_mark(q);
    matrix v = column_range(reflectors, 0, tau.rows);
    if (product == Q_ITSELF || v.row_stride != 1) {
        const matrix given = v;
        v = carve_matrix(q, v, v.rows, v.cols);
        copy(in_scratch(q), strictly(LAPILLI_LOWER), given, v);
    }
    ENQUEUE(q, qr->gpu->sliced_unmqr, v, tau, product, c,
            panel_tuning_for(q, c.type).pipeline.threads, q.veto);
    release_scratch(q, mark);
}

void apply_q(stream_context q, lapilli_side side, lapilli_op op, matrix reflectors, matrix tau,
             matrix c)
{
    if (is_empty(c) || is_empty(tau))
        return;
    /* The right side is the left one transposed, and Q^T is the adjoint of conj(Q). */
    bool transposes = (op != LAPILLI_PLAIN) != (side == LAPILLI_RIGHT);
    if ((transposes != (op == LAPILLI_ADJOINT)) != is_conjugated(c)) {
        reflectors = conjugated(reflectors);
        tau = conjugated(tau);
    }
    c = unconjugated(side == LAPILLI_RIGHT ? transposed(c) : c);
    if (is_narrow_batch(q, c) || is_flat(q, c)) {
        ENQUEUE(q, qr->gpu->batched_unmqr, reflectors, tau, transposes, c, q.veto);
        return;
    }
    if (c.rows * c.cols <= qr_tuning_for(q).unmqr_work / tau.rows) {
        void *work = borrow(on_host(q), cpu_small_unmqr_work_bytes(tau, c));
        if (is_working(q.call))
            cpu_small_unmqr(q.stream, transposes ? LAPILLI_ADJOINT : LAPILLI_PLAIN, reflectors, tau,
                            c, q.veto, work);
        return;
    }
    if (is_one_launch(q, qr_tuning_for(q).apply_q, c)) {
        reflect_slices(q, reflectors, tau, transposes ? Q_ADJOINT_TIMES_C : Q_TIMES_C, c);
        return;
    }
    apply_by_blocks(q, transposes, reflectors, tau, block_width(q, tau, c), c);
}

/* Replaces columns `begin` to `end` - 1 by those of the identity. */
static void set_unit_columns(stream_context q, matrix a, int64_t begin, int64_t end)
{
    fill(q, whole_matrix(), 0, block(a, 0, begin, begin, end - begin));
    set_identity(q, block(a, begin, begin, a.rows - begin, end - begin));
}

/* From the last block to the first, so that each touches only the corner that it starts. */
void form_q(stream_context q, matrix a, matrix tau)
{
    if (is_one_launch(q, qr_tuning_for(q).apply_q, a)) {
        reflect_slices(q, a, tau, Q_ITSELF, a);
        return;
    }
    if (is_narrow_batch(q, a)) {
        const matrix reflectors = carve_matrix(q, a, a.rows, tau.rows);
        copy(q, strictly(LAPILLI_LOWER), column_range(a, 0, tau.rows), reflectors);
        set_identity(q, a);
        apply_q(q, LAPILLI_LEFT, LAPILLI_PLAIN, reflectors, tau, a);
        return;
    }
    set_unit_columns(q, a, tau.rows, a.cols);
    if (is_empty(tau))
        return;
    if (is_conjugated(a)) {
        a = conjugated(a);
        tau = conjugated(tau);
    }
    if (a.rows <= qr_tuning_for(q).ungqr_rows && !is_empty(a)) {
        const panel_work work = carve_panel_work(q, qr_tuning_for(q).apply_q, a);
        if (is_working(q.call))
            keep_status(q.call, cpu_ungqr(q.stream, a, tau, q.veto, work));
        return;
    }
    /* Q is the less orthogonal the more of its order one block takes. */
    int64_t width = smaller(block_width(q, tau, a), larger(a.rows / 256, 1) * 32);
    const size_t mark = scratch_mark(q);
    for (int64_t j = (tau.rows - 1) / width * width; j >= 0; j -= width) {
        const block_reflector h = merge_from(q, false, a, tau, j, width);
        set_unit_columns(q, a, j, j + h.v.cols);
        reflect(q, h, split(a, j).a22);
        release_scratch(q, mark);
    }
}
