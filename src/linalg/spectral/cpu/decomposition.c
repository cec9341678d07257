#include "linalg/spectral/cpu/decomposition.h"
#include "device/cpu/members.h"
#include "device/cpu/openblas.h"
#include "linalg/spectral/cpu/condensed.h"
#include "linalg/spectral/cpu/jacobi.h"
#include "linalg/spectral/cpu/second_try.h"
#include "linalg/spectral/cpu/spectral.h"
#include "linalg/spectral/grading.h"

/* ---- Workspace ------------------------------------------------------------------------------ */

typedef struct workspace {
    size_t bytes;
    int room; /* in `blocks`, for a reduction by blocks, and for applying its reflectors */
    void *blocks, *taus[2];
    condensed_form reduced;
    matrix real_vectors[2];
    matrix vectors; /* of A's type, in the place of reduced.work */
} workspace;

static void *take(workspace *w, char *start, int64_t bytes)
{
    void *taken = start ? start + w->bytes : NULL;
    w->bytes += (size_t)round_up(bytes, 64);
    return taken;
}

static matrix take_reals(workspace *w, char *start, matrix a, int64_t rows, int64_t cols)
{
    const lapilli_type type = real_parts(a).type;
    return lapilli_column_major(take(w, start, rows * cols * element_size(type)), type, rows, cols,
                                a.rows);
}

static double least_on_diagonal(matrix a)
{
    double least = INFINITY;
    for (int64_t j = 0; j < a.cols; j++)
        least = size_of(load(a, j, j)) < least ? size_of(load(a, j, j)) : least;
    return least;
}

/* Without a start, it is only measured. */
static void lay_out(workspace *w, spectrum s, void *start)
{
    const int64_t n = s.a.rows, each = element_size(s.a.type), cols = s.with_vectors ? n : 0;
    w->bytes = 0;
    w->room = (int)(200 * n + 8192);
    w->blocks = take(w, start, w->room * each);
    for (int side = 0; side <= s.singular; side++) {
        w->taus[side] = take(w, start, n * each);
        w->real_vectors[side] = take_reals(w, start, s.a, n, cols);
    }
    w->reduced.d = take_reals(w, start, s.a, n, 1);
    w->reduced.e = row_range(take_reals(w, start, s.a, n, 1), 0, n - 1);
    w->reduced.spread = s.spread;
    w->reduced.least_on_diagonal = s.singular || !start ? 0 : least_on_diagonal(s.a);
    w->reduced.integers = take(w, start, integers_for_condensed(n) * (int64_t)sizeof(int));
    const int64_t reals = reals_for_condensed(n, s.with_vectors, s.singular);
    w->reduced.work =
        take(w, start, larger(reals * element_size(w->reduced.d.type), n * cols * each));
    w->vectors = lapilli_column_major(w->reduced.work, s.a.type, n, cols, n);
}

/* The spare matrices are a copy of A, and V^H. */
size_t decomposition_work_bytes(spectrum s)
{
    workspace w;
    lay_out(&w, s, NULL);
    return spare_bytes(s.a, s.with_vectors ? 1 + s.singular : 0) + w.bytes;
}

/* ---- One try -------------------------------------------------------------------------------- */

/* It is several times slower, so it is kept for where a quarter of the digits are at stake. */
static bool is_for_jacobi(spectrum s)
{
    return s.a.rows <= MOST_JACOBI_ORDER && s.spread > -ilogb(epsilon_of(s.a.type)) / 4 &&
           suits_jacobi(s.a);
}

static int decompose_hermitian(spectrum s, workspace *w)
{
    if (is_for_jacobi(s))
        return !cpu_jacobi(s.a, w->reduced.d, w->vectors);
    const int n = (int)s.a.rows, ld = (int)leading_dimension(s.a);
    void *entries = address(s.a, 0, 0);
    int ignored = 0;
    OPENBLAS_FOR(s.a.type, sytrd_, hetrd_)
    ("L", &n, entries, &ld, w->reduced.d.data, w->reduced.e.data, w->taus[0], w->blocks, &w->room,
     &ignored, 1);
    const int outcome = solve_tridiagonal(w->reduced, w->real_vectors[0]);
    if (outcome || !s.with_vectors)
        return outcome;
    cpu_copy_one(w->real_vectors[0], w->vectors);
    OPENBLAS_FOR(s.a.type, ormtr_, unmtr_)
    ("L", "L", "N", &n, &n, entries, &ld, w->taus[0], w->vectors.data, &n, w->blocks, &w->room,
     &ignored, 1, 1, 1);
    return 0;
}

static int decompose_general(spectrum s, workspace *w)
{
    const int n = (int)s.a.rows, ld = (int)leading_dimension(s.a);
    void *entries = address(s.a, 0, 0);
    int ignored = 0;
    OPENBLAS_FOR(s.a.type, gebrd_, gebrd_)
    (&n, &n, entries, &ld, w->reduced.d.data, w->reduced.e.data, w->taus[0], w->taus[1], w->blocks,
     &w->room, &ignored);
    const int outcome = solve_bidiagonal(w->reduced, w->real_vectors[0], w->real_vectors[1]);
    if (outcome || !s.with_vectors)
        return outcome;
    cpu_copy_one(w->real_vectors[0], w->vectors);
    cpu_copy_one(w->real_vectors[1], s.vh);
    lapack_ormbr *reflect = OPENBLAS_FOR(s.a.type, ormbr_, unmbr_);
    reflect("Q", "L", "N", &n, &n, &n, entries, &ld, w->taus[0], w->vectors.data, &n, w->blocks,
            &w->room, &ignored, 1, 1, 1);
    reflect("P", "R", is_complex(s.a.type) ? "C" : "T", &n, &n, &n, entries, &ld, w->taus[1],
            s.vh.data, &n, w->blocks, &w->room, &ignored, 1, 1, 1);
    return 0;
}

static bool goes_well(spectrum s, void *work)
{
    workspace w;
    lay_out(&w, s, work);
    if (s.singular ? decompose_general(s, &w) : decompose_hermitian(s, &w))
        return false;
    cpu_copy_one(w.reduced.d, s.values);
    if (!s.with_vectors)
        return true;
    cpu_copy_one(w.vectors, s.a);
    return is_unitary(s.a, work) && (is_empty(s.vh) || is_unitary(s.vh, work));
}

/* ---- Members -------------------------------------------------------------------------------- */

static bool goes_well_in_two_tries(spectrum s, void *spares)
{
    const matrix kept = spare(s.a, spares, 0);
    void *work = (char *)spares + spare_bytes(s.a, 1 + s.singular);
    cpu_copy_one(s.a, kept);
    if (goes_well(s, work))
        return true;
    copy_reflected(kept, s.a, work);
    if (!goes_well(s, work))
        return false;
    reflect_rows(s.a, work);
    if (!is_empty(s.vh))
        reflect_rows(transposed(s.vh), work);
    return true;
}

/* A few rotations take less time than LAPACK's calls. Beyond one, they would spoil small values
 * unless the diagonal is as large as the rest. */
ALWAYS_INLINE bool is_tiny(spectrum s)
{
    enum { MOST_FOR_VALUES = 3, MOST_FOR_VECTORS = 4 };
    if (s.singular || s.a.rows > (s.with_vectors ? MOST_FOR_VECTORS : MOST_FOR_VALUES))
        return false;
    double largest = 0;
    for (int64_t j = 0; j < s.a.cols; j++)
        for (int64_t i = j; i < s.a.rows; i++)
            largest = larger_of(size_of(load(s.a, i, j)), largest);
    return s.a.rows <= 2 || (s.spread == 0 && least_on_diagonal(s.a) >= SMALL_ROW * largest) ||
           suits_jacobi(s.a);
}

ALWAYS_INLINE bool goes_well_by_rotations(spectrum s, void *work)
{
    const matrix z = column_range(packed_like(s.a, work, s.a.rows), 0, s.with_vectors * s.a.cols);
    if (!cpu_jacobi(s.a, s.values, z))
        return false;
    cpu_copy_one(z, column_range(s.a, 0, z.cols));
    return true;
}

/* Values alone come from sturdier iterations, so no copy is kept for them. */
void decompose_member(spectrum s, int32_t *info, void *work)
{
    if (is_tiny(s)       ? goes_well_by_rotations(s, work)
        : s.with_vectors ? goes_well_in_two_tries(s, work)
                         : goes_well(s, work))
        return;
    cpu_fill(NULL, whole_matrix(), 0, s.values, NULL);
    *info = *info ? *info : LAPILLI_NO_CONVERGENCE;
}
