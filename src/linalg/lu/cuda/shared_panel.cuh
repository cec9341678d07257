/* The steps of LU on columns in a block's shared memory. A thread takes a row to factor a panel,
 * and a column to swap rows and solve for U. The tensor cores update the rows below. */
#pragma once

#include "device/cuda/primitives/shared_copy.cuh"
#include "linalg/lu/cuda/candidate.cuh"

/* Padded to whole panels both ways, with entries that no result depends on. An odd `ld` spreads
 * both rows and columns over the banks. */
template <class T> struct PaddedColumns {
    T *entries;
    int ld;

    ANYWHERE static int ld_for(int rows) { return in_whole_panels(rows) + 1; }

    INLINE int ld_at(int) const { return ld; }
    INLINE T &operator()(int i, int j) const { return entries[j * ld + i]; }
    INLINE PaddedColumns from(int i, int j) const { return {&(*this)(i, j), ld}; }
};

/* ---- Dividing by a pivot --------------------------------------------------------------------- */

/* The power of two that takes a number near 1, given the high word of its size_bits. */
template <class Real> INLINE Real normalizer(uint32_t high)
{
    constexpr int unit = in_single<Real> ? 1 << 23 : 1 << 20, exponents = INT32_MAX - (unit - 1);
    const int word = max(exponents - unit - (int(high) & exponents), unit);
    const auto bits = std::conditional_t<in_single<Real>, uint32_t, uint64_t>(word)
                      << (8 * sizeof(Real) - 32);
    Real power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* 1 / d without a branch, where the square of d is in range. */
template <class T> INLINE T reciprocal_of_normalized(T d)
{
    if constexpr (has_imaginary_part<T>) {
        return conjugate(d) * reciprocal_of_normalized(squared_magnitude(d));
    } else {
        const T rough = reciprocal_of_normal(d);
        return std::fma(std::fma(-d, rough, T(1)), rough, rough);
    }
}

/* ---- Factoring a panel ----------------------------------------------------------------------- */

template <class T> struct alignas(16) PanelRow {
    T at[panel_cols];
};

/* A warp's best row. */
template <class T> struct Nominee {
    PanelRow<T> row;
    alignas(16) Candidate candidate;
};

/* A panel's row swaps, as moves that do not depend on each other: where its top rows come from, and
 * where those go that were there. Rows are counted from the panel's top. */
struct alignas(16) RowMoves {
    int from[panel_cols], to[panel_cols];
};

/* A thread's row of a panel. It keeps track of the position that LAPACK's row swaps would have
 * given it, and goes there when it is stored. */
template <class T> class PanelElimination
{
    const PaddedColumns<T> panel;
    const int rows, warp, i = warp * warp_size + lane_index();
    int position = i < rows ? i : -1;
    PanelRow<T> row;

public:
    int pivot_of_row = 0;

    INLINE PanelElimination(PaddedColumns<T> panel, int rows, int warp)
        : panel(panel), rows(rows), warp(warp)
    {
        across_panel([&](int c) { row.at[c] = i < rows ? panel(i, c) : T{}; });
    }

    /* Where one warp has all rows. */
    INLINE void eliminate_in_warp(int j)
    {
        const Leader leader(candidate(j));
        PanelRow<T> pivot_row;
        across_panel([&](int c) { pivot_row.at[c] = from_lane(row.at[c], leader.lane()); }, j);
        eliminate(j, pivot_row, from_lane(position, leader.lane()), leader.high);
    }

    /* Two sets of nominees serve in turn, so one barrier does for each column. */
    INLINE void eliminate_in_block(int j, Nominee<T> (*nominees)[2])
    {
        const Candidate own = candidate(j);
        if (Leader(own).bit == 1u << lane_index()) {
            Nominee<T> &nominee = nominees[warp][j % 2];
            nominee.candidate = own;
            across_panel([&](int c) { nominee.row.at[c] = row.at[c]; }, j & -int(16 / sizeof(T)));
        }
        meet_block();
        const Leader leader(lane_index() * warp_size < rows
                                ? nominees[lane_index()][j % 2].candidate
                                : Candidate::none());
        const Nominee<T> winner = nominees[leader.lane()][j % 2];
        eliminate(j, winner.row, winner.candidate.position, leader.high);
    }

    INLINE void store(RowMoves &moves) const
    {
        const int last = i < rows ? position : i;
        __syncwarp();
        if (i < rows)
            across_panel([&](int c) { panel(last, c) = row.at[c]; });
        if (last < panel_cols)
            moves.from[last] = i;
        if (i < panel_cols)
            moves.to[i] = last;
    }

private:
    INLINE Candidate candidate(int j) const
    {
        return either(position >= j, Candidate::of(row.at[j], position), Candidate::none());
    }

    INLINE void eliminate(int j, const PanelRow<T> &pivot_row, int best, uint32_t high)
    {
        pivot_of_row = i == j ? best : pivot_of_row;
        position = position == best ? j : position == j ? best : position;
        const T pivot = pivot_row.at[j];
        const auto scale = normalizer<RealOf<T>>(high);
        const T l = row.at[j] * scale * reciprocal_of_normalized(pivot * scale);
        if (position > j && !is_zero(pivot)) {
            row.at[j] = l;
            across_panel([&](int c) { row.at[c] = add_product(row.at[c], -l, pivot_row.at[c]); },
                         j + 1);
        }
    }
};

/* Takes `steps` pivots, and returns that of the thread's row. The whole block calls this, with its
 * warps numbered in any order. */
template <class T>
INLINE int factor_panel(PaddedColumns<T> panel, int rows, int steps, int warp, RowMoves &moves,
                        Nominee<T> (*nominees)[2])
{
    if (warp * warp_size >= rows) {
#pragma unroll 1
        for (int j = 0; j < steps && rows > warp_size; j++)
            meet_block();
        return 0;
    }
    PanelElimination<T> lu(panel, rows, warp);
    auto each_step = [&](auto step) {
#pragma unroll
        for (int j = 0; j < panel_cols; j++) {
            if (j >= steps)
                break;
            step(j);
        }
    };
    if (rows > warp_size)
        each_step([&](int j) { lu.eliminate_in_block(j, nominees); });
    else
        each_step([&](int j) { lu.eliminate_in_warp(j); });
    lu.store(moves);
    return lu.pivot_of_row;
}

/* ---- Applying a panel ------------------------------------------------------------------------ */

/* Swaps the entries of a column, which starts at the panel's top. Those that end up there first go
 * through change(them). */
template <class T, class Change> INLINE void swap_entries(T *column, RowMoves moves, Change change)
{
    T top[panel_cols], displaced[panel_cols];
    across_panel([&](int i) {
        top[i] = column[moves.from[i]];
        displaced[i] = column[i];
    });
    across_panel([&](int i) { column[moves.to[i]] = displaced[i]; });
    change(top);
    across_panel([&](int i) { column[i] = top[i]; });
}

template <class T> INLINE void solve_with_top(PaddedColumns<T> panel, T (&u)[panel_cols])
{
    across_panel([&](int j) {
        across_panel([&](int i) { u[i] = add_product(u[i], -panel(i, j), u[j]); }, j + 1);
    });
}

/* A2 -= L2 U in a fragment's rows from `top` on, where the panel is [L1; L2] and A is [U; A2]. Rows
 * and columns are dealt to the lanes in an order that suits the odd `ld`: each has rows i and i +
 * 1, and columns j and j + 4. */
template <class T>
INLINE void update_strip(PaddedColumns<T> panel, PaddedColumns<T> a, int top, int rows, int cols)
{
    using W = DoubleOf<T>;
    const int g = lane_row(), i = top + g % 4 * 4 + g / 4 * 2, j = lane_pair();
    PaddedColumns<T> own = a.from(i, j), u = a.from(j, g / 2 + g % 2 * 4);
    Fragment<W> l[1];
    for_each_entry(
        [&](int h, int e) { l[0].at[h][e] = i < rows ? as<W>(-panel(i + h, j + 4 * e)) : W{}; });

    auto update_next = [&](auto fragments) {
        constexpr int count = decltype(fragments)::value;
        Fragment<W> sums[count];
        Square<W> above[count];
        auto each_sum = [&](auto visit) {
            for_each_product<count, 2>([&](int n, int e) {
                for (int h = 0; h < 2; h++)
                    visit(sums[n].at[h][e], own(h, n * panel_cols + 4 * e));
            });
        };
        for_each_product<count, 2>(
            [&](int n, int e) { above[n].at[e] = as<W>(u(4 * e, n * panel_cols)); });
        each_sum([&](W &sum, const T &entry) { sum = i < rows ? as<W>(entry) : W{}; });
        TensorCores<T>::multiply_add(sums, l, above);
        if (i < rows)
            each_sum([](W sum, T &entry) { entry = as<T>(sum); });
        own = own.from(0, count * panel_cols);
        u = u.from(0, count * panel_cols);
        cols -= count * panel_cols;
    };
    constexpr int at_once = has_imaginary_part<T> ? 1 : 2;
#pragma unroll 1
    while (cols > (at_once - 1) * panel_cols)
        update_next(std::integral_constant<int, at_once>());
    if (at_once > 1 && cols > 0)
        update_next(std::integral_constant<int, 1>());
}
