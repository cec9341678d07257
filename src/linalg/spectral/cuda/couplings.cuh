/* Clears the entries that couple a Hermitian matrix's heavy rows to others, but hardly matter. */
#pragma once

#include "device/cuda/primitives/quotient.cuh"
#include "device/cuda/primitives/thread_group.cuh"
#include "linalg/spectral/cuda/forest.cuh"

/* A Hermitian row's draft has these in place of its index. */
enum RowFlag { HAS_WEAK_COUPLING = 1, IS_PENALISED = 2 };

template <class T> INLINE double size_at(const View<T> &a, int64_t i, int64_t j)
{
    return fmax(fabs(real_part(*a.at(i, j))), fabs(imaginary_part(*a.at(i, j))));
}

/* The forest has the blocks that are joined by the couplings that are not weak. */
template <class T> struct Couplings {
    const View<T> &a;
    double tolerance;
    const double *column_sizes;
    double *scales;
    float *strongest; /* of a row's couplings, if one is weak */
    sort_key *drafts;
    Forest forest;

    INLINE void find_scale(int i) const
    {
        const double diagonal = size_at(a, i, i);
        int exponent = EXPONENT_OF_ZERO;
        for (int j = 0; j < a.cols && !diagonal_gives_scale(diagonal, column_sizes[i]); j++)
            exponent = max(exponent, scale_beside(size_at(a, i, j), column_sizes[j]));
        scales[i] = fmax(diagonal, ldexp(1.0, exponent));
    }

    INLINE bool is_weak(int i, int j, double size, double on_diagonal) const
    {
        return is_weak_coupling(size, fmax(on_diagonal, size_at(a, j, j)), scales[i], scales[j],
                                tolerance);
    }

    /* For a row's entries from column `begin` up to the diagonal. */
    INLINE bool suits_jacobi(int i, int begin = 0) const
    {
        const double bound = MOST_JACOBI_COUPLING * sqrt(size_at(a, i, i));
#pragma unroll 1
        for (int j = begin; j < i; j++)
            if (size_of(*a.at(i, j)) > bound * sqrt(size_at(a, j, j)))
                return false;
        return true;
    }

    INLINE void find_strongest(int i) const
    {
        double most = 0;
#pragma unroll 1
        for (int j = 0; j < a.cols && most < 1; j++)
            if (const double size = size_at(a, i, j); j != i && size != 0)
                most = fmax(most, strength_of_coupling(size, scales[i], scales[j]));
        strongest[i] = float(most);
    }

    /* Those that stay count for the row's size and for the band of its block. */
    INLINE void clear_weak_couplings(int i) const
    {
        if (!(drafts[i] & HAS_WEAK_COUPLING))
            return;
        const int root = root_of(i);
        int exponent = exponent_in(drafts[i]);
#pragma unroll 1
        for (int j = 0; j < a.cols; j++) {
            const double size = size_at(a, i, j);
            if (size == 0 || !is_weak(i, j, size, size_at(a, i, i)))
                continue;
            if (root_of(j) == root &&
                counts_within_block(strength_of_coupling(size, scales[i], scales[j]), strongest[i],
                                    strongest[j], tolerance)) {
                exponent = max(exponent, scale_beside(size, column_sizes[j]));
                forest.widen(root, i, j, j);
            } else {
                *a.at(i, j) = T{};
            }
        }
        drafts[i] = key_of(root, exponent, 0);
    }

    /* All thread groups of a warp take part. Returns whether any has changed its member. */
    INLINE bool eliminate_penalties(ThreadGroup &group, WarpParts<int> &shared, bool wanted,
                                    bool may_take_jacobi) const
    {
        auto first_row = [&](bool looks, int begin, auto holds) {
            int i = looks ? begin + group.rank : a.rows;
#pragma unroll 1
            while (i < a.rows && !holds(i))
                i += group.size;
            return group.reduce(
                i, [](int x, int y) { return min(x, y); }, shared);
        };
        auto any_row = [&](bool looks, auto holds) { return first_row(looks, 0, holds) < a.rows; };

        wanted =
            any_row(wanted, [&](int p) { return (drafts[p] & IS_PENALISED) && may_eliminate(p); });
        if (!lanes_where(wanted))
            return false;
        if (may_take_jacobi)
            wanted = any_row(wanted, [&](int i) { return !suits_jacobi(i); });
        bool has_any = false;
#pragma unroll 1
        for (int p = 0; p < a.cols && lanes_where(wanted); p++) {
            const double penalty = size_at(a, p, p);
            bool goes = wanted && may_eliminate(p);
            goes &= !any_row(goes, [&](int i) {
                return i != p && !is_dwarfed(size_at(a, i, p), penalty, tolerance);
            });
            goes = any_row(goes, [&](int i) { return i != p && would_mix(i, p, penalty); });
            for (int i = -1; lanes_where(goes);) {
                i = first_row(goes, i + 1, [&](int j) {
                    return j != p && !is_weak(p, j, size_at(a, j, p), penalty);
                });
                goes &= i < a.rows;
                has_any |= goes;
                eliminate(group, goes, i, p);
            }
        }
        return lanes_where(has_any);
    }

private:
    INLINE int root_of(int i) const
    {
        return forest.nodes[i].parent;
    }

    INLINE bool may_eliminate(int p) const
    {
        return may_eliminate_row(forest.nodes, root_of(p), p);
    }

    INLINE bool would_mix(int i, int p, double penalty) const
    {
        const double size = size_at(a, i, p);
        return root_of(i) == root_of(p) && is_weak(p, i, size, penalty) &&
               is_mixed_with_penalty(size, drafts[i] & IS_PENALISED);
    }

    /* Gaussian elimination of entry (i, p), on both sides, within the block. */
    INLINE void eliminate(const ThreadGroup &group, bool wanted, int i, int p) const
    {
        using Wide = DoubleOf<T>;
        const Wide multiplier =
            wanted ? divided_by_normal(as<Wide>(*a.at(p, i)), double(real_part(*a.at(p, p))))
                   : Wide{};
        group.sync();
#pragma unroll 1
        for (int j = group.rank; j < (wanted ? a.rows : 0); j += group.size) {
            if (j == p || root_of(j) != root_of(p))
                continue;
            T entry = as<T>(add_product(as<Wide>(*a.at(j, i)), -as<Wide>(*a.at(j, p)), multiplier));
            if (j == i) {
                entry = as<T>(real_part(entry));
                *a.at(i, p) = *a.at(p, i) = T{};
            }
            *a.at(i, j) = conjugate(entry);
            *a.at(j, i) = entry;
        }
        group.sync();
    }
};
