/* X = alpha L^-1 X for a small L and not many columns, where all that counts is the length of the
 * chain of unknowns. A warp has two columns, and its lanes take their rows in turn. L comes through
 * shared memory in stages of 32 columns, each loaded while the one before is in use. */
#include "device/cuda/primitives/typed_view.cuh"
#include "device/cuda/primitives/warp.cuh"
#include "linalg/blas/cuda/triangular.cuh"

namespace
{

constexpr int threads = 256, cols_each = 2, block_cols = threads / warp_size * cols_each;

template <class T> constexpr int most_order = widest_leaf(sizeof(T));

template <class T> struct ThinMemory {
    T stage[warp_size][most_order<T> + 1];
};

/* A thread's entries of the stage that starts on the diagonal at `first`. Outside L it is I. */
template <class T> struct StageShare {
    static constexpr int count = warp_size * most_order<T> / threads;
    T entries[count];

    template <class Visit> INLINE static void each(bool along_rows, int first, Visit visit)
    {
#pragma unroll
        for (int e = 0; e < count; e++) {
            const int across = warp_index() + e % 4 * (threads / warp_size),
                      top = warp_size * (e / 4);
            if (first + top < most_order<T>)
                visit(e, top + (along_rows ? across : lane_index()),
                      along_rows ? lane_index() : across);
        }
    }

    INLINE void load(View<T> l, bool unit, int first)
    {
        each(l.runs_along_rows(), first, [&](int e, int i, int k) {
            entries[e] = first + i < l.rows && i >= k + unit ? *l.at(first + i, first + k)
                                                             : as<T>(int(i == k));
        });
    }
};

/* `ls` is not a conjugated view. */
template <class T>
__global__ void __launch_bounds__(threads)
    solve_thin(Batch<T> ls, bool unit, T alpha, Batch<T> xs, const int32_t *veto)
{
    constexpr int stages = most_order<T> / warp_size;
    auto &stage = shared_memory<ThinMemory<T>>().stage;
    const int blocks_each = int(pieces_in(xs.cols, block_cols)), lane = lane_index();
    const int member = int(blockIdx.x) / blocks_each;
    if (is_vetoed(veto, member))
        return;
    const View<T> l = ls[member];
    const int left = int(blockIdx.x) % blocks_each * block_cols + warp_index() * cols_each;
    const View<T> x = xs[member].block(0, left, xs.rows, cols_each);

    StageShare<T> next;
    next.load(l, unit, 0);
    T residual[stages][cols_each];
#pragma unroll
    for (int s = 0; s < stages; s++)
        for (int c = 0; c < cols_each; c++)
            residual[s][c] =
                x.holds(warp_size * s + lane, c) ? alpha * x.load(warp_size * s + lane, c) : T{};

#pragma unroll
    for (int s = 0; s < stages; s++) {
        if (warp_size * s >= l.rows)
            break;
        __syncthreads();
        next.each(l.runs_along_rows(), warp_size * s,
                  [&](int e, int i, int k) { stage[k][i] = next.entries[e]; });
        __syncthreads();
        next.load(l, unit, warp_size * s + warp_size);

        const auto divisor = Divisor<T>::of(stage[lane][lane]);
        const int steps = x.cols > 0 ? min(warp_size, l.rows - warp_size * s) : 0;
#pragma unroll 4
        for (int k = 0; k < steps; k++)
            for (int c = 0; c < cols_each; c++) {
                const T known = -from_lane(divisor.divide(residual[s][c]), k);
#pragma unroll
                for (int below = s; below < stages; below++)
                    if (below > s || lane > k)
                        residual[below][c] = add_product(residual[below][c], known,
                                                         stage[k][warp_size * (below - s) + lane]);
            }
        for (int c = 0; c < cols_each; c++)
            if (x.holds(warp_size * s + lane, c))
                x.store(warp_size * s + lane, c, divisor.divide(residual[s][c]));
    }
}

} // namespace

int64_t most_thin_columns(const device_stream *stream)
{
    return 2 * int64_t(block_cols) * stream->device->multiprocessors;
}

bool is_thin(const device_stream *stream, matrix b)
{
    return b.rows <= widest_leaf(element_size(b.type)) && b.cols <= most_thin_columns(stream);
}

lapilli_status solve_thin_system(device_stream *stream, const LowerSystem &s, const int32_t *veto)
{
    return for_type(stream, s.b.type, [&](auto element) {
        using T = decltype(element);
        return launch(solve_thin<T>, unsigned(pieces_in(s.b.cols, block_cols) * s.b.batch), threads,
                      sizeof(ThinMemory<T>), stream->native, Batch<T>(s.l), s.unit,
                      element_from<T>(s.alpha), Batch<T>(s.b), veto);
    });
}
