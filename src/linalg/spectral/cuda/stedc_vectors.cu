/* The vectors of divide and conquer: those of each merge, from its records, and the products of
 * nodes that are too small for gemm. */
#include "device/cuda/primitives/engine.cuh"
#include "linalg/spectral/cuda/stedc_records.cuh"
#include "linalg/spectral/operations.h"

namespace
{

constexpr int threads = 128;

/* The entries of a batch that a warp has. The last block's may lie beyond the last member. */
template <int rows_, int cols_> struct WarpTile {
    static constexpr int rows = rows_, cols = cols_, in_a_block = threads / warp_size;
    int64_t member;
    int top, left;

    template <class T> INLINE explicit WarpTile(const Batch<T> &a)
    {
        const int down = int(pieces_in(a.rows, rows)), each = down * int(pieces_in(a.cols, cols));
        const int64_t warp = int64_t(blockIdx.x) * in_a_block + warp_index();
        member = warp / each;
        const int number = int(warp - member * each);
        top = number % down * rows;
        left = number / down * cols;
    }

    static unsigned blocks(matrix a)
    {
        return unsigned(
            pieces_in(a.batch * pieces_in(a.rows, rows) * pieces_in(a.cols, cols), in_a_block));
    }
};

__device__ __noinline__ double extended_entry(const MergeColumn &column, bool bidiagonal,
                                              bool for_u, MergeRow row)
{
    return column.entry<Extended>(bidiagonal, for_u, row);
}

/* A lane has a row. */
using FormedTile = WarpTile<warp_size, 8>;

template <class T>
__global__ void __launch_bounds__(threads)
    form_entries(MergeRecords records, bool bidiagonal, int depth, bool for_u, selection chosen,
                 Batch<T> vectors)
{
    const FormedTile tile(vectors);
    const int64_t k = tile.member;
    const int n = vectors.rows, i = tile.top + lane_index();
    if (k >= vectors.count || i >= n)
        return;
    const tree_node node = node_holding(n, depth, i);
    const MergeRow row = records.rows[k * n + i];
    const int skipped = int(chosen.skipped) + tile.left;
    const MergeColumn *columns =
        records.columns + k * n + (chosen.first ? chosen.first[k] : node.begin) + skipped;
    const View<T> to = vectors[k].block(i, tile.left, 1, FormedTile::cols);
    const int count =
        min((chosen.first ? chosen.count[k] : node.end - node.begin) - skipped, to.cols);

    T entries[FormedTile::cols] = {};
    bool has_extended = false;
    if (count > 0)
        for_each_product<1, FormedTile::cols>([&](int, int j) {
            const MergeColumn &column = columns[min(j, count - 1)]; /* so that all load at once */
            has_extended |= column.is_extended;
            entries[j] = T(column.entry<double>(bidiagonal, for_u, row));
        });
    for_each_product<1, FormedTile::cols>([&](int, int j) {
        if (j < to.cols)
            *to.at(0, j) = j < count ? entries[j] : 0;
    });
    for (int j = 0; has_extended && j < count; j++) /* apart, so that it does not slow the others */
        if (columns[j].is_extended)
            *to.at(0, j) = T(extended_entry(columns[j], bidiagonal, for_u, row));
}

constexpr int fragments_abreast = 4;
using ProductTile = WarpTile<fragment_rows, fragments_abreast * fragment_cols>;

/* A tile's rows may lie in several halves, whose vectors it takes as the block diagonal matrix that
 * they stand for. */
template <class E>
__global__ void __launch_bounds__(threads)
    multiply_halves(int depth, Batch<typename E::T> halves, Batch<typename E::T> merge,
                    Batch<typename E::T> product)
{
    using W = typename E::W;
    const ProductTile tile(merge);
    if (tile.member >= merge.count)
        return;
    const int n = merge.rows, top = tile.top, left = tile.left;
    const auto a = halves[tile.member], b = merge[tile.member], c = product[tile.member];
    const int rows[2] = {min(top + row_of(0), n - 1), min(top + row_of(1), n - 1)};
    const tree_node own[2] = {node_holding(n, depth + 1, rows[0]),
                              node_holding(n, depth + 1, rows[1])};
    const int begin = from_lane(own[0].begin, 0), end = from_lane(own[1].end, warp_size - 1);

    Fragment<W> sums[fragments_abreast] = {};
#pragma unroll 2
    for (int first = begin; first < end; first += fragment_cols) {
        Fragment<W> x;
        Square<W> y[fragments_abreast];
        auto inner = [&](int e) { return first + 4 * e + lane_pair(); }; /* fills sectors */
        for_each_entry([&](int h, int e) {
            const int k = inner(e);
            x.at[h][e] = own[h].begin <= k && k < own[h].end ? *a.at(rows[h], k - own[h].begin) : 0;
        });
        for_each_product<fragments_abreast, 2>([&](int f, int e) {
            const int k = inner(e), j = left + f * fragment_cols + lane_row();
            y[f].at[e] = k < end && j < b.cols ? *b.at(k, j) : 0;
        });
        E::multiply_add(sums, {x}, y);
    }
#pragma unroll
    for (int f = 0; f < fragments_abreast; f++)
        for_each_entry([&](int h, int e) {
            const int i = top + row_of(h), j = left + f * fragment_cols + col_of(e);
            if (b.holds(i, j))
                *c.at(i, j) = as<typename E::T>(sums[f].at[h][e]);
        });
}

lapilli_status stedc_vectors(device_stream *stream, stedc_problem tree, int depth, bool for_u,
                             selection chosen, matrix vectors)
{
    return for_real_type(stream, vectors.type, [&](auto element) {
        using T = decltype(element);
        return launch(form_entries<T>, FormedTile::blocks(vectors), threads, 0, stream->native,
                      MergeRecords(tree, depth), !tree.hermitian, depth, for_u, chosen,
                      Batch<T>(vectors));
    });
}

lapilli_status stedc_multiply(device_stream *stream, int depth, matrix halves, matrix merge,
                              matrix product)
{
    return for_real_type(stream, merge.type, [&](auto element) {
        using T = decltype(element);
        return launch(stream->device->kernels == Kernels::tensor_cores
                          ? multiply_halves<TensorCores<T>>
                          : multiply_halves<Portable<T>>,
                      ProductTile::blocks(merge), threads, 0, stream->native, depth,
                      Batch<T>(halves), Batch<T>(merge), Batch<T>(product));
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.spectral).gpu);
    gpu.stedc_vectors = stedc_vectors;
    gpu.stedc_multiply = stedc_multiply;
}
