/* trsm and trmm, each in one launch. The kernels see a lower triangle L that is not conjugated, and
 * work on X = B^T, so that a warp holds whole right-hand sides. */
#include "linalg/blas/cuda/substitution.cuh"
#include "linalg/blas/cuda/triangular.cuh"
#include "linalg/blas/operations.h"

namespace
{

/* X = alpha X L^-T, a block to a tile, each waiting for those to its left. */
template <class E>
__global__ void __launch_bounds__(E::threads, E::blocks)
    solve_tiles(Batch<typename E::T> ls, bool unit, typename E::W alpha, Batch<typename E::T> xs,
                TileOrder order, Board board, const int32_t *veto)
{
    using T = typename E::T;
    using W = typename E::W;
    auto &shared = shared_memory<SubstitutionMemory<E>>();
    const Ticket ticket = take_ticket(board.counters, xs.count, shared.ticket);
    if (is_vetoed(veto, ticket.member))
        return;
    const TilePlace at = order[ticket.number];
    int *progress = board.progress(ticket.member, order.rows) + at.row;
    const View<T> l = ls[ticket.member], x = xs[ticket.member];
    const Tile<T> tile = {tile_at<E>(x, at.row, at.col), false};

    typename E::Sums sum = {};
    load_tile<E>(sum, tile, [&](W, W entry) { return -alpha * entry; });
    accumulate_as_ready<E>(sum, shared, x, progress, l, progress, at, at.col * E::tile);
    to_strips<E>(sum, shared);
    solve_tile<E>(sum, shared, tile.view, progress, tile_at<E>(l, at.col, at.col), nullptr,
                  at.col * E::tile, unit);
}

/* X = alpha X L^T in place, a block to a tile, from the right. A row's progress counts the tiles
 * that have done their reading: a tile is written only when all to its right have. */
template <class E>
__global__ void __launch_bounds__(E::threads, E::blocks)
    multiply_tiles(Batch<typename E::T> ls, bool unit, typename E::W alpha, Batch<typename E::T> xs,
                   TileOrder order, Board board, const int32_t *veto)
{
    using T = typename E::T;
    using W = typename E::W;
    auto &shared = shared_memory<SubstitutionMemory<E>>();
    const Ticket ticket = take_ticket(board.counters, xs.count, shared.ticket);
    if (is_vetoed(veto, ticket.member))
        return;
    const TilePlace place = order[ticket.number];
    const int to_the_right = place.col, col = order.cols - 1 - to_the_right;
    int *progress = board.progress(ticket.member, order.rows) + place.row;
    const View<T> l = ls[ticket.member], x = xs[ticket.member];
    const Tile<T> tile = {tile_at<E>(x, place.row, col), false};
    const int first_col = col * E::tile;

    typename E::Sums sum = {};
    if (unit)
        load_tile<E>(sum, tile, [](W, W entry) { return entry; });
#pragma unroll 1
    for (int part = col == 0; part < 2; part++) { /* the full tiles, then the triangle */
        const int begin = part ? first_col : 0, end = part ? first_col + tile.view.cols : first_col;
        accumulate<E>(sum, shared.stages, tile_row<E>(x, place.row, begin, end),
                      tile_row<E>(l, col, begin, end), part ? (unit ? -1 : 0) : whole_rows);
    }
    await_progress(progress, progress, to_the_right, shared.reached);
    publish(progress, to_the_right + 1);
    scale<E>(sum, alpha);
    store_tile<E>(sum, tile);
}

template <class E, class Kernel>
lapilli_status launch_tiles(Kernel kernel, device_stream *stream, const LowerSystem &s,
                            const int32_t *veto, void *work)
{
    using Operand = Batch<typename E::T>;
    const matrix x = transposed(s.b);
    const TileOrder order = tiles_of<E>(x, 1, false);
    TRY(cudaMemsetAsync(work, 0, Board::bytes(x.batch, order.rows), stream->native));
    TRY(launch(kernel, unsigned(order.count() * x.batch), E::threads, sizeof(SubstitutionMemory<E>),
               stream->native, Operand(s.l), s.unit, element_from<typename E::W>(s.alpha),
               Operand(x), order, Board{static_cast<int *>(work)}, veto));
    return LAPILLI_SUCCESS;
}

lapilli_status trsm(device_stream *stream, lapilli_uplo uplo, lapilli_diag diag, scalar alpha,
                    matrix t, matrix b, const int32_t *veto, void *work)
{
    const LowerSystem system(uplo, diag, alpha, t, b);
    if (is_wide(stream, b))
        return solve_wide_system(stream, system, veto);
    if (is_thin(stream, b))
        return solve_thin_system(stream, system, veto);
    if (is_solved_as_vectors(b))
        return solve_for_vector(stream, system, veto, work);
    return with_engine(stream, b.type, [&](auto engine) {
        using E = decltype(engine);
        return launch_tiles<E>(solve_tiles<E>, stream, system, veto, work);
    });
}

lapilli_status trmm(device_stream *stream, lapilli_uplo uplo, lapilli_diag diag, scalar alpha,
                    matrix t, matrix b, const int32_t *veto, void *work)
{
    const LowerSystem system(uplo, diag, alpha, t, b);
    return with_engine(stream, b.type, [&](auto engine) {
        using E = decltype(engine);
        return launch_tiles<E>(multiply_tiles<E>, stream, system, veto, work);
    });
}

size_t work_bytes(matrix output)
{
    if (is_solved_as_vectors(output))
        return vector_work_bytes(output);
    return Board::bytes(output.batch, pieces_in(larger(output.rows, output.cols), smallest_tile));
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.blas);
    table.work_bytes = work_bytes;
    table.trmm = trmm;
    table.trsm = trsm;
}
