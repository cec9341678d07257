/* A warp's search for a pivot. Rows do not move, but know their positions. One with a negative
 * position is out of the running. */
#pragma once

#include "device/cuda/primitives/quotient.cuh"
#include "device/cuda/primitives/warp.cuh"

/* The upper half of size_bits, with the top bit set. */
template <class T> INLINE uint32_t leading_bits(T x)
{
    uint32_t words[sizeof(RealOf<T>) / 4];
    const RealOf<T> size = has_imaginary_part<T> ? size_of(x) : real_part(x);
    memcpy(words, &size, sizeof size);
    return words[sizeof size / 4 - 1] | 1u << 31;
}

/* Where a warp's best entry is. */
struct Best {
    uint32_t lanes;  /* one bit */
    int k, position; /* its number among that lane's entries, and its position; only in that lane */

    INLINE bool is_here() const { return lanes >> lane_index() & 1; }
    INLINE int lane() const { return __popc(lanes - 1); }
    INLINE int index() const { return warp_size * k + lane_index(); }
};

/* The largest of the warp's entries, and among equals the first in position. */
template <class T, int count> INLINE Best best_of(const T (&x)[count], const int (&position)[count])
{
    auto each = [](auto visit) {
#pragma unroll
        for (int k = 0; k < count; k++)
            visit(k);
    };
    uint32_t keys[count] = {}, largest = 0;
    Best best;
    auto has_one_largest = [&] {
        uint32_t own = 0;
        each([&](int k) { own = max(own, keys[k]); });
        largest = warp_max(own);
        /* One sum counts the lane's largest, and gives its number if there is just one. */
        constexpr uint32_t one = count * count;
        uint32_t tally = 0;
        best.position = position[0];
        each([&](int k) {
            if (keys[k] == own) {
                tally += one + k;
                best.position = position[k];
            }
        });
        best.k = int(tally % count);
        best.lanes = lanes_where(own == largest);
        return !(best.lanes & ((best.lanes - 1) | lanes_where(tally >= 2 * one)));
    };

    /* The leading bits nearly always decide. */
    each([&](int k) { keys[k] = leading_bits(x[k]) & ~uint32_t(position[k] >> 31); });
    if (has_one_largest())
        return best;

    bool in[count];
    each([&](int k) {
        in[k] = keys[k] == largest;
        keys[k] = in[k] ? uint32_t(size_bits(x[k])) : 0;
    });
    has_one_largest();
    each([&](int k) { keys[k] = in[k] && keys[k] == largest ? ~uint32_t(position[k]) : 0; });
    has_one_largest();
    best.lanes &= ~best.lanes + 1; /* several, if none is in the running */
    return best;
}

/* A zero pivot leaves its column as it is. */
template <class T> INLINE Divisor<T> divisor_for(T pivot)
{
    return Divisor<T>::of(either(is_zero(pivot), as<T>(1), pivot));
}

/* Right for a real x that is in range. It has no branch, so each lane can work it out for its own
 * entry while the search goes on. */
template <class T> INLINE T quick_reciprocal([[maybe_unused]] T x)
{
    if constexpr (has_imaginary_part<T>)
        return {};
    else
        return divided_by_normal(T(1), x);
}

/* l = x / pivot, given the pivot's quick reciprocal. */
template <class T, int count>
INLINE void divide_by_pivot(const T (&x)[count], T pivot, T reciprocal, T (&l)[count])
{
#pragma unroll
    for (int r = 0; r < count; r++)
        l[r] = x[r] * reciprocal;
    if (!has_imaginary_part<T> && size_of(pivot) >= tiny<T> && size_of(pivot) <= 1 / tiny<T>)
        return;
    const Divisor<T> divisor = divisor_for(pivot);
#pragma unroll
    for (int r = 0; r < count; r++)
        l[r] = divisor.divide(x[r]);
}
