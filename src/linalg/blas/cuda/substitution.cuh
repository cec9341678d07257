/* Solving X L^T = B for one tile of X, by substitution: the work of trsm, and of Cholesky below the
 * diagonal. The sums hold the negated residual, X L^T - B over the columns solved so far, so that
 * every update is an addition. A row's progress counts its finished columns. */
#pragma once

#include "device/cuda/primitives/dataflow.cuh"
#include "device/cuda/primitives/tile_product.cuh"

/* Eight columns on their way between fragments and lanes that hold a row each. Real and imaginary
 * parts lie apart, as they do in the tensor cores' registers. */
template <class W, int rows> struct EightColumns {
    RealOf<W> parts[1 + has_imaginary_part<W>][fragment_cols][rows + 2]; /* padded for the banks */

    INLINE W operator()(int i, int k) const
    {
        if constexpr (has_imaginary_part<W>)
            return {parts[0][k][i], parts[1][k][i]};
        else
            return parts[0][k][i];
    }

    INLINE void put(int i, int k, W x)
    {
        parts[0][k][i] = real_part(x);
        if constexpr (has_imaginary_part<W>)
            parts[1][k][i] = x.im;
    }

    INLINE void put(Fragment<W> x, int top)
    {
        for_each_entry([&](int h, int e) { put(top + row_of(h), col_of(e), x.at[h][e]); });
    }

    INLINE Fragment<W> fragment(int top) const
    {
        Fragment<W> x;
        for_each_entry([&](int h, int e) { x.at[h][e] = (*this)(top + row_of(h), col_of(e)); });
        return x;
    }
};

/* Each warp has its own. */
template <class W> struct alignas(16) FragmentMemory {
    W diagonal_block[fragment_cols][fragment_cols + 2];
    EightColumns<W, fragment_rows> fragment;
};

/* D divides by a diagonal entry of L. */
template <class E, class D = Divisor<typename E::W>> struct SubstitutionMemory {
    using W = typename E::W;
    static constexpr int warps = E::threads / warp_size;
    union {
        Stages<E> stages;
        EightColumns<W, fragment_rows> swapped[warps][E::fragments / 2];
        struct {
            Stage<E> stages[2];
            FragmentMemory<W> of_warp[warps];
            D minus[warps][E::depth];
        } solving;
    };
    int ticket, reached;
};

/* Adds the products over the first `depth` columns, as fast as other blocks finish them. */
template <class E, class D>
INLINE void accumulate_as_ready(typename E::Sums &sum, SubstitutionMemory<E, D> &shared,
                                View<typename E::T> x, const int *x_progress, View<typename E::T> l,
                                const int *l_progress, TilePlace at, int depth)
{
    for (int done = 0; done < depth;) {
        int ready =
            min(depth, x_progress == l_progress
                           ? await_progress(x_progress, done + 1, shared.reached)
                           : await_progress(x_progress, l_progress, done + 1, shared.reached));
        accumulate<E>(sum, shared.stages, tile_row<E>(x, at.row, done, ready),
                      tile_row<E>(l, at.col, done, ready));
        done = ready;
    }
}

/* From the product's layout to strips, where a warp holds 16 whole rows, so that substitution along
 * a row never leaves it. The two warps of a pair swap the quarters that are not their own. */
template <class E, class D>
INLINE void to_strips(typename E::Sums &sum, SubstitutionMemory<E, D> &shared)
{
    constexpr int half = E::fragments / 2;
    auto for_each_swapped = [&](auto visit) {
        const bool first_of_pair = warp_index() % 2 == 0;
#pragma unroll
        for (int p = 0; p < E::fragments; p++)
            if (first_of_pair == (p >= half))
                visit(sum[p], p % half);
    };
    for_each_swapped([&](auto x, int p) { shared.swapped[warp_index()][p].put(x, 0); });
    __syncthreads();
    for_each_swapped([&](auto &x, int p) { x = shared.swapped[warp_index() ^ 1][p].fragment(0); });
    __syncthreads();
}

template <class E> INLINE LaneEntries<E, 1> strip_of(Tile<typename E::T> tile)
{
    return {tile, warp_index() * fragment_rows, 0};
}

/* The eight columns of L below a fragment that is being solved, from the diagonal down. */
template <class E> struct PivotColumns {
    static constexpr Layout layout = {true, 0};
    typename E::T *diagonal_block;

    INLINE typename E::T &at(int i, int k, int blocks_down = 0) const
    {
        return diagonal_block[Stage<E>::place(layout, i, k) + blocks_down * Stage<E>::down];
    }

    INLINE typename E::W operator()(int i, int k, int blocks_down = 0) const
    {
        return as<typename E::W>(at(i, k, blocks_down));
    }

    /* A lane's entries of an 8x8 block. They are neighbours, and come in one load. */
    INLINE Square<typename E::W> block(int blocks_down) const
    {
        using T = typename E::T;
        struct alignas(sizeof(T) == 4 ? 8 : 16) Pair {
            T at[2];
        };
        const Pair pair = reinterpret_cast<const Pair &>(at(lane_row(), col_of(0), blocks_down));
        return {{as<typename E::W>(pair.at[0]), as<typename E::W>(pair.at[1])}};
    }
};

/* A left factor of many products. The tensor cores take it in another order than sums have, and
 * without this one copy the compiler moves sums and factors about for each product. */
template <class W> INLINE Fragment<W> as_left_factor(Fragment<W> x)
{
    for_each_entry([&]([[maybe_unused]] int h, [[maybe_unused]] int e) {
        if constexpr (std::is_same_v<W, Complex<double>>)
            x.at[h][e] = {own_copy(x.at[h][e].re), own_copy(x.at[h][e].im)};
        if constexpr (std::is_same_v<W, double>)
            x.at[h][e] = own_copy(x.at[h][e]);
    });
    return x;
}

/* Drops a strip's first fragment, which is solved, and brings it to bear on the next `count`, by
 * L^T or L^H. Moving the strip along keeps the loops over it rolled: registers cannot be indexed at
 * run time. */
template <class E>
INLINE void advance(typename E::Sums &strip, PivotColumns<E> l, int count, bool adjoint = false)
{
    using W = typename E::W;
    const Fragment<W> solved[] = {as_left_factor(strip[0])};
#pragma unroll
    for (int p = 1; p < E::fragments; p++) {
        if (p > count)
            break;
        const Square<W> below[] = {l.block(p)};
        strip[p - 1] = strip[p];
        E::multiply_add(strip + p - 1, solved, below, adjoint);
    }
}

/* Turns a fragment of negated residuals into X. Sixteen lanes take a row each, which needs no
 * shuffle. `minus` divides by the eight negated diagonal entries. */
template <class E, class W, class D>
INLINE void solve_fragment(Fragment<W> &x, const D *minus, PivotColumns<E> l,
                           FragmentMemory<W> &shared)
{
    const Square<W> diagonal_block = l.block(0);
    shared.fragment.put(x, 0);
    for (int e = 0; e < 2; e++)
        shared.diagonal_block[col_of(e)][lane_row()] = diagonal_block.at[e];
    __syncwarp();
    if (lane_index() < fragment_rows) {
        W row[fragment_cols];
#pragma unroll
        for (int k = 0; k < fragment_cols; k++)
            row[k] = shared.fragment(lane_index(), k);
#pragma unroll
        for (int col = 0; col < fragment_cols; col++) {
            row[col] = minus[col].divide(row[col]);
#pragma unroll
            for (int k = col + 1; k < fragment_cols; k++)
                row[k] = add_product(row[k], row[col], shared.diagonal_block[col][k]);
        }
#pragma unroll
        for (int k = 0; k < fragment_cols; k++)
            shared.fragment.put(lane_index(), k, row[k]);
    }
    __syncwarp();
    x = shared.fragment.fragment(0);
}

/* Takes `cols` columns a stage at a time: fetch(stage, begin) starts the copies, and then
 * use(stage, begin, end) has them. `progress` is NULL unless the columns are still being made, and
 * counts from `first_col`. */
template <class E, class Fetch, class Use>
INLINE void for_each_stage(Stage<E> (&stages)[2], int cols, const int *progress, int first_col,
                           int &reached, Fetch fetch, Use use)
{
    auto stage_at = [&](int col) -> Stage<E> & { return stages[col / E::depth % 2]; };
    int ready = progress ? 0 : cols, fetched = 0;
    auto fetch_if_ready = [&] {
        if (fetched < cols && min(fetched + E::depth, cols) <= ready) {
            fetch(stage_at(fetched), fetched);
            commit_copies();
            fetched += E::depth;
        }
    };
#pragma unroll 1
    for (int begin = 0; begin < cols; begin += E::depth) {
        const int end = min(begin + E::depth, cols);
        if (ready < end)
            ready = await_progress(progress, first_col + end, reached) - first_col;
        if (fetched == begin)
            fetch_if_ready();
        await_copies<0>();
        __syncthreads();
        fetch_if_ready();
        use(stage_at(begin), begin, end);
    }
}

/* Solves for the tile `x` against the triangle `l`, a stage at a time, and publishes each stage.
 * `l_progress` is NULL unless the triangle is still being made. Both count from `first_col`. */
template <class E, class D>
INLINE void solve_tile(typename E::Sums &strip, SubstitutionMemory<E, D> &shared,
                       View<typename E::T> x, int *x_progress, View<typename E::T> l,
                       const int *l_progress, int first_col, bool unit)
{
    using W = typename E::W;
    static_assert(E::depth <= warp_size, "each lane makes the divisor for one column of a stage");
    const int warp = uniform_warp_index();
    const bool warp_has_rows = warp * fragment_rows < x.rows;
    const auto entries = strip_of<E>({x, false});
    const int last_fragment = (x.cols - 1) / fragment_cols;
    D *minus = shared.solving.minus[warp];

    auto fetch_from_diagonal_down = [&](Stage<E> &stage, int begin) {
        constexpr int part_rows = 32, parts = E::tile / part_rows;
        const auto columns = l.block(begin, begin, E::tile, E::depth);
        Fetcher<E, 1> fetcher(columns, PivotColumns<E>::layout, unit ? -1 : 0);
#pragma unroll
        for (int part = 0; part < parts; part++)
            if (part * part_rows < columns.rows)
                fetcher.start_part(stage, part, parts);
    };
    auto solve_stage = [&](Stage<E> &stage, int begin, int end) {
        auto columns_at = [&](int k) {
            return PivotColumns<E>{stage.entries + k / 8 * (Stage<E>::down + Stage<E>::across)};
        };
        if (const int k = lane_index(); k < E::depth)
            minus[k] = D::of(unit ? as<W>(-1) : -columns_at(0)(k, k));
#pragma unroll 1
        for (int col = begin; col < end && warp_has_rows; col += fragment_cols) {
            const int k = col - begin;
            solve_fragment(strip[0], minus + k, columns_at(k), shared.solving.of_warp[warp]);
            for_each_entry([&](int h, int e) { entries.store(h, col + e, strip[0].at[h][e]); });
            advance<E>(strip, columns_at(k), last_fragment - col / fragment_cols);
        }
        __syncthreads();
        publish(x_progress, first_col + end);
    };
    for_each_stage(shared.solving.stages, x.cols, l_progress, first_col, shared.reached,
                   fetch_from_diagonal_down, solve_stage);
}
