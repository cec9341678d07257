/* The peer on a GPU: cuSOLVER and cuBLAS. A numerical failure shows in the residual, which is
 * taken of the peer's results too, so `info` is never fetched. */
#include "cuda_checking.h"
#include "cuda_handles.h"
#include "cuda_spectra.h"
#include "peer.h"
#include "support.h"
#include "workload.h"

#include <stdlib.h>

/* ---- cuBLAS --------------------------------------------------------------------------------- */

static void gemm(const problem *p, operands x)
{
    CALL(p->type, cublas, gemm_64, gemm_64, gpu.blas, CUBLAS_OP_N, CUBLAS_OP_N, p->m, p->n, p->k,
         one(p->type), MATRIX(x.a), MATRIX(x.b), one(p->type), MATRIX(x.c));
}

static void herk(const problem *p, operands x)
{
    CALL(p->type, cublas, syrk_64, herk_64, gpu.blas, fill_mode(p->uplo), CUBLAS_OP_N, p->n, p->k,
         one(p->type), MATRIX(x.a), one(p->type), MATRIX(x.b));
}

/* Naming B as the output too is cuBLAS's way to ask for the product in place. */
static void trmm(const problem *p, operands x)
{
    CALL(p->type, cublas, trmm_64, trmm_64, gpu.blas, side_mode(p->side), fill_mode(p->uplo),
         CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, x.b.rows, x.b.cols, one(p->type), MATRIX(x.a),
         MATRIX(x.b), MATRIX(x.b));
}

static void trsm(const problem *p, operands x)
{
    CALL(p->type, cublas, trsm_64, trsm_64, gpu.blas, side_mode(p->side), fill_mode(p->uplo),
         CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, x.b.rows, x.b.cols, one(p->type), MATRIX(x.a),
         MATRIX(x.b));
}

/* ---- cuSOLVER's 64-bit interface ------------------------------------------------------------ */

static void prepare_potrf(const problem *p, operands x)
{
    size_t bytes;
    MUST(cusolverDnXpotrf_bufferSize(gpu.solver, gpu.params, fill_mode(p->uplo), p->n,
                                     TYPED_MATRIX(x.a), data_type(p->type), &bytes,
                                     &gpu.host_work_bytes));
    reserve_workspaces(bytes);
}

static void potrf(const problem *p, operands x)
{
    MUST(cusolverDnXpotrf(gpu.solver, gpu.params, fill_mode(p->uplo), p->n, TYPED_MATRIX(x.a),
                          data_type(p->type), WORKSPACES, gpu.info.data));
}

static void potrs(const problem *p, operands x)
{
    MUST(cusolverDnXpotrs(gpu.solver, gpu.params, fill_mode(p->uplo), p->n, p->k, TYPED_MATRIX(x.a),
                          TYPED_MATRIX(x.b), gpu.info.data));
}

static void posv(const problem *p, operands x)
{
    potrf(p, x);
    potrs(p, x);
}

static void prepare_trtri(const problem *p, operands x)
{
    size_t bytes;
    MUST(cusolverDnXtrtri_bufferSize(gpu.solver, fill_mode(p->uplo), CUBLAS_DIAG_NON_UNIT, p->n,
                                     TYPED_MATRIX(x.a), &bytes, &gpu.host_work_bytes));
    reserve_workspaces(bytes);
}

static void trtri(const problem *p, operands x)
{
    MUST(cusolverDnXtrtri(gpu.solver, fill_mode(p->uplo), CUBLAS_DIAG_NON_UNIT, p->n,
                          TYPED_MATRIX(x.a), WORKSPACES, gpu.info.data));
}

/* This interface has 64-bit pivots, whose first halves are the operand's. The copy takes
 * microseconds, and where those count, the classic interface is timed without it. */
static void copy_pivots(void *to, size_t to_size, const void *from, size_t from_size, int64_t count)
{
    MUST(cudaMemcpy2DAsync(to, to_size, from, from_size, sizeof(int32_t), (size_t)count,
                           cudaMemcpyDeviceToDevice, gpu.stream));
}

static void prepare_getrf(const problem *p, operands x)
{
    size_t bytes;
    MUST(cusolverDnXgetrf_bufferSize(gpu.solver, gpu.params, p->m, p->n, TYPED_MATRIX(x.a),
                                     data_type(p->type), &bytes, &gpu.host_work_bytes));
    reserve_workspaces(bytes);
    reserve(&gpu.extra, (size_t)x.b.rows * sizeof(int64_t));
}

static void getrf(const problem *p, operands x)
{
    MUST(cusolverDnXgetrf(gpu.solver, gpu.params, p->m, p->n, TYPED_MATRIX(x.a), gpu.extra.data,
                          data_type(p->type), WORKSPACES, gpu.info.data));
    copy_pivots(x.b.data, sizeof(int32_t), gpu.extra.data, sizeof(int64_t), x.b.rows);
}

static void prepare_getrs(const problem *p, operands x)
{
    reserve(&gpu.extra, (size_t)p->n * sizeof(int64_t));
    MUST(cudaMemsetAsync(gpu.extra.data, 0, gpu.extra.bytes, gpu.stream));
    copy_pivots(gpu.extra.data, sizeof(int64_t), x.b.data, sizeof(int32_t), p->n);
}

static void getrs(const problem *p, operands x)
{
    MUST(cusolverDnXgetrs(gpu.solver, gpu.params, CUBLAS_OP_N, p->n, x.c.cols, TYPED_MATRIX(x.a),
                          gpu.extra.data, TYPED_MATRIX(x.c), gpu.info.data));
}

static void gesv(const problem *p, operands x)
{
    getrf(p, x);
    getrs(p, x);
}

static void prepare_geqrf(const problem *p, operands x)
{
    size_t bytes;
    cudaDataType type = data_type(p->type);
    MUST(cusolverDnXgeqrf_bufferSize(gpu.solver, gpu.params, p->m, p->n, TYPED_MATRIX(x.a), type,
                                     x.b.data, type, &bytes, &gpu.host_work_bytes));
    reserve_workspaces(bytes);
}

static void geqrf(const problem *p, operands x)
{
    cudaDataType type = data_type(p->type);
    MUST(cusolverDnXgeqrf(gpu.solver, gpu.params, p->m, p->n, TYPED_MATRIX(x.a), type, x.b.data,
                          type, WORKSPACES, gpu.info.data));
}

/* ---- cuSOLVER's classic interface ----------------------------------------------------------- */

static void prepare_classic_potrf(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, potrf_bufferSize, potrf_bufferSize, gpu.solver, fill_mode(p->uplo),
         (int)p->n, MATRIX(x.a), &elements);
    reserve_elements(p, elements);
}

static void classic_potrf(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, potrf, potrf, gpu.solver, fill_mode(p->uplo), (int)p->n, MATRIX(x.a),
         WORKSPACE(p), gpu.info.data);
}

static void classic_potrs(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, potrs, potrs, gpu.solver, fill_mode(p->uplo), (int)p->n, (int)p->k,
         MATRIX(x.a), MATRIX(x.b), gpu.info.data);
}

static void classic_posv(const problem *p, operands x)
{
    classic_potrf(p, x);
    classic_potrs(p, x);
}

static void prepare_potri(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, potri_bufferSize, potri_bufferSize, gpu.solver, fill_mode(p->uplo),
         (int)p->n, MATRIX(x.a), &elements);
    reserve_elements(p, elements);
}

static void potri(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, potri, potri, gpu.solver, fill_mode(p->uplo), (int)p->n, MATRIX(x.a),
         WORKSPACE(p), gpu.info.data);
}

static void prepare_classic_getrf(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, getrf_bufferSize, getrf_bufferSize, gpu.solver, (int)p->m, (int)p->n,
         MATRIX(x.a), &elements);
    reserve_elements(p, elements);
}

static void classic_getrf(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, getrf, getrf, gpu.solver, (int)p->m, (int)p->n, MATRIX(x.a),
         gpu.work.data, x.b.data, gpu.info.data);
}

static void classic_getrs(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, getrs, getrs, gpu.solver, CUBLAS_OP_N, (int)p->n, (int)x.c.cols,
         MATRIX(x.a), x.b.data, MATRIX(x.c), gpu.info.data);
}

static void classic_gesv(const problem *p, operands x)
{
    classic_getrf(p, x);
    classic_getrs(p, x);
}

static void prepare_inv(const problem *p, operands x)
{
    prepare_classic_getrf(p, x);
    reserve(&gpu.extra, (size_t)(p->n * p->n) * lapilli_type_size(p->type));
}

/* cuSOLVER has no getri, so its users solve for the identity. */
static void inv(const problem *p, operands x)
{
    x.c = lapilli_column_major(gpu.extra.data, p->type, p->n, p->n, p->n);
    must(lapilli_laset(gpu.queue, LAPILLI_FULL, 0, 1, x.c));
    classic_gesv(p, x);
    MUST(
        cudaMemcpyAsync(x.a.data, x.c.data, gpu.extra.bytes, cudaMemcpyDeviceToDevice, gpu.stream));
}

static int geqrf_elements(const problem *p, lapilli_matrix a)
{
    int elements;
    CALL(p->type, cusolverDn, geqrf_bufferSize, geqrf_bufferSize, gpu.solver, (int)p->m, (int)p->n,
         MATRIX(a), &elements);
    return elements;
}

static void prepare_classic_geqrf(const problem *p, operands x)
{
    reserve_elements(p, geqrf_elements(p, x.a));
}

static void classic_geqrf(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, geqrf, geqrf, gpu.solver, (int)p->m, (int)p->n, MATRIX(x.a), x.b.data,
         WORKSPACE(p), gpu.info.data);
}

static void prepare_ungqr(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, orgqr_bufferSize, ungqr_bufferSize, gpu.solver, (int)p->m, (int)p->n,
         (int)p->n, MATRIX(x.a), x.b.data, &elements);
    reserve_elements(p, elements);
}

static void ungqr(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, orgqr, ungqr, gpu.solver, (int)p->m, (int)p->n, (int)p->n,
         MATRIX(x.a), x.b.data, WORKSPACE(p), gpu.info.data);
}

/* The arguments that ormqr shares with the query for its workspace. */
#define ORMQR(side, op, x)                                                                         \
    gpu.solver, side, op, (int)(x).c.rows, (int)(x).c.cols, (int)(x).a.cols, MATRIX((x).a),        \
        (x).b.data, MATRIX((x).c)

static void prepare_unmqr(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, ormqr_bufferSize, unmqr_bufferSize,
         ORMQR(side_mode(p->side), CUBLAS_OP_N, x), &elements);
    reserve_elements(p, elements);
}

static void unmqr(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, ormqr, unmqr, ORMQR(side_mode(p->side), CUBLAS_OP_N, x), WORKSPACE(p),
         gpu.info.data);
}

/* A, tau and B. */
static operands with_tau(const problem *p, operands x)
{
    return (operands){
        {x.a, lapilli_column_major(gpu.extra.data, p->type, p->n, 1, p->n), x.b, {0}}};
}

static void prepare_gels(const problem *p, operands x)
{
    reserve(&gpu.extra, (size_t)p->n * lapilli_type_size(p->type));
    x = with_tau(p, x);
    int to_factor = geqrf_elements(p, x.a), to_apply;
    CALL(p->type, cusolverDn, ormqr_bufferSize, unmqr_bufferSize,
         ORMQR(CUBLAS_SIDE_LEFT, adjoint_op(p->type), x), &to_apply);
    reserve_elements(p, to_factor > to_apply ? to_factor : to_apply);
}

/* cuSOLVER's own gels is a refinement solver with other outputs. These are LAPACK's three steps. */
static void gels(const problem *p, operands x)
{
    x = with_tau(p, x);
    classic_geqrf(p, x);
    CALL(p->type, cusolverDn, ormqr, unmqr, ORMQR(CUBLAS_SIDE_LEFT, adjoint_op(p->type), x),
         WORKSPACE(p), gpu.info.data);
    CALL(p->type, cublas, trsm_64, trsm_64, gpu.blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER,
         CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, p->n, p->k, one(p->type), MATRIX(x.a), MATRIX(x.c));
}

/* ---- Batches -------------------------------------------------------------------------------- */

static void prepare_pointers(const problem *p, operands x)
{
    size_t count = (size_t)p->batch;
    void **pointers = allocate(count, sizeof *pointers);
    for (int i = 0; i < MAX_OPERANDS && x.at[i].data; i++) {
        for (int64_t member = 0; member < p->batch; member++)
            pointers[member] = member_of(x, member).at[i].data;
        upload(&gpu.pointers[i], pointers, count * sizeof *pointers);
    }
    free(pointers);
    reserve(&gpu.info, count * sizeof(int));
}

static void batched_gemm(const problem *p, operands x)
{
    CALL(p->type, cublas, gemmStridedBatched_64, gemmStridedBatched_64, gpu.blas, CUBLAS_OP_N,
         CUBLAS_OP_N, p->m, p->n, p->k, one(p->type), MATRIX(x.a), x.a.batch_stride, MATRIX(x.b),
         x.b.batch_stride, one(p->type), MATRIX(x.c), x.c.batch_stride, p->batch);
}

static void batched_trsm(const problem *p, operands x)
{
    CALL(p->type, cublas, trsmBatched_64, trsmBatched_64, gpu.blas, side_mode(p->side),
         fill_mode(p->uplo), CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, x.b.rows, x.b.cols, one(p->type),
         gpu.pointers[0].data, leading_dimension(x.a), gpu.pointers[1].data, leading_dimension(x.b),
         p->batch);
}

static void batched_potrf(const problem *p, operands x)
{
    CALL(p->type, cusolverDn, potrfBatched, potrfBatched, gpu.solver, fill_mode(p->uplo), (int)p->n,
         gpu.pointers[0].data, (int)leading_dimension(x.a), gpu.info.data, (int)p->batch);
}

/* ---- The peer ------------------------------------------------------------------------------- */

static const peer_routine cuda_routines[] = {
    {"gemm", "cuBLAS", SINGLE, NULL, gemm, NULL},
    {"gemm", "cuBLAS", BATCH, NULL, batched_gemm, NULL},
    {"herk", "cuBLAS", SINGLE, NULL, herk, NULL},
    {"trmm", "cuBLAS", SINGLE, NULL, trmm, NULL},
    {"trsm", "cuBLAS", SINGLE, NULL, trsm, NULL},
    {"trsm", "cuBLAS", BATCH, prepare_pointers, batched_trsm, NULL},
    {"potrf", "cuSOLVER", SINGLE, prepare_potrf, potrf, NULL},
    {"potrf", "cuSOLVER", SINGLE_32, prepare_classic_potrf, classic_potrf, NULL},
    {"potrf", "cuSOLVER", BATCH, prepare_pointers, batched_potrf, NULL},
    {"potrs", "cuSOLVER", SINGLE, NULL, potrs, NULL},
    {"potrs", "cuSOLVER", SINGLE_32, NULL, classic_potrs, NULL},
    {"posv", "cuSOLVER", SINGLE, prepare_potrf, posv, NULL},
    {"posv", "cuSOLVER", SINGLE_32, prepare_classic_potrf, classic_posv, NULL},
    {"potri", "cuSOLVER", SINGLE_32, prepare_potri, potri, NULL},
    {"trtri", "cuSOLVER", SINGLE, prepare_trtri, trtri, NULL},
    {"getrf", "cuSOLVER", SINGLE, prepare_getrf, getrf, NULL},
    {"getrf", "cuSOLVER", SINGLE_32, prepare_classic_getrf, classic_getrf, NULL},
    {"getrs", "cuSOLVER", SINGLE, prepare_getrs, getrs, NULL},
    {"getrs", "cuSOLVER", SINGLE_32, NULL, classic_getrs, NULL},
    {"gesv", "cuSOLVER", SINGLE, prepare_getrf, gesv, NULL},
    {"gesv", "cuSOLVER", SINGLE_32, prepare_classic_getrf, classic_gesv, NULL},
    {"inv", "cuSOLVER", SINGLE_32, prepare_inv, inv, NULL},
    {"geqrf", "cuSOLVER", SINGLE, prepare_geqrf, geqrf, NULL},
    {"geqrf", "cuSOLVER", SINGLE_32, prepare_classic_geqrf, classic_geqrf, NULL},
    {"ungqr", "cuSOLVER", SINGLE_32, prepare_ungqr, ungqr, NULL},
    {"unmqr", "cuSOLVER", SINGLE_32, prepare_unmqr, unmqr, NULL},
    {"gels", "cuSOLVER", TALL_32, prepare_gels, gels, NULL},
    {"heev", "cuSOLVER", SINGLE, cuda_prepare_heev, cuda_heev, cuda_collect_heev},
    {"heev", "cuSOLVER", BATCH_NO_RANGE, cuda_prepare_batched_heev, cuda_batched_heev,
     cuda_collect_heev},
    {"hegv", "cuSOLVER", SINGLE_32, cuda_prepare_hegv, cuda_hegv, cuda_collect_hegv},
    {"gesvd", "cuSOLVER", SINGLE, cuda_prepare_gesvd, cuda_gesvd, cuda_collect_gesvd},
    {"geev", "cuSOLVER", SINGLE, cuda_prepare_geev, cuda_geev, cuda_collect_geev},
    {"unev", "cuSOLVER", SINGLE, cuda_prepare_geev, cuda_geev, cuda_collect_geev},
    {0},
};

const peer *cuda_peer_open(lapilli_queue *queue)
{
    static const peer cuda_peer = {.routines = cuda_routines,
                                   .wait = wait_for_stream,
                                   .multiply = cuda_multiply,
                                   .reflect = cuda_reflect,
                                   .sum_of_squares = cuda_sum_of_squares,
                                   .draw = cuda_draw};
    return cuda_handles_open(queue) ? &cuda_peer : NULL;
}

void cuda_peer_close(void)
{
    cuda_handles_close();
}
