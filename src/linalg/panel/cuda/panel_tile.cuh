/* A block's share of a panel that is being factored, in registers.
 *
 * The panel is cut into tiles of rows, which go round the blocks of a group. Lanes take the
 * rows of a tile in turn, and warps its columns, so a search or a sum down a column stays within a
 * warp. A finished column is dropped, and its warp moves the others up: the next is always number
 * 0.
 *
 * Where a block group has a block for each tile, the panel is read once and written once. Otherwise
 * a block `reloads`: each pass loads its tiles one after another. */
#pragma once

#include "device/cuda/primitives/block_group.cuh"
#include "device/cuda/primitives/typed_view.cuh"
#include "device/cuda/primitives/warp.cuh"
#include "linalg/panel/operations.h"

constexpr int panel_tile_warps = 8, panel_tile_threads = warp_size * panel_tile_warps;

template <class Element, int width_, bool reloads_> struct PanelTile {
    using T = Element;
    static constexpr bool reloads = reloads_;
    static constexpr int width = width_, cols = width / panel_tile_warps;
    static constexpr int rows = 4 * widest_leaf(sizeof(T)) / width, height = warp_size * rows;
    static_assert(width <= height, "the first tile holds the whole diagonal");

    T at[cols][rows];
    const View<T> panel;
    const int first_top, tile_step;
    const int warp = uniform_warp_index();
    int top;          /* the first row of the tile at hand */
    int finished = 0; /* columns, which is also the index of the current one */

    INLINE PanelTile(Batch<T> panels, BlockGroups groups)
        : panel(panels[groups.member()]), first_top(groups.rank() * height),
          tile_step(groups.size * height), top(first_top)
    {
        if (!reloads)
            load();
    }

    /* Where the lane's entries lie in the panel. */
    INLINE int row(int r) const { return top + warp_size * r + lane_index(); }
    INLINE int col(int c) const { return finished + turns_to_wait() + panel_tile_warps * c; }

    INLINE int turns_to_wait() const { return (warp - finished) & (panel_tile_warps - 1); }
    INLINE bool has_current() const { return turns_to_wait() == 0; }
    INLINE bool on_last_tile() const { return !reloads || panel.rows - top <= tile_step; }

    /* Whether any warp still has a column number c. */
    INLINE bool is_in_use(int c) const { return panel_tile_warps * c < panel.cols - finished; }

    template <class Visit> INLINE static void each_row(Visit visit)
    {
#pragma unroll
        for (int r = 0; r < rows; r++)
            visit(r);
    }

    /* May go past those in use, into columns that are never stored. It takes several between two
     * branches, so that their sums can overlap. */
    template <class Visit> INLINE void each_col(Visit visit) const
    {
        constexpr int together = cols > 8 ? 4 : 2;
#pragma unroll
        for (int c = 0; c < cols; c++) {
            if (c > 0 && c % together == 0 && !is_in_use(c))
                break;
            visit(c);
        }
    }

    /* A pass over the tiles that changes nothing, and one that does. */
    template <class Visit> INLINE void read(Visit visit)
    {
        if constexpr (reloads)
            for (top = first_top;; top += tile_step) {
                load();
                visit();
                __syncthreads();
                if (on_last_tile())
                    break;
            }
        else
            visit();
    }

    template <class Visit> INLINE void update(Visit visit)
    {
        read([&] {
            visit();
            if (reloads)
                each_col([&](int c) { store(c); });
        });
    }

    /* Copies the warp's next column. */
    INLINE void copy_column(T (&shared)[height]) const
    {
        each_row([&](int r) { shared[warp_size * r + lane_index()] = at[0][r]; });
    }

    /* Copies the warp's part of row i of the tile. Other lanes see it after __syncwarp. */
    template <int most = rows> INLINE void copy_row(T (&shared)[cols], unsigned i) const
    {
        with_constant<most>(int(i / warp_size), [&](int r) {
#pragma unroll
            for (int c = 0; c < cols; c++)
                if (lane_index() == int(i % warp_size))
                    shared[c] = at[c][r];
        });
    }

    /* A -= x y, for the columns after the current one, which is dropped. */
    INLINE void subtract_and_finish(const T (&x)[rows], const T (&y)[cols])
    {
        if (has_current())
            subtract_from<1>(x, y);
        else
            subtract_from<0>(x, y);
    }

private:
    template <int first> INLINE void subtract_from(const T (&x)[rows], const T (&y)[cols])
    {
        constexpr int shift = reloads ? 0 : first;
        each_col([&](int c) {
            if (c < first)
                return;
            const T factor = -y[c];
            each_row([&](int r) { at[c - shift][r] = add_product(at[c][r], x[r], factor); });
            if (reloads)
                store(c);
        });
    }

    /* Calls visit(r, entry, is_there) for the lane's places in column number c. */
    template <class Visit> INLINE void each_entry(int c, Visit visit) const
    {
        const int rows_left = col(c) < panel.cols ? panel.rows - row(0) : 0;
        const int64_t step = warp_size * panel.row_stride;
        T *entry = panel.at(row(0), col(c));
        each_row([&](int r) {
            visit(r, entry, warp_size * r < rows_left);
            entry += step;
        });
    }

    INLINE void load()
    {
#pragma unroll
        for (int c = 0; c < cols; c++)
            each_entry(c,
                       [&](int r, T *entry, bool is_there) { at[c][r] = is_there ? *entry : T{}; });
    }

    INLINE void store(int c) const
    {
        each_entry(c, [&](int r, T *entry, bool is_there) {
            if (is_there)
                *entry = at[c][r];
        });
    }
};

template <class S> struct PanelTileType {
    using PanelTile = S;
};

/* A mailbox takes up to two flagged words for each column, and a few more. */
constexpr size_t mailbox_bytes = (2 * widest_leaf(8) + 56) * sizeof(FlaggedWord<double>);

constexpr int lowest_tile = PanelTile<double, widest_leaf(8), false>::height,
              off_chip_narrowing = 8;

/* A block group's work, for any panel of a matrix. */
inline size_t block_group_bytes(const Device &device, matrix a)
{
    const int size = block_group_size(device, pieces_in(a.rows, lowest_tile), a.batch);
    return size > 1 ? sizeof(BlockGroupState) + 2 * size * mailbox_bytes : 0;
}

/* The widest leaf whose tiles all find a block. If there is none, one for the cache to hold. */
inline int64_t widest_panel(const Device &device, matrix a)
{
    const int widest = widest_leaf(element_size(a.type));
    const int64_t each = pieces_in(a.rows, block_group_size(device, largest_block_group, a.batch));
    int narrowing = 1;
    while (narrowing < off_chip_narrowing && each > lowest_tile * narrowing)
        narrowing *= 2;
    return widest / narrowing;
}

/* Calls launch_on(PanelTileType, BlockGroups) for the narrowest tile that takes the panel: it is
 * the tallest, and needs the fewest blocks. */
template <class Launch>
lapilli_status with_panel_tile(device_stream *stream, matrix panel, panel_work work,
                               Launch launch_on)
{
    return for_type(stream, panel.type, [&](auto element) {
        using T = decltype(element);
        constexpr int widest = widest_leaf(sizeof(T));
        auto choose = [&](auto resident) {
            using S = typename decltype(resident)::PanelTile;
            const int64_t tiles = pieces_in(panel.rows, S::height);
            const BlockGroups groups = {block_group_size(*stream->device, tiles, panel.batch),
                                        static_cast<char *>(work.data), work.bytes_each};
            if (groups.size == tiles)
                return launch_on(resident, groups);
            return launch_on(PanelTileType<PanelTile<T, S::width, true>>(), groups);
        };
        if (panel.cols <= widest / 4)
            return choose(PanelTileType<PanelTile<T, widest / 4, false>>());
        if (panel.cols <= widest / 2)
            return choose(PanelTileType<PanelTile<T, widest / 2, false>>());
        return choose(PanelTileType<PanelTile<T, widest, false>>());
    });
}
