/* A block's copy of a matrix in shared memory, for the factorizations that go by panels of a
 * fragment's width. A Copy has operator()(i, j), and ld_at(j), which is the same within a panel. */
#pragma once

#include "device/cuda/primitives/engine.cuh"

constexpr int panel_cols = fragment_cols;

ANYWHERE int in_whole_panels(int count)
{
    return (count + panel_cols - 1) & -panel_cols;
}

template <class Visit> INLINE void across_panel(Visit visit, int first = 0)
{
#pragma unroll
    for (int c = 0; c < panel_cols; c++)
        if (c >= first)
            visit(c);
}

/* What each of so many blocks on one of Hopper's multiprocessors may take. */
constexpr size_t shared_bytes_for_each(int blocks)
{
    return (228 << 10) / blocks / 128 * 128 - (1 << 10);
}

enum class Entries { all, lower };

/* A's lines are its rows or its columns. A thread takes the same entry of a panel's width of lines,
 * and its neighbour the next. */
template <Entries entries, bool by_rows, class Copy, class T, class Visit>
INLINE void pair_along_lines(Copy copy, View<T> a, Visit visit)
{
    const int lines = by_rows ? a.rows : a.cols, length = by_rows ? a.cols : a.rows;
    auto visit_lines = [&](int first, int k, int skipped, int end) {
        const int i = by_rows ? first : k, j = by_rows ? k : first;
        T *in_copy = &copy(i, j), *in_a = a.at(i, j);
        across_panel([&](int line) {
            if (skipped <= line && line < end - first)
                visit(*in_copy, in_a);
            in_copy += by_rows ? 1 : copy.ld_at(j);
            in_a += by_rows ? a.row_stride : a.col_stride;
        });
    };
    if constexpr (entries == Entries::all) {
        const unsigned tasks = in_whole_panels(lines) / panel_cols * length;
#pragma unroll 1
        for (unsigned task = threadIdx.x; task < tasks; task += blockDim.x)
            visit_lines(int(task / length) * panel_cols, int(task % length), 0, lines);
    } else {
        auto longest = [&](int first) {
            return by_rows ? min(first + panel_cols, length) : length - first;
        };
#pragma unroll 1
        for (int first = 0, k = int(threadIdx.x);; k += int(blockDim.x)) {
#pragma unroll 1
            for (; first < lines && k >= longest(first); first += panel_cols)
                k -= longest(first);
            if (first >= lines)
                break;
            if (by_rows)
                visit_lines(first, k, k - first, lines);
            else
                visit_lines(first, first + k, 0, first + k + 1);
        }
    }
}

/* Calls visit(entry of the copy, its place in A), in the order that suits A's memory. */
template <Entries entries, class Copy, class T, class Visit>
INLINE void pair_entries(Copy copy, View<T> a, Visit visit)
{
    if (a.runs_along_rows())
        pair_along_lines<entries, true>(copy, a, visit);
    else
        pair_along_lines<entries, false>(copy, a, visit);
}

/* A arrives as it is stored, by await_copies. */
template <Entries entries, class Copy, class T> INLINE void start_loading(Copy copy, View<T> a)
{
    pair_entries<entries>(copy, a, [](T &entry, const T *in_a) { start_copy(&entry, in_a, true); });
    commit_copies();
}

/* The whole block calls this. */
template <Entries entries, class Copy, class T> INLINE void load_copy(Copy copy, View<T> a)
{
    start_loading<entries>(copy, a);
    await_copies<0>();
    if (has_imaginary_part<T> && a.conjugated)
        pair_entries<entries>(copy, a, [](T &entry, const T *) { entry = conjugate(entry); });
    __syncthreads();
}

/* For the last time. A is not a conjugated view. */
template <Entries entries, class Copy, class T> INLINE void store_copy(Copy copy, View<T> a)
{
    pair_entries<entries>(copy, a, [](T entry, T *in_a) { store_once(in_a, entry); });
}
