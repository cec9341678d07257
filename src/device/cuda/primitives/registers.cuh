/* Choices and a loop that leave their operands in registers. */
#pragma once

#include "device/cuda/primitives/number.cuh"

/* By value, since choosing between references would keep the operands out of registers. */
template <class T> INLINE T either(bool first, T a, T b)
{
    return first ? a : b;
}

template <int M, int N, class Visit> INLINE void for_each_product(Visit visit)
{
#pragma unroll
    for (int p = 0; p < M * N; p++)
        visit(p / N, p % N);
}

/* Calls visit(k) with k as a constant, since registers cannot be indexed at run time. It halves its
 * way there. */
template <int count, int first = 0, class Visit> INLINE void with_constant(int k, Visit visit)
{
    if constexpr (count == 1)
        visit(first);
    else if (k < first + count / 2)
        with_constant<count / 2, first>(k, visit);
    else
        with_constant<count - count / 2, first + count / 2>(k, visit);
}
