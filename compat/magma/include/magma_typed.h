/* The routines of one element type: see magma_each_type.h. Matrices are column-major, and those
 * whose name begins with d are in device memory. Workspaces are not used, and a query, with a size
 * of -1, gives what LAPACK needs. A routine returns what it puts in `info`. */

/* ---- Block sizes ----------------------------------------------------------------------------- */

/* The first two are those by which the _mgpu routines take a matrix to be distributed. */
magma_int_t MAGMA_GET(potrf_nb)(magma_int_t n);
magma_int_t MAGMA_GET(getrf_nb)(magma_int_t m, magma_int_t n);
magma_int_t MAGMA_GET(getrf_native_nb)(magma_int_t m, magma_int_t n);
magma_int_t MAGMA_GET(geqrf_nb)(magma_int_t m, magma_int_t n);
magma_int_t MAGMA_GET(gebrd_nb)(magma_int_t m, magma_int_t n);
magma_int_t MAGMA_GET(gesvd_nb)(magma_int_t m, magma_int_t n);
magma_int_t MAGMA_GET(gehrd_nb)(magma_int_t n);
magma_int_t MAGMA_GET(MAGMA_EITHER(sytrd_nb, hetrd_nb))(magma_int_t n);

/* ---- BLAS ------------------------------------------------------------------------------------ */

void MAGMA_NAME(gemm)(magma_trans_t transA, magma_trans_t transB, magma_int_t m, magma_int_t n,
                      magma_int_t k, MAGMA_T alpha, const MAGMA_T *dA, magma_int_t ldda,
                      const MAGMA_T *dB, magma_int_t lddb, MAGMA_T beta, MAGMA_T *dC,
                      magma_int_t lddc, magma_queue_t queue);
void MAGMA_NAME(MAGMA_EITHER(syrk, herk))(magma_uplo_t uplo, magma_trans_t trans, magma_int_t n,
                                          magma_int_t k, MAGMA_R alpha, const MAGMA_T *dA,
                                          magma_int_t ldda, MAGMA_R beta, MAGMA_T *dC,
                                          magma_int_t lddc, magma_queue_t queue);
void MAGMA_NAME(trsm)(magma_side_t side, magma_uplo_t uplo, magma_trans_t trans, magma_diag_t diag,
                      magma_int_t m, magma_int_t n, MAGMA_T alpha, const MAGMA_T *dA,
                      magma_int_t ldda, MAGMA_T *dB, magma_int_t lddb, magma_queue_t queue);
magma_int_t MAGMA_NAME(trsm_m)(magma_int_t ngpu, magma_side_t side, magma_uplo_t uplo,
                               magma_trans_t trans, magma_diag_t diag, magma_int_t m, magma_int_t n,
                               MAGMA_T alpha, const MAGMA_T *A, magma_int_t lda, MAGMA_T *B,
                               magma_int_t ldb);

/* ---- Cholesky -------------------------------------------------------------------------------- */

magma_int_t MAGMA_NAME(potrf)(magma_uplo_t uplo, magma_int_t n, MAGMA_T *A, magma_int_t lda,
                              magma_int_t *info);
magma_int_t MAGMA_NAME(potrf_m)(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n, MAGMA_T *A,
                                magma_int_t lda, magma_int_t *info);
magma_int_t MAGMA_NAME(potrf_gpu)(magma_uplo_t uplo, magma_int_t n, MAGMA_T *dA, magma_int_t ldda,
                                  magma_int_t *info);
magma_int_t MAGMA_NAME(potrf_native)(magma_uplo_t uplo, magma_int_t n, MAGMA_T *dA,
                                     magma_int_t ldda, magma_int_t *info);
magma_int_t MAGMA_NAME(potrs_gpu)(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, MAGMA_T *dA,
                                  magma_int_t ldda, MAGMA_T *dB, magma_int_t lddb,
                                  magma_int_t *info);
magma_int_t MAGMA_NAME(posv)(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, MAGMA_T *A,
                             magma_int_t lda, MAGMA_T *B, magma_int_t ldb, magma_int_t *info);
magma_int_t MAGMA_NAME(posv_gpu)(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, MAGMA_T *dA,
                                 magma_int_t ldda, MAGMA_T *dB, magma_int_t lddb,
                                 magma_int_t *info);

/* It only enqueues, so `info` cannot tell that A is not positive definite: the diagonal is then
 * filled with NaN. */
magma_int_t MAGMA_NAME(potf2_gpu)(magma_uplo_t uplo, magma_int_t n, MAGMA_T *dA, magma_int_t ldda,
                                  magma_queue_t queue, magma_int_t *info);

/* ---- LU -------------------------------------------------------------------------------------- */

magma_int_t MAGMA_NAME(getrf)(magma_int_t m, magma_int_t n, MAGMA_T *A, magma_int_t lda,
                              magma_int_t *ipiv, magma_int_t *info);
magma_int_t MAGMA_NAME(getrf_m)(magma_int_t ngpu, magma_int_t m, magma_int_t n, MAGMA_T *A,
                                magma_int_t lda, magma_int_t *ipiv, magma_int_t *info);
magma_int_t MAGMA_NAME(getrf_gpu)(magma_int_t m, magma_int_t n, MAGMA_T *dA, magma_int_t ldda,
                                  magma_int_t *ipiv, magma_int_t *info);
magma_int_t MAGMA_NAME(getrf_native)(magma_int_t m, magma_int_t n, MAGMA_T *dA, magma_int_t ldda,
                                     magma_int_t *ipiv, magma_int_t *info);
magma_int_t MAGMA_NAME(getrs_gpu)(magma_trans_t trans, magma_int_t n, magma_int_t nrhs, MAGMA_T *dA,
                                  magma_int_t ldda, magma_int_t *ipiv, MAGMA_T *dB,
                                  magma_int_t lddb, magma_int_t *info);
magma_int_t MAGMA_NAME(gesv)(magma_int_t n, magma_int_t nrhs, MAGMA_T *A, magma_int_t lda,
                             magma_int_t *ipiv, MAGMA_T *B, magma_int_t ldb, magma_int_t *info);
magma_int_t MAGMA_NAME(gesv_gpu)(magma_int_t n, magma_int_t nrhs, MAGMA_T *dA, magma_int_t ldda,
                                 magma_int_t *ipiv, MAGMA_T *dB, magma_int_t lddb,
                                 magma_int_t *info);

/* ---- QR -------------------------------------------------------------------------------------- */

magma_int_t MAGMA_NAME(geqrf)(magma_int_t m, magma_int_t n, MAGMA_T *A, magma_int_t lda,
                              MAGMA_T *tau, MAGMA_T *work, magma_int_t lwork, magma_int_t *info);
magma_int_t MAGMA_NAME(geqrf_m)(magma_int_t ngpu, magma_int_t m, magma_int_t n, MAGMA_T *A,
                                magma_int_t lda, MAGMA_T *tau, MAGMA_T *work, magma_int_t lwork,
                                magma_int_t *info);
magma_int_t MAGMA_NAME(geqrf2_gpu)(magma_int_t m, magma_int_t n, MAGMA_T *dA, magma_int_t ldda,
                                   MAGMA_T *tau, magma_int_t *info);
magma_int_t MAGMA_NAME(gels)(magma_trans_t trans, magma_int_t m, magma_int_t n, magma_int_t nrhs,
                             MAGMA_T *A, magma_int_t lda, MAGMA_T *B, magma_int_t ldb,
                             MAGMA_T *work, magma_int_t lwork, magma_int_t *info);
magma_int_t MAGMA_NAME(gels_gpu)(magma_trans_t trans, magma_int_t m, magma_int_t n,
                                 magma_int_t nrhs, MAGMA_T *dA, magma_int_t ldda, MAGMA_T *dB,
                                 magma_int_t lddb, MAGMA_T *work, magma_int_t lwork,
                                 magma_int_t *info);

/* ---- Eigenvalues and singular values --------------------------------------------------------- */

#if MAGMA_IS_COMPLEX
#define MAGMA_VALUES MAGMA_T *w
#define MAGMA_RWORK MAGMA_R *rwork,
#define MAGMA_SIZED_RWORK MAGMA_R *rwork, magma_int_t lrwork,
#else
#define MAGMA_VALUES MAGMA_R *wr, MAGMA_R *wi
#define MAGMA_RWORK
#define MAGMA_SIZED_RWORK
#endif

magma_int_t MAGMA_NAME(MAGMA_EITHER(syevd, heevd))(magma_vec_t jobz, magma_uplo_t uplo,
                                                   magma_int_t n, MAGMA_T *A, magma_int_t lda,
                                                   MAGMA_R *w, MAGMA_T *work, magma_int_t lwork,
                                                   MAGMA_SIZED_RWORK magma_int_t *iwork,
                                                   magma_int_t liwork, magma_int_t *info);
magma_int_t MAGMA_NAME(MAGMA_EITHER(syevd_m, heevd_m))(magma_int_t ngpu, magma_vec_t jobz,
                                                       magma_uplo_t uplo, magma_int_t n, MAGMA_T *A,
                                                       magma_int_t lda, MAGMA_R *w, MAGMA_T *work,
                                                       magma_int_t lwork,
                                                       MAGMA_SIZED_RWORK magma_int_t *iwork,
                                                       magma_int_t liwork, magma_int_t *info);
magma_int_t MAGMA_NAME(MAGMA_EITHER(syevd_gpu, heevd_gpu))(
    magma_vec_t jobz, magma_uplo_t uplo, magma_int_t n, MAGMA_T *dA, magma_int_t ldda, MAGMA_R *w,
    MAGMA_T *wA, magma_int_t ldwa, MAGMA_T *work, magma_int_t lwork,
    MAGMA_SIZED_RWORK magma_int_t *iwork, magma_int_t liwork, magma_int_t *info);
magma_int_t MAGMA_NAME(geev)(magma_vec_t jobvl, magma_vec_t jobvr, magma_int_t n, MAGMA_T *A,
                             magma_int_t lda, MAGMA_VALUES, MAGMA_T *VL, magma_int_t ldvl,
                             MAGMA_T *VR, magma_int_t ldvr, MAGMA_T *work, magma_int_t lwork,
                             MAGMA_RWORK magma_int_t *info);
magma_int_t MAGMA_NAME(geev_m)(magma_vec_t jobvl, magma_vec_t jobvr, magma_int_t n, MAGMA_T *A,
                               magma_int_t lda, MAGMA_VALUES, MAGMA_T *VL, magma_int_t ldvl,
                               MAGMA_T *VR, magma_int_t ldvr, MAGMA_T *work, magma_int_t lwork,
                               MAGMA_RWORK magma_int_t *info);
magma_int_t MAGMA_NAME(gesvd)(magma_vec_t jobu, magma_vec_t jobvt, magma_int_t m, magma_int_t n,
                              MAGMA_T *A, magma_int_t lda, MAGMA_R *s, MAGMA_T *U, magma_int_t ldu,
                              MAGMA_T *VT, magma_int_t ldvt, MAGMA_T *work, magma_int_t lwork,
                              MAGMA_RWORK magma_int_t *info);
magma_int_t MAGMA_NAME(gesdd)(magma_vec_t jobz, magma_int_t m, magma_int_t n, MAGMA_T *A,
                              magma_int_t lda, MAGMA_R *s, MAGMA_T *U, magma_int_t ldu, MAGMA_T *VT,
                              magma_int_t ldvt, MAGMA_T *work, magma_int_t lwork,
                              MAGMA_RWORK magma_int_t *iwork, magma_int_t *info);

/* ---- Batches. All arrays are in device memory, and the routines only enqueue. ---------------- */

magma_int_t MAGMA_NAME(potrf_batched)(magma_uplo_t uplo, magma_int_t n, MAGMA_T **dA_array,
                                      magma_int_t ldda, magma_int_t *dinfo_array, magma_int_t batch,
                                      magma_queue_t queue);
magma_int_t MAGMA_NAME(potrs_batched)(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs,
                                      MAGMA_T **dA_array, magma_int_t ldda, MAGMA_T **dB_array,
                                      magma_int_t lddb, magma_int_t batch, magma_queue_t queue);
magma_int_t MAGMA_NAME(posv_batched)(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs,
                                     MAGMA_T **dA_array, magma_int_t ldda, MAGMA_T **dB_array,
                                     magma_int_t lddb, magma_int_t *dinfo_array, magma_int_t batch,
                                     magma_queue_t queue);
magma_int_t MAGMA_NAME(getrf_batched)(magma_int_t m, magma_int_t n, MAGMA_T **dA_array,
                                      magma_int_t ldda, magma_int_t **dipiv_array,
                                      magma_int_t *dinfo_array, magma_int_t batch,
                                      magma_queue_t queue);
magma_int_t MAGMA_NAME(getrs_batched)(magma_trans_t trans, magma_int_t n, magma_int_t nrhs,
                                      MAGMA_T **dA_array, magma_int_t ldda,
                                      magma_int_t **dipiv_array, MAGMA_T **dB_array,
                                      magma_int_t lddb, magma_int_t batch, magma_queue_t queue);
magma_int_t MAGMA_NAME(gesv_batched)(magma_int_t n, magma_int_t nrhs, MAGMA_T **dA_array,
                                     magma_int_t ldda, magma_int_t **dipiv_array,
                                     MAGMA_T **dB_array, magma_int_t lddb, magma_int_t *dinfo_array,
                                     magma_int_t batch, magma_queue_t queue);
magma_int_t MAGMA_NAME(getri_outofplace_batched)(magma_int_t n, MAGMA_T **dA_array,
                                                 magma_int_t ldda, magma_int_t **dipiv_array,
                                                 MAGMA_T **dB_array, magma_int_t lddb,
                                                 magma_int_t *dinfo_array, magma_int_t batch,
                                                 magma_queue_t queue);

/* pointers[k] = dA + row + column * ldda + k * stride. It waits for the queue. */
void MAGMA_NAME(set_pointer)(MAGMA_T **pointers, MAGMA_T *dA, magma_int_t ldda, magma_int_t row,
                             magma_int_t column, magma_int_t stride, magma_int_t batch,
                             magma_queue_t queue);

/* ---- Matrices dealt out to devices in blocks of rows or columns ------------------------------ */

/* The upper triangle is dealt out by columns, and the lower by rows. */
magma_int_t MAGMA_NAME(potrf_mgpu)(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n,
                                   MAGMA_T *d_lA[], magma_int_t ldda, magma_int_t *info);

/* A is dealt out by columns. */
magma_int_t MAGMA_NAME(getrf_mgpu)(magma_int_t ngpu, magma_int_t m, magma_int_t n, MAGMA_T *d_lA[],
                                   magma_int_t ldda, magma_int_t *ipiv, magma_int_t *info);

void MAGMA_NAME(setmatrix_1D_col_bcyclic)(magma_int_t ngpu, magma_int_t m, magma_int_t n,
                                          magma_int_t nb, const MAGMA_T *A, magma_int_t lda,
                                          MAGMA_T *dA[], magma_int_t ldda, magma_queue_t queues[]);
void MAGMA_NAME(getmatrix_1D_col_bcyclic)(magma_int_t ngpu, magma_int_t m, magma_int_t n,
                                          magma_int_t nb, const MAGMA_T *const dA[],
                                          magma_int_t ldda, MAGMA_T *A, magma_int_t lda,
                                          magma_queue_t queues[]);
void MAGMA_NAME(setmatrix_1D_row_bcyclic)(magma_int_t ngpu, magma_int_t m, magma_int_t n,
                                          magma_int_t nb, const MAGMA_T *A, magma_int_t lda,
                                          MAGMA_T *dA[], magma_int_t ldda, magma_queue_t queues[]);
void MAGMA_NAME(getmatrix_1D_row_bcyclic)(magma_int_t ngpu, magma_int_t m, magma_int_t n,
                                          magma_int_t nb, const MAGMA_T *const dA[],
                                          magma_int_t ldda, MAGMA_T *A, magma_int_t lda,
                                          magma_queue_t queues[]);

#undef MAGMA_VALUES
#undef MAGMA_RWORK
#undef MAGMA_SIZED_RWORK
