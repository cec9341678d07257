/* The reflector for a column whose entries are spread over a thread group. They may have any
 * magnitude. */
#pragma once

#include "device/cuda/primitives/reflector.cuh"
#include "device/cuda/primitives/registers.cuh"
#include "device/cuda/primitives/thread_group.cuh"

template <class T> struct ColumnSums {
    T lead;
    RealOf<T> squares_below;

    /* An entry that lies so many rows below the leading one. */
    INLINE void add(T x, int depth)
    {
        lead = either(depth == 0, x, lead);
        squares_below += depth > 0 ? nonzero_square(x) : 0;
    }

    INLINE ColumnSums operator+(ColumnSums other) const
    {
        return {lead + other.lead, squares_below + other.squares_below};
    }
};

/* As Reflector::of, with one division in place of a root and two, which tiny matrices feel. */
template <class T> INLINE Reflector<T> reflector_in_range(T alpha, RealOf<T> squares_below)
{
    using Real = RealOf<T>;
    const Real square = squared_magnitude(alpha) + squares_below;
    const Real inverse = reciprocal_root_of_normal(square), rough = square * inverse;
    const Real length =
        std::copysign(rough + (square - rough * rough) * (inverse / 2), real_part(alpha));
    const T head = alpha + as<T>(length), quotient = head * std::copysign(inverse, length);
    const T tau = quotient + (head - quotient * length) * std::copysign(inverse, length);
    const bool is_done = squares_below == 0 && imaginary_part(alpha) == 0;
    const T v_scale = reciprocal(either(is_done, as<T>(1), head));
    return either(is_done, Reflector<T>{T{}, T{}, real_part(alpha), false},
                  Reflector<T>{tau, v_scale, -length, false});
}

/* `sum` gives a column's ColumnSums. If they are out of range, `multiply` scales the column. */
template <class T, class Sum, class Multiply>
INLINE Reflector<T> reflector_of_any_size(Sum sum, Multiply multiply)
{
    using Real = RealOf<T>;
    Real scale = 1;
    ColumnSums<T> sums;
    for (bool may_rescale = true;; may_rescale = false) {
        sums = sum();
        const Real square = squared_magnitude(sums.lead) + sums.squares_below;
        const bool is_small = square < Reflector<T>::least_square;
        const bool is_large = square > 1 / Reflector<T>::least_square;
        if (!may_rescale || !lanes_where(is_small || is_large))
            break;
        scale = is_small ? Reflector<T>::lift : is_large ? 1 / Reflector<T>::lift : 1;
        multiply(scale);
    }
    Reflector<T> h = reflector_in_range(sums.lead, sums.squares_below);
    h.beta *= scale == 1 ? 1 : scale > 1 ? 1 / Reflector<T>::lift : Reflector<T>::lift;
    return h;
}

/* x[r] lies depth[r] rows below the leading entry. It becomes the reflector's entry there, which is
 * 1 in the lead and 0 above it. `total` adds up the ColumnSums of the column's threads. */
template <class T, int count, class Total>
INLINE Reflector<T> find_reflector(T (&x)[count], const int (&depth)[count], Total total)
{
    const Reflector<T> h = reflector_of_any_size<T>(
        [&] {
            ColumnSums<T> sums = {};
            for (int r = 0; r < count; r++)
                sums.add(x[r], depth[r]);
            return total(sums);
        },
        [&](RealOf<T> scale) {
            for (T &entry : x)
                entry = entry * scale;
        });
    for (int r = 0; r < count; r++)
        x[r] = depth[r] > 0 ? x[r] * h.v_scale : as<T>(depth[r] == 0 ? 1 : 0);
    return h;
}

template <class T, int count>
INLINE Reflector<T> find_reflector(ThreadGroup &group, T (&x)[count], const int (&depth)[count],
                                   WarpParts<ColumnSums<T>> &shared)
{
    using Sums = ColumnSums<T>;
    auto plus = [](Sums a, Sums b) { return a + b; };
    return find_reflector(x, depth, [&](Sums own) { return group.reduce(own, plus, shared); });
}
