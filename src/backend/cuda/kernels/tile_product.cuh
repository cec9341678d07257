/* The product that every tile kernel is built on, and moving a tile to and from its strips. */
#pragma once

#include "kernels/engine.cuh"

/* Row i of an operand is read up to column i + reach, and is zero beyond. */
constexpr int whole_rows = INT32_MAX / 2;

/* A thread's share of copying up to a tile's rows of a view into slabs, eight columns at a time.
 * Neighbouring threads take neighbouring addresses, whichever way the view is stored. Entries
 * arrive as they are stored, even from a conjugated view. */
template <class E> class Fetcher
{
    using T = typename E::T;
    static constexpr int share = E::tile * patch_cols / E::threads;

    const T *next;
    int64_t step, group_step;
    int place, place_step;
    int fetched = 0;
    int ends[share]; /* of each entry's row, counted from the entry's place among the eight */

public:
    INLINE Fetcher(View<T> a, int reach)
    {
        const int thread = int(threadIdx.x);
        const bool along_rows = a.runs_along_rows();
        const int row = along_rows ? thread / patch_cols : thread % E::tile;
        const int col = along_rows ? thread % patch_cols : thread / E::tile;
        const int row_step = along_rows ? E::threads / patch_cols : 0;
        const int col_step = along_rows ? 0 : E::threads / E::tile;

        next = a.at(row, col);
        step = row_step * a.row_stride + col_step * a.col_stride;
        group_step = patch_cols * a.col_stride;
        place = col * E::Slab::stride + row;
        place_step = col_step * E::Slab::stride + row_step;
#pragma unroll
        for (int e = 0; e < share; e++) {
            int i = row + e * row_step;
            int end = reach == whole_rows ? a.cols : min(a.cols, i + reach + 1);
            ends[e] = i < a.rows ? end - (col + e * col_step) : 0;
        }
    }

    INLINE void start_next(typename E::Column *columns)
    {
#pragma unroll
        for (int e = 0; e < share; e++)
            start_copy(reinterpret_cast<T *>(columns) + place + e * place_step, next + e * step,
                       fetched < ends[e]);
        next += group_step;
        fetched += patch_cols;
    }

    INLINE void start_next(typename E::Slab &slab)
    {
#pragma unroll
        for (int k = 0; k < E::depth; k += patch_cols)
            start_next(slab.column + k);
    }
};

template <class E> struct Stages {
    typename E::Slab left[E::stages], right[E::stages];
};

template <class E>
INLINE void multiply_columns(typename E::Strip &sum, const typename E::Column *left,
                             bool conjugated, const typename E::Column *right)
{
    using W = typename E::W;
    Patch<W> patch;
    for_each_entry([&](int h, int e) {
        patch.at[h][e] = conjugate_if(conjugated, as<W>(left[col_of(e)][row_of(h)]));
    });
    const auto a = E::as_left(patch);
#pragma unroll
    for (int p = 0; p < E::patches; p++)
        E::multiply_add(sum[p], a, right, p * patch_cols);
}

/* sum += left right^T, for views of at most a tile's rows. `right` is not a conjugated view.
 * The stages must be free for all threads, and are so again afterwards. */
template <class E>
INLINE void accumulate(typename E::Strip &sum, Stages<E> &stages, View<typename E::T> left,
                       View<typename E::T> right, int right_reach = whole_rows)
{
    Fetcher<E> from_left(left, whole_rows), from_right(right, right_reach);
#pragma unroll 1
    for (int stage = 0; stage < E::stages - 1; stage++) {
        from_left.start_next(stages.left[stage]);
        from_right.start_next(stages.right[stage]);
        commit_copies();
    }

    const bool warp_has_rows = warp_index() * patch_rows < left.rows;
    int full = 0, empty = E::stages - 1;
#pragma unroll 1
    for (int remaining = left.cols; remaining > 0; remaining -= E::depth) {
        await_copies<E::stages - 2>();
        __syncthreads();
        if (warp_has_rows) {
#pragma unroll
            for (int k = 0; k < E::depth; k += patch_cols) {
                multiply_columns<E>(sum, stages.left[full].column + k, left.conjugated,
                                    stages.right[full].column + k);
                from_left.start_next(stages.left[empty].column + k);
                from_right.start_next(stages.right[empty].column + k);
            }
        } else {
            from_left.start_next(stages.left[empty]);
            from_right.start_next(stages.right[empty]);
        }
        commit_copies();
        empty = full;
        full = full + 1 == E::stages ? 0 : full + 1;
    }
    await_copies<0>();
    __syncthreads();
}

/* Calls visit(entry, i, j) for each of the lane's entries of the tile. */
template <class W, int patches, class Visit>
INLINE void for_each_entry(Patch<W> (&strip)[patches], Visit visit)
{
#pragma unroll
    for (int p = 0; p < patches; p++)
        for_each_entry(
            [&](int h, int e) { visit(strip[p].at[h][e], row_of(h), p * patch_cols + col_of(e)); });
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
