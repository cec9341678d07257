/* How the blocks of one launch share out tiles and wait for each other.
 *
 * A block takes the next ticket when it starts, and waits only for tiles with earlier tickets.
 * Those are running or done, so no number or order of resident blocks can deadlock. */
#pragma once

#include "device/cuda/primitives/engine.cuh"

/* A launch's `work`: the count of tickets, then a progress counter for each row of tiles. */
struct Board {
    int *counters;

    static size_t bytes(int64_t members, int64_t tile_rows)
    {
        return size_t(1 + members * tile_rows) * sizeof(int);
    }

    INLINE int *progress(int member, int tile_rows) const
    {
        return counters + 1 + int64_t(member) * tile_rows;
    }
};

/* Tickets go round the members first, so that a batch runs side by side. */
struct Ticket {
    int member, number;
};

INLINE Ticket take_ticket(int *tickets, int64_t members, int &shared)
{
    if (threadIdx.x == 0)
        shared = atomicAdd(tickets, 1);
    __syncthreads();
    return {shared % int(members), shared / int(members)};
}

/* Waits until both counters reach `needed`, and returns how far they both are. A barrier must
 * come between this and the next use of `shared`. */
INLINE int await_progress(const int *first, const int *second, int needed, int &shared)
{
    /* Not thread 0, whose publish() may still be waiting for its stores to land. */
    if (threadIdx.x == blockDim.x - 1) {
        int reached;
        while ((reached = min(load_acquire(first), load_acquire(second))) < needed)
            spin_pause(0);
        shared = reached;
    }
    __syncthreads();
    return shared;
}

/* Likewise for one counter, which takes half the time to look at. */
INLINE int await_progress(const int *counter, int needed, int &shared)
{
    if (threadIdx.x == blockDim.x - 1) {
        int reached;
        while ((reached = load_acquire(counter)) < needed)
            spin_pause(0);
        shared = reached;
    }
    __syncthreads();
    return shared;
}

/* Comes after a barrier, which puts all threads' stores before it. */
INLINE void publish(int *counter, int reached)
{
    if (threadIdx.x == 0)
        store_release(counter, reached);
}

/* Likewise, for a counter to which several blocks add. */
INLINE void count_in(int *counter)
{
    if (threadIdx.x == 0)
        increment_release(counter);
}

struct TilePlace {
    int row, col;
};

/* The tiles of a grid, or of its lower trapezoid, taken along the rows of `width` columns at a
 * time. Each comes after those to its left and above it, and tiles that run together share
 * their operands in the cache. */
struct TileOrder {
    int rows, cols, width;
    bool lower;

    ANYWHERE int64_t count() const
    {
        return int64_t(rows) * cols - (lower ? int64_t(cols) * (cols - 1) / 2 : 0);
    }

    INLINE TilePlace operator[](int number) const
    {
        for (int left = 0;; left += width) {
            int across = min(width, cols - left), top = lower ? left + across : 0;
            int in_triangle = lower ? across * (across + 1) / 2 : 0;
            if (number < in_triangle) {
                int row = 0;
                while (number > row)
                    number -= ++row;
                return {left + row, left + number};
            }
            number -= in_triangle;
            if (number < (rows - top) * across)
                return {top + number / across, left + number % across};
            number -= (rows - top) * across;
        }
    }
};

template <class E> TileOrder tiles_of(matrix a, int width, bool lower)
{
    return {int(pieces_in(a.rows, E::tile)), int(pieces_in(a.cols, E::tile)), width, lower};
}
