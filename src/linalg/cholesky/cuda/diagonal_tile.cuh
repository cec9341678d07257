/* The Cholesky factor of a diagonal tile, eight columns at a time. The strips hold -conj(A). The
 * eight columns pass through shared memory to lanes that hold a row each, since the chain of pivots
 * is shortest so, and come back as factors for the tensor cores. */
#pragma once

#include "linalg/blas/cuda/substitution.cuh"
#include "linalg/cholesky/cuda/pivot.cuh"

template <class E> struct DiagonalMemory {
    Stage<E> beside[2], factored;
    EightColumns<typename E::W, E::tile> unfactored;
};

/* Adds conj(L) L^T for the tile L to the left, which is published last. This is on the chain of
 * pivots, and so does without accumulate()'s long pipeline, second operand and upper triangle. */
template <class E>
INLINE void accumulate_last_tile(typename E::Sums &strip, DiagonalMemory<E> &shared,
                                 View<typename E::T> l, const int *progress, int first_col,
                                 int &reached)
{
    using W = typename E::W;
    constexpr int at_once = E::fragments / 4;
    const int warp = uniform_warp_index();
    const Layout layout = layout_for(l, 1);
    const StageReader<E> read_own(layout, warp * fragment_rows), read_any(layout, 0);
    Fetcher<E, 1> fetcher(l, layout);

    auto fetch = [&](Stage<E> &stage, int) { fetcher.start_stage(stage); };
    auto add_stage = [&](const Stage<E> &stage, int, int) {
        if (warp * fragment_rows >= l.rows)
            return;
#pragma unroll 1
        for (int part = 0; part < E::depth / fragment_cols; part++) {
            Fragment<W> own;
            for_each_entry(
                [&](int h, int e) { own.at[h][e] = conjugate(read_own(stage, h, part, e)); });
            const Fragment<W> left[] = {as_left_factor(own)};
#pragma unroll
            for (int p = 0; p < E::fragments; p += at_once) {
                if (p > 2 * warp)
                    break;
                Square<W> right[at_once];
                for_each_product<at_once, 2>(
                    [&](int n, int e) { right[n].at[e] = read_any(stage, p + n, part, e); });
                E::multiply_add(strip + p, left, right);
            }
        }
    };
    for_each_stage(shared.beside, E::tile, progress, first_col, reached, fetch, add_stage);
}

template <class Real> struct Pivot {
    Real value, scale; /* scale is 1 / sqrt(value) */
};

/* Factors eight negated columns, of which a lane holds one row. The first eight lanes hold the
 * pivot block, and get their row's pivot. */
template <class W, class ReciprocalRoot>
INLINE Pivot<RealOf<W>> factor_rows(W (&x)[fragment_cols], ReciprocalRoot reciprocal_root_of)
{
    using Real = RealOf<W>;
    Pivot<Real> own = {};
    Real pivot = -from_lane(real_part(x[0]), 0);
#pragma unroll
    for (int col = 0; col < fragment_cols; col++) {
        const Real scale = reciprocal_root_of(pivot);
        own = either(lane_index() == col, {pivot, scale}, own);
        const W l = x[col] = x[col] * -scale;
        /* The next pivot's own lane has all that it needs, which saves the chain a shuffle. */
        if (const int next = col + 1; next < fragment_cols)
            pivot = -from_lane(real_part(add_product(x[next], l, conjugate(l))), next);
#pragma unroll
        for (int k = col + 1; k < fragment_cols; k++)
            x[k] = add_product(x[k], l, conjugate(from_lane(l, k)));
    }
    return own;
}

/* Takes `width` columns from `unfactored` to `factored`, from the diagonal at `col` down. The warps
 * share out the rows, the last warp first. Each factors the pivot block for itself, which costs no
 * more time than waiting for one would. Returns a bit for each bad pivot. */
template <class E>
INLINE uint32_t factor_columns(DiagonalMemory<E> &shared, int warp, int col, int width, int rows)
{
    using T = typename E::T;
    using W = typename E::W;
    using Real = RealOf<W>;
    const int turn = E::threads / warp_size - 1 - warp;
    const int skipped = turn * (warp_size - fragment_cols);
    if (turn > 0 && col + fragment_cols + skipped >= rows)
        return 0;
    const bool in_pivot_block = lane_index() < fragment_cols;
    const int row = col + lane_index() + (in_pivot_block ? 0 : skipped);
    const bool writes = row < E::tile && (turn == 0 || !in_pivot_block);
    const PivotColumns<E> l = {shared.factored.entries};

    auto attempt = [&](Real least, auto reciprocal_root_of) {
        W x[fragment_cols];
#pragma unroll
        for (int k = 0; k < fragment_cols; k++)
            x[k] = shared.unfactored(min(row, E::tile - 1), k);
        const Pivot<Real> pivot = factor_rows(x, reciprocal_root_of);
#pragma unroll
        for (int k = 0; k < fragment_cols; k++)
            if (writes)
                l.at(row % 8, k, row / 8) = as<T>(x[k]);
        if (writes && in_pivot_block)
            l.at(row % 8, row % 8, row / 8) = as<T>(root_of_pivot(pivot.value, pivot.scale));
        return lanes_where(lane_index() < width &&
                           !(pivot.value >= least && pivot.value < Real(INFINITY)));
    };
    /* The first way has no branch, and the second takes subnormal pivots too. */
    constexpr Real least_normal = least_positive<W> / epsilon<W>;
    if (!attempt(least_normal, [](Real pivot) { return reciprocal_root_of_normal(pivot); }))
        return 0;
    return attempt(least_positive<W>, [](Real pivot) { return reciprocal_root(pivot); });
}

/* One warp stores the factored columns, as L, while the others go on to their products. */
template <class E> INLINE void store_columns(View<typename E::T> tile, int col, PivotColumns<E> l)
{
    const int j = col + col_of(0);
    auto *entry = tile.at(col + lane_row(), j);
#pragma unroll 4
    for (int down = col / 8; down < pieces_in(tile.rows, 8); down++, entry += 8 * tile.row_stride) {
        const Square<typename E::W> x = l.block(down);
        for (int e = 0; e < 2; e++)
            if (const int i = 8 * down + lane_row(); j + e <= i && tile.holds(i, j + e))
                entry[e * tile.col_stride] = as<typename E::T>(conjugate_if(i != j + e, x.at[e]));
    }
}

/* `first_col` is the tile's place in the panel, and `first_minor` the order of the minor that its
 * first column completes. */
template <class E>
INLINE void factor_tile(typename E::Sums &strip, DiagonalMemory<E> &shared,
                        View<typename E::T> tile, int *progress, int first_col, int first_minor,
                        int32_t *info)
{
    const int rows = tile.rows, cols = tile.cols;
    const int warp = uniform_warp_index(), top = warp * fragment_rows;
    const int last_fragment = min(2 * warp + 1, (cols - 1) / fragment_cols);
    const PivotColumns<E> l = {shared.factored.entries};

#pragma unroll 1
    for (int col = 0; col < cols; col += fragment_cols) {
        const int fragment = col / fragment_cols, width = min(fragment_cols, cols - col);
        const bool warp_has_rows = fragment <= last_fragment && top < rows;
        if (warp_has_rows)
            shared.unfactored.put(strip[0], top);
        __syncthreads();
        /* Here the wait for its stores is hidden, since the first warp factors no rows. */
        if (col > 0 && col % E::depth == 0)
            publish(progress, first_col + col);
        const uint32_t bad = factor_columns(shared, warp, col, width, rows);
        if (bad && lane_index() == 0)
            atomicCAS(info, 0, first_minor + col + __ffs(int(bad)) - 1);
        __syncthreads();
        if (warp == 0)
            store_columns(tile, col, l);
        if (warp_has_rows) {
            const Square<typename E::W> halves[2] = {l.block(2 * warp), l.block(2 * warp + 1)};
            for_each_entry([&](int h, int e) { strip[0].at[h][e] = halves[h].at[e]; });
            advance<E>(strip, {&l.at(0, 0, fragment)}, last_fragment - fragment, true);
        }
    }
    __syncthreads();
    publish(progress, first_col + cols);
}
