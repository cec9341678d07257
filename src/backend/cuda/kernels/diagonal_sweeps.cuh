/* The QR iteration on two real diagonals of a normalized matrix, by one thread. Each sweep leaves
 * its rotations for others to apply to the vectors. */
#pragma once

#include "kernels/rotation.cuh"

template <class Real> class Diagonals
{
    Real *const d, *const e;
    Real negligible = 0;
    int end, sweeps_left;

public:
    INLINE Diagonals(Real *d, Real *e, int order) : d(d), e(e), end(order), sweeps_left(60 * order)
    {
    }

    /* Entries up to so many roundings of the largest count as zero. */
    INLINE void start(Real roundings)
    {
        for (int i = 0; i < end; i++)
            negligible = max(negligible, max(std::fabs(d[i]), i + 1 < end ? std::fabs(e[i]) : 0));
        negligible = max(negligible * epsilon<Real> * roundings, epsilon<Real> * epsilon<Real>);
    }

    INLINE bool has_converged() const { return end <= 1; }

    /* The lowest block that is not diagonal. It is empty at the end. */
    INLINE Span next_block()
    {
        while (end > 1 && !(std::fabs(e[end - 2]) > negligible))
            end--;
        if (has_converged() || sweeps_left-- <= 0)
            return {};
        int begin = 0;
#pragma unroll 4
        for (int i = 1; i < end - 1; i++)
            begin = std::fabs(e[i - 1]) > negligible ? begin : i;
        return {begin, end};
    }

    INLINE void sweep_tridiagonal(Span block, Rotation<Real> *turns)
    {
        Real upper = d[block.begin], beside = e[block.begin], bulge = beside, length;
        Real lead = upper - d[end - 1] + shift_below_last(d[end - 2] - d[end - 1], e[end - 2]);
        for (int k = block.begin; k < end - 1; k++) {
            const Real lower = d[k + 1], next = k + 2 < end ? e[k + 1] : 0;
            const auto turn = turns[k] = Rotation<Real>::toward(lead, bulge, length);
            const Real moved = turn.s * (lower - upper) + 2 * turn.c * beside;
            if (k > block.begin)
                e[k - 1] = length;
            d[k] = upper + turn.s * moved;
            upper = lower - turn.s * moved;
            lead = turn.c * moved - beside;
            bulge = turn.s * next;
            beside = turn.c * next;
        }
        d[end - 1] = upper;
        e[end - 2] = lead;
    }

    /* For an upper bidiagonal matrix. A shift cannot pass a zero on the diagonal. */
    INLINE void sweep_bidiagonal(Span block, Rotation<Real> *left, Rotation<Real> *right)
    {
        bool has_zero = false;
#pragma unroll 4
        for (int i = block.begin; i < end; i++)
            has_zero |= std::fabs(d[i]) <= negligible;
        if (has_zero)
            push_out_zero(block, left, right);
        else
            sweep_with_shift(block, left, right);
    }

private:
    /* Wilkinson's shift for [c + gap, b; b, c] is c less this. Added to c, it could vanish. */
    INLINE static Real shift_below_last(Real gap, Real b)
    {
        Real root;
        Rotation<Real>::toward(gap / 2, b, root);
        return b * (b / (gap / 2 + std::copysign(root, gap)));
    }

    /* The shift is that of B^T B. */
    INLINE void sweep_with_shift(Span block, Rotation<Real> *left, Rotation<Real> *right)
    {
        const Real above = block.size() > 2 ? e[end - 3] : 0, a = d[end - 2], b = e[end - 2];
        auto square_less_last = [&](Real x) { return (x - d[end - 1]) * (x + d[end - 1]) - b * b; };
        Real upper = d[block.begin], beside = e[block.begin], length;
        Real lead =
            square_less_last(upper) + shift_below_last(square_less_last(a) + above * above, a * b);
        Real bulge = upper * beside;
        for (int k = block.begin; k < end - 1; k++) {
            Real lower = d[k + 1], next = k + 2 < end ? e[k + 1] : 0;
            const auto of_columns = right[k] = Rotation<Real>::toward(lead, bulge, length);
            if (k > block.begin)
                e[k - 1] = length;
            of_columns.apply(upper, beside);
            const auto of_rows = left[k] =
                Rotation<Real>::toward(upper, of_columns.s * lower, length);
            d[k] = length;
            lower *= of_columns.c;
            of_rows.apply(beside, lower);
            lead = beside;
            bulge = of_rows.s * next;
            upper = lower;
            beside = of_rows.c * next;
        }
        d[end - 1] = upper;
        e[end - 2] = lead;
    }

    /* Demmel and Kahan's sweep without a shift, which takes an exact zero to the bottom. */
    INLINE void push_out_zero(Span block, Rotation<Real> *left, Rotation<Real> *right)
    {
        auto flushed = [&](int i) { return std::fabs(d[i]) <= negligible ? 0 : d[i]; };
        Rotation<Real> of_columns = {1, 0}, of_rows = {1, 0};
        for (int k = block.begin; k < end - 1; k++) {
            Real length;
            right[k] = of_columns = Rotation<Real>::toward(flushed(k) * of_columns.c, e[k], length);
            if (k > block.begin)
                e[k - 1] = of_rows.s * length;
            left[k] = of_rows =
                Rotation<Real>::toward(of_rows.c * length, flushed(k + 1) * of_columns.s, d[k]);
        }
        const Real last = flushed(end - 1) * of_columns.c;
        d[end - 1] = last * of_rows.c;
        e[end - 2] = last * of_rows.s;
    }
};
