/* The product that every tile kernel is built on.
 *
 * Warps work in pairs. A pair has 32 rows of the tile, and each of its warps half of the columns:
 * first the patches of the upper 16 rows, then those of the lower. That takes a third less from
 * shared memory than 16 whole rows would. */
#pragma once

#include "kernels/slab.cuh"

template <class E> struct Stages {
    Slab<E> left[E::stages], right[E::stages];
};

INLINE int first_row_of_pair()
{
    return warp_index() / 2 * 2 * patch_rows;
}

template <class E> INLINE int first_col_of_warp()
{
    return warp_index() % 2 * (E::tile / 2);
}

/* Calls visit(entry, i, j) for each of the lane's entries of the tile. */
template <class E, class Visit> INLINE void for_each_entry(typename E::Sums &sum, Visit visit)
{
    constexpr int half = E::patches / 2;
#pragma unroll
    for (int p = 0; p < E::patches; p++)
        for_each_entry([&](int h, int e) {
            visit(sum[p].at[h][e], first_row_of_pair() + p / half * patch_rows + row_of(h),
                  first_col_of_warp<E>() + p % half * patch_cols + col_of(e));
        });
}

/* A warp's share of eight columns of both operands. */
template <class E> struct Factors {
    Patch<typename E::W> left[2];
    Square<typename E::W> right[E::patches / 2];
};

/* Reads a lane's entries of 8x8 blocks: those of row g in columns t and t + 4. */
template <class E> struct SlabReader {
    int places[2];

    INLINE SlabReader(Layout layout, int first_row)
        : places{Slab<E>::place(layout, first_row + lane_row(), lane_pair()),
                 Slab<E>::place(layout, first_row + lane_row(), lane_pair() + 4)}
    {
    }

    INLINE typename E::W operator()(const Slab<E> &slab, int down, int across, int e) const
    {
        const auto *first = slab.entries + places[e];
        return as<typename E::W>(first[down * Slab<E>::down + across * Slab<E>::across]);
    }
};

/* sum += left right^T, for views of at most a tile's rows that arrive `width` entries at a time.
 * `right` is not a conjugated view. The stages must be free for all threads, and end up so. */
template <class E, int width>
INLINE void accumulate_by(typename E::Sums &sum, Stages<E> &stages, View<typename E::T> left,
                          View<typename E::T> right, int right_reach = whole_rows)
{
    constexpr int groups = E::depth / patch_cols;
    const Layout left_layout = layout_for(left, width), right_layout = layout_for(right, width);
    Fetcher<E, width> from_left(left, left_layout), from_right(right, right_layout, right_reach);
#pragma unroll 1
    for (int stage = 0; stage < E::stages - 1; stage++) {
        from_left.start_slab(stages.left[stage]);
        from_right.start_slab(stages.right[stage]);
        commit_copies();
    }

    const SlabReader<E> read_left(left_layout, first_row_of_pair());
    const SlabReader<E> read_right(right_layout, first_col_of_warp<E>());
    const bool warp_has_work = first_row_of_pair() < left.rows;
    /* The factors run a step ahead of the products, so that the matrix units have work at hand
     * when the warps come out of a barrier. */
    Factors<E> factors = {};
    int full = 0, empty = E::stages - 1;
#pragma unroll 1
    for (int remaining = left.cols; remaining > 0; remaining -= E::depth) {
        await_copies<E::stages - 2>();
        __syncthreads();
        if (warp_has_work) {
#pragma unroll
            for (int group = 0; group < groups; group++) {
                E::multiply_add(sum, factors.left, factors.right);
                for (int m = 0; m < 2; m++)
                    for_each_entry([&](int h, int e) {
                        factors.left[m].at[h][e] = conjugate_if(
                            left.conjugated, read_left(stages.left[full], 2 * m + h, group, e));
                    });
#pragma unroll
                for (int n = 0; n < E::patches / 2; n++)
                    factors.right[n] = {read_right(stages.right[full], n, group, 0),
                                        read_right(stages.right[full], n, group, 1)};
                from_left.start_part(stages.left[empty], group, groups);
                from_right.start_part(stages.right[empty], group, groups);
            }
        } else {
            from_left.start_slab(stages.left[empty]);
            from_right.start_slab(stages.right[empty]);
        }
        commit_copies();
        empty = full;
        full = full + 1 == E::stages ? 0 : full + 1;
    }
    E::multiply_add(sum, factors.left, factors.right);
    await_copies<0>();
    __syncthreads();
}

/* The same, 16 bytes at a time where both views allow it. */
template <class E>
INLINE void accumulate(typename E::Sums &sum, Stages<E> &stages, View<typename E::T> left,
                       View<typename E::T> right)
{
    constexpr int widest = 16 / sizeof(typename E::T);
    if (widest > 1 && comes_in_chunks(left, widest) && comes_in_chunks(right, widest))
        accumulate_by<E, widest>(sum, stages, left, right);
    else
        accumulate_by<E, 1>(sum, stages, left, right);
}

/* A tile of a matrix. On the diagonal of a Hermitian one, only the lower triangle exists, and the
 * diagonal is real. */
template <class T> struct Tile {
    View<T> view;
    bool hermitian;

    INLINE bool holds(int i, int j) const { return view.holds(i, j) && (!hermitian || j <= i); }

    INLINE T real_on_diagonal(int i, int j, T x) const
    {
        return hermitian && i == j ? as<T>(real_part(x)) : x;
    }

    /* What the tile does not hold reads as zero, and is not written. */
    template <class W> INLINE W load(int i, int j) const
    {
        return as<W>(real_on_diagonal(i, j, holds(i, j) ? view.load(i, j) : T{}));
    }

    template <class W> INLINE void store(int i, int j, W x) const
    {
        if (holds(i, j))
            view.store(i, j, real_on_diagonal(i, j, as<T>(x)));
    }
};

template <class E> INLINE View<typename E::T> tile_at(View<typename E::T> a, int row, int col)
{
    return a.block(row * E::tile, col * E::tile, E::tile, E::tile);
}

/* Columns `begin` to `end` - 1 of a row of tiles. */
template <class E>
INLINE View<typename E::T> tile_row(View<typename E::T> a, int row, int begin, int end)
{
    return a.block(row * E::tile, begin, E::tile, end - begin);
}
