/* The peer on a GPU: cuSOLVER and cuBLAS. A numerical failure shows in the residual, which is
 * taken of the peer's results too, so `info` is never fetched. */
#include "peer.h"
#include "support.h"
#include "workload.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdlib.h>

typedef struct buffer {
    void *data;
    size_t bytes; /* as last asked for */
    size_t capacity;
} buffer;

static struct {
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    buffer work, info, pointers[MAX_OPERANDS], x, y;
    void *host_work;
    size_t host_work_bytes;
} gpu;

/* All three libraries give 0 for success. */
#define MUST(call) must_succeed((int)(call), __func__, #call)
static void must_succeed(int status, const char *function, const char *call)
{
    if (status != 0)
        die("in the peer's %s, status %d from %.40s", function, status, call);
}

/* Calls a routine for the element type: CALL(type, cublas, syrk, herk, ...). */
#define CALL(type, library, real_name, complex_name, ...)                                          \
    must_succeed((type) == LAPILLI_FLOAT           ? library##S##real_name(__VA_ARGS__)            \
                 : (type) == LAPILLI_DOUBLE        ? library##D##real_name(__VA_ARGS__)            \
                 : (type) == LAPILLI_COMPLEX_FLOAT ? library##C##complex_name(__VA_ARGS__)         \
                                                   : library##Z##complex_name(__VA_ARGS__),        \
                 __func__, #library " " #complex_name)

#define MATRIX(a) (a).data, (int)leading_dimension(a)
#define TYPED_MATRIX(a) data_type((a).type), (a).data, leading_dimension(a)

static cudaDataType data_type(lapilli_type type)
{
    if (is_complex(type))
        return is_single(type) ? CUDA_C_32F : CUDA_C_64F;
    return is_single(type) ? CUDA_R_32F : CUDA_R_64F;
}

static cublasFillMode_t fill_mode(lapilli_uplo uplo)
{
    return uplo == LAPILLI_LOWER ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

static cublasSideMode_t side_mode(lapilli_side side)
{
    return side == LAPILLI_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

static void wait_for_stream(void)
{
    MUST(cudaStreamSynchronize(gpu.stream));
}

static void reserve(buffer *b, size_t bytes)
{
    b->bytes = bytes;
    if (bytes > b->capacity) {
        MUST(cudaFree(b->data));
        MUST(cudaMalloc(&b->data, bytes));
        b->capacity = bytes;
    }
}

static void upload(buffer *b, const void *source, size_t bytes)
{
    reserve(b, bytes);
    MUST(cudaMemcpyAsync(b->data, source, bytes, cudaMemcpyHostToDevice, gpu.stream));
    wait_for_stream();
}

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

static void multiply(factor f, const void *x, void *y)
{
    lapilli_matrix a = f.stored;
    size_t size = lapilli_type_size(a.type);
    size_t y_bytes = (size_t)(f.transposed ? a.cols : a.rows) * size;
    cublasOperation_t op = f.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    upload(&gpu.x, x, (size_t)(f.transposed ? a.rows : a.cols) * size);
    reserve(&gpu.y, y_bytes);
    const void *result = gpu.y.data;
    switch (f.structure) {
    case GENERAL:
        CALL(a.type, cublas, gemv_64, gemv_64, gpu.blas, op, a.rows, a.cols, one(a.type), MATRIX(a),
             gpu.x.data, 1, zero(), gpu.y.data, 1);
        break;
    case TRIANGULAR:
        CALL(a.type, cublas, trmv_64, trmv_64, gpu.blas, fill_mode(f.uplo), op,
             CUBLAS_DIAG_NON_UNIT, a.rows, MATRIX(a), gpu.x.data, 1);
        result = gpu.x.data;
        break;
    case HERMITIAN:
        CALL(a.type, cublas, symv_64, hemv_64, gpu.blas, fill_mode(f.uplo), a.rows, one(a.type),
             MATRIX(a), gpu.x.data, 1, zero(), gpu.y.data, 1);
        break;
    }
    MUST(cudaMemcpyAsync(y, result, y_bytes, cudaMemcpyDeviceToHost, gpu.stream));
    wait_for_stream();
}

/* ---- cuSOLVER's 64-bit interface ------------------------------------------------------------ */

static void prepare_potrf(const problem *p, operands x)
{
    size_t bytes;
    MUST(cusolverDnXpotrf_bufferSize(gpu.solver, gpu.params, fill_mode(p->uplo), p->n,
                                     TYPED_MATRIX(x.a), data_type(p->type), &bytes,
                                     &gpu.host_work_bytes));
    reserve(&gpu.work, bytes);
    free(gpu.host_work);
    gpu.host_work = gpu.host_work_bytes ? allocate(gpu.host_work_bytes, 1) : NULL;
}

static void potrf(const problem *p, operands x)
{
    MUST(cusolverDnXpotrf(gpu.solver, gpu.params, fill_mode(p->uplo), p->n, TYPED_MATRIX(x.a),
                          data_type(p->type), gpu.work.data, gpu.work.bytes, gpu.host_work,
                          gpu.host_work_bytes, gpu.info.data));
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

/* ---- cuSOLVER's classic interface ----------------------------------------------------------- */

static void prepare_classic_potrf(const problem *p, operands x)
{
    int elements;
    CALL(p->type, cusolverDn, potrf_bufferSize, potrf_bufferSize, gpu.solver, fill_mode(p->uplo),
         (int)p->n, MATRIX(x.a), &elements);
    reserve(&gpu.work, (size_t)elements * lapilli_type_size(p->type));
}

static void classic_potrf(const problem *p, operands x)
{
    int elements = (int)(gpu.work.bytes / lapilli_type_size(p->type));
    CALL(p->type, cusolverDn, potrf, potrf, gpu.solver, fill_mode(p->uplo), (int)p->n, MATRIX(x.a),
         gpu.work.data, elements, gpu.info.data);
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
    {"gemm", "cuBLAS", SINGLE, NULL, gemm},
    {"gemm", "cuBLAS", BATCH, NULL, batched_gemm},
    {"herk", "cuBLAS", SINGLE, NULL, herk},
    {"trmm", "cuBLAS", SINGLE, NULL, trmm},
    {"trsm", "cuBLAS", SINGLE, NULL, trsm},
    {"trsm", "cuBLAS", BATCH, prepare_pointers, batched_trsm},
    {"potrf", "cuSOLVER", SINGLE, prepare_potrf, potrf},
    {"potrf", "cuSOLVER", SINGLE_32, prepare_classic_potrf, classic_potrf},
    {"potrf", "cuSOLVER", BATCH, prepare_pointers, batched_potrf},
    {"potrs", "cuSOLVER", SINGLE, NULL, potrs},
    {"potrs", "cuSOLVER", SINGLE_32, NULL, classic_potrs},
    {"posv", "cuSOLVER", SINGLE, prepare_potrf, posv},
    {"posv", "cuSOLVER", SINGLE_32, prepare_classic_potrf, classic_posv},
    {0},
};

/* CUDA's number for the queue's GPU, or -1. A simulated device has a GPU's name, but CUDA does not
 * know its memory. */
static int real_gpu_of(lapilli_queue *queue)
{
    void *sample;
    must(lapilli_malloc(queue, &sample, 1));
    struct cudaPointerAttributes memory;
    bool real = cudaPointerGetAttributes(&memory, sample) == cudaSuccess &&
                memory.type == cudaMemoryTypeDevice;
    must(lapilli_free(queue, sample));
    return real ? memory.device : -1;
}

const peer *cuda_peer_open(lapilli_queue *queue)
{
    static const peer cuda_peer = {cuda_routines, wait_for_stream, multiply};
    cudaStream_t stream = lapilli_queue_stream(queue);
    int device = stream ? real_gpu_of(queue) : -1;
    if (device < 0)
        return NULL;
    gpu.stream = stream;
    MUST(cudaSetDevice(device));
    MUST(cublasCreate(&gpu.blas));
    MUST(cublasSetStream(gpu.blas, stream));
    MUST(cusolverDnCreate(&gpu.solver));
    MUST(cusolverDnSetStream(gpu.solver, stream));
    MUST(cusolverDnCreateParams(&gpu.params));
    reserve(&gpu.info, sizeof(int));
    return &cuda_peer;
}

void cuda_peer_close(void)
{
    if (!gpu.stream)
        return;
    for (int i = 0; i < MAX_OPERANDS; i++)
        MUST(cudaFree(gpu.pointers[i].data));
    MUST(cudaFree(gpu.work.data));
    MUST(cudaFree(gpu.info.data));
    MUST(cudaFree(gpu.x.data));
    MUST(cudaFree(gpu.y.data));
    free(gpu.host_work);
    MUST(cusolverDnDestroyParams(gpu.params));
    MUST(cusolverDnDestroy(gpu.solver));
    MUST(cublasDestroy(gpu.blas));
}
