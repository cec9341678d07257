/* LU with partial pivoting of a narrow panel, in one launch.
 *
 * Rows do not move here. Each keeps track of the position that LAPACK's row swaps would have given
 * it, and swap_rows then moves them together with the rest of the matrix. */
#include "linalg/elementwise/cuda/row_swaps.cuh"
#include "linalg/lu/cuda/pivots.cuh"
#include "linalg/lu/operations.h"
#include "linalg/panel/cuda/panel_tile.cuh"

namespace
{

/* ---- A panel in registers ------------------------------------------------------------------- */

template <class S> struct PanelTileMemory {
    using T = typename S::T;
    Pivots<T, S::width, panel_tile_warps> pivots;
    alignas(16) T offered_row[panel_tile_warps][S::cols];
    T column[S::rows][warp_size];
    int offered;
};

/* The panels start at row pivots.first of their matrices. */
template <class S>
__global__ void __launch_bounds__(panel_tile_threads, 1)
    lu_panel(BlockGroups groups, Batch<typename S::T> panels, pivot_range pivots, int32_t *info)
{
    using T = typename S::T;
    auto &shared = shared_memory_at_hand<PanelTileMemory<S>>();
    S tile(panels, groups);
    BlockGroup<Offer<T, S::width>> group(groups, shared.pivots.mailboxes);
    auto &offered_row = shared.offered_row[tile.warp];
    int position[S::rows];
    S::each_row([&](int r) { position[r] = tile.row(r) < panels.rows ? tile.row(r) : -1; });

    auto post_candidate = [&] {
        Candidate<T> candidates[S::rows];
        S::each_row([&](int r) { candidates[r] = {tile.at[0][r], position[r]}; });
        const Best<T> best = best_of(candidates);
        if (lane_index() == max(best.index, 0) % warp_size) {
            group.mailbox().candidate.post(best.candidate, group.round);
            shared.offered = max(best.index, 0);
        }
    };

    group.round++;
    if (tile.has_current())
        post_candidate();
#pragma unroll 1
    for (int &j = tile.finished; j < panels.cols; j++) {
        T x[S::rows];
        tile.share_current(x, shared.column);
        tile.copy_row(offered_row, from_lane(shared.offered, 0));
        __syncwarp();
        if (const int c = lane_index(); c < S::cols)
            group.mailbox().row[tile.warp * S::cols + c].post(offered_row[c], group.round);
        group.deliver();
        if (tile.has_current())
            shared.pivots.elect(group, j);
        __syncthreads();

        const Divisor<T> divisor = shared.pivots.divisor;
        const int pivot = shared.pivots.positions[j];
        T l[S::rows];
        S::each_row([&](int r) {
            position[r] = moved(position[r], j, pivot);
            l[r] = either(position[r] >= 0, divisor.divide(x[r]), T{});
        });
        group.round += j + 1 < panels.cols;
        tile.subtract_and_finish(
            l, shared.pivots.row[tile.warp],
            [&](int r) { return either(position[r] >= 0, l[r], tile.at[0][r]); }, post_candidate);
    }
    shared.pivots.report(group, pivots, info);
    group.finish();
}

/* ---- A panel that is too tall for them -------------------------------------------------------
 * It stays in memory, and is narrow enough for the cache. A thread has whole rows, so one pass
 * eliminates a column and searches the next. */

constexpr int tall_warps = 16, tall_threads = warp_size * tall_warps;

template <class T> struct TallMemory {
    static constexpr int width = widest_leaf(sizeof(T)) / off_chip_narrowing;
    Pivots<T, width, 1> pivots; /* whose row starts in the pivot's column */
    Candidate<T> of_warp[tall_warps];
    int row_of_warp[tall_warps];
};

/* Eliminates the first entry of a row, and returns the next. */
template <class T, int width> INLINE T eliminate(View<T> row, const Pivots<T, width, 1> &pivots)
{
    T x[width];
#pragma unroll
    for (int c = 0; c < width; c++)
        x[c] = c < row.cols ? *row.at(0, c) : T{};
    const T l = pivots.divisor.divide(x[0]);
#pragma unroll
    for (int c = 0; c < width; c++) {
        x[c] = c ? add_product(x[c], -l, pivots.row[0][c]) : l;
        if (c < row.cols)
            *row.at(0, c) = x[c];
    }
    return x[1];
}

template <class T> INLINE bool beats(Candidate<T> x, Candidate<T> y)
{
    const uint64_t own = size_bits(x.value), theirs = size_bits(y.value);
    return y.position < 0 || own > theirs || (own == theirs && x.position < y.position);
}

template <class T>
__global__ void __launch_bounds__(tall_threads, 1)
    lu_tall_panel(BlockGroups groups, Batch<T> panels, pivot_range pivots, int32_t *info)
{
    constexpr int width = TallMemory<T>::width;
    auto &shared = shared_memory<TallMemory<T>>();
    BlockGroup<Offer<T, width>> group(groups, shared.pivots.mailboxes);
    const View<T> a = panels[group.member];
    const int lane = lane_index();

#pragma unroll 1
    for (int j = 0;; j++) {
        Candidate<T> own[1];
        int own_row = 0;
        for (int64_t i = group.rank * tall_threads + int(threadIdx.x); i < a.rows;
             i += int64_t(group.size) * tall_threads) {
            int position = int(i);
            for (int k = 0; k < j; k++)
                position = moved(position, k, shared.pivots.positions[k]);
            if (position < 0)
                continue;
            const T x =
                j ? eliminate(a.block(int(i), j - 1, 1, width), shared.pivots) : *a.at(i, 0);
            if (beats({x, position}, own[0])) {
                own[0] = {x, position};
                own_row = int(i);
            }
        }
        if (j == a.cols)
            break;

        group.round++;
        if (const Best<T> best = best_of(own); lane == max(best.index, 0)) {
            shared.of_warp[warp_index()] = best.candidate;
            shared.row_of_warp[warp_index()] = own_row;
        }
        __syncthreads();
        if (warp_index() == 0) {
            own[0] = lane < tall_warps ? shared.of_warp[lane] : Candidate<T>{};
            const Best<T> best = best_of(own);
            const bool has_entry = best.index >= 0 && j + lane < a.cols;
            if (lane == max(best.index, 0))
                group.mailbox().candidate.post(best.candidate, group.round);
            if (lane < width)
                group.mailbox().row[lane].post(
                    has_entry ? *a.at(shared.row_of_warp[best.index], j + lane) : T{}, group.round);
        }
        group.deliver();
        if (warp_index() == 0)
            shared.pivots.elect(group, j);
        __syncthreads();
    }
    shared.pivots.report(group, pivots, info);
    group.finish();
}

lapilli_status getrf(device_stream *stream, matrix a, int64_t col, pivot_range pivots,
                     int32_t *info, panel_work work)
{
    const matrix panel =
        block(a, pivots.first, col, a.rows - pivots.first, pivots.end - pivots.first);
    TRY(with_panel_tile(stream, panel, work, [&](auto type, BlockGroups groups) {
        using S = typename decltype(type)::PanelTile;
        using T = typename S::T;
        static_assert(sizeof(Offer<T, S::width>) <= mailbox_bytes);
        if constexpr (S::reloads)
            return launch_block_groups(lu_tall_panel<T>, groups, a.batch, tall_threads,
                                       sizeof(TallMemory<T>), stream->native, Batch<T>(panel),
                                       pivots, info);
        else
            return launch_block_groups(lu_panel<S>, groups, a.batch, panel_tile_threads,
                                       sizeof(PanelTileMemory<S>), stream->native, Batch<T>(panel),
                                       pivots, info);
    }));
    return swap_rows(stream, pivots, false, a, nullptr, nullptr); /* so few need no work */
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.lu);
    table.getrf = getrf;
}
