/* A row's claim to hold the pivot, among the threads that share a small matrix. */
#pragma once

#include "device/cuda/primitives/registers.cuh"

/* The larger is the better, and among equals the first in position. */
struct Candidate {
    uint32_t high, low;
    int position;

    INLINE static Candidate none() { return {0, 0, INT32_MAX}; }

    template <class T> INLINE static Candidate of(T entry, int position)
    {
        const uint64_t size = size_bits(entry);
        return {uint32_t(size >> 32), uint32_t(size), position};
    }

    INLINE Candidate better(Candidate other) const
    {
        const uint64_t own = uint64_t(high) << 32 | low,
                       theirs = uint64_t(other.high) << 32 | other.low;
        return either((own > theirs) | ((own == theirs) & (position < other.position)), *this,
                      other);
    }

    /* The best position among a whole warp's. */
    INLINE int best_in_warp() const
    {
        const bool leads = high == warp_max(high);
        const bool wins = warp_max(leads ? low : 0) == low && leads;
        return int(~warp_max(wins ? ~uint32_t(position) : 0));
    }
};

/* The best of a warp's candidates: its high word, and the bit of its lane. The high words nearly
 * always decide. */
struct Leader {
    uint32_t high, bit;

    INLINE explicit Leader(Candidate own)
        : high(warp_max(own.high)), bit(lanes_where(own.high == high))
    {
        if (__builtin_expect(bit & (bit - 1), 0)) {
            bit = lanes_where(own.position == own.best_in_warp());
            bit &= -bit;
        }
    }

    INLINE int lane() const { return 63 - __clzll(bit); }
};
