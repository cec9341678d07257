/* P = A V for a large, real symmetric A and a V as wide as the band, which is bound by memory.
 *
 * A block has a row of tiles, and takes those beyond the diagonal from their mirror images. In step
 * s, row i takes the tile in column s - i, as in a round-robin tournament. So the two blocks that
 * need a tile read it at about the same time, and the cache serves one of them. */
#include "device/cuda/primitives/tile_product.cuh"
#include "linalg/spectral/operations.h"

namespace
{

/* A tile takes all the stages once. */
template <class T> using Wide = Geometry<T, double, HEMM_TILE, HEMM_TILE / 4, 4, 1>;

/* V^T, which the same threads fetch. */
template <class T> struct Narrow : Wide<T> {
    static constexpr int tile = BANDWIDTH;
};

constexpr int squares = BANDWIDTH / fragment_cols;

template <class T> union HemmMemory {
    struct {
        Stage<Wide<T>> left[Wide<T>::stages];
        Stage<Narrow<T>> right[Wide<T>::stages];
    } stages;
    Fragment<double> swapped[squares][Wide<T>::threads];
};

/* The copies of one step, `width` entries at a time. */
template <class T, int width> struct StepFetcher {
    using E = Wide<T>;
    Layout layout;
    Fetcher<E, width> from_a;
    Fetcher<Narrow<T>, width> from_v;

    /* With a `depth` of 0, they read nothing. */
    INLINE StepFetcher(View<T> a, View<T> v_transposed, int row, int col, int depth)
        : layout{col > row, 0},
          from_a(tile_row<E>(either(col > row, {a.data, a.col_stride, 1, a.rows, a.rows, false}, a),
                             row, col * E::tile, col * E::tile + depth),
                 layout),
          from_v(v_transposed.block(0, col * E::tile, BANDWIDTH, depth), {true, 0})
    {
    }

    INLINE void start_part(HemmMemory<T> &shared, int stage, int part, int parts)
    {
        from_a.start_part(shared.stages.left[stage], part, parts);
        from_v.start_part(shared.stages.right[stage], part, parts);
    }
};

/* A pair of warps has 32 rows, and each of them half of every stage's columns. A member of `parts`
 * gets the sum over its share of the steps. */
template <class T, int width>
__global__ void __launch_bounds__(Wide<T>::threads, 1)
    multiply_symmetric(Batch<T> a, Batch<T> v_transposed, Batch<T> parts)
{
    using E = Wide<T>;
    using Fetch = StepFetcher<T, width>;
    constexpr int turns = E::depth / fragment_cols / 2;
    auto &shared = shared_memory<HemmMemory<T>>();
    const int tiles = int(pieces_in(a.rows, E::tile));
    const int row = int(blockIdx.x) % tiles, part = int(blockIdx.x) / tiles;
    const int begin = tiles * part / int(parts.count), end = tiles * (part + 1) / int(parts.count);
    auto fetcher_for = [&](int step) {
        const int col = step < row ? step - row + tiles : step - row;
        return Fetch(a[0], v_transposed[0], row, col, step < end ? E::tile : 0);
    };

    Fetch fetch = fetcher_for(begin);
#pragma unroll
    for (int stage = 0; stage < E::stages - 1; stage++) {
        fetch.start_part(shared, stage, 0, 1);
        commit_copies();
    }

    /* The factors run a turn ahead of the products, as in tile_product.cuh. */
    const StageReader<Narrow<T>> read_right({true, 0}, 0);
    const int first_turn = warp_index() % 2 * turns;
    Fragment<double> sums[2 * squares] = {}, left[2] = {};
    Square<double> right[squares] = {};
#pragma unroll 1
    for (int step = begin; step < end; step++) {
        const StageReader<E> read_left(fetch.layout, first_row_of_pair());
#pragma unroll
        for (int stage = 0; stage < E::stages; stage++) {
            await_copies<E::stages - 2>();
            __syncthreads();
#pragma unroll
            for (int turn = 0; turn < turns; turn++) {
                TensorCores<T>::multiply_add(sums, left, right);
                for_each_product<4, 2>([&](int down, int e) {
                    left[down / 2].at[down % 2][e] =
                        read_left(shared.stages.left[stage], down, first_turn + turn, e);
                });
                for_each_product<squares, 2>([&](int n, int e) {
                    right[n].at[e] =
                        read_right(shared.stages.right[stage], n, first_turn + turn, e);
                });
                fetch.start_part(shared, (stage + E::stages - 1) % E::stages, turn, turns);
            }
            commit_copies();
            if (stage == 0)
                fetch = fetcher_for(step + 1);
        }
    }
    TensorCores<T>::multiply_add(sums, left, right);
    await_copies<0>();
    __syncthreads();

    const bool is_first = warp_index() % 2 == 0;
    for_each_product<squares, 1>([&](int n, int) {
        shared.swapped[n][threadIdx.x] = either(is_first, sums[squares + n], sums[n]);
    });
    __syncthreads();
    const LaneEntries<E, 1> entries({tile_at<E>(parts[part], row, 0), false},
                                    warp_index() * fragment_rows, 0);
    for_each_product<squares, 1>([&](int n, int) {
        const auto own = either(is_first, sums[n], sums[squares + n]);
        const auto theirs = shared.swapped[n][threadIdx.x ^ warp_size];
        for_each_entry([&](int h, int e) {
            entries.store(h, n * fragment_cols + e, own.at[h][e] + theirs.at[h][e]);
        });
    });
}

lapilli_status hemm(device_stream *stream, matrix a, matrix v, matrix parts)
{
    return for_real_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        constexpr int width = widest<T>;
        const bool in_chunks = (a.rows | a.col_stride | v.col_stride) % width == 0;
        return launch(in_chunks ? multiply_symmetric<T, width> : multiply_symmetric<T, 1>,
                      unsigned(pieces_in(a.rows, HEMM_TILE) * parts.batch), Wide<T>::threads,
                      sizeof(HemmMemory<T>), stream->native, Batch<T>(a), Batch<T>(transposed(v)),
                      Batch<T>(parts));
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(table_at(cuda_backend.spectral).gpu).hemm = hemm;
}
