/* LU of a matrix by one block, on Hopper. It holds a block column at a time in shared memory, which
 * for a small matrix is all of it. It applies the panels of earlier block columns, and then factors
 * and applies the held ones.
 *
 * So that they can be applied again, panels are stored with only their own row swaps. They get the
 * later ones at the end. */
#pragma once

#include "device/cuda/primitives/slice.cuh"
#include "linalg/lu/cuda/shared_panel.cuh"

/* The parts of shared memory, in their order: nominees for each warp, row moves for each panel, a
 * block column, and stages for the panels left of that. A block has a thread for each row. */
template <class T> struct LuLayout {
    /* So many threads' registers fit in a multiprocessor, if the kernel is not to spill. */
    static constexpr int resident_threads = sizeof(T) == 4 ? 1024 : sizeof(T) == 8 ? 768 : 512;
    int warps, panels, ld, width, stages;

    LuLayout(matrix a, int width)
        : warps(int(pieces_in(a.rows, warp_size))),
          panels(int(pieces_in(smaller(a.rows, a.cols), panel_cols))),
          ld(PaddedColumns<T>::ld_for(int(a.rows))), width(width), stages(width < a.cols ? 2 : 0)
    {
    }

    size_t bytes() const
    {
        return warps * sizeof(Nominee<T>[2]) + panels * sizeof(RowMoves) +
               sizeof(T) * ld * (width + stages * panel_cols);
    }

    /* The widest equal block columns with which so many blocks share a multiprocessor, or else the
     * narrowest. */
    static LuLayout for_blocks(matrix a, int blocks)
    {
        for (int pieces = 1;; pieces++) {
            const LuLayout layout(a, in_whole_panels(int(pieces_in(a.cols, pieces))));
            if (layout.bytes() <= shared_bytes_for_each(blocks) || layout.width == panel_cols)
                return layout;
        }
    }

    /* A block is a chain of short steps, so a multiprocessor needs several. That is worth more than
     * wide block columns, until they are so narrow that fetching panels takes the time. */
    static LuLayout best_for(matrix a, const Device &device)
    {
        constexpr int enough_blocks = 4, narrow = 2 * panel_cols;
        const int64_t resident = resident_threads / round_up(a.rows, warp_size);
        int blocks = int(
            smaller(smaller(resident, enough_blocks), pieces_in(a.batch, device.multiprocessors)));
        auto is_too_narrow = [](LuLayout layout) {
            return layout.stages && layout.width <= narrow;
        };
        while (blocks > 1 && is_too_narrow(for_blocks(a, blocks)))
            blocks--;
        return for_blocks(a, blocks);
    }
};

template <class T> class SharedLu
{
    const LuLayout<T> layout;
    Nominee<T> (*const nominees)[2] = &shared_memory_at_hand<Nominee<T>[2]>();
    RowMoves *const moves = reinterpret_cast<RowMoves *>(nominees + layout.warps);
    const PaddedColumns<T> held = {reinterpret_cast<T *>(moves + layout.panels), layout.ld};
    const View<T> factors;
    const int rows = factors.rows, steps = min(rows, factors.cols);
    int warp = uniform_warp_index();

public:
    INLINE SharedLu(LuLayout<T> layout, View<T> factors) : layout(layout), factors(factors) {}

    /* Calls report(info) for what it finds. */
    template <class Report>
    INLINE void factor(View<T> a, int32_t *pivots, int pivots_from, Report report)
    {
#pragma unroll 1
        for (int left = 0; left < a.cols; left += layout.width) {
            fetch_panel(0, left);
            load_copy<Entries::all>(held, a.block(0, left, rows, layout.width));
            factor_held(left, pivots, pivots_from);
            store_held(left, report);
            __syncthreads();
        }
#pragma unroll 1
        for (int left = 0; left + layout.width < a.cols; left += layout.width)
            make_later_swaps(left);
    }

private:
    /* The panel that starts at (k, k). One that is not held lies in one of the two stages. */
    INLINE PaddedColumns<T> panel_at(int k, int left) const
    {
        return held.from(k, k < left ? layout.width + (k & panel_cols) : k - left);
    }

    INLINE void fetch_panel(int k, int left) const
    {
        if (k < min(left, steps))
            start_loading<Entries::all>(panel_at(k, left), factors.block(k, k, rows, panel_cols));
    }

    INLINE void factor_held(int left, int32_t *pivots, int pivots_from)
    {
        const int cols = min(layout.width, factors.cols - left);
        /* No panel of the last block column is applied again, so it takes all swaps at once. */
        const bool is_last = left + cols == factors.cols;
#pragma unroll 1
        for (int k = 0; k < min(left + cols, steps); k += panel_cols) {
            const PaddedColumns<T> panel = panel_at(k, left);
            if (k < left) {
                await_copies<0>();
            } else {
                const int count = min(panel_cols, steps - k);
                const int pivot =
                    factor_panel(panel, rows - k, count, warp, moves[k / panel_cols], nominees);
                if (rank() < count)
                    pivots[k + rank()] = k + pivot + pivots_from;
            }
            __syncthreads();
            const int next = max(k + panel_cols - left, 0);
            swap_and_solve(panel, k, next, max(cols - next, 0), is_last ? max(k - left, 0) : 0);
            fetch_panel(k + panel_cols, left);
            __syncthreads();
#pragma unroll 1
            for (int top = panel_cols + warp * fragment_rows; top < rows - k && next < cols;
                 top += layout.warps * fragment_rows)
                update_strip(panel, held.from(k, next), top, rows - k, cols - next);
            if (k + panel_cols >= min(left, steps)) /* else the next panel's barrier does */
                __syncthreads();
            /* The first warp has the most work, so each gets its turn at that. */
            warp = (warp == 0 ? layout.warps : warp) - 1;
        }
    }

    INLINE int rank() const
    {
        return warp * warp_size + lane_index();
    }

    /* Swaps and solves in `solved` columns from `first` on. The first `swapped` only swap. */
    INLINE void swap_and_solve(PaddedColumns<T> panel, int k, int first, int solved,
                               int swapped) const
    {
#pragma unroll 1
        for (int c = rank(); c < solved + swapped; c += int(blockDim.x))
            swap_entries(&held(k, c < solved ? first + c : c - solved), moves[k / panel_cols],
                         [&](T(&u)[panel_cols]) {
                             if (c < solved)
                                 solve_with_top(panel, u);
                         });
    }

    template <class Report> INLINE void store_held(int left, Report report) const
    {
        const View<T> columns = factors.block(0, left, rows, layout.width);
        FiniteWatch<T> watch;
        pair_entries<Entries::all>(held, columns, [&](T entry, T *place) {
            watch.see(entry);
            *place = entry;
        });
        if (watch.zero != 0)
            report(LAPILLI_NOT_FINITE);
        if (const int c = rank(); c < min(columns.cols, steps - left) && is_zero(held(left + c, c)))
            report(left + c + 1);
    }

    INLINE void make_later_swaps(int left) const
    {
        const int top = left + panel_cols;
        if (top >= steps)
            return;
        const View<T> below = factors.block(top, left, rows, layout.width);
        load_copy<Entries::all>(held, below);
        if (const int c = rank(); c < below.cols)
#pragma unroll 1
            for (int k = top + (c & -panel_cols); k < steps; k += panel_cols)
                swap_entries(&held(k - top, c), moves[k / panel_cols], [](T *) {});
        __syncthreads();
        store_copy<Entries::all>(held, below);
        __syncthreads();
    }
};
