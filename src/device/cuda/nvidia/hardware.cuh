/* What kernels ask of the hardware beyond plain C++, threadIdx, blockIdx, __syncthreads and
 * atomics. The simulated device in tests/sim replaces this one header. */
#pragma once

#include <cstdint>
#include <cstring>
#include <cuda_runtime.h>
#include <type_traits>

constexpr int warp_size = 32;

/* The oldest compute capability, times ten, that this build has code for. nvcc sorts the list. */
inline int least_architecture()
{
    constexpr int built_for[] = {__CUDA_ARCH_LIST__};
    return built_for[0] / 10;
}

/* Blocks are sure to run `together` only in a cooperative launch. */
enum class Residence { any, together };

/* Launches a one-dimensional grid. */
template <class... Parameters, class... Arguments>
cudaError_t launch_as(Residence residence, void (*kernel)(Parameters...), unsigned blocks,
                      unsigned threads, size_t shared_bytes, cudaStream_t stream,
                      Arguments... arguments)
{
    constexpr size_t granted_unasked = 48 << 10;
    if (shared_bytes > granted_unasked) {
        /* All that there is, since another thread may be about to launch it with more. */
        int device = 0, most = 0;
        cudaError_t error = cudaGetDevice(&device);
        if (error == cudaSuccess)
            error = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
        if (error == cudaSuccess)
            error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
        if (error != cudaSuccess)
            return error;
    }
    cudaLaunchAttribute cooperative = {};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = residence == Residence::together;
    cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), shared_bytes,
                                 stream,       &cooperative,  1};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <class... Arguments> cudaError_t launch(Arguments... arguments)
{
    return launch_as(Residence::any, arguments...);
}

/* The block's shared memory, of the size given at launch. Kernels declare no other. */
template <class Layout> __device__ __forceinline__ Layout &shared_memory()
{
    extern __shared__ __align__(16) unsigned char dynamic_shared[];
    return *reinterpret_cast<Layout *>(dynamic_shared);
}

/* The same, with its address kept in a register. The compiler would rather work that out anew at
 * each use, which takes 40 cycles on Hopper. */
template <class Layout> __device__ __forceinline__ Layout &shared_memory_at_hand()
{
    const auto address = unsigned(__cvta_generic_to_shared(&shared_memory<Layout>()));
    return *static_cast<Layout *>(__cvta_shared_to_generic(__shfl_sync(0xffffffff, address, 0)));
}

/* As __syncthreads, but the warps may be at different places in the code. */
__device__ __forceinline__ void meet_block()
{
    __barrier_sync(0);
}

/* The compiler moves no instruction across this. It only signals an event to a profiler. */
__device__ __forceinline__ void keep_order()
{
    asm volatile("pmevent 1;" ::: "memory");
}

/* For what is read or written only once, and so should be the first to leave the cache. */
template <class T>
using WordOf =
    std::conditional_t<sizeof(T) == 4, int, std::conditional_t<sizeof(T) == 8, int2, int4>>;

template <class T> __device__ __forceinline__ T load_once(const T *from)
{
    const WordOf<T> word = __ldcs(reinterpret_cast<const WordOf<T> *>(from));
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

template <class T> __device__ __forceinline__ void store_once(T *to, T value)
{
    WordOf<T> word;
    memcpy(&word, &value, sizeof value);
    __stcs(reinterpret_cast<WordOf<T> *>(to), word);
}

/* The value that another lane holds. The whole warp calls this. */
template <class T> __device__ __forceinline__ T from_lane(T value, int lane)
{
    uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (size_t k = 0; k < sizeof(T) / 4; k++) /* a range would leave them in local memory */
        words[k] = __shfl_sync(0xffffffff, words[k], lane);
    memcpy(&value, words, sizeof value);
    return value;
}

/* A bit for each lane where `holds` is true, and the largest and the sum of the lanes' values. The
 * whole warp calls these too. */
__device__ __forceinline__ uint32_t lanes_where(bool holds)
{
    return __ballot_sync(0xffffffff, holds);
}

__device__ __forceinline__ uint32_t warp_max(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(0xffffffff, value);
#else
    for (int bit = 1; bit < warp_size; bit *= 2)
        value = max(value, __shfl_xor_sync(0xffffffff, value, bit));
    return value;
#endif
}

__device__ __forceinline__ uint32_t warp_sum(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(0xffffffff, value);
#else
    for (int bit = 1; bit < warp_size; bit *= 2)
        value += __shfl_xor_sync(0xffffffff, value, bit);
    return value;
#endif
}

/* C += A B on the tensor cores of compute capability 9.0, for A 16x8 and B 8x8. With
 * g = lane / 4 and t = lane % 4, a lane holds
 *     a = A(g, t), A(g + 8, t), A(g, t + 4), A(g + 8, t + 4)
 *     b = B(t, g), B(t + 4, g)
 *     c = C(g, 2t), C(g, 2t + 1), C(g + 8, 2t), C(g + 8, 2t + 1). */
__device__ __forceinline__ void matrix_multiply_add(double &c0, double &c1, double &c2, double &c3,
                                                    double a0, double a1, double a2, double a3,
                                                    double b0, double b1)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
#else
    __trap();
#endif
}

/* Whether the card has the instruction below, as all do from compute capability 8.0 on. */
__device__ __forceinline__ bool has_narrow_multiply_add()
{
#if __CUDA_ARCH__ >= 800
    return true;
#else
    return false;
#endif
}

/* The same product, as four with an A of 8x4. */
__device__ __forceinline__ void narrow_multiply_add(double &c0, double &c1, double &c2, double &c3,
                                                    double a0, double a1, double a2, double a3,
                                                    double b0, double b1)
{
#if __CUDA_ARCH__ >= 800
    auto quarter = [](double &left, double &right, double a, double b) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(left), "+d"(right)
            : "d"(a), "d"(b));
    };
    quarter(c0, c1, a0, b0);
    quarter(c2, c3, a1, b0);
    quarter(c0, c1, a2, b1);
    quarter(c2, c3, a3, b1);
#else
    __trap();
#endif
}

/* 1 / sqrt(x) within an ulp, for a normal x. The library's has a branch for all others, which keeps
 * the compiler from running anything beside it. */
__device__ __forceinline__ double reciprocal_root_of_normal(double x)
{
    double rough;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const double error = fma(-x, rough * rough, 1.0);
    return fma(fma(error, 0.375, 0.5), error * rough, rough);
}

__device__ __forceinline__ float reciprocal_root_of_normal(float x)
{
    float rough;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return fmaf(fmaf(-x * rough, rough, 1.0f), rough / 2, rough);
}

/* Likewise 1 / x, where that is normal too. */
__device__ __forceinline__ double reciprocal_of_normal(double x)
{
    double rough;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const double error = fma(-x, rough, 1.0);
    return fma(fma(error, error, error), rough, rough);
}

__device__ __forceinline__ float reciprocal_of_normal(float x)
{
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return rough;
}

/* Starts to copy an element of 4, 8 or 16 bytes from global to shared memory. One that is not
 * `present` is not read, and arrives as zero. It may arrive at any time up to its await_copies. */
template <class T> __device__ __forceinline__ void start_copy(T *to, const T *from, bool present)
{
#if __CUDA_ARCH__ >= 800
    const auto place = unsigned(__cvta_generic_to_shared(to));
    const int bytes = present ? int(sizeof(T)) : 0;
    if constexpr (sizeof(T) == 16) /* only these can bypass the first-level cache */
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(from),
                     "r"(bytes));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(place), "l"(from),
                     "n"(sizeof(T)), "r"(bytes));
#else
    *to = present ? *from : T{};
#endif
}

/* Makes one group of the copies that this thread has started since the last. */
__device__ __forceinline__ void commit_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits until all but the latest `pending` of this thread's groups have arrived. */
template <int pending> __device__ __forceinline__ void await_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
#endif
}

/* A flag between blocks: whoever acquires a value sees what was written before its release. */
__device__ __forceinline__ void store_release(int *flag, int value)
{
    asm volatile("st.release.gpu.global.s32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

__device__ __forceinline__ void increment_release(int *flag)
{
    asm volatile("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(flag) : "memory");
}

__device__ __forceinline__ int load_acquire(const int *flag)
{
    int value;
    asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    return value;
}

/* A value of 4, 8 or 16 bytes between blocks, in global or shared memory. Up to 8 bytes arrive
 * whole, and order nothing. */
struct alignas(16) WordPair {
    uint64_t first, second;
};

template <class T> __device__ __forceinline__ void store_relaxed(T *to, T value)
{
    std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> words[(sizeof(T) + 7) / 8];
    memcpy(words, &value, sizeof value);
    if constexpr (sizeof(T) == 4)
        asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(to), "r"(words[0]) : "memory");
    else if constexpr (sizeof(T) == 8)
        asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(to), "l"(words[0]) : "memory");
    else
        asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(words[0]), "l"(words[1])
                     : "memory");
}

template <class T> __device__ __forceinline__ T load_relaxed(const T *from)
{
    std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> words[(sizeof(T) + 7) / 8];
    if constexpr (sizeof(T) == 4)
        asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(words[0]) : "l"(from) : "memory");
    else if constexpr (sizeof(T) == 8)
        asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(words[0]) : "l"(from) : "memory");
    else
        asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                     : "=l"(words[0]), "=l"(words[1])
                     : "l"(from)
                     : "memory");
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* Every loop that waits for another block calls this on each turn, if only with 0. */
__device__ __forceinline__ void spin_pause(unsigned nanoseconds)
{
    if (nanoseconds > 0)
        __nanosleep(nanoseconds);
}
