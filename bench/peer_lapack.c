/* The peer on the host: OpenBLAS, called directly. */
#include "openblas.h"
#include "peer.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef void blas_gemv(const char *trans, const int *m, const int *n, const void *alpha,
                       const void *a, const int *lda, const void *x, const int *x_stride,
                       const void *beta, void *y, const int *y_stride);
typedef void blas_hemv(const char *uplo, const int *n, const void *alpha, const void *a,
                       const int *lda, const void *x, const int *x_stride, const void *beta,
                       void *y, const int *y_stride);
/* These are Fortran, which takes the length of each string last. */
typedef void lapack_solve(const char *uplo, const int *n, const int *nrhs, void *a, const int *lda,
                          void *b, const int *ldb, int *info, size_t uplo_length);
typedef void lapack_potri(const char *uplo, const int *n, void *a, const int *lda, int *info,
                          size_t uplo_length);
typedef void lapack_trtri(const char *uplo, const char *diag, const int *n, void *a, const int *lda,
                          int *info, size_t uplo_length, size_t diag_length);
typedef void lapack_getrs(const char *trans, const int *n, const int *nrhs, const void *a,
                          const int *lda, const int *pivots, void *b, const int *ldb, int *info,
                          size_t trans_length);
typedef void lapack_getri(const int *n, void *a, const int *lda, const int *pivots, void *work,
                          const int *work_size, int *info);
typedef void lapack_ungqr(const int *m, const int *n, const int *k, void *a, const int *lda,
                          const void *tau, void *work, const int *work_size, int *info);
typedef void lapack_unmqr(const char *side, const char *trans, const int *m, const int *n,
                          const int *k, void *a, const int *lda, const void *tau, void *c,
                          const int *ldc, void *work, const int *work_size, int *info,
                          size_t side_length, size_t trans_length);
typedef void lapack_gels(const char *trans, const int *m, const int *n, const int *nrhs, void *a,
                         const int *lda, void *b, const int *ldb, void *work, const int *work_size,
                         int *info, size_t trans_length);

blas_gemv OPENBLAS(sgemv_), OPENBLAS(dgemv_), OPENBLAS(cgemv_), OPENBLAS(zgemv_);
blas_hemv OPENBLAS(ssymv_), OPENBLAS(dsymv_), OPENBLAS(chemv_), OPENBLAS(zhemv_);
blas_trsv OPENBLAS(strmv_), OPENBLAS(dtrmv_), OPENBLAS(ctrmv_), OPENBLAS(ztrmv_);
lapack_solve OPENBLAS(spotrs_), OPENBLAS(dpotrs_), OPENBLAS(cpotrs_), OPENBLAS(zpotrs_);
lapack_solve OPENBLAS(sposv_), OPENBLAS(dposv_), OPENBLAS(cposv_), OPENBLAS(zposv_);
lapack_potri OPENBLAS(spotri_), OPENBLAS(dpotri_), OPENBLAS(cpotri_), OPENBLAS(zpotri_);
lapack_trtri OPENBLAS(strtri_), OPENBLAS(dtrtri_), OPENBLAS(ctrtri_), OPENBLAS(ztrtri_);
lapack_getrs OPENBLAS(sgetrs_), OPENBLAS(dgetrs_), OPENBLAS(cgetrs_), OPENBLAS(zgetrs_);
lapack_getri OPENBLAS(sgetri_), OPENBLAS(dgetri_), OPENBLAS(cgetri_), OPENBLAS(zgetri_);
lapack_ungqr OPENBLAS(sorgqr_), OPENBLAS(dorgqr_), OPENBLAS(cungqr_), OPENBLAS(zungqr_);
lapack_unmqr OPENBLAS(sormqr_), OPENBLAS(dormqr_), OPENBLAS(cunmqr_), OPENBLAS(zunmqr_);
lapack_gels OPENBLAS(sgels_), OPENBLAS(dgels_), OPENBLAS(cgels_), OPENBLAS(zgels_);

/* Fortran takes everything by address. */
#define INT(value) (&(const int){(int)(value)})
#define LETTER(value) (&(const char){(char)(value)})
#define MATRIX(a) (a).data, INT(leading_dimension(a))
#define CALL(type, real_name, complex_name, ...)                                                   \
    OPENBLAS_FOR(type, real_name, complex_name)(__VA_ARGS__)

static void gemm(const problem *p, operands x)
{
    CALL(p->type, gemm_, gemm_, "N", "N", INT(p->m), INT(p->n), INT(p->k), one(p->type),
         MATRIX(x.a), MATRIX(x.b), one(p->type), MATRIX(x.c));
}

static void herk(const problem *p, operands x)
{
    CALL(p->type, syrk_, herk_, LETTER(p->uplo), "N", INT(p->n), INT(p->k), one(p->type),
         MATRIX(x.a), one(p->type), MATRIX(x.b));
}

static void trmm(const problem *p, operands x)
{
    CALL(p->type, trmm_, trmm_, LETTER(p->side), LETTER(p->uplo), "N", "N", INT(x.b.rows),
         INT(x.b.cols), one(p->type), MATRIX(x.a), MATRIX(x.b));
}

static void trsm(const problem *p, operands x)
{
    CALL(p->type, trsm_, trsm_, LETTER(p->side), LETTER(p->uplo), "N", "N", INT(x.b.rows),
         INT(x.b.cols), one(p->type), MATRIX(x.a), MATRIX(x.b));
}

/* Here and below, a failure shows in the residual, which is taken of the peer's results too. */
static void potrf(const problem *p, operands x)
{
    int info;
    CALL(p->type, potrf_, potrf_, LETTER(p->uplo), INT(p->n), MATRIX(x.a), &info);
}

static void potrs(const problem *p, operands x)
{
    int info;
    CALL(p->type, potrs_, potrs_, LETTER(p->uplo), INT(p->n), INT(p->k), MATRIX(x.a), MATRIX(x.b),
         &info, 1);
}

static void posv(const problem *p, operands x)
{
    int info;
    CALL(p->type, posv_, posv_, LETTER(p->uplo), INT(p->n), INT(p->k), MATRIX(x.a), MATRIX(x.b),
         &info, 1);
}

static void potri(const problem *p, operands x)
{
    int info;
    CALL(p->type, potri_, potri_, LETTER(p->uplo), INT(p->n), MATRIX(x.a), &info, 1);
}

static void trtri(const problem *p, operands x)
{
    int info;
    CALL(p->type, trtri_, trtri_, LETTER(p->uplo), "N", INT(p->n), MATRIX(x.a), &info, 1, 1);
}

static void getrf(const problem *p, operands x)
{
    int info;
    CALL(p->type, getrf_, getrf_, INT(p->m), INT(p->n), MATRIX(x.a), x.b.data, &info);
}

static void getrs(const problem *p, operands x)
{
    int info;
    CALL(p->type, getrs_, getrs_, "N", INT(p->n), INT(p->k), MATRIX(x.a), x.b.data, MATRIX(x.c),
         &info, 1);
}

static void gesv(const problem *p, operands x)
{
    getrf(p, x);
    getrs(p, x);
}

static struct {
    void *data;
    int elements;
} work;

#define WORKSPACE work.data, &work.elements

/* Room for LAPACK's widest blocks, of 64 columns, and for ormqr's triangle beside them. */
static void reserve_workspace(const problem *p, operands x)
{
    (void)x;
    int64_t lesser = extent_of(p, LESSER), widest = p->n > p->k ? p->n : p->k;
    work.elements = (int)(lesser + 64 * (widest + 65));
    free(work.data);
    work.data = allocate((size_t)work.elements, lapilli_type_size(p->type));
}

static void inv(const problem *p, operands x)
{
    int info;
    getrf(p, x);
    CALL(p->type, getri_, getri_, INT(p->n), MATRIX(x.a), x.b.data, WORKSPACE, &info);
}

static void geqrf(const problem *p, operands x)
{
    int info;
    CALL(p->type, geqrf_, geqrf_, INT(p->m), INT(p->n), MATRIX(x.a), x.b.data, WORKSPACE, &info);
}

static void ungqr(const problem *p, operands x)
{
    int info;
    CALL(p->type, orgqr_, ungqr_, INT(p->m), INT(p->n), INT(p->n), MATRIX(x.a), x.b.data, WORKSPACE,
         &info);
}

static void unmqr(const problem *p, operands x)
{
    int info;
    CALL(p->type, ormqr_, unmqr_, LETTER(p->side), "N", INT(x.c.rows), INT(x.c.cols), INT(p->n),
         MATRIX(x.a), x.b.data, MATRIX(x.c), WORKSPACE, &info, 1, 1);
}

static void gels(const problem *p, operands x)
{
    int info;
    CALL(p->type, gels_, gels_, "N", INT(p->m), INT(p->n), INT(p->k), MATRIX(x.a), MATRIX(x.b),
         WORKSPACE, &info, 1);
}

/* With a workspace of one element, ormqr goes reflector by reflector, which suits one vector. */
static void reflect(lapilli_matrix v, lapilli_matrix tau, void *x)
{
    int info;
    double _Complex element;
    CALL(v.type, ormqr_, unmqr_, "L", "N", INT(v.rows), INT(1), INT(v.cols), MATRIX(v), tau.data, x,
         INT(v.rows), &element, INT(1), &info, 1, 1);
}

static void multiply(factor f, const void *x, void *y)
{
    lapilli_matrix a = f.stored;
    const char *trans = f.transposed ? "T" : "N";
    switch (f.structure) {
    case GENERAL:
        CALL(a.type, gemv_, gemv_, trans, INT(a.rows), INT(a.cols), one(a.type), MATRIX(a), x,
             INT(1), zero(), y, INT(1));
        break;
    case TRIANGULAR:
    case UNIT_TRIANGULAR:
        memcpy(y, x, (size_t)a.rows * lapilli_type_size(a.type));
        CALL(a.type, trmv_, trmv_, LETTER(f.uplo), trans, f.structure == TRIANGULAR ? "N" : "U",
             INT(a.rows), MATRIX(a), y, INT(1));
        break;
    case INVERSE_TRIANGULAR:
        memcpy(y, x, (size_t)a.rows * lapilli_type_size(a.type));
        CALL(a.type, trsv_, trsv_, LETTER(f.uplo), trans, "N", INT(a.rows), MATRIX(a), y, INT(1));
        break;
    case HERMITIAN:
        CALL(a.type, symv_, hemv_, LETTER(f.uplo), INT(a.rows), one(a.type), MATRIX(a), x, INT(1),
             zero(), y, INT(1));
        break;
    }
}

static const peer_routine lapack_routines[] = {
    {"gemm", "BLAS", LOOP, NULL, gemm},
    {"herk", "BLAS", LOOP, NULL, herk},
    {"trmm", "BLAS", LOOP, NULL, trmm},
    {"trsm", "BLAS", LOOP, NULL, trsm},
    {"potrf", "LAPACK", LOOP, NULL, potrf},
    {"potrs", "LAPACK", LOOP, NULL, potrs},
    {"posv", "LAPACK", LOOP, NULL, posv},
    {"potri", "LAPACK", LOOP, NULL, potri},
    {"trtri", "LAPACK", LOOP, NULL, trtri},
    {"getrf", "LAPACK", LOOP, NULL, getrf},
    {"getrs", "LAPACK", LOOP, NULL, getrs},
    {"gesv", "LAPACK", LOOP, NULL, gesv},
    {"inv", "LAPACK", LOOP, reserve_workspace, inv},
    {"geqrf", "LAPACK", LOOP, reserve_workspace, geqrf},
    {"ungqr", "LAPACK", LOOP, reserve_workspace, ungqr},
    {"unmqr", "LAPACK", LOOP, reserve_workspace, unmqr},
    {"gels", "LAPACK", LOOP, reserve_workspace, gels},
    {0},
};

const peer lapack_peer = {.routines = lapack_routines, .multiply = multiply, .reflect = reflect};
