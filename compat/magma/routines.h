/* Each routine, once for all its types and forms, which `c` tells. The other arguments are MAGMA's.
 * In a batch, matrices and pivots are arrays of pointers, and `info` is on the device. */
#ifndef ROUTINES_H
#define ROUTINES_H

#include "arguments.h"

int gemm(call *c, magma_trans_t trans_a, magma_trans_t trans_b, int m, int n, int k,
         lapilli_scalar alpha, const void *A, int lda, const void *B, int ldb, lapilli_scalar beta,
         void *C, int ldc);
int herk(call *c, magma_uplo_t uplo, magma_trans_t trans, int n, int k, double alpha, const void *A,
         int lda, double beta, void *C, int ldc);
int trsm(call *c, magma_side_t side, magma_uplo_t uplo, magma_trans_t trans, magma_diag_t diag,
         int m, int n, lapilli_scalar alpha, const void *A, int lda, void *B, int ldb);

int potrf(call *c, magma_uplo_t uplo, int n, void *A, int lda, int *info);
int potf2(call *c, magma_uplo_t uplo, int n, void *A, int lda, int *info);
int potrs(call *c, magma_uplo_t uplo, int n, int nrhs, void *A, int lda, void *B, int ldb,
          int *info);
int posv(call *c, magma_uplo_t uplo, int n, int nrhs, void *A, int lda, void *B, int ldb,
         int *info);

int getrf(call *c, int m, int n, void *A, int lda, void *ipiv, int *info);
int getrs(call *c, magma_trans_t trans, int n, int nrhs, void *A, int lda, void *ipiv, void *B,
          int ldb, int *info);
int gesv(call *c, int n, int nrhs, void *A, int lda, void *ipiv, void *B, int ldb, int *info);
int getri(call *c, int n, void *A, int lda, void *ipiv, void *B, int ldb, int *info);

int geqrf(call *c, int m, int n, void *A, int lda, void *tau, workspaces work, int *info);
int gels(call *c, magma_trans_t trans, int m, int n, int nrhs, void *A, int lda, void *B, int ldb,
         workspaces work, int *info);

int heevd(call *c, magma_vec_t jobz, magma_uplo_t uplo, int n, void *A, int lda, void *w,
          workspaces work, int *info);
/* For a real type, `w` is wr. For a complex one, there is no `wi`. */
int geev(call *c, magma_vec_t jobvl, magma_vec_t jobvr, int n, void *A, int lda, void *w, void *wi,
         void *VL, int ldvl, void *VR, int ldvr, workspaces work, int *info);
int gesvd(call *c, magma_vec_t jobu, magma_vec_t jobvt, int m, int n, void *A, int lda, void *s,
          void *U, int ldu, void *VT, int ldvt, workspaces work, int *info);
int gesdd(call *c, magma_vec_t jobz, int m, int n, void *A, int lda, void *s, void *U, int ldu,
          void *VT, int ldvt, workspaces work, int *info);

void set_pointers(call *c, void *pointers, void *A, int lda, int row, int column, int stride,
                  int batch);

/* `parts` is an array of ngpu pointers. */
typedef enum dealing { BY_COLUMNS, BY_ROWS } dealing;

int distribution_block(int m, int n);
void deal_out(call *c, dealing by, int ngpu, int m, int n, int nb, const void *A, int lda,
              const void *parts, int ld, magma_queue_t *queues);
void collect(call *c, dealing by, int ngpu, int m, int n, int nb, const void *parts, int ld,
             void *A, int lda, magma_queue_t *queues);
int distributed_potrf(call *c, int ngpu, magma_uplo_t uplo, int n, const void *parts, int ld,
                      int *info);
int distributed_getrf(call *c, int ngpu, int m, int n, const void *parts, int ld, int *ipiv,
                      int *info);

#endif
