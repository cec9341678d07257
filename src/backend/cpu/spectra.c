/* Hands whole eigenproblems and SVDs to LAPACK. */
#include "backend/cpu/members.h"
#include "backend/cpu/openblas.h"

#include <complex.h>
#include <limits.h>
#include <math.h>

/* LAPACK's workspaces, as counts: of the matrix's type, of its real type, and of integers. */
typedef struct workspace {
    int elements, reals, integers;
} workspace;

/* Room for a reduction by blocks, and for applying its reflectors. */
static int64_t block_room(int64_t order)
{
    return 200 * order + 8192;
}

static workspace workspace_of(int64_t elements, int64_t reals, int64_t integers)
{
    return (workspace){(int)smaller(elements, INT_MAX), (int)smaller(reals, INT_MAX),
                       (int)integers};
}

static size_t bytes_in(workspace w, matrix a)
{
    return (size_t)(w.elements * element_size(a.type) +
                    w.reals * element_size(real_parts(a).type)) +
           (size_t)w.integers * sizeof(int);
}

static void *reals_in(void *work, workspace w, matrix a)
{
    return (char *)work + bytes_in((workspace){w.elements, 0, 0}, a);
}

static int *integers_in(void *work, workspace w, matrix a)
{
    return (int *)((char *)work + bytes_in((workspace){w.elements, w.reals, 0}, a));
}

static void note_outcome(int from_lapack, matrix values, int32_t *info)
{
    if (!from_lapack)
        return;
    cpu_fill(NULL, whole_matrix(), 0, values, NULL);
    *info = *info ? *info : LAPILLI_NO_CONVERGENCE;
}

static workspace heev_workspace(matrix a, bool with_vectors)
{
    const int64_t n = a.rows, square = with_vectors ? n * n : 0;
    if (is_complex(a.type))
        return workspace_of(square + block_room(n), 2 * square + 5 * n + 1, 5 * n + 3);
    return workspace_of(2 * square + block_room(n), 0, 5 * n + 3);
}

size_t cpu_heev_work_bytes(matrix a, bool with_vectors)
{
    return bytes_in(heev_workspace(a, with_vectors), a);
}

static void heev_member(const operation *x, int64_t k, void *work)
{
    const bool *with_vectors = x->more;
    const matrix a = member(x->a, k), values = member(x->b, k);
    const workspace w = heev_workspace(a, *with_vectors);
    const int n = (int)a.rows, ld = (int)leading_dimension(a);
    const char *job = *with_vectors ? "V" : "N";
    void *entries = address(a, 0, 0), *found = address(values, 0, 0);
    int outcome = 0;
    if (is_complex(a.type))
        (a.type == LAPILLI_COMPLEX_FLOAT ? OPENBLAS(cheevd_) : OPENBLAS(zheevd_))(
            job, "L", &n, entries, &ld, found, work, &w.elements, reals_in(work, w, a), &w.reals,
            integers_in(work, w, a), &w.integers, &outcome, 1, 1);
    else
        (a.type == LAPILLI_FLOAT ? OPENBLAS(ssyevd_) : OPENBLAS(dsyevd_))(
            job, "L", &n, entries, &ld, found, work, &w.elements, integers_in(work, w, a),
            &w.integers, &outcome, 1, 1);
    note_outcome(outcome, values, x->info + k);
}

lapilli_status cpu_heev(device_stream *stream, matrix a, bool with_vectors, matrix values,
                        int32_t *info, void *work)
{
    const size_t bytes = cpu_heev_work_bytes(a, with_vectors);
    const operation x = {a, values, .more = &with_vectors, .info = info, .work = work, bytes};
    return for_each_member(stream, heev_member, &x);
}

static workspace gesvd_workspace(matrix a, bool with_vectors)
{
    const int64_t n = a.rows, square = with_vectors ? n * n : 0;
    if (is_complex(a.type))
        return workspace_of(3 * square + block_room(n), 5 * square + 7 * n, 8 * n);
    return workspace_of(5 * square + block_room(n), 0, 8 * n);
}

size_t cpu_gesvd_work_bytes(matrix a, bool with_vectors)
{
    return bytes_in(gesvd_workspace(a, with_vectors), a);
}

/* LAPACK can give a singular value of -0. */
static void clear_signs(matrix values)
{
    for (int64_t i = 0; i < values.rows; i++)
        cpu_store(values, i, 0, fabs(creal(cpu_load(values, i, 0))));
}

static void gesvd_member(const operation *x, int64_t k, void *work)
{
    const matrix a = member(x->a, k), values = member(x->b, k), vh = x->c;
    const workspace w = gesvd_workspace(a, !is_empty(vh));
    const int n = (int)a.rows, ld = (int)leading_dimension(a);
    const char *job = is_empty(vh) ? "N" : "O";
    void *entries = address(a, 0, 0), *found = address(values, 0, 0);
    void *right = is_empty(vh) ? entries : address(member(vh, k), 0, 0);
    int outcome = 0;
    if (is_complex(a.type))
        (a.type == LAPILLI_COMPLEX_FLOAT ? OPENBLAS(cgesdd_) : OPENBLAS(zgesdd_))(
            job, &n, &n, entries, &ld, found, entries, &ld, right, &ld, work, &w.elements,
            reals_in(work, w, a), integers_in(work, w, a), &outcome, 1);
    else
        (a.type == LAPILLI_FLOAT ? OPENBLAS(sgesdd_) : OPENBLAS(dgesdd_))(
            job, &n, &n, entries, &ld, found, entries, &ld, right, &ld, work, &w.elements,
            integers_in(work, w, a), &outcome, 1);
    clear_signs(values);
    note_outcome(outcome, values, x->info + k);
}

lapilli_status cpu_gesvd(device_stream *stream, matrix a, matrix values, matrix vh, int32_t *info,
                         void *work)
{
    const size_t bytes = cpu_gesvd_work_bytes(a, !is_empty(vh));
    const operation x = {a, values, vh, .info = info, .work = work, bytes};
    return for_each_member(stream, gesvd_member, &x);
}
