/* X = alpha X L^-T for an L of one tile and very many rows of X. L stays in shared memory, and each
 * warp takes one strip after another. No barrier keeps them in step, so some load while others
 * solve. */
#include "linalg/blas/cuda/substitution.cuh"
#include "linalg/blas/cuda/triangular.cuh"

namespace
{

/* As many as the registers allow. */
template <class E> constexpr int warps = has_imaginary_part<typename E::T> ? 8 : 12;

template <class E> struct WideMemory {
    Stage<E> stages[E::tile / E::depth];
    Divisor<typename E::W> minus[E::tile];
    FragmentMemory<typename E::W> of_warp[warps<E>];

    INLINE PivotColumns<E> columns_at(int col)
    {
        return {stages[col / E::depth].entries +
                Stage<E>::place(PivotColumns<E>::layout, col, col % E::depth)};
    }
};

template <class E>
INLINE void load_triangle(View<typename E::T> l, bool unit, WideMemory<E> &shared)
{
    using W = typename E::W;
    if (threadIdx.x < E::threads) {
        Fetcher<E, 1> from_l(l, PivotColumns<E>::layout, unit ? -1 : 0);
#pragma unroll 1
        for (int col = 0; col < l.cols; col += E::depth)
            from_l.start_stage(shared.stages[col / E::depth]);
        commit_copies();
    }
    if (const int i = int(threadIdx.x); i < E::tile)
        shared.minus[i] = Divisor<W>::of(unit || i >= l.rows ? as<W>(-1) : -as<W>(*l.at(i, i)));
    await_copies<0>();
    __syncthreads();
}

template <class E>
__global__ void __launch_bounds__(warp_size *warps<E>, 1)
    solve_strips(Batch<typename E::T> ls, bool unit, typename E::W alpha, Batch<typename E::T> xs,
                 int blocks_each, const int32_t *veto)
{
    auto &shared = shared_memory<WideMemory<E>>();
    const int member = int(blockIdx.x) / blocks_each;
    if (is_vetoed(veto, member))
        return;
    load_triangle<E>(ls[member], unit, shared);

    const int last_fragment = (xs.cols - 1) / fragment_cols;
#pragma unroll 1
    for (int number = warp_index() * blocks_each + int(blockIdx.x) % blocks_each;
         number < pieces_in(xs.rows, fragment_rows); number += warps<E> * blocks_each) {
        const LaneEntries<E, 1> entries(
            {xs[member].block(number * fragment_rows, 0, fragment_rows, E::tile), false}, 0, 0);
        typename E::Sums strip;
#pragma unroll
        for (int p = 0; p < E::fragments; p++)
            for_each_entry([&](int h, int e) {
                strip[p].at[h][e] = -alpha * entries.load(h, p * fragment_cols + e);
            });
#pragma unroll 1
        for (int col = 0; col < xs.cols; col += fragment_cols) {
            solve_fragment(strip[0], shared.minus + col, shared.columns_at(col),
                           shared.of_warp[warp_index()]);
            for_each_entry([&](int h, int e) { entries.store(h, col + e, strip[0].at[h][e]); });
            advance<E>(strip, shared.columns_at(col), last_fragment - col / fragment_cols);
        }
    }
}

} // namespace

bool is_wide(const device_stream *stream, matrix b)
{
    const int tile =
        is_complex(b.type) ? TensorCores<Complex<double>>::tile : TensorCores<double>::tile;
    return stream->device->kernels == Kernels::tensor_cores && b.rows <= tile &&
           b.cols >= fragment_rows && b.cols * b.batch > most_thin_columns(stream);
}

lapilli_status solve_wide_system(device_stream *stream, const LowerSystem &s, const int32_t *veto)
{
    constexpr int fewest_strips = 4; /* of a block, which has a scheduler for each */
    const matrix x = transposed(s.b);
    const int blocks_each = int(smaller(pieces_in(x.rows, fewest_strips * fragment_rows),
                                        larger(stream->device->multiprocessors / x.batch, 1)));
    return for_type(stream, x.type, [&](auto element) {
        using T = decltype(element);
        using E = TensorCores<T>;
        return launch(solve_strips<E>, unsigned(blocks_each * x.batch), warp_size * warps<E>,
                      sizeof(WideMemory<E>), stream->native, Batch<T>(s.l), s.unit,
                      element_from<typename E::W>(s.alpha), Batch<T>(x), blocks_each, veto);
    });
}
