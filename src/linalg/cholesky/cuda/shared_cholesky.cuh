/* Cholesky of a matrix in a block's shared memory, by panels, looking left. The tensor cores bring
 * a panel up to date, and then each thread takes one of its rows. */
#pragma once

#include "device/cuda/primitives/shared_copy.cuh"
#include "linalg/cholesky/cuda/pivot.cuh"

#include <algorithm>

/* Panel after panel, each by columns from the top of its diagonal block. Their lengths are padded
 * so that the lanes of a fragment find different banks. */
template <class T> struct PackedTriangle {
    T *entries;
    int first_ld;

    ANYWHERE PackedTriangle(T *entries, int n)
        : entries(entries), first_ld(in_whole_panels(n) + 16 / int(sizeof(T)))
    {
    }

    ANYWHERE int ld_at(int j) const { return first_ld - (j & -panel_cols); }

    /* The entries before the panel that starts at column `left`. */
    ANYWHERE int before(int left) const { return left * (first_ld - (left - panel_cols) / 2); }

    INLINE T &operator()(int i, int j) const
    {
        const int left = j & -panel_cols;
        return entries[before(left) + (j - left) * ld_at(j) + i - left];
    }

    static size_t bytes(int n)
    {
        return PackedTriangle(nullptr, n).before(in_whole_panels(n)) * sizeof(T);
    }
};

/* 1 / sqrt(x) without a branch. It is NaN unless x is positive and finite. */
template <class Real> INLINE Real reciprocal_root_of_pivot(Real x)
{
    constexpr Real up = 1 / epsilon<Real>;
    const bool is_subnormal = x < least_positive<Real> * up;
    return reciprocal_root_of_normal(x * (is_subnormal ? up * up : 1)) * (is_subnormal ? up : 1);
}

template <class T> class SharedCholesky
{
    using Real = RealOf<T>;
    using W = DoubleOf<T>;
    const PackedTriangle<T> l;
    const int n, warp = uniform_warp_index(), warps = int(blockDim.x / warp_size);

    /* Every warp factors the diagonal block for itself, in its first lanes. The others have so many
     * rows below that. */
    static constexpr int rows_below = warp_size - panel_cols;

public:
    /* So many threads' registers fit in a multiprocessor, if the kernel is not to spill. */
    static constexpr int resident_threads = !has_imaginary_part<T> ? 1024
                                            : in_single<T>         ? 768
                                                                   : 512;

    /* A second warp is not worth its registers for the first panel alone. */
    static unsigned threads(int n)
    {
        return n <= warp_size + panel_cols
                   ? warp_size
                   : unsigned(pieces_in(n - panel_cols, rows_below)) * warp_size;
    }

    /* The triangle's edge cuts through sectors, and the store has to read those again if they have
     * left the L2 cache. So a block takes spare room, which keeps fewer members in flight. */
    static size_t shared_bytes(int n)
    {
        constexpr size_t cached_bytes = 110 << 10, enough_blocks = 20; /* of a multiprocessor */
        const size_t bytes = PackedTriangle<T>::bytes(n);
        return std::max(bytes,
                        shared_bytes_for_each(int(std::max(cached_bytes / bytes, enough_blocks))));
    }

    INLINE SharedCholesky(PackedTriangle<T> l, int n) : l(l), n(n) {}

    /* Returns the first column whose pivot is bad, or else n. */
    INLINE int factor() const
    {
#pragma unroll 1
        for (int left = 0; left < n; left += panel_cols) {
            if (left > 0)
                update_panel(left);
            factor_panel(left);
        }
        __syncthreads();
#pragma unroll 1
        for (int first = 0; first < n; first += warp_size) {
            const int j = min(first + lane_index(), n - 1);
            if (const uint32_t bad = lanes_where(!(real_part(l(j, j)) > 0)))
                return first + __ffs(int(bad)) - 1;
        }
        return n;
    }

private:
    /* The panel loses F G^H, where F is the finished columns beside it, and G the top of F. */
    INLINE void update_panel(int left) const
    {
#pragma unroll 1
        for (int top = left + fragment_rows * warp; top < n; top += fragment_rows * warps) {
            /* Without a lower half, a fragment has its upper half twice. */
            const int lower_half = top + panel_cols < n ? panel_cols : 0;
            /* The lane's place in the first rows of the panel at k, if that reached up to them. */
            int ld = l.ld_at(0);
            T *row = l.entries + col_of(0) * ld + lane_row();
            Fragment<W> sum = {};
#pragma unroll 2
            for (int k = 0; k < left; k += panel_cols) {
                Fragment<W> f[1];
                Square<W> g[1];
                for (int e = 0; e < 2; e++) {
                    const T *column = row + e * ld;
                    f[0].at[0][e] = as<W>(column[top]);
                    f[0].at[1][e] = as<W>(column[top + lower_half]);
                    g[0].at[e] = as<W>(column[left]);
                }
                TensorCores<T>::multiply_add(&sum, f, g, true);
                row += panel_cols * (ld - 1 - col_of(0));
                ld -= panel_cols;
            }
            T *const own = row + top;
            Fragment<W> a;
            for_each_entry([&](int h, int e) { a.at[h][e] = as<W>(own[e * ld + h * lower_half]); });
            for_each_entry([&](int h, int e) {
                if (h == 0 || lower_half)
                    own[e * ld + h * panel_cols] = as<T>(a.at[h][e] - sum.at[h][e]);
            });
        }
        __syncthreads();
    }

    INLINE void factor_panel(int left) const
    {
        const int lane = lane_index(), ld = l.ld_at(left);
        const bool is_below = lane >= panel_cols;
        T *const panel = &l(left, left), row[panel_cols];
        Real pivot = 0;
#pragma unroll 1
        for (int skipped = rows_below * warp; skipped == 0 || left + panel_cols + skipped < n;
             skipped += rows_below * warps) {
            const int i = is_below ? lane + skipped : lane;
            across_panel([&](int c) { row[c] = panel[c * ld + (left + i < n ? i : 0)]; });
            pivot = factor_rows(row);
            if (is_below && left + i < n)
                across_panel([&](int c) { panel[c * ld + i] = row[c]; });
        }
        __syncthreads();
        /* Only now has every warp read the diagonal block, and no later panel needs it. */
        if (warp == 0 && !is_below) {
            across_panel([&](int c) { panel[c * ld + lane] = row[c]; });
            panel[lane * ld + lane] = as<T>(root_of_pivot(pivot, reciprocal_root_of_pivot(pivot)));
        }
    }

    /* Returns, in the diagonal block, the pivot of the lane's row. A pivot is brought up to date by
     * its own lane, which need not wait for a shuffle. */
    INLINE static Real factor_rows(T (&row)[panel_cols])
    {
        Real diagonal = real_part(row[0]), own_pivot = 0;
        across_panel([&](int j) {
            const Real pivot = from_lane(diagonal, j);
            own_pivot = lane_index() == j ? pivot : own_pivot;
            const T x = row[j] = row[j] * reciprocal_root_of_pivot(pivot);
            if (j + 1 < panel_cols)
                diagonal = real_part(add_product(row[j + 1], -x, conjugate(x)));
            across_panel(
                [&](int c) { row[c] = add_product(row[c], -x, conjugate(from_lane(x, c))); },
                j + 1);
        });
        return own_pivot;
    }
};
