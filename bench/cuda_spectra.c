#include "cuda_spectra.h"

#include "cuda_handles.h"
#include "lapack_general.h"
#include "support.h"

#include <stdlib.h>

static cusolverEigMode_t job(const problem *p)
{
    return p->values_only ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
}

static size_t value_bytes(const problem *p, int64_t count)
{
    return (size_t)(count * p->batch) * lapilli_type_size(real_type(p->type));
}

/* cuSOLVER wants room for all n values, whatever the range. It leaves the vectors in A. */
static void collect_eigenpairs(const problem *p, lapilli_matrix a, lapilli_matrix w,
                               lapilli_matrix z)
{
    MUST(cudaMemcpyAsync(w.data, gpu.extra.data, value_bytes(p, p->k), cudaMemcpyDeviceToDevice,
                         gpu.stream));
    if (!p->values_only)
        MUST(cudaMemcpyAsync(z.data, a.data,
                             (size_t)(p->n * p->k * p->batch) * lapilli_type_size(p->type),
                             cudaMemcpyDeviceToDevice, gpu.stream));
}

/* The arguments that each routine shares with the query for its workspace. The bounds of a range
 * by index are not read. */
#define EIGENVALUES(p) data_type(real_type((p)->type)), gpu.extra.data, data_type((p)->type)
#define SYEVD(p, x)                                                                                \
    gpu.solver, gpu.params, job(p), fill_mode((p)->uplo), (p)->n, TYPED_MATRIX((x).a),             \
        EIGENVALUES(p)
#define SYEVDX(p, x)                                                                               \
    gpu.solver, gpu.params, job(p), CUSOLVER_EIG_RANGE_I, fill_mode((p)->uplo), (p)->n,            \
        TYPED_MATRIX((x).a), &(double){0}, &(double){0}, 1, (p)->k, &(int64_t){0}, EIGENVALUES(p)
#define SYGVD(p, x)                                                                                \
    gpu.solver, CUSOLVER_EIG_TYPE_1, job(p), fill_mode((p)->uplo), (int)(p)->n, MATRIX((x).a),     \
        MATRIX((x).b), gpu.extra.data
#define SYGVDX(p, x)                                                                               \
    gpu.solver, CUSOLVER_EIG_TYPE_1, job(p), CUSOLVER_EIG_RANGE_I, fill_mode((p)->uplo),           \
        (int)(p)->n, MATRIX((x).a), MATRIX((x).b), 0, 0, 1, (int)(p)->k, &(int){0}, gpu.extra.data

void cuda_prepare_heev(const problem *p, operands x)
{
    size_t bytes;
    reserve(&gpu.extra, value_bytes(p, p->n));
    if (is_range(p))
        MUST(cusolverDnXsyevdx_bufferSize(SYEVDX(p, x), &bytes, &gpu.host_work_bytes));
    else
        MUST(cusolverDnXsyevd_bufferSize(SYEVD(p, x), &bytes, &gpu.host_work_bytes));
    reserve_workspaces(bytes);
}

void cuda_heev(const problem *p, operands x)
{
    if (is_range(p))
        MUST(cusolverDnXsyevdx(SYEVDX(p, x), WORKSPACES, gpu.info.data));
    else
        MUST(cusolverDnXsyevd(SYEVD(p, x), WORKSPACES, gpu.info.data));
}

void cuda_prepare_batched_heev(const problem *p, operands x)
{
    size_t bytes;
    reserve(&gpu.extra, value_bytes(p, p->n));
    reserve(&gpu.info, (size_t)p->batch * sizeof(int));
    MUST(cusolverDnXsyevBatched_bufferSize(SYEVD(p, x), &bytes, &gpu.host_work_bytes, p->batch));
    reserve_workspaces(bytes);
}

void cuda_batched_heev(const problem *p, operands x)
{
    MUST(cusolverDnXsyevBatched(SYEVD(p, x), WORKSPACES, gpu.info.data, p->batch));
}

void cuda_collect_heev(const problem *p, operands x)
{
    collect_eigenpairs(p, x.a, x.b, x.c);
}

void cuda_prepare_hegv(const problem *p, operands x)
{
    int elements;
    reserve(&gpu.extra, value_bytes(p, p->n));
    if (is_range(p))
        CALL(p->type, cusolverDn, sygvdx_bufferSize, hegvdx_bufferSize, SYGVDX(p, x), &elements);
    else
        CALL(p->type, cusolverDn, sygvd_bufferSize, hegvd_bufferSize, SYGVD(p, x), &elements);
    reserve_elements(p, elements);
}

void cuda_hegv(const problem *p, operands x)
{
    if (is_range(p))
        CALL(p->type, cusolverDn, sygvdx, hegvdx, SYGVDX(p, x), WORKSPACE(p), gpu.info.data);
    else
        CALL(p->type, cusolverDn, sygvd, hegvd, SYGVD(p, x), WORKSPACE(p), gpu.info.data);
}

void cuda_collect_hegv(const problem *p, operands x)
{
    collect_eigenpairs(p, x.a, x.c, x.d);
}

/* Rounded up, so that what follows is as well aligned as an allocation. */
static size_t vector_bytes(const problem *p, int64_t rows)
{
    return ((size_t)(rows * value_count(p)) * lapilli_type_size(p->type) + 255) / 256 * 256;
}

/* gesvdp gives V, and not V^H. It gets room for both sets of vectors even if they are not wanted,
 * as its documentation does not say that they may be missing. */
static operands with_u_and_v(const problem *p, operands x)
{
    x.d = lapilli_column_major(gpu.extra.data, p->type, p->n, value_count(p), p->n);
    if (p->values_only)
        x.c = lapilli_column_major((char *)gpu.extra.data + vector_bytes(p, p->n), p->type, p->m,
                                   value_count(p), p->m);
    return x;
}

enum { THIN = 1 };
#define GESVDP(p, x)                                                                               \
    gpu.solver, gpu.params, job(p), THIN, (p)->m, (p)->n, TYPED_MATRIX((x).a),                     \
        data_type((x).b.type), (x).b.data, TYPED_MATRIX((x).c), TYPED_MATRIX((x).d),               \
        data_type((p)->type)

void cuda_prepare_gesvd(const problem *p, operands x)
{
    size_t bytes;
    reserve(&gpu.extra, vector_bytes(p, p->n) + (p->values_only ? vector_bytes(p, p->m) : 0));
    x = with_u_and_v(p, x);
    MUST(cusolverDnXgesvdp_bufferSize(GESVDP(p, x), &bytes, &gpu.host_work_bytes));
    reserve_workspaces(bytes);
}

void cuda_gesvd(const problem *p, operands x)
{
    double perturbation;
    x = with_u_and_v(p, x);
    MUST(cusolverDnXgesvdp(GESVDP(p, x), WORKSPACES, gpu.info.data, &perturbation));
}

void cuda_collect_gesvd(const problem *p, operands x)
{
    if (p->values_only)
        return;
    lapilli_matrix v = with_u_and_v(p, x).d, vh = x.d;
    CALL(p->type, cublas, geam_64, geam_64, gpu.blas, adjoint_op(p->type), CUBLAS_OP_N, vh.rows,
         vh.cols, one(p->type), MATRIX(v), zero(), MATRIX(vh), MATRIX(vh));
}

/* The values may be complex for a real A, but the vectors have A's type. */
#define GEEV(p, x)                                                                                 \
    gpu.solver, gpu.params, CUSOLVER_EIG_MODE_NOVECTOR, job(p), (p)->n, TYPED_MATRIX((x).a),       \
        data_type((x).b.type), (x).b.data, data_type((p)->type), NULL, 1, data_type((p)->type),    \
        (x).c.data, (p)->n, data_type((p)->type)

/* It iterates partly on the host, and is fastest with pinned memory there. */
void cuda_prepare_geev(const problem *p, operands x)
{
    size_t bytes;
    MUST(cusolverDnXgeev_bufferSize(GEEV(p, x), &bytes, &gpu.host_work_bytes));
    reserve(&gpu.work, bytes);
    MUST(cudaFreeHost(gpu.pinned_work));
    gpu.pinned_work = NULL;
    if (gpu.host_work_bytes)
        MUST(cudaMallocHost(&gpu.pinned_work, gpu.host_work_bytes));
}

void cuda_geev(const problem *p, operands x)
{
    MUST(cusolverDnXgeev(GEEV(p, x), gpu.work.data, gpu.work.bytes, gpu.pinned_work,
                         gpu.host_work_bytes, gpu.info.data));
}

void cuda_collect_geev(const problem *p, operands x)
{
    if (is_complex(p->type) || p->values_only)
        return;
    const size_t n = (size_t)p->n, column_bytes = n * lapilli_type_size(x.c.type);
    operands on_host = x;
    on_host.b.data = allocate(1, column_bytes);
    on_host.c.data = allocate(n, column_bytes);
    download(on_host.b.data, x.b.data, column_bytes);
    download(on_host.c.data, x.c.data, n * column_bytes / 2);
    unpack_eigenvectors(p, on_host);
    MUST(cudaMemcpyAsync(x.c.data, on_host.c.data, n * column_bytes, cudaMemcpyHostToDevice,
                         gpu.stream));
    wait_for_stream();
    free(on_host.b.data);
    free(on_host.c.data);
}
