/* The Cholesky factor of a panel, or of a whole matrix, in one launch.
 *
 * A block owns one tile, and keeps it in registers from its only read to its only write. It takes
 * in the columns to its left as their blocks publish them, and then factors the tile, if it is on
 * the diagonal, or solves against the diagonal tile. Everything is published a stage at a time, so
 * the next diagonal tile is nearly up to date when this one ends.
 *
 * Products do not conjugate their right operand, so the sums hold the conjugate of the tile:
 * conj(L) L^T = conj(A). */
#include "linalg/cholesky/cuda/diagonal_tile.cuh"
#include "linalg/cholesky/operations.h"

namespace
{

/* A diagonal entry of L is real, and as a square root has a normal reciprocal. */
template <class W> struct RootDivisor {
    RealOf<W> reciprocal;

    INLINE static RootDivisor of(W root) { return {1 / real_part(root)}; }
    INLINE W divide(W x) const { return x * reciprocal; }
};

struct Task {
    int member;
    TilePlace at;
};

template <class E> struct CholeskyMemory {
    union {
        SubstitutionMemory<E, RootDivisor<typename E::W>> substitution;
        DiagonalMemory<E> diagonal;
    };
    Task task;
};

template <class T> INLINE View<T> conjugate_view(View<T> a)
{
    a.conjugated = has_imaginary_part<T>;
    return a;
}

/* Leaves the negated tile in strips, with the products of the columns to its left. A diagonal tile
 * has yet to take in its neighbour. */
template <class E>
INLINE void update_tile(typename E::Sums &sum, CholeskyMemory<E> &shared, View<typename E::T> l,
                        const int *progress, TilePlace at)
{
    using W = typename E::W;
    const bool on_diagonal = at.row == at.col;
    const auto x = conjugate_view(l);
    load_tile<E>(sum, {tile_at<E>(x, at.row, at.col), on_diagonal},
                 [](W, W entry) { return -entry; });
    accumulate_as_ready<E>(sum, shared.substitution, x, progress + at.row, l, progress + at.col, at,
                           (at.col - on_diagonal) * E::tile);
    to_strips<E>(sum, shared.substitution);
}

template <class E>
INLINE void finish_tile(typename E::Sums &strip, CholeskyMemory<E> &shared, View<typename E::T> l,
                        int *progress, TilePlace at, int offset, int32_t *info)
{
    const int first_col = at.col * E::tile;
    const auto diagonal_tile = tile_at<E>(l, at.col, at.col);
    if (at.row > at.col) {
        solve_tile<E>(strip, shared.substitution, tile_at<E>(conjugate_view(l), at.row, at.col),
                      progress + at.row, diagonal_tile, progress + at.col, first_col, false);
        return;
    }
    if (at.col > 0)
        accumulate_last_tile<E>(strip, shared.diagonal, tile_at<E>(l, at.row, at.col - 1),
                                progress + at.row, first_col - E::tile,
                                shared.substitution.reached);
    factor_tile<E>(strip, shared.diagonal, diagonal_tile, progress + at.row, first_col,
                   offset + first_col + 1, info);
}

template <class E>
__global__ void __launch_bounds__(E::threads, E::blocks)
    cholesky_tiles(Batch<typename E::T> batch, TileOrder order, Board board, int offset,
                   int32_t *info)
{
    auto &shared = shared_memory<CholeskyMemory<E>>();
    const Ticket ticket = take_ticket(board.counters, batch.count, shared.substitution.ticket);
    const TilePlace at = order[ticket.number];
    if (threadIdx.x == 0)
        shared.task = {ticket.member, at};
    typename E::Sums sum = {};
    update_tile<E>(sum, shared, batch[ticket.member], board.progress(ticket.member, order.rows),
                   at);

    /* Read anew: what outlives the products is spilled, and each wait evicts it from the cache. */
    const Task task = shared.task;
    finish_tile<E>(sum, shared, batch[task.member], board.progress(task.member, order.rows),
                   task.at, offset, info + task.member);
}

/* While the chain of diagonal tiles bounds the time, its blocks should not share their tensor
 * cores. Asking for more than half of a multiprocessor's shared memory sees to that. */
template <class E> size_t shared_bytes_for(TileOrder order, int64_t members, int multiprocessors)
{
    constexpr int most_tiles_each = 7;
    constexpr size_t more_than_half = 115 << 10;
    const bool is_bound_by_chain = order.rows * members <= multiprocessors &&
                                   order.count() * members <= most_tiles_each * multiprocessors;
    return E::blocks > 1 && is_bound_by_chain ? more_than_half : sizeof(CholeskyMemory<E>);
}

lapilli_status potrf(device_stream *stream, matrix a, int64_t offset, int32_t *info, void *work)
{
    return with_engine(stream, a.type, [&](auto engine) {
        using E = decltype(engine);
        const TileOrder order = tiles_of<E>(a, 1, true);
        TRY(cudaMemsetAsync(work, 0, Board::bytes(a.batch, order.rows), stream->native));
        TRY(launch(cholesky_tiles<E>, unsigned(order.count() * a.batch), E::threads,
                   shared_bytes_for<E>(order, a.batch, stream->device->multiprocessors),
                   stream->native, Batch<typename E::T>(a), order, Board{static_cast<int *>(work)},
                   int(offset), info));
        return LAPILLI_SUCCESS;
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.cholesky);
    table.work_bytes = [](matrix a) {
        return Board::bytes(a.batch, pieces_in(a.rows, smallest_tile));
    };
    table.potrf = potrf;
}
