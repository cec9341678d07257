#include "lapack_general.h"

#include "fortran.h"
#include "parallel.h"
#include "support.h"
#include "workload.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

#define BOTH_VECTORS                                                                               \
    void *vl, const int *ldvl, void *vr, const int *ldvr, void *work, const int *work_size
typedef void lapack_real_geev(const char *left, const char *right, const int *n, void *a,
                              const int *lda, void *re, void *im, BOTH_VECTORS, int *info, size_t,
                              size_t);
typedef void lapack_complex_geev(const char *left, const char *right, const int *n, void *a,
                                 const int *lda, void *w, BOTH_VECTORS, void *reals, int *info,
                                 size_t, size_t);
typedef void lapack_real_gees(const char *job, const char *sort, int (*select)(void), const int *n,
                              void *a, const int *lda, int *selected, void *re, void *im, void *z,
                              const int *ldz, void *work, const int *work_size, int *flags,
                              int *info, size_t, size_t);
typedef void lapack_complex_gees(const char *job, const char *sort, int (*select)(void),
                                 const int *n, void *a, const int *lda, int *selected, void *w,
                                 void *z, const int *ldz, void *work, const int *work_size,
                                 void *reals, int *flags, int *info, size_t, size_t);

lapack_real_geev OPENBLAS(sgeev_), OPENBLAS(dgeev_);
lapack_complex_geev OPENBLAS(cgeev_), OPENBLAS(zgeev_);
lapack_real_gees OPENBLAS(sgees_), OPENBLAS(dgees_);
lapack_complex_gees OPENBLAS(cgees_), OPENBLAS(zgees_);
void OPENBLAS(openblas_set_num_threads)(int count);

static double real_at(lapilli_type type, const void *array, int64_t i)
{
    return is_single(type) ? ((const float *)array)[i] : ((const double *)array)[i];
}

static void set_complex(lapilli_type type, void *array, int64_t i, double re, double im)
{
    if (is_single(type))
        ((float complex *)array)[i] = (float complex)(re + I * im);
    else
        ((double complex *)array)[i] = re + I * im;
}

/* ---- One member ----------------------------------------------------------------------------- */

typedef struct workspace {
    void *data;
    int elements;  /* -1 asks how many are wanted */
    void *re, *im; /* n real numbers each, end to end; a complex routine has them as scratch */
} workspace;

typedef void member_solver(const problem *p, operands x, workspace s);

/* A failure shows in the residual. */
static void geev(const problem *p, operands x, workspace s)
{
    int info;
    if (is_complex(p->type))
        COMPLEX_CALL(p->type, geev_, "N", JOB(p), INT(p->n), MATRIX(x.a), x.b.data, NULL, INT(1),
                     x.c.data, INT(p->n), s.data, &s.elements, s.re, &info, 1, 1);
    else
        REAL_CALL(p->type, geev_, "N", JOB(p), INT(p->n), MATRIX(x.a), s.re, s.im, NULL, INT(1),
                  x.c.data, INT(p->n), s.data, &s.elements, &info, 1, 1);
}

/* T is left in A. */
static void gees(const problem *p, operands x, workspace s)
{
    int selected, info;
    if (is_complex(p->type))
        COMPLEX_CALL(p->type, gees_, "V", "N", NULL, INT(p->n), MATRIX(x.a), &selected, x.b.data,
                     MATRIX(x.d), s.data, &s.elements, s.re, NULL, &info, 1, 1);
    else
        REAL_CALL(p->type, gees_, "V", "N", NULL, INT(p->n), MATRIX(x.a), &selected, s.re, s.im,
                  MATRIX(x.d), s.data, &s.elements, NULL, &info, 1, 1);
}

/* ---- The batch ------------------------------------------------------------------------------ */

typedef struct batch_job {
    member_solver *solve;
    const problem *p;
    operands x;
} batch_job;

/* The workspace is a few hundred columns at most, so that making it takes no time to speak of. */
static void solve_range(const void *job, int64_t begin, int64_t end)
{
    const batch_job *b = job;
    const problem *p = b->p;
    const size_t real_size = lapilli_type_size(real_type(p->type));
    workspace s = {.data = allocate(1, lapilli_type_size(p->type)), .elements = -1};
    s.re = allocate(2 * (size_t)p->n, real_size);
    s.im = (char *)s.re + (size_t)p->n * real_size;
    b->solve(p, member_of(b->x, begin), s);
    s.elements = (int)elements_wanted(p->type, s.data);
    free(s.data);
    s.data = allocate((size_t)s.elements, lapilli_type_size(p->type));
    for (int64_t member = begin; member < end; member++) {
        const operands x = member_of(b->x, member);
        b->solve(p, x, s);
        for (int64_t i = 0; i < p->n && !is_complex(p->type); i++)
            set_complex(p->type, x.b.data, i, real_at(p->type, s.re, i), real_at(p->type, s.im, i));
    }
    free(s.data);
    free(s.re);
}

static void solve_batch(member_solver *solve, const problem *p, operands x)
{
    enum { MOST_RANGES = 512 };
    const int threads = OPENBLAS(openblas_get_num_threads)();
    if (p->batch > 1)
        OPENBLAS(openblas_set_num_threads)(1);
    in_parallel(solve_range, &(batch_job){solve, p, x}, p->batch, (p->batch - 1) / MOST_RANGES + 1);
    OPENBLAS(openblas_set_num_threads)(threads);
}

void lapack_geev(const problem *p, operands x)
{
    solve_batch(geev, p, x);
}

void lapack_gees(const problem *p, operands x)
{
    solve_batch(gees, p, x);
}

/* ---- Real vectors --------------------------------------------------------------------------- */

static void unpack_member(lapilli_type type, int64_t n, const void *w, const void *packed, void *v)
{
    for (int64_t j = 0; j < n; j++) {
        const bool is_pair = j + 1 < n && real_at(type, w, 2 * j + 1) != 0;
        for (int64_t i = j * n; i < (j + 1) * n; i++) {
            const double re = real_at(type, packed, i);
            const double im = is_pair ? real_at(type, packed, i + n) : 0;
            set_complex(type, v, i, re, im);
            if (is_pair)
                set_complex(type, v, i + n, re, -im);
        }
        j += is_pair;
    }
}

void unpack_eigenvectors(const problem *p, operands x)
{
    if (is_complex(p->type) || p->values_only)
        return;
    const size_t bytes = (size_t)(p->n * p->n) * lapilli_type_size(p->type);
    void *packed = allocate(bytes, 1);
    for (int64_t member = 0; member < p->batch; member++) {
        const operands own = member_of(x, member);
        memcpy(packed, own.c.data, bytes);
        unpack_member(p->type, p->n, own.b.data, packed, own.c.data);
    }
    free(packed);
}
