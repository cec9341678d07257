/* Solving X L^T = B for one tile of X, by substitution: the work of trsm, and of Cholesky below the
 * diagonal. The strips hold the negated residual, X L^T - B over the columns solved so far, so that
 * every update is an addition. A row's progress counts its finished columns. */
#pragma once

#include "kernels/dataflow.cuh"
#include "kernels/tile_product.cuh"

template <class E> struct SweepMemory {
    Stages<E> stages;
    int ticket, reached;
};

/* Adds the products over the first `depth` columns, as fast as other blocks finish them. */
template <class E>
INLINE void accumulate_as_ready(typename E::Strip &sum, SweepMemory<E> &shared,
                                View<typename E::T> x, const int *x_progress, View<typename E::T> l,
                                const int *l_progress, TilePlace at)
{
    const int depth = at.col * E::tile;
    for (int done = 0; done < depth;) {
        int ready = min(depth, await_progress(x_progress, l_progress, done + 1, shared.reached));
        accumulate<E>(sum, shared.stages, tile_row<E>(x, at.row, done, ready),
                      tile_row<E>(l, at.col, done, ready));
        done = ready;
    }
}

/* Drops the first patch, which is solved, and brings it to bear on the next `count`. Moving the
 * strip along keeps the loops over it rolled: registers cannot be indexed at run time. `columns`
 * are L's for the solved patch, which lies at `col`. */
template <class E>
INLINE void advance(typename E::Strip &sum, const typename E::Column *columns, int col, int count)
{
    const auto solved = E::as_left(sum[0]);
#pragma unroll
    for (int p = 1; p < E::patches; p++) {
        if (p > count)
            break;
        sum[p - 1] = sum[p];
        E::multiply_add(sum[p - 1], solved, columns, col + p * patch_cols);
    }
}

/* Turns a patch of negated residuals into X. The four lanes of a row solve a pair of columns each,
 * in turn. `minus` divides by the negated diagonal entries of the lane's own pair. */
template <class W, class Column>
INLINE void solve_patch(Patch<W> &x, const Divisor<W> (&minus)[2], const Column *columns, int col)
{
    const W within_pair = as<W>(columns[col_of(0)][col + col_of(1)]);
    auto solve_pair = [&] {
        Patch<W> solved;
        for (int h = 0; h < 2; h++) {
            solved.at[h][0] = minus[0].divide(x.at[h][0]);
            solved.at[h][1] =
                minus[1].divide(add_product(x.at[h][1], solved.at[h][0], within_pair));
        }
        return solved;
    };
#pragma unroll
    for (int pair = 0; pair < 3; pair++) {
        Patch<W> solved = solve_pair();
        for_each_entry([&](int h, int k) {
            const W known = from_lane(solved.at[h][k], lane_with_pair(pair));
            for (int e = 0; e < 2; e++) {
                const W l = as<W>(columns[2 * pair + k][col + col_of(e)]);
                if (lane_pair() > pair)
                    x.at[h][e] = add_product(x.at[h][e], known, l);
            }
        });
    }
    x = solve_pair();
}

/* Solves for the tile `x` against the triangle `l`, a slab at a time, and publishes each slab.
 * `l_progress` is NULL unless the triangle is still being made. Both count from `first_col`. */
template <class E>
INLINE void solve_tile(typename E::Strip &sum, SweepMemory<E> &shared, View<typename E::T> x,
                       int *x_progress, View<typename E::T> l, const int *l_progress, int first_col,
                       bool unit)
{
    using W = typename E::W;
    static_assert(E::depth <= 32, "each lane keeps the divisor for one column of a slab");
    const bool warp_has_rows = warp_index() * patch_rows < x.rows;
    const int last_patch = (x.cols - 1) / patch_cols;
    typename E::Slab &slab = shared.stages.right[0];
    Fetcher<E> from_l(l, unit ? -1 : 0);
    int l_ready = l_progress ? 0 : x.cols;

#pragma unroll 1
    for (int begin = 0; begin < x.cols; begin += E::depth) {
        const int end = min(begin + E::depth, x.cols);
        if (l_ready < end)
            l_ready =
                await_progress(l_progress, l_progress, first_col + end, shared.reached) - first_col;
        from_l.start_next(slab);
        commit_copies();
        await_copies<0>();
        __syncthreads();

        const int own = lane_index() % E::depth;
        const auto divisor =
            Divisor<W>::of(unit ? as<W>(-1) : -as<W>(slab.column[own][begin + own]));
#pragma unroll 1
        for (int col = begin; col < end && warp_has_rows; col += patch_cols) {
            const auto *columns = slab.column + (col - begin);
            const Divisor<W> minus[2] = {divisor.of_lane(col - begin + col_of(0)),
                                         divisor.of_lane(col - begin + col_of(1))};
            solve_patch(sum[0], minus, columns, col);
            for_each_entry([&](int h, int e) {
                Tile<typename E::T>{x, false}.store(row_of(h), col + col_of(e), sum[0].at[h][e]);
            });
            advance<E>(sum, columns, col, last_patch - col / patch_cols);
        }
        __syncthreads();
        publish(x_progress, first_col + end);
    }
}
