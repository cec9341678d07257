/* Small Cholesky and LU read finished slices again and again, so those are kept by columns in a
 * *shelf* in scratch. There are only as many as squads run at once, which keeps small ones in the
 * cache. */
#pragma once

#include "kernels/slice.cuh"

template <class S> struct Shelves {
    using T = typename S::T;
    T *entries;
    int ld, cols;

    /* Cholesky reads a slice's width of rows at once. */
    Shelves(matrix a, void *work)
        : entries(static_cast<T *>(work)),
          ld(int(round_up(a.rows, a.rows == a.cols ? S::width : 1))),
          cols(int(a.cols - 1) / S::width * S::width)
    {
    }

    Squads limit(Squads squads, const Device &device) const
    {
        constexpr int threads_at_once = 2 * S::most_threads;
        const int64_t most = device.multiprocessors * (threads_at_once / squads.threads);
        if (cols > 0) /* in rounds that are equally full */
            squads.blocks = pieces_in(squads.blocks, pieces_in(squads.blocks, most));
        return squads;
    }

    INLINE View<T> of(const Squad &squad) const
    {
        const int used = S::is_alone ? 0 : cols;
        return {entries + squad.place_in_grid() * ld * used, 1, ld, ld, used, false};
    }
};

/* Calls launch_on(SliceType, Squads, Shelves). */
template <class Launch>
auto with_shelves(const device_stream *stream, matrix a, void *work, Launch launch_on)
{
    auto with = [&](auto type, Squads squads) {
        const Shelves<typename decltype(type)::Slice> shelves(a, work);
        return launch_on(type, shelves.limit(squads, *stream->device), shelves);
    };
    return with_element(a.type, [&](auto element) {
        /* A squad that can hold all of A, a row to each lane, is spared the shelf. */
        constexpr int whole = 2 * widest_slice<decltype(element)>, from = whole == 32 ? 25 : 9;
        if (a.rows >= from && larger(a.rows, a.cols) <= whole)
            return with(SliceType<Slice<decltype(element), whole, 1, whole>>(),
                        Squads(whole, a.batch, slice_block));
        return with_slice<true>(a, with);
    });
}
