/* LU with partial pivoting, by a pipeline. A column is posted as its multipliers, with the position
 * of its pivot.
 *
 * Rows do not move here. Each keeps track of the position that LAPACK's row swaps would have given
 * it. A row of U is stored when it is the pivot's, and never looked at again. A second launch
 * gathers the rows of L. */
#include "device/cuda/primitives/entry_grid.cuh"
#include "linalg/lu/cuda/pivot_search.cuh"
#include "linalg/lu/operations.h"
#include "linalg/panel/cuda/pipeline.cuh"

namespace
{

/* Two sets serve in turn, so one barrier does for a column. */
template <class S> struct EliminationMemory {
    typename S::Row rows[2][pipeline_warps];
    int positions[2][pipeline_warps];
    int ticket;
};

template <class S> class Elimination
{
    using T = typename S::T;
    using Row = typename S::Row;
    EliminationMemory<S> &shared;
    const View<T> a; /* the slice's columns */
    S slice{first_row_in_block<S>()};
    int position[S::rows];
    T *in_u = a.at(0, threadIdx.x); /* the next entry of U in the column that this thread stores */

public:
    FiniteWatch<T> watch; /* NaN or Inf in L would have been its column's pivot */

    INLINE Elimination(EliminationMemory<S> &shared, View<T> columns) : shared(shared), a(columns)
    {
        slice.load(a);
        S::each_row([&](int r) { position[r] = slice.row(r) < a.rows ? slice.row(r) : -1; });
    }

    INLINE void apply(int j, const typename S::Column &l, int pivot)
    {
        Row &u = shared.rows[j % 2][0];
        int own = -1;
        S::each_row([&](int r) { own = position[r] == pivot ? r : own; });
        if (own >= 0)
            copy_row(own, u);
        __syncthreads();
        swap_positions(j, pivot);
        slice.subtract(l, u);
        store_row_of_u(u);
    }

    /* Takes the slice's first column out of it, and calls post(l, pivot, is_zero). */
    template <class Post> INLINE void eliminate(int j, Post post)
    {
        auto &rows = shared.rows[j % 2];
        auto &positions = shared.positions[j % 2];
        typename S::Column x, l;
        S::each_row([&](int r) { x[r] = slice.at[r][0]; });
        if (const Best best = best_of(x, position); best.is_here()) {
            positions[warp_index()] = best.position;
            copy_row(best.k, rows[warp_index()]);
        }
        __syncthreads();
        const int warps = int(blockDim.x) / warp_size, warp = min(lane_index(), warps - 1);
        const T entry = rows[warp].at[0], reciprocal = quick_reciprocal(entry);
        const int winner =
            best_of<T, 1>({entry}, {lane_index() < warps ? positions[warp] : -1}).lane();
        const int pivot = positions[winner];
        const Row &u = rows[winner];

        divide_by_pivot(x, u.at[0], from_lane(reciprocal, winner), l);
        post(l, pivot, is_zero(u.at[0]));
        swap_positions(j, pivot);
        store_row_of_u(u);
        slice.template subtract<1>(l, u);
    }

    /* Notes at each position the row that has come to it. */
    INLINE void note_origins(int32_t *origins) const
    {
        S::each_row([&](int r) {
            if (slice.row(r) < a.rows)
                origins[position[r] < 0 ? ~position[r] : position[r]] = slice.row(r);
        });
    }

private:
    INLINE void copy_row(int k, Row &to) const
    {
        with_constant<S::rows>(k, [&](int r) { slice.copy_row(r, to); });
    }

    /* The pivot's row is then out of the running, as ~j. */
    INLINE void swap_positions(int j, int pivot)
    {
        S::each_row([&](int r) {
            position[r] = position[r] == pivot ? ~j : position[r] == j ? pivot : position[r];
        });
    }

    INLINE void store_row_of_u(const Row &u)
    {
        if (const unsigned c = threadIdx.x - (a.cols - slice.cols); c < unsigned(slice.cols)) {
            const T entry = u.at[c];
            *in_u = entry;
            in_u += a.row_stride;
            watch.see(entry);
        }
    }
};

/* The panels start at row pivots.first of their matrices. */
template <class S>
__global__ void __launch_bounds__(pipeline_threads)
    lu_pipeline(Pipeline<typename S::T> p, Batch<typename S::T> panels, pivot_range pivots,
                int32_t *info)
{
    auto &shared = shared_memory_at_hand<EliminationMemory<S>>();
    const PipelineStage<S, int> stage(p, shared.ticket);
    const int64_t member = stage.member;
    Elimination<S> lu(shared, panels[member].block(0, stage.left, panels.rows, S::width));
    stage.follow([&](int j, const typename S::Column &l, int pivot) { lu.apply(j, l, pivot); });

    /* A thread reports each of the slice's own columns. */
    const int reported = stage.own.begin + int(threadIdx.x);
    int its_pivot = 0;
    bool is_singular = false;
#pragma unroll 1
    for (int j = stage.own.begin; j < stage.own.end; j++)
        lu.eliminate(j, [&](const typename S::Column &l, int pivot, bool is_zero) {
            stage.post(j, l, pivot);
            if (j == reported) {
                its_pivot = pivot;
                is_singular = is_zero;
            }
        });
    if (reported < stage.own.end) {
        const int32_t from_one = int32_t(pivots.first) + 1;
        pivots.with[member * pivots.batch_stride + pivots.first + reported] = from_one + its_pivot;
        if (is_singular)
            keep_least(info + member, from_one + reported);
    }
    lu.watch.report(info + member);
    if (stage.left + S::width >= panels.cols)
        lu.note_origins(p.of_rows(member));
}

/* The grid is over the transposes if it is `turned`. */
template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    gather_l(EntryGrid grid, bool turned, Pipeline<T> p, Batch<T> panels)
{
    for_each_share(grid, [&](const Share &share) {
        const int32_t *origin = p.of_rows(share.member);
        auto row = [&](int64_t other) { return turned ? other : share.row; };
        auto col = [&](int64_t other) { return int(turned ? share.row : other); };
        T held[EntryGrid::entries_each] = {};
        share.each([&](int e, int64_t k) {
            held[e] = p.column(share.member, col(k))[origin[row(k)]].settled();
        });
        share.each([&](int e, int64_t k) { *panels[share.member].at(row(k), col(k)) = held[e]; });
    });
}

lapilli_status pipelined_getrf(device_stream *stream, matrix a, pivot_range pivots, int32_t *info,
                               pipeline_work work)
{
    const bool turned = runs_along_rows(a);
    const region l = strictly(turned ? LAPILLI_UPPER : LAPILLI_LOWER);
    const EntryGrid grid(l, turned ? transposed(a) : a, turned ? 8 : EntryGrid::threads);
    return within(stream, [&] {
        return with_block_slice(a, work.threads, [&](auto type) {
            using S = typename decltype(type)::Slice;
            using T = typename S::T;
            const auto p = Pipeline<T>::template of<S>(a, work.data);
            TRY(p.launch_on(stream, lu_pipeline<S>, sizeof(EliminationMemory<S>), Batch<T>(a),
                            pivots, info));
            TRY(launch_entry_grid(gather_l<T>, stream, grid, turned, p, Batch<T>(a)));
            return LAPILLI_SUCCESS;
        });
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(table_at(cuda_backend.lu).gpu).pipelined_getrf = pipelined_getrf;
}
