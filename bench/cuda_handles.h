/* NVIDIA's libraries on the queue's stream: their handles, their buffers and how to call them. */
#ifndef BENCH_CUDA_HANDLES_H
#define BENCH_CUDA_HANDLES_H

#include "peer.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <curand.h>
#include <cusolverDn.h>

typedef struct buffer {
    void *data;
    size_t bytes; /* as last asked for */
    size_t capacity;
} buffer;

extern struct cuda_handles {
    lapilli_queue *queue;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    curandGenerator_t generator;
    buffer work, info, pointers[MAX_OPERANDS], x, y;
    buffer extra; /* beside a call's operands: wide pivots, tau, an inverse, all values or V */
    void *host_work;
    void *pinned_work; /* in place of host_work, for a routine that works partly on the host */
    size_t host_work_bytes;
} gpu;

/* False unless the queue's device is a real GPU. */
bool cuda_handles_open(lapilli_queue *queue);
void cuda_handles_close(void);

void wait_for_stream(void);

/* The buffer's contents are lost. */
void reserve(buffer *b, size_t bytes);

/* For cuSOLVER's 64-bit interface, once its query has set gpu.host_work_bytes. */
void reserve_workspaces(size_t device_bytes);
#define WORKSPACES gpu.work.data, gpu.work.bytes, gpu.host_work, gpu.host_work_bytes

/* For its classic interface, which counts in elements. */
void reserve_elements(const problem *p, int elements);
#define WORKSPACE(p) gpu.work.data, (int)(gpu.work.bytes / lapilli_type_size((p)->type))

/* Both wait for the copy. */
void upload(buffer *b, const void *source, size_t bytes);
void download(void *destination, const void *source, size_t bytes);

/* All these libraries give 0 for success. */
#define MUST(call) must_succeed((int)(call), __func__, #call)
void must_succeed(int status, const char *function, const char *call);

/* Calls a routine for the element type: CALL(type, cublas, syrk, herk, ...). */
#define CALL(type, library, real_name, complex_name, ...)                                          \
    must_succeed((type) == LAPILLI_FLOAT           ? library##S##real_name(__VA_ARGS__)            \
                 : (type) == LAPILLI_DOUBLE        ? library##D##real_name(__VA_ARGS__)            \
                 : (type) == LAPILLI_COMPLEX_FLOAT ? library##C##complex_name(__VA_ARGS__)         \
                                                   : library##Z##complex_name(__VA_ARGS__),        \
                 __func__, #library " " #complex_name)

#define MATRIX(a) (a).data, (int)leading_dimension(a)
#define TYPED_MATRIX(a) data_type((a).type), (a).data, leading_dimension(a)

static inline cudaDataType data_type(lapilli_type type)
{
    if (is_complex(type))
        return is_single(type) ? CUDA_C_32F : CUDA_C_64F;
    return is_single(type) ? CUDA_R_32F : CUDA_R_64F;
}

static inline cublasFillMode_t fill_mode(lapilli_uplo uplo)
{
    return uplo == LAPILLI_LOWER ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

static inline cublasSideMode_t side_mode(lapilli_side side)
{
    return side == LAPILLI_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

static inline cublasOperation_t adjoint_op(lapilli_type type)
{
    return is_complex(type) ? CUBLAS_OP_C : CUBLAS_OP_T;
}

#endif
