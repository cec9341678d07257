/* A thread's place in its warp, and reductions among lanes. */
#pragma once

#include "device/cuda/primitives/registers.cuh"

INLINE int warp_index()
{
    return int(threadIdx.x) / warp_size;
}

/* The same, in a form that the compiler knows to be one number for the whole warp. After a branch
 * on any other, it guards each shuffle against divergence. The whole warp calls this. */
INLINE int uniform_warp_index()
{
    return from_lane(warp_index(), 0);
}

INLINE int lane_index()
{
    return int(threadIdx.x) % warp_size;
}

/* Combines runs of a power of two of lanes, all of which get the same bits. */
template <class T, class Combine> INLINE T among_lanes(T x, int lanes, Combine combine)
{
#pragma unroll
    for (int bit = 1; bit < warp_size; bit *= 2)
        if (bit < lanes)
            x = combine(x, from_lane(x, lane_index() ^ bit));
    return x;
}

template <class T> INLINE T sum_among_lanes(T x, int lanes = warp_size)
{
    return among_lanes(x, lanes, [](T a, T b) { return a + b; });
}

/* Combines the lanes whose numbers differ by multiples of `apart`, a power of two. */
template <int apart, class T, class Combine> INLINE T among_peers(T x, Combine combine)
{
#pragma unroll
    for (int bit = apart; bit < warp_size; bit *= 2)
        x = combine(x, from_lane(x, lane_index() ^ bit));
    return x;
}

/* Combines each of a power of two of columns over the warp, and gives a lane that of column
 * lane % count. In each step a lane gives half of its columns to another, and takes that one's
 * values for the half which it keeps. */
template <int count, class T, class Combine>
INLINE T columns_among_lanes(T (&x)[count], Combine combine)
{
#pragma unroll
    for (int half = count / 2; half > 0; half /= 2) {
        const bool upper = lane_index() & half;
#pragma unroll
        for (int c = 0; c < count / 2; c++)
            if (c < half)
                x[c] = combine(either(upper, x[c + half], x[c]),
                               from_lane(either(upper, x[c], x[c + half]), lane_index() ^ half));
    }
    return among_peers<count>(x[0], combine);
}
