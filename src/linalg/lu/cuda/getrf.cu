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

/* ---- A panel in registers --------------------------------------------------------------------
 * A round between blocks takes longer than all the arithmetic of a step, so a column waits for only
 * one. A warp of its own runs ahead of those that hold the tile: it elects pivot j, eliminates it
 * from column j + 1, and makes the next offer. Meanwhile the others fetch the winner's row, and
 * update the rest.
 *
 * Running ahead needs U(j, j + 1) before that row has come. So an offer has the row's next entry as
 * it was a step before, and the multiplier for that step. */

constexpr int lu_panel_threads = panel_tile_threads + warp_size;

enum { ENTRY, NEXT_ENTRY, MULTIPLIER, OFFERED };
template <class S> using TileElection = Election<typename S::T, S::width, OFFERED>;

/* The two kinds of warps meet twice in a step. */
template <class S> struct PanelTileMemory {
    using T = typename S::T;
    typename TileElection<S>::Mailbox mailboxes[2];

    /* Ready at the first meeting of step j. */
    T columns[2][S::height];                    /* j + 1 and j + 2 */
    alignas(16) T u[panel_tile_warps][S::cols]; /* row j - 1 */
    T l[2][S::height];                          /* column j, in each in turn */
    int winner;

    /* Ready at the second: the row of the tile that is offered for column j + 1. */
    int offered;

    alignas(16) T offered_row[panel_tile_warps][S::cols];
    PivotRecord<S::width> record;
};

/* The warp that runs ahead. It stores L. */
template <class S>
INLINE void find_pivots(TileElection<S> &group, View<typename S::T> panel,
                        PanelTileMemory<S> &shared)
{
    using T = typename S::T;
    const int top = group.rank * S::height;
    auto in_tile = [](int r) { return warp_size * r + lane_index(); };
    int position[S::rows];
    T x[S::rows], l[S::rows] = {};

    /* Takes the next column, less l u, and offers its best row. */
    auto make_offer = [&](const T(&shared_l)[S::height], T u) {
        S::each_row([&](int r) { x[r] = add_product(shared.columns[0][in_tile(r)], l[r], -u); });
        const Best best = best_of(x, position);
        const int i = best.index();
        const T entry = shared.columns[0][i], next = shared.columns[1][i], multiplier = shared_l[i];
        group.round++;
        if (best.is_here()) {
            group.post({{add_product(entry, multiplier, -u), next, multiplier}, best.position});
            shared.offered = i;
        }
    };

    S::each_row([&](int r) {
        position[r] = top + in_tile(r) < panel.rows ? top + in_tile(r) : -1;
        shared.l[1][in_tile(r)] = T{};
    });
    meet_block();
    make_offer(shared.l[1], T{});
    meet_block();

    T *in_l = panel.at(top + lane_index(), 0);
#pragma unroll 1
    for (int j = 0; j < panel.cols; j++, in_l += panel.col_stride) {
        const Pivot<T, OFFERED> pivot = group.elect();
        divide_by_pivot(x, pivot.at[ENTRY], pivot.reciprocal, l);
        S::each_row([&](int r) {
            /* Only rows from the top square are ever swapped down. */
            position[r] =
                moved(position[r], warp_size * r < S::width ? j : pivot.position, pivot.position);
            shared.l[j % 2][in_tile(r)] = l[r];
        });
        if (lane_index() == 0)
            shared.winner = pivot.rank;
        meet_block();

        const T above = shared.u[(j + 1) % panel_tile_warps][0]; /* U(j - 1, j + 1) */
        make_offer(shared.l[j % 2],
                   add_product(pivot.at[NEXT_ENTRY], pivot.at[MULTIPLIER], -above));
        if (lane_index() == 0)
            shared.record.note(j, pivot);
        meet_block();

        /* The offers travel meanwhile. A look that came before them would cost a second one. */
        S::each_row([&](int r) {
            if (position[r] >= 0)
                in_l[r * (warp_size * panel.row_stride)] = l[r];
        });
    }
}

/* The warps that hold the tile, where a lane stands for the column with its number. They store U.
 * A row that has been a pivot is still updated, but never looked at again. */
template <class S>
INLINE void update_tile(TileElection<S> &group, S &tile, PanelTileMemory<S> &shared)
{
    using T = typename S::T;
    const int c = lane_index() % S::cols;
    auto &u = shared.u[tile.warp];
    auto is_in_use = [&] { return lane_index() < S::cols && tile.col(c) < tile.panel.cols; };
    /* A column keeps its place in a posted row when others are dropped. */
    auto place = [&] { return tile.warp * S::cols + unsigned(tile.col(c)) / panel_tile_warps; };
    auto hand_over = [&](int ahead) {
        if (const unsigned k = tile.turns_to_wait() - ahead; k < 2)
            tile.copy_column(shared.columns[k]);
    };
    auto entry_in_row = [&](int i) {
        tile.copy_row(shared.offered_row[tile.warp], from_lane(i, 0));
        __syncwarp();
        return shared.offered_row[tile.warp][c];
    };

    /* The first offer follows no step. */
    hand_over(0);
    meet_block();
    meet_block();
    int offered = shared.offered;
    group.round++;
    if (const T entry = entry_in_row(offered); is_in_use())
        group.row_of(group.rank)[place()].post(entry, group.round);
    if (lane_index() == 0)
        u[0] = T{};

#pragma unroll 1
    for (int &j = tile.finished; j < tile.panel.cols; j++) {
        hand_over(1);
        meet_block();

        const int winner = shared.winner;
        const int pivot_row = winner == group.rank ? tile.top + offered : -1;
        const FlaggedWord<T> &word = group.row_of(winner)[is_in_use() ? place() : 0];
        const uint32_t stamp = group.round++;
        const auto first_look = word.look();
        meet_block();

        /* The row on offer is updated ahead of the tile, in a copy. */
        const auto &shared_l = shared.l[j % 2];
        offered = shared.offered;
        const T multiplier = shared_l[offered], entry = entry_in_row(offered);
        T in_u;
        if (lanes_where(first_look.open(in_u, stamp) != 0 && is_in_use()))
            await_words([&] { return word.peek(in_u, stamp) != 0 && is_in_use(); });
        if (lane_index() < S::cols)
            u[c] = in_u;
        __syncwarp();
        if (is_in_use()) {
            group.row_of(group.rank)[place()].post(add_product(entry, multiplier, -in_u),
                                                   group.round);
            if (pivot_row >= 0)
                *tile.panel.at(pivot_row, tile.col(c)) = in_u;
        }
        T l[S::rows];
        S::each_row([&](int r) { l[r] = shared_l[warp_size * r + lane_index()]; });
        tile.subtract_and_finish(l, u);
    }
}

/* The panels start at row pivots.first of their matrices. */
template <class S>
__global__ void __launch_bounds__(lu_panel_threads, 1)
    lu_panel(BlockGroups groups, Batch<typename S::T> panels, pivot_range pivots, int32_t *info)
{
    auto &shared = shared_memory_at_hand<PanelTileMemory<S>>();
    TileElection<S> group(groups, shared.mailboxes);
    if (uniform_warp_index() == panel_tile_warps) {
        find_pivots(group, panels[group.member], shared);
    } else {
        S tile(panels, groups);
        update_tile(group, tile, shared);
        shared.record.report(groups, pivots, info);
        group.finish();
    }
}

/* ---- A panel that is too tall for them -------------------------------------------------------
 * It stays in memory, and is narrow enough for the cache. A thread has whole rows, so one pass
 * eliminates a column and searches the next. */

constexpr int tall_warps = 16, tall_threads = warp_size * tall_warps;

/* A thread's best row, or a warp's. */
template <class T> struct BestRow {
    T entry = {};
    int position = -1, row = 0;

    INLINE void consider(BestRow other)
    {
        const uint64_t own = size_bits(entry), theirs = size_bits(other.entry);
        if (position < 0 || theirs > own || (theirs == own && other.position < position))
            *this = other;
    }

    INLINE Best best_in_warp() const { return best_of<T, 1>({entry}, {position}); }
};

template <class T> struct TallMemory {
    static constexpr int width = widest_leaf(sizeof(T)) / off_chip_narrowing;
    PivotMailbox<T, width, 1> mailboxes[2];
    T u[width]; /* from the pivot on */
    Divisor<T> divisor;
    BestRow<T> of_warp[tall_warps];
    PivotRecord<width> record;
};

/* Eliminates the first entry of a row, and returns the next. */
template <class T> INLINE T eliminate(View<T> row, const TallMemory<T> &shared)
{
    constexpr int width = TallMemory<T>::width;
    T x[width];
#pragma unroll
    for (int c = 0; c < width; c++)
        x[c] = c < row.cols ? *row.at(0, c) : T{};
    const T l = shared.divisor.divide(x[0]);
#pragma unroll
    for (int c = 0; c < width; c++) {
        x[c] = c ? add_product(x[c], -l, shared.u[c]) : l;
        if (c < row.cols)
            *row.at(0, c) = x[c];
    }
    return x[1];
}

template <class T>
__global__ void __launch_bounds__(tall_threads, 1)
    lu_tall_panel(BlockGroups groups, Batch<T> panels, pivot_range pivots, int32_t *info)
{
    constexpr int width = TallMemory<T>::width;
    auto &shared = shared_memory<TallMemory<T>>();
    Election<T, width, 1> group(groups, shared.mailboxes);
    const View<T> a = panels[group.member];
    const int lane = lane_index();

#pragma unroll 1
    for (int j = 0;; j++) {
        BestRow<T> own;
        for (int64_t i = group.rank * tall_threads + int(threadIdx.x); i < a.rows;
             i += int64_t(group.size) * tall_threads) {
            int position = int(i);
            for (int k = 0; k < j; k++)
                position = moved(position, k, shared.record.positions[k]);
            if (position < 0)
                continue;
            const T x = j ? eliminate(a.block(int(i), j - 1, 1, width), shared) : *a.at(i, 0);
            own.consider({x, position, int(i)});
        }
        if (j == a.cols)
            break;

        group.round++;
        if (own.best_in_warp().is_here())
            shared.of_warp[warp_index()] = own;
        __syncthreads();
        if (warp_index() == 0) {
            own = lane < tall_warps ? shared.of_warp[lane] : BestRow<T>{};
            own = from_lane(own, own.best_in_warp().lane());
            if (lane == 0)
                group.post({{own.entry}, own.position});
            if (lane < width)
                group.row_of(group.rank)[lane].post(
                    own.position >= 0 && j + lane < a.cols ? *a.at(own.row, j + lane) : T{},
                    group.round);
        }
        group.deliver();
        if (warp_index() == 0) {
            const Pivot<T, 1> pivot = group.elect();
            const FlaggedWord<T> &word = group.row_of(pivot.rank)[lane % width];
            T in_u;
            await_words([&] { return word.peek(in_u, group.round); });
            if (lane < width)
                shared.u[lane] = in_u;
            if (lane == 0) {
                shared.divisor = divisor_for(pivot.at[0]);
                shared.record.note(j, pivot);
            }
        }
        __syncthreads();
    }
    shared.record.report(groups, pivots, info);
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
        static_assert(sizeof(typename TileElection<S>::Mailbox) <= mailbox_bytes);
        if constexpr (S::reloads)
            return launch_block_groups(lu_tall_panel<T>, groups, a.batch, tall_threads,
                                       sizeof(TallMemory<T>), stream->native, Batch<T>(panel),
                                       pivots, info);
        else
            return launch_block_groups(lu_panel<S>, groups, a.batch, lu_panel_threads,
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
