/* geev. */
#include "host.h"
#include "library.h"
#include "workspace.h"

typedef struct side {
    parameter job, vectors, leading;
} side;

static const side left = {JOBVL, VL, LDVL}, right = {JOBVR, VR, LDVR};

static bool wants(const call *c, side s)
{
    return letter(c, s.job) == 'V';
}

static void check_side(call *c, side s, int64_t n)
{
    check_leading(c, s.leading, check_letter(c, s.job, "NV") == 'V' ? n : 1);
}

static void check_geev(call *c)
{
    const int64_t n = check_square(c);
    check_side(c, left, n);
    check_side(c, right, n);
    check_workspace(c, LWORK,
                    n * (is_complex(c)                       ? 2.0
                         : wants(c, left) || wants(c, right) ? 4
                                                             : 3));
}

static matrix vectors(const call *c, side s)
{
    const int64_t n = integer(c, N);
    return wants(c, s) ? matrix_at(c, s.vectors, s.leading, n, n) : lapilli.none();
}

/* Of a conjugate pair of vectors, LAPACK keeps the first one's real and imaginary parts. */
static void pack(matrix w, matrix complex_vectors, matrix packed)
{
    for (int64_t j = 0; j < packed.cols; j++)
        if (part_of(w, j, 0, IMAGINARY_PART) < 0)
            copy_part(complex_vectors, j - 1, IMAGINARY_PART, packed, j);
        else
            copy_part(complex_vectors, j, REAL_PART, packed, j);
}

static lapilli_status solve_real(call *c, matrix a)
{
    const int64_t n = a.rows;
    const lapilli_type type = is_single(c) ? LAPILLI_COMPLEX_FLOAT : LAPILLI_COMPLEX_DOUBLE;
    const matrix w = borrow_matrix(c, type, n, 1);
    const matrix vl = wants(c, left) ? borrow_matrix(c, type, n, n) : lapilli.none();
    const matrix vr = wants(c, right) ? borrow_matrix(c, type, n, n) : lapilli.none();
    const lapilli_status status =
        c->is_starved ? LAPILLI_OUT_OF_MEMORY : lapilli.geev(c->queue, a, w, vl, vr, &c->info);
    if (status)
        return status;
    copy_part(w, 0, REAL_PART, column_at(c, WR, a.type, n), 0);
    copy_part(w, 0, IMAGINARY_PART, column_at(c, WI, a.type, n), 0);
    pack(w, vl, vectors(c, left));
    pack(w, vr, vectors(c, right));
    return LAPILLI_SUCCESS;
}

static lapilli_status run_geev(call *c)
{
    const matrix a = square_a(c);
    const lapilli_status status = is_complex(c)
                                      ? lapilli.geev(c->queue, a, column_at(c, W, a.type, a.rows),
                                                     vectors(c, left), vectors(c, right), &c->info)
                                      : solve_real(c, a);
    /* A positive info says that only the eigenvalues after it have converged. */
    if (c->info < 0)
        c->info = c->info == LAPILLI_NOT_FINITE ? -position(c, A) : (int32_t)a.rows;
    return status;
}

const routine geev = {square_volume, SPECTRUM_CROSSOVER, check_geev, run_geev};
