/* x = alpha L^-1 x for a single column, which is bound by memory and by the chain of unknowns. A
 * few columns go side by side, and so share L in the cache.
 *
 * A block owns 64 rows. Its threads form a 16x16 grid, laid along the storage order, and each holds
 * 4x4 entries of one tile at a time, loaded before the unknowns that they multiply have arrived.
 * One warp then substitutes through the diagonal tile. */
#include "device/cuda/primitives/dataflow.cuh"
#include "device/cuda/primitives/flagged_word.cuh"
#include "linalg/blas/cuda/triangular.cuh"
#include "linalg/blas/operations.h"

namespace
{

constexpr uint32_t solved = 1; /* the stamp of an unknown */

constexpr int vector_tile = VECTOR_TILE, vector_grid = 16,
              vector_threads = vector_grid * vector_grid;

/* The unknowns that are solved between two exchanges among the lanes. */
constexpr int step = 8, steps = vector_tile / step;

template <class T> struct VectorMemory {
    /* The diagonal tile in square blocks, packed by columns, and padded for the banks. */
    alignas(16) T triangle[steps * (steps + 1) / 2][step + 1][step];
    Divisor<T> divisors[vector_tile];
    T residuals[vector_tile], solution[vector_tile];
    T partial_sums[vector_grid][vector_tile + 1];
    T unknowns[2][vector_tile];
    int ticket;

    INLINE auto &block(int down, int across)
    {
        return triangle[across * (2 * steps - 1 - across) / 2 + down];
    }
};

/* Solves through the diagonal tile, whose rows the lanes take in turn. All of them solve each
 * diagonal block, which is quicker than passing the unknowns on one by one. */
template <bool scaled, class T>
INLINE void substitute(T (&residual)[2], int rows, VectorMemory<T> &shared)
{
    const int lane = lane_index();
#pragma unroll 1
    for (int first = 0; first < rows; first += step) {
        const int across = first / step;
        for (int h = 0; h < 2; h++)
            if (const int i = h * warp_size + lane; i / step == across)
                shared.residuals[i] = residual[h];
        __syncwarp();
        T x[step];
#pragma unroll
        for (int k = 0; k < step; k++)
            x[k] = shared.residuals[first + k];
#pragma unroll
        for (int j = 0; j < step; j++) {
            const Divisor<T> &divisor = shared.divisors[first + j];
            x[j] = scaled ? divisor.divide(x[j]) : x[j] * divisor.reciprocal;
#pragma unroll
            for (int k = j + 1; k < step; k++)
                x[k] = add_product(x[k], -x[j], shared.block(across, across)[j][k]);
            /* This spoils the residuals that have been used. */
            for (int h = 0; h < 2; h++)
                residual[h] = add_product(
                    residual[h], -x[j],
                    shared.block((h * warp_size + lane) / step, across)[j][lane % step]);
        }
#pragma unroll
        for (int k = 0; k < step; k++)
            if (lane == 0)
                shared.solution[first + k] = x[k];
    }
    __syncwarp();
}

/* `ls` is not a conjugated view. */
template <class T>
__global__ void __launch_bounds__(vector_threads)
    solve_vector(Batch<T> ls, bool unit, T alpha, Batch<T> xs, FlaggedWord<T> *work,
                 const int32_t *veto)
{
    constexpr int each = vector_tile / vector_grid;
    auto &shared = shared_memory<VectorMemory<T>>();
    const Ticket ticket =
        take_ticket(reinterpret_cast<int *>(work), xs.count * xs.cols, shared.ticket);
    const int member = ticket.member / xs.cols;
    if (is_vetoed(veto, member))
        return;
    FlaggedWord<T> *words = work + 1 + int64_t(ticket.member) * xs.rows;
    const int top = ticket.number * vector_tile, thread = int(threadIdx.x);
    const View<T> l = ls[member].block(top, 0, vector_tile, ls.cols);
    const View<T> x = xs[member].block(top, ticket.member % xs.cols, vector_tile, 1);
    const int row = l.runs_along_rows() ? thread / vector_grid : thread % vector_grid;
    const int col = l.runs_along_rows() ? thread % vector_grid : thread / vector_grid;

#pragma unroll
    for (int entry = 0; entry < each * each; entry++) {
        const int i = row + entry % each * vector_grid, j = col + entry / each * vector_grid;
        if (j / step <= i / step)
            start_copy(&shared.block(i / step, j / step)[j % step][i % step], l.at(i, top + j),
                       j < i && i < l.rows);
    }
    commit_copies();
    T residual[2] = {};
    if (warp_index() == 0) {
        for (int h = 0; h < 2; h++)
            if (const int i = h * warp_size + thread; i < x.rows)
                residual[h] = alpha * x.load(i, 0);
    } else if (const int i = thread - warp_size; i < vector_tile) {
        shared.divisors[i] = Divisor<T>::of(unit || i >= l.rows ? as<T>(1) : *l.at(i, top + i));
    }

    T sums[each] = {};
    for (int left = 0; left < top; left += vector_tile) {
        T entries[each][each];
#pragma unroll
        for (int entry = 0; entry < each * each; entry++) {
            const int i = row + entry % each * vector_grid, j = col + entry / each * vector_grid;
            entries[entry % each][entry / each] = i < l.rows ? *l.at(i, left + j) : T{};
        }
        /* Only the blocks next in line ask without pause, or all would queue at one cache line. */
        T *unknowns = shared.unknowns[left / vector_tile % 2];
        if (thread < vector_tile) {
            T unknown;
            await_words([&] { return words[left + thread].peek(unknown, solved); },
                        top - left > 4 * vector_tile ? 1000 : 0);
            unknowns[thread] = unknown;
        }
        __syncthreads();
#pragma unroll
        for (int entry = 0; entry < each * each; entry++)
            sums[entry % each] =
                add_product(sums[entry % each], entries[entry % each][entry / each],
                            unknowns[col + entry / each * vector_grid]);
    }
    for (int a = 0; a < each; a++)
        shared.partial_sums[col][row + a * vector_grid] = sums[a];
    await_copies<0>();
    __syncthreads();
    if (warp_index() > 0)
        return;

#pragma unroll
    for (int part = 0; part < vector_grid; part++)
        for (int h = 0; h < 2; h++)
            residual[h] = residual[h] + -shared.partial_sums[part][h * warp_size + thread];
    /* A divisor's scale is seldom other than 1, and would be a third of the chain. */
    if (lanes_where(shared.divisors[thread].scale != 1 ||
                    shared.divisors[warp_size + thread].scale != 1))
        substitute<true>(residual, x.rows, shared);
    else
        substitute<false>(residual, x.rows, shared);
    for (int h = 0; h < 2; h++)
        if (const int i = h * warp_size + thread; i < x.rows) {
            words[top + i].post(shared.solution[i], solved);
            x.store(i, 0, shared.solution[i]);
        }
}

} // namespace

/* A flagged word for each unknown, after one whose place holds the count of tickets. */
size_t vector_work_bytes(matrix x)
{
    return with_element(x.type, [&](auto element) {
        return size_t(1 + x.batch * x.rows * x.cols) * sizeof(FlaggedWord<decltype(element)>);
    });
}

lapilli_status solve_for_vector(device_stream *stream, const LowerSystem &s, const int32_t *veto,
                                void *work)
{
    return within(stream, [&] {
        TRY(cudaMemsetAsync(work, 0, vector_work_bytes(s.b), stream->native));
        TRY(with_element(s.b.type, [&](auto element) {
            using T = decltype(element);
            return launch(
                solve_vector<T>, unsigned(pieces_in(s.b.rows, vector_tile) * s.b.cols * s.b.batch),
                vector_threads, sizeof(VectorMemory<T>), stream->native, Batch<T>(s.l), s.unit,
                element_from<T>(s.alpha), Batch<T>(s.b), static_cast<FlaggedWord<T> *>(work), veto);
        }));
        return LAPILLI_SUCCESS;
    });
}
