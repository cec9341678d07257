/* Hands the steps of a general eigenproblem to LAPACK. */
#include "backend/cpu/members.h"
#include "backend/cpu/openblas.h"

static const int one = 1;

/* Room for a reduction by blocks, and for the windows of the QR iteration. */
static int block_room(matrix a)
{
    return (int)(128 * a.rows + 8192);
}

static void *entries_of(matrix a, int64_t k)
{
    return address(member(a, k), 0, 0);
}

size_t cpu_gehrd_work_bytes(matrix a)
{
    return (size_t)(block_room(a) * element_size(a.type));
}

static void gehrd_member(const operation *x, int64_t k, void *work)
{
    const matrix a = x->a, tau = x->b, z = x->c;
    const int n = (int)a.rows, ld = (int)leading_dimension(a), room = block_room(a);
    lapack_gehrd *reduce = OPENBLAS_FOR(a.type, gehrd_, gehrd_);
    lapack_gehrd *form = OPENBLAS_FOR(a.type, orghr_, unghr_);
    int unused_info;
    reduce(&n, &one, &n, entries_of(a, k), &ld, entries_of(tau, k), work, &room, &unused_info);
    if (is_empty(z))
        return;
    cpu_copy(NULL, whole_matrix(), member(a, k), member(z, k), NULL);
    form(&n, &one, &n, entries_of(z, k), &ld, entries_of(tau, k), work, &room, &unused_info);
}

lapilli_status cpu_gehrd(device_stream *stream, matrix a, matrix tau, matrix z, void *work)
{
    const operation x = {a, tau, z, .work = work, cpu_gehrd_work_bytes(a)};
    return for_each_member(stream, gehrd_member, &x);
}

size_t cpu_hseqr_work_bytes(device_stream *stream, matrix h, qr_rule rule)
{
    return (size_t)((block_room(h) + 2 * h.rows) * element_size(h.type));
}

/* LAPACK's complex iteration takes the phases of entries that may be subnormal, and then loses
 * unitarity. So on this thread they count as zeros meanwhile. Returns the mode to restore. */
#ifdef __SSE__
#include <xmmintrin.h>

static unsigned swap_mode(unsigned set, unsigned kept)
{
    const unsigned before = _mm_getcsr();
    _mm_setcsr((before & kept) | set);
    return before;
}
#else
static unsigned swap_mode(unsigned set, unsigned kept)
{
    return 0;
}
#endif

enum { WITHOUT_SUBNORMALS = 0x8040 };

/* T is always finished, since the eigenvalues would otherwise get other bits. */
static void hseqr_member(const operation *x, int64_t k, void *work)
{
    const schur_form s = {.h = x->a, .z = x->b, .w = x->c};
    const lapilli_type type = s.h.type;
    const int n = (int)s.h.rows, ld = (int)leading_dimension(s.h), room = block_room(s.h);
    const char *vectors = is_empty(s.z) ? "N" : "V";
    const matrix parts =
        lapilli_column_major((char *)work + room * element_size(type), type, n, 2, n);
    void *h = entries_of(s.h, k), *z = is_empty(s.z) ? h : entries_of(s.z, k);
    int outcome = 0;
    if (is_complex(type)) {
        const unsigned mode = swap_mode(WITHOUT_SUBNORMALS, ~0U);
        (type == LAPILLI_COMPLEX_FLOAT ? OPENBLAS(chseqr_) : OPENBLAS(zhseqr_))(
            "S", vectors, &n, &one, &n, h, &ld, entries_of(s.w, k), z, &ld, work, &room, &outcome,
            1, 1);
        swap_mode(mode, 0);
    } else {
        (type == LAPILLI_FLOAT ? OPENBLAS(shseqr_) : OPENBLAS(dhseqr_))(
            "S", vectors, &n, &one, &n, h, &ld, address(parts, 0, 0), address(parts, 0, 1), z, &ld,
            work, &room, &outcome, 1, 1);
        cpu_copy(NULL, whole_matrix(), parts, lapilli_row_major(entries_of(s.w, k), type, n, 2, 2),
                 NULL);
    }
    if (outcome) {
        cpu_fill(NULL, whole_matrix(), 0, member(s.h, k), NULL);
        cpu_fill(NULL, whole_matrix(), 0, member(s.w, k), NULL);
        x->info[k] = LAPILLI_NO_CONVERGENCE;
    }
}

lapilli_status cpu_hseqr(device_stream *stream, schur_form s, qr_rule rule, int32_t *info,
                         void *work)
{
    const size_t bytes = cpu_hseqr_work_bytes(stream, s.h, rule);
    const operation x = {s.h, s.z, s.w, .info = info, .work = work, bytes};
    return for_each_member(stream, hseqr_member, &x);
}

size_t cpu_trevc_work_bytes(matrix t)
{
    return (size_t)(3 * t.rows * element_size(t.type));
}

static void trevc_member(const operation *x, int64_t k, void *work)
{
    const matrix t = x->a;
    const int n = (int)t.rows, ld = (int)leading_dimension(t);
    void *form = entries_of(t, k), *vectors = entries_of(x->b, k);
    int unused_choice, count, unused_info;
    if (is_complex(t.type))
        (t.type == LAPILLI_COMPLEX_FLOAT ? OPENBLAS(ctrevc_) : OPENBLAS(ztrevc_))(
            "R", "A", &unused_choice, &n, form, &ld, vectors, &ld, vectors, &ld, &n, &count, work,
            (char *)work + 2 * t.rows * element_size(t.type), &unused_info, 1, 1);
    else
        (t.type == LAPILLI_FLOAT ? OPENBLAS(strevc_) : OPENBLAS(dtrevc_))(
            "R", "A", &unused_choice, &n, form, &ld, vectors, &ld, vectors, &ld, &n, &count, work,
            &unused_info, 1, 1);
}

lapilli_status cpu_trevc(device_stream *stream, matrix t, matrix x, int64_t begin, int64_t end,
                         void *work)
{
    return for_each_member(stream, trevc_member,
                           &(operation){t, x, .work = work, cpu_trevc_work_bytes(t)});
}
