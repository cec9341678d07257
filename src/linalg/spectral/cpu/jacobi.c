#include "linalg/spectral/cpu/jacobi.h"

#include "device/cpu/openblas.h"
#include "linalg/spectral/cpu/spectral.h"
#include "linalg/spectral/grading.h"

#include <complex.h>
#include <math.h>

ALWAYS_INLINE double on_diagonal(matrix a, int64_t i)
{
    return creal(load(a, i, i));
}

ALWAYS_INLINE double scale_of_entry(matrix a, int64_t i, int64_t j)
{
    return sqrt(fabs(on_diagonal(a, i))) * sqrt(fabs(on_diagonal(a, j)));
}

bool suits_jacobi(matrix a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = j + 1; i < a.rows; i++)
            if (size_of(load(a, i, j)) > MOST_JACOBI_COUPLING * scale_of_entry(a, i, j))
                return false;
    return true;
}

static void rotate_by_blas(matrix a, int64_t p, int64_t q, double c, scalar s)
{
    scalar room[2];
    const matrix cosine = lapilli_column_major(room, real_parts(a).type, 1, 1, 1);
    const matrix sine = lapilli_column_major(room + 1, a.type, 1, 1, 1);
    store(cosine, 0, 0, c);
    store(sine, 0, 0, s);
    const int n = (int)a.rows, stride = (int)a.row_stride;
    OPENBLAS_FOR(a.type, rot_, rot_)
    (&n, address(a, 0, p), &stride, address(a, 0, q), &stride, cosine.data, sine.data);
}

/* Columns p and q become c p + s q and c q - conj(s) p. */
ALWAYS_INLINE void rotate_columns(matrix a, int64_t p, int64_t q, double c, scalar s)
{
    enum { FEW_ROWS = 12 };
    if (a.rows > FEW_ROWS && !is_empty(a))
        rotate_by_blas(a, p, q, c, s);
    for (int64_t i = 0; i < a.rows && a.rows <= FEW_ROWS && a.cols > 0; i++) {
        const scalar x = load(a, i, p), y = load(a, i, q);
        store(a, i, p, c * x + product(a.type, s, y));
        store(a, i, q, c * y - product(a.type, conj(s), x));
    }
}

/* Returns whether there was anything to clear. */
ALWAYS_INLINE bool clear_entry(matrix a, int64_t p, int64_t q, matrix z)
{
    const scalar coupling = load(a, p, q);
    const double size = magnitude_in(a.type, coupling);
    const double at_p = on_diagonal(a, p), at_q = on_diagonal(a, q);
    if (size <= epsilon_of(a.type) / 2 * scale_of_entry(a, p, q) ||
        size < (is_single(a.type) ? FLT_MIN : DBL_MIN))
        return false;
    const double half_gap = (at_q - at_p) / 2;
    const double radius = magnitude_in(LAPILLI_COMPLEX_DOUBLE, __builtin_complex(half_gap, size));
    const double tangent = size / (half_gap + copysign(radius, half_gap));
    const double c = 1 / sqrt(1 + tangent * tangent);
    const scalar s = -tangent * c * (coupling / size);
    rotate_columns(a, p, q, c, conj(s));
    rotate_columns(transposed(a), p, q, c, s);
    rotate_columns(z, p, q, c, conj(s));
    store(a, p, p, at_p - tangent * size);
    store(a, q, q, at_q + tangent * size);
    store(a, p, q, 0);
    store(a, q, p, 0);
    return true;
}

/* A quarter turn swaps two vectors, and changes a sign that is free. */
ALWAYS_INLINE void take_ascending(matrix a, matrix values, matrix z)
{
    for (int64_t j = 0; j < a.cols; j++) {
        int64_t least = j;
        for (int64_t i = j + 1; i < a.cols; i++)
            least = on_diagonal(a, i) < on_diagonal(a, least) ? i : least;
        store(values, j, 0, on_diagonal(a, least));
        store(a, least, least, on_diagonal(a, j));
        if (least > j)
            rotate_columns(z, j, least, 0, 1);
    }
}

ALWAYS_INLINE bool diagonalize(matrix a, matrix values, matrix z)
{
    enum { MOST_SWEEPS = 60 };
    z.type = a.type;
    a.flags = z.flags = 0;
    store_identity(z);
    bool has_rotated = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && has_rotated; sweep++) {
        has_rotated = false;
        for (int64_t p = 0; p < a.cols; p++)
            for (int64_t q = p + 1; q < a.cols; q++)
                has_rotated |= clear_entry(a, p, q, z);
    }
    take_ascending(a, values, z);
    return !has_rotated;
}

bool cpu_jacobi(matrix a, matrix values, matrix z)
{
    bool has_converged = false;
    WITH_CONSTANT_TYPE(a, has_converged = diagonalize(a, values, z));
    return has_converged;
}
