/* The peer on the host: OpenBLAS, called directly. */
#include "openblas.h"
#include "peer.h"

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

blas_gemv OPENBLAS(sgemv_), OPENBLAS(dgemv_), OPENBLAS(cgemv_), OPENBLAS(zgemv_);
blas_hemv OPENBLAS(ssymv_), OPENBLAS(dsymv_), OPENBLAS(chemv_), OPENBLAS(zhemv_);
blas_trsv OPENBLAS(strmv_), OPENBLAS(dtrmv_), OPENBLAS(ctrmv_), OPENBLAS(ztrmv_);
lapack_solve OPENBLAS(spotrs_), OPENBLAS(dpotrs_), OPENBLAS(cpotrs_), OPENBLAS(zpotrs_);
lapack_solve OPENBLAS(sposv_), OPENBLAS(dposv_), OPENBLAS(cposv_), OPENBLAS(zposv_);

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
        memcpy(y, x, (size_t)a.rows * lapilli_type_size(a.type));
        CALL(a.type, trmv_, trmv_, LETTER(f.uplo), trans, "N", INT(a.rows), MATRIX(a), y, INT(1));
        break;
    case HERMITIAN:
        CALL(a.type, symv_, hemv_, LETTER(f.uplo), INT(a.rows), one(a.type), MATRIX(a), x, INT(1),
             zero(), y, INT(1));
        break;
    }
}

static const peer_routine lapack_routines[] = {
    {"gemm", "BLAS", LOOP, NULL, gemm},     {"herk", "BLAS", LOOP, NULL, herk},
    {"trmm", "BLAS", LOOP, NULL, trmm},     {"trsm", "BLAS", LOOP, NULL, trsm},
    {"potrf", "LAPACK", LOOP, NULL, potrf}, {"potrs", "LAPACK", LOOP, NULL, potrs},
    {"posv", "LAPACK", LOOP, NULL, posv},   {0},
};

const peer lapack_peer = {.routines = lapack_routines, .multiply = multiply};
