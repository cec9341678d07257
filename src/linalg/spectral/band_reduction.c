/* A panel is only as wide as the band, which is too shallow for a fast update. So the updates of
 * many panels are kept as a product, and made together. */
#include "linalg/spectral/band_reduction.h"

#include "linalg/blas/blas.h"
#include "linalg/panel/panel.h"
#include "linalg/qr/operations.h"
#include "linalg/qr/qr.h"
#include "linalg/qr/reflectors.h"
#include "linalg/qr/tuning.h"
#include "linalg/spectral/tuning.h"

/* What is left to reduce: A - X Y^H, with the first `depth` columns of X and Y. */
typedef struct rest {
    matrix a, x, y;
    int64_t depth;
    int64_t longest; /* the rows at the start */
    bool is_lower;   /* A is up to date only as far above its diagonal as hemm reads */
} rest;

static rest adjoint_rest(rest r)
{
    return (rest){adjoint(r.a), r.y, r.x, r.depth, r.longest, r.is_lower};
}

static rest without_rows(rest r, int64_t count)
{
    r.a = row_range(r.a, count, r.a.rows);
    r.x = row_range(r.x, count, r.x.rows);
    return r;
}

static rest without_columns(rest r, int64_t count)
{
    return adjoint_rest(without_rows(adjoint_rest(r), count));
}

static matrix pending(rest r, matrix factor)
{
    return column_range(factor, 0, r.depth);
}

static int64_t wanted_depth(stream_context q, matrix a)
{
    const spectral_tuning t = spectral_tuning_for(q);
    const int64_t step = (int64_t)2 * BANDWIDTH;
    return smaller(larger(smaller(a.rows, a.cols) / t.band_share / step, 1) * step, t.band_depth);
}

static rest start_reduction(stream_context q, matrix a)
{
    const int64_t depth = smaller(wanted_depth(q, a), 2 * a.cols);
    const matrix x = carve_matrix(q, a, a.rows, depth);
    return (rest){a, x, carve_matrix(q, a, a.cols, depth), .longest = a.rows};
}

/* Makes the pending update in the first columns. */
static void update_columns(stream_context q, rest r, int64_t count)
{
    gemm(q, -1, pending(r, r.x), adjoint(row_range(pending(r, r.y), 0, count)), 1,
         column_range(r.a, 0, count));
}

static matrix next_columns(rest r, matrix factor, int64_t count)
{
    return column_range(factor, r.depth, r.depth + count);
}

/* P = A V. Its blocks must run at once to share the cache, unless there are too many anyway. */
static void multiply_by_lower(stream_context q, matrix a, matrix v, matrix p)
{
    enum { MANY_PARTS = 8 };
    const int64_t tiles = larger(pieces_in(a.rows, HEMM_TILE), 1);
    const int64_t at_once = q.call->multiprocessors / tiles;
    const int64_t count = smaller(at_once > 0 ? at_once : MANY_PARTS, tiles);
    const matrix parts =
        count > 1 ? carve_matrix(q, lapilli_batch(p, count, 0), p.rows, p.cols) : p;
    ENQUEUE(q, spectral->gpu->hemm, a, v, parts);
    if (count > 1)
        ENQUEUE(q, qr->gpu->add_pieces, parts, row_range(a, 0, 0), row_range(v, 0, 0), p, NULL);
}

/* Factors the first columns, which are up to date. The rest then needs the update V P^H, and if it
 * is Hermitian also P V^H: these become the next columns of X and Y. */
static rest reflect_columns(stream_context q, rest r, matrix tau, bool hermitian, panel_work work)
{
    const matrix panel = column_range(r.a, 0, smaller(BANDWIDTH, r.a.cols));
    const int64_t width = tau.rows;
    qr_of_leaf(q, panel, tau, work);
    r = without_columns(r, panel.cols);
    if (r.a.cols == 0)
        return r;

    const size_t mark = scratch_mark(q);
    const matrix c = carve_matrix(q, r.x, r.depth + width, width);
    band_update u = {next_columns(r, r.x, width), next_columns(r, r.y, width), tau,
                     .gram = row_range(c, r.depth, c.rows)};
    embed(q, strictly(LAPILLI_LOWER), column_range(panel, 0, width), true, u.v);
    inner_products(q, column_range(r.x, 0, c.rows), u.v, r.longest, c);
    if (r.is_lower)
        multiply_by_lower(q, r.a, u.v, u.p);
    else
        inner_products(q, r.a, u.v, r.longest, u.p);
    gemm(q, -1, pending(r, r.y), row_range(c, 0, r.depth), 1, u.p); /* P = A^H V - Y X^H V */
    r.depth += width;
    if (hermitian) {
        u.overlap = carve_matrix(q, c, width, width);
        inner_products(q, u.v, u.p, r.longest, u.overlap);
        u.p_again = next_columns(r, r.x, width);
        u.v_again = next_columns(r, r.y, width);
        r.depth += width;
    }
    ENQUEUE(q, spectral->gpu->finish_update, u);
    release_scratch(q, mark);
    return r;
}

static matrix next_entries(matrix tau, int64_t first)
{
    return row_range(tau, first, smaller(first + BANDWIDTH, tau.rows));
}

/* ---- Hermitian ------------------------------------------------------------------------------ */

/* It must hold until the next update. */
static bool suits_hemm(stream_context q, matrix a)
{
    const int64_t least = spectral_tuning_for(q).hemm_order;
    return least > 0 && a.rows - wanted_depth(q, a) / 2 > least && a.batch == 1 &&
           !is_complex(a.type);
}

/* The lower triangle by strips, each of which is then mirrored as far as that is read. */
static void update_hermitian(stream_context q, rest r)
{
    while (r.a.cols > 0) {
        const int64_t width = smaller(spectral_tuning_for(q).band_strip, r.a.cols);
        const quadrants p = split(r.a, width);
        update_columns(q, r, width);
        const int64_t reach = r.is_lower ? smaller(HEMM_TILE, p.a21.rows) : p.a21.rows;
        copy(q, whole_matrix(), adjoint(row_range(p.a21, 0, reach)), column_range(p.a12, 0, reach));
        r = without_columns(without_rows(r, width), width);
    }
}

void reduce_hermitian_to_band(stream_context q, matrix a, matrix tau)
{
    if (is_empty(tau))
        return;
    const size_t mark = scratch_mark(q);
    const panel_work work = carve_panel_work(q, qr_tuning_for(q).panels, a);
    rest r = start_reduction(q, a);
    r.is_lower = suits_hemm(q, a);
    for (int64_t j = 0; j < tau.rows; j += BANDWIDTH) {
        update_columns(q, r, BANDWIDTH);
        r = reflect_columns(q, without_rows(r, BANDWIDTH), next_entries(tau, j), true, work);
        if (r.depth >= wanted_depth(q, r.a) || r.a.rows <= BANDWIDTH) {
            update_hermitian(q, r);
            if (r.is_lower && !suits_hemm(q, r.a)) {
                copy(q, strictly(LAPILLI_UPPER), adjoint(r.a), r.a);
                r.is_lower = false;
            }
            r.depth = 0;
        }
    }
    release_scratch(q, mark);
}

/* ---- General -------------------------------------------------------------------------------- */

/* Clears the first columns below the diagonal, and turns to the adjoint of what is left. */
static rest reflect_and_turn(stream_context q, rest r, matrix tau, panel_work work)
{
    update_columns(q, r, smaller(BANDWIDTH, r.a.cols));
    return adjoint_rest(reflect_columns(q, r, tau, false, work));
}

void reduce_to_upper_band(stream_context q, matrix a, matrix tau_q, matrix tau_p)
{
    const size_t mark = scratch_mark(q);
    const panel_work work = carve_panel_work(q, qr_tuning_for(q).panels, a);
    rest r = start_reduction(q, a);
    for (int64_t j = 0; j < a.cols; j += BANDWIDTH) {
        r = reflect_and_turn(q, r, next_entries(tau_q, j), work);
        if (j >= tau_p.rows)
            break;
        r = reflect_and_turn(q, r, next_entries(tau_p, j), work);
        if (r.depth >= wanted_depth(q, r.a)) {
            update_columns(q, r, r.a.cols);
            r.depth = 0;
        }
    }
    release_scratch(q, mark);
}
