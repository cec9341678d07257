/* A value that passes between blocks without a fence: each 32 bits of it travel in one word with a
 * stamp, which tells the reader that they are the ones it waits for. No stamp is 0. */
#pragma once

#include "device/cuda/primitives/number.cuh"

template <class T> class FlaggedWord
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

    /* A copy, which is not waited for until it is opened. */
    INLINE FlaggedWord look() const
    {
        FlaggedWord copy;
#pragma unroll
        for (int p = 0; p < pairs; p++)
            copy.words[p] = load_relaxed(words + p);
        return copy;
    }

    /* 0 if the value had arrived. If not, x is spoiled. */
    INLINE uint32_t open(T &x, uint32_t stamp) const
    {
        uint32_t parts[pairs][2], wrong = 0;
#pragma unroll
        for (int p = 0; p < pairs; p++) {
            const WordPair pair = words[p];
            parts[p][0] = uint32_t(pair.first);
            parts[p][1] = uint32_t(pair.second);
            wrong |= (uint32_t(pair.first >> 32) ^ stamp) | (uint32_t(pair.second >> 32) ^ stamp);
        }
        memcpy(&x, parts, sizeof x);
        return wrong;
    }

    INLINE uint32_t peek(T &x, uint32_t stamp) const
    {
        return look().open(x, stamp);
    }
};

/* Repeats some peeks until they give 0 in the whole warp. Lanes that left one by one would go on
 * apart, and each run the code that follows. */
template <class Peek> INLINE void await_words(Peek peek, unsigned patience = 0)
{
    while (lanes_where(peek() != 0))
        spin_pause(patience);
}
