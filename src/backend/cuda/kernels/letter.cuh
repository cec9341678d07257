/* A value that passes between blocks without a fence: each 32 bits of it travel in one word with a
 * stamp, which tells the reader that they are the ones it waits for. No stamp is 0. */
#pragma once

#include "kernels/number.cuh"

template <class T> class Letter
{
    static constexpr int pairs = (sizeof(T) + 7) / 8;
    WordPair words[pairs];

public:
    INLINE void post(T x, uint32_t stamp)
    {
        uint32_t parts[pairs][2] = {};
        memcpy(parts, &x, sizeof x);
        const uint64_t mark = uint64_t(stamp) << 32;
#pragma unroll
        for (int p = 0; p < pairs; p++)
            store_relaxed(words + p, {mark | parts[p][0], mark | parts[p][1]});
    }

    /* Whether it has arrived. If not, x is spoiled. */
    INLINE bool peek(T &x, uint32_t stamp) const
    {
        uint32_t parts[pairs][2];
        bool arrived = true;
#pragma unroll
        for (int p = 0; p < pairs; p++) {
            const WordPair pair = load_relaxed(words + p);
            parts[p][0] = uint32_t(pair.first);
            parts[p][1] = uint32_t(pair.second);
            arrived &= (pair.first >> 32 == stamp) & (pair.second >> 32 == stamp);
        }
        memcpy(&x, parts, sizeof x);
        return arrived;
    }

    INLINE T collect(uint32_t stamp, unsigned patience = 0) const
    {
        T x;
        while (!peek(x, stamp))
            spin_pause(patience);
        return x;
    }
};

/* Waits for letter_at(0), letter_at(1), ... at once. Where that is NULL, x keeps its value. */
template <class T, int count, class Find>
INLINE void collect_all(T (&x)[count], uint32_t stamp, Find letter_at)
{
    for (;; spin_pause(0)) {
        bool arrived = true;
#pragma unroll
        for (int k = 0; k < count; k++)
            if (const Letter<T> *letter = letter_at(k))
                arrived &= letter->peek(x[k], stamp);
        if (arrived)
            return;
    }
}
