/* The reflector for a column whose entries are spread over a squad. They may have any magnitude. */
#pragma once

#include "kernels/reflector.cuh"
#include "kernels/squad.cuh"

template <class T> struct ColumnSums {
    T lead;
    RealOf<T> squares_below;
};

/* x[r] lies depth[r] rows below the leading entry. It becomes the reflector's entry there, which is
 * 1 in the lead and 0 above it. */
template <class T, int count>
INLINE Reflector<T> find_reflector(Squad &squad, T (&x)[count], const int (&depth)[count],
                                   WarpParts<ColumnSums<T>> &shared)
{
    using Real = RealOf<T>;
    using Sums = ColumnSums<T>;
    Real scale = 1;
    Sums sums;
    for (bool may_rescale = true;; may_rescale = false) {
        sums = {};
        for (int r = 0; r < count; r++) {
            sums.lead = either(depth[r] == 0, x[r], sums.lead);
            sums.squares_below += depth[r] > 0 ? squared_magnitude(x[r]) : 0;
        }
        sums = squad.reduce(
            sums,
            [](Sums a, Sums b) {
                return Sums{a.lead + b.lead, a.squares_below + b.squares_below};
            },
            shared);
        const Real square = squared_magnitude(sums.lead) + sums.squares_below;
        const bool is_small = square < Reflector<T>::least_square;
        const bool is_large = square > 1 / Reflector<T>::least_square;
        if (!may_rescale || !lanes_where(is_small || is_large))
            break;
        scale = is_small ? Reflector<T>::lift : is_large ? 1 / Reflector<T>::lift : 1;
        for (T &entry : x)
            entry = entry * scale;
    }
    Reflector<T> h = Reflector<T>::of(sums.lead, sums.squares_below);
    h.beta *= scale == 1 ? 1 : scale > 1 ? 1 / Reflector<T>::lift : Reflector<T>::lift;
    for (int r = 0; r < count; r++)
        x[r] = depth[r] > 0 ? x[r] * h.v_scale : as<T>(depth[r] == 0 ? 1 : 0);
    return h;
}
