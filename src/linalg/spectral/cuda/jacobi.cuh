/* Jacobi's method on a Hermitian matrix in a thread group's shared memory. If the diagonal sets the
 * scale of the other entries, as in any definite matrix, the method finds each eigenvalue as
 * accurately as those determine it, however their sizes rise and fall (Demmel and Veselic). */
#pragma once

#include "device/cuda/primitives/subgroups.cuh"
#include "linalg/spectral/cuda/jacobi_rotation.cuh"
#include "linalg/spectral/grading.h"

template <class T> struct Jacobi {
    using Real = RealOf<T>;
    using Pair = Tournament::Pair;

    ThreadGroup &group;
    WarpParts<Real> &shared;
    T *entries;
    int n, ld;
    Real *d, *cosines; /* each has n entries, and `d` gets the eigenvalues */
    T *sines;

    INLINE bool is_suited() const
    {
        if (group.rank < n)
            cosines[group.rank] = std::sqrt(std::fabs(real_part(a(group.rank, group.rank))));
        group.sync();
        const Real *roots = cosines;
        bool is_too_large = false;
        each(n, n, [&](int i, int j) {
            is_too_large |= size_of(a(i, j)) > Real(MOST_JACOBI_COUPLING) * roots[i] * roots[j];
        });
        return !group.holds_anywhere(is_too_large, shared);
    }

    /* Returns whether it has converged. Z gets the vectors, unless it has no columns. */
    INLINE bool diagonalize(bool takes_part, View<T> z) const
    {
        group.sync();
        if (group.rank < n)
            d[group.rank] = real_part(a(group.rank, group.rank));
        each(n, takes_part ? z.cols : 0, [&](int i, int j) { *z.at(i, j) = as<T>(i == j); });
        group.sync();
        for (int sweep = 0; sweep < most_jacobi_sweeps && lanes_where(takes_part); sweep++) {
            bool has_rotated = false;
            for (int round = 0; round < tournament().rounds(); round++) {
                if (group.rank < tournament().pairs())
                    has_rotated |= find_rotation(round, group.rank, takes_part);
                group.sync();
                rotate(round, z);
                group.sync();
            }
            takes_part = group.holds_anywhere(has_rotated, shared);
        }
        return !takes_part;
    }

private:
    INLINE T &a(int i, int j) const { return entries[i + j * ld]; }
    INLINE Tournament tournament() const { return {n}; }

    template <class Visit> INLINE void each(int rows, int cols, Visit visit) const
    {
        for_each_entry(group, View<T>{entries, 1, ld, rows, cols, false}, visit);
    }

    /* Returns whether the pair needs one. The diagonal of A itself is never used again. */
    INLINE bool find_rotation(int round, int number, bool takes_part) const
    {
        const Pair at = tournament().pair(round, number);
        const T coupling = a(at.p, at.q);
        const Real size = size_of(coupling), one = d[at.p], other = d[at.q];
        const bool rotates = takes_part && at.p != at.q && !is_negligible(size, one, other);
        JacobiRotation<T> turn = {1, T{}};
        if (rotates) {
            Real moved;
            turn = JacobiRotation<T>::of(one, coupling, other, moved);
            d[at.p] = one - moved;
            d[at.q] = other + moved;
            a(at.p, at.q) = a(at.q, at.p) = T{};
        }
        cosines[number] = turn.c;
        sines[number] = turn.s;
        return rotates;
    }

    /* A = J^H A J and Z = Z J, for all the rotations of a round, two rows and columns at a time. */
    INLINE void rotate(int round, View<T> z) const
    {
        const int pairs = tournament().pairs();
        each(pairs, pairs, [&](int i, int j) {
            const JacobiRotation<T> left = {cosines[i], sines[i]}, right = {cosines[j], sines[j]};
            if (i == j || (is_zero(left.s) && is_zero(right.s)))
                return;
            const Pair rows = tournament().pair(round, i), cols = tournament().pair(round, j);
            T pp = a(rows.p, cols.p), pq = a(rows.p, cols.q), qp = a(rows.q, cols.p),
              qq = a(rows.q, cols.q);
            right.apply(pp, pq);
            right.apply(qp, qq);
            left.apply(pp, qp, true);
            left.apply(pq, qq, true);
            a(rows.p, cols.p) = pp;
            a(rows.p, cols.q) = pq;
            a(rows.q, cols.p) = qp;
            a(rows.q, cols.q) = qq;
        });
        each(z.cols, pairs, [&](int i, int j) {
            const Pair cols = tournament().pair(round, j);
            if (const JacobiRotation<T> right = {cosines[j], sines[j]}; !is_zero(right.s))
                right.apply(*z.at(i, cols.p), *z.at(i, cols.q));
        });
    }
};
