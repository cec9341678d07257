/* The simulated twin of src/device/cuda/nvidia/hardware.cuh, which documents these functions. */
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cuda_runtime.h>
#include <functional>
#include <numeric>
#include <tuple>

constexpr int warp_size = 32;

enum class Residence { any, together };

struct alignas(16) WordPair {
    uint64_t first, second;
};

#pragma GCC visibility push(default)
namespace sim
{
/* One lane's share of the operands of matrix_multiply_add. */
struct Fragments {
    double a[4], b[2], c[4];
};

cudaError_t launch_grid(std::function<void()> body, const void *kernel, Residence residence,
                        unsigned blocks, unsigned threads, size_t shared_bytes,
                        cudaStream_t stream);
void *block_memory(size_t bytes);
constexpr int most_shuffled_words = 8;
void shuffle(uint64_t *words, int count, int lane);
const uint64_t *from_all_lanes(uint64_t bits);
void multiply_add(Fragments &fragments, int least_capability);
void start_copy(void *to, const void *from, size_t bytes, bool present);
void commit_copies();
void await_copies(int pending);
int built_for();
void spin();
void end_turn();
} // namespace sim
#pragma GCC visibility pop

inline int least_architecture()
{
    return sim::built_for();
}

template <class... Parameters, class... Arguments>
cudaError_t launch_as(Residence residence, void (*kernel)(Parameters...), unsigned blocks,
                      unsigned threads, size_t shared_bytes, cudaStream_t stream,
                      Arguments... arguments)
{
    std::tuple<Parameters...> parameters(arguments...);
    return sim::launch_grid([=] { std::apply(kernel, parameters); },
                            reinterpret_cast<const void *>(kernel), residence, blocks, threads,
                            shared_bytes, stream);
}

template <class... Arguments> cudaError_t launch(Arguments... arguments)
{
    return launch_as(Residence::any, arguments...);
}

template <class Layout> Layout &shared_memory()
{
    return *static_cast<Layout *>(sim::block_memory(sizeof(Layout)));
}

template <class Layout> Layout &shared_memory_at_hand()
{
    return shared_memory<Layout>();
}

inline void meet_block()
{
    __syncthreads();
}

template <class T> T load_once(const T *from)
{
    return *from;
}

template <class T> void store_once(T *to, T value)
{
    *to = value;
}

template <class T> T from_lane(T value, int lane)
{
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 4 == 0);
    uint64_t words[(sizeof(T) + 7) / 8] = {};
    std::memcpy(words, &value, sizeof value);
    static_assert(std::size(words) <= sim::most_shuffled_words);
    sim::shuffle(words, std::size(words), lane);
    std::memcpy(&value, words, sizeof value);
    return value;
}

inline uint32_t lanes_where(bool holds)
{
    const uint64_t *all = sim::from_all_lanes(holds);
    uint32_t lanes = 0;
    for (int lane = 0; lane < warp_size; lane++)
        lanes |= uint32_t(all[lane]) << lane;
    return lanes;
}

inline uint32_t warp_max(uint32_t value)
{
    const uint64_t *all = sim::from_all_lanes(value);
    return uint32_t(*std::max_element(all, all + warp_size));
}

inline uint32_t warp_sum(uint32_t value)
{
    const uint64_t *all = sim::from_all_lanes(value);
    return uint32_t(std::accumulate(all, all + warp_size, uint64_t(0)));
}

template <int least_capability>
void multiply_add_from(double &c0, double &c1, double &c2, double &c3, double a0, double a1,
                       double a2, double a3, double b0, double b1)
{
    sim::Fragments mine = {{a0, a1, a2, a3}, {b0, b1}, {c0, c1, c2, c3}};
    sim::multiply_add(mine, least_capability);
    c0 = mine.c[0], c1 = mine.c[1], c2 = mine.c[2], c3 = mine.c[3];
}

constexpr auto matrix_multiply_add = multiply_add_from<90>;
constexpr auto narrow_multiply_add = multiply_add_from<80>;

inline bool has_narrow_multiply_add()
{
    return least_architecture() >= 80;
}

template <class R> R reciprocal_root_of_normal(R x)
{
    return R(1 / std::sqrt(double(x)));
}

template <class R> R reciprocal_of_normal(R x)
{
    return std::isnormal(x) && std::isnormal(1 / x) ? 1 / x : R(NAN);
}

template <class T> void start_copy(T *to, const T *from, bool present)
{
    static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
    sim::start_copy(to, from, sizeof(T), present);
}

inline void keep_order() {}

inline void commit_copies()
{
    sim::commit_copies();
}

template <int pending> void await_copies()
{
    sim::await_copies(pending);
}

/* The block gives way to the others at once, so that a flag raised too soon is acted on. */
inline void store_release(int *flag, int value)
{
    __atomic_store_n(flag, value, __ATOMIC_RELEASE);
    sim::note_signal();
    sim::end_turn();
}

inline void increment_release(int *flag)
{
    store_release(flag, *flag + 1);
}

inline int load_acquire(const int *flag)
{
    return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

template <class T> void store_relaxed(T *to, T value)
{
    *to = value;
    sim::note_signal();
}

template <class T> T load_relaxed(const T *from)
{
    return *from;
}

inline void spin_pause(unsigned)
{
    sim::spin();
}
