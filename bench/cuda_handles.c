#include "cuda_handles.h"

#include "support.h"

#include <stdlib.h>

struct cuda_handles gpu;

void must_succeed(int status, const char *function, const char *call)
{
    if (status != 0)
        die("in the peer's %s, status %d from %.40s", function, status, call);
}

void wait_for_stream(void)
{
    MUST(cudaStreamSynchronize(gpu.stream));
}

void reserve(buffer *b, size_t bytes)
{
    b->bytes = bytes;
    if (bytes > b->capacity) {
        MUST(cudaFree(b->data));
        MUST(cudaMalloc(&b->data, bytes));
        b->capacity = bytes;
    }
}

void reserve_workspaces(size_t device_bytes)
{
    reserve(&gpu.work, device_bytes);
    free(gpu.host_work);
    gpu.host_work = gpu.host_work_bytes ? allocate(gpu.host_work_bytes, 1) : NULL;
}

void reserve_elements(const problem *p, int elements)
{
    reserve(&gpu.work, (size_t)elements * lapilli_type_size(p->type));
}

void upload(buffer *b, const void *source, size_t bytes)
{
    reserve(b, bytes);
    MUST(cudaMemcpyAsync(b->data, source, bytes, cudaMemcpyHostToDevice, gpu.stream));
    wait_for_stream();
}

void download(void *destination, const void *source, size_t bytes)
{
    MUST(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, gpu.stream));
    wait_for_stream();
}

size_t cuda_free_memory(int device)
{
    int current;
    size_t free_bytes, total_bytes;
    MUST(cudaGetDevice(&current));
    MUST(cudaSetDevice(device));
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    MUST(cudaSetDevice(current));
    return free_bytes;
}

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

bool cuda_handles_open(lapilli_queue *queue)
{
    cudaStream_t stream = lapilli_queue_stream(queue);
    int device = stream ? real_gpu_of(queue) : -1;
    if (device < 0)
        return false;
    gpu.queue = queue;
    gpu.stream = stream;
    MUST(cudaSetDevice(device));
    MUST(cublasCreate(&gpu.blas));
    MUST(cublasSetStream(gpu.blas, stream));
    MUST(cusolverDnCreate(&gpu.solver));
    MUST(cusolverDnSetStream(gpu.solver, stream));
    MUST(cusolverDnCreateParams(&gpu.params));
    MUST(curandCreateGenerator(&gpu.generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    MUST(curandSetStream(gpu.generator, stream));
    reserve(&gpu.info, sizeof(int));
    return true;
}

void cuda_handles_close(void)
{
    if (!gpu.stream)
        return;
    for (int i = 0; i < MAX_OPERANDS; i++)
        MUST(cudaFree(gpu.pointers[i].data));
    MUST(cudaFree(gpu.work.data));
    MUST(cudaFree(gpu.info.data));
    MUST(cudaFree(gpu.x.data));
    MUST(cudaFree(gpu.y.data));
    MUST(cudaFree(gpu.extra.data));
    free(gpu.host_work);
    MUST(cudaFreeHost(gpu.pinned_work));
    MUST(curandDestroyGenerator(gpu.generator));
    MUST(cusolverDnDestroyParams(gpu.params));
    MUST(cusolverDnDestroy(gpu.solver));
    MUST(cublasDestroy(gpu.blas));
}
