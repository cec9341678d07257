/* LU of small matrices, a thread group to each, with one read and one write of A. On Hopper, all
 * but the smallest go to shared_lu.cuh instead.
 *
 * Rows stay with their threads, and keep track of the position that LAPACK's row swaps would have
 * given them. They go there when they are stored. */
#include "device/cuda/primitives/panel_cache.cuh"
#include "linalg/lu/cuda/candidate.cuh"
#include "linalg/lu/cuda/shared_lu.cuh"
#include "linalg/lu/operations.h"

namespace
{

/* With a row to each lane, or a warp and no panel cache, a thread group can store in whatever
 * order. */
template <class S>
constexpr bool sorts_rows =
    S::has_fixed_group &&S::rows > 1 && !(S::is_alone && S::fixed_lanes == warp_size);

template <class S> struct LuMemory {
    typename S::Broadcasts pivot_rows;
    WarpParts<Candidate> candidates;
    typename S::T in_transit[sorts_rows<S> ? S::width : 1][S::rows * slice_block];
};

template <class S> class Elimination
{
    using T = typename S::T;
    ThreadGroup &group;
    LuMemory<S> &shared;

public:
    S slice;
    int position[S::rows];    /* negative for a row that A lacks */
    int pivots[S::rows] = {}; /* those with the numbers of the thread's rows */
    int first_zero = 0;

    INLINE Elimination(ThreadGroup &group, LuMemory<S> &shared, int rows)
        : group(group), shared(shared), slice(group)
    {
        S::each_row([&](int r) { position[r] = slice.row(r) < rows ? slice.row(r) : -1; });
    }

    INLINE void take_in_finished(View<T> cached, int steps)
    {
        S::each_step(
            steps,
            [&](int k, int r) {
                return position[r] > k ? cached.data[k * cached.rows + slice.row(r)] : T{};
            },
            [&](int k, int turn, const typename S::Column &l) {
                slice.subtract(l, share_row(k, turn, 0));
            });
        group.sync();
    }

    /* Column j of the slice is column k of A. */
    INLINE void eliminate(int j, int k)
    {
        Candidate own;
        S::each_row([&](int r) {
            const uint64_t size = either<uint64_t>(position[r] >= k, size_bits(slice.at[r][j]), 0);
            const Candidate row = {uint32_t(size >> 32), uint32_t(size),
                                   position[r] >= k ? position[r] : INT32_MAX};
            own = r ? own.better(row) : row;
        });
        const int best = best_position(own);
        S::each_row([&](int r) {
            pivots[r] = slice.row(r) == k ? best : pivots[r];
            position[r] = position[r] == best ? k : position[r] == k ? best : position[r];
        });

        const typename S::Row &pivot_row = share_row(k, j % 2, j);
        const T pivot = pivot_row.at[j];
        first_zero = is_zero(pivot) && !first_zero ? k + 1 : first_zero;
        const auto divisor = Divisor<T>::of(either(is_zero(pivot), as<T>(1), pivot));
        typename S::Column l;
        S::each_row([&](int r) {
            l[r] = either(position[r] > k, divisor.divide(slice.at[r][j]), T{});
            slice.at[r][j] = either(position[r] > k, l[r], slice.at[r][j]);
        });
        slice.subtract(l, pivot_row, j + 1);
    }

    /* Stores each row in its position. A small thread group sorts them first, as scattered entries
     * would each cost it a sector. */
    INLINE void store_in_order(View<T> a, bool exists)
    {
        constexpr bool sorts = sorts_rows<S>;
        auto each_in_transit = [&](int r, int i, auto visit) {
            const int place = i / group.lanes * slice_block + group.place_in_block * group.lanes +
                              i % group.lanes;
            if (position[r] >= 0)
                slice.each_col(0,
                               [&](int c) { visit(slice.at[r][c], shared.in_transit[c][place]); });
        };
        if (sorts) {
            S::each_row([&](int r) {
                each_in_transit(r, position[r], [](T &own, T &other) { other = own; });
            });
            group.sync();
            S::each_row([&](int r) {
                each_in_transit(r, slice.row(r), [](T &own, T &other) { own = other; });
            });
            group.sync();
        }
        S::each_row([&](int r) {
            const int i = !exists ? -1
                          : sorts ? (position[r] < 0 ? -1 : slice.row(r))
                                  : position[r];
            if (i >= 0)
                slice.template store_row<sorts && !S::is_alone>(r, a, i);
        });
    }

private:
    INLINE int best_position(Candidate own)
    {
        if constexpr (S::fixed_lanes == warp_size) {
            return own.best_in_warp();
        } else {
            auto better = [](Candidate x, Candidate y) { return x.better(y); };
            return group.reduce(own, better, shared.candidates).position;
        }
    }

    INLINE const typename S::Row &share_row(int k, int turn, int first)
    {
        typename S::Row &row = shared.pivot_rows[group.place_in_block].rows[turn];
        S::each_row([&](int r) {
            if (position[r] == k)
                slice.each_col(first, [&](int c) { row.at[c] = slice.at[r][c]; });
        });
        group.sync();
        return row;
    }
};

template <class S>
__global__ void __launch_bounds__(S::most_threads, S::factoring_blocks)
    lu_members(ThreadGroups groups, Batch<typename S::T> batch, Batch<typename S::T> factors,
               PanelCache<S> cache, pivot_range pivots, int pivots_from, outcome_places outcomes)
{
    using T = typename S::T;
    ThreadGroup group = S::group_among(groups);
    auto &shared = shared_memory_at_hand<LuMemory<S>>();
    const View<T> cached = cache.of(group);
    const int steps = min(batch.rows, batch.cols);
    group.for_each_job([&](int64_t member, bool exists) {
        const View<T> a = batch[member];
        auto columns_from = [&](View<T> of, int left) {
            return of.block(0, left, a.rows, S::width);
        };
        int32_t *info = outcomes.info + member;
        if (exists && group.rank == 0)
            *info = 0;
        Elimination<S> lu(group, shared, a.rows);
        for (int left = 0; left <= cached.cols; left += S::width) {
            lu.slice.template load<!S::is_alone>(columns_from(a, left));
            lu.take_in_finished(cached, min(left, steps));
#pragma unroll
            for (int j = 0; j < S::width; j++)
                if (left + j < steps)
                    lu.eliminate(j, left + j);
            if (left < cached.cols)
                lu.slice.store(columns_from(cached, left));
            group.sync();
        }

        FiniteWatch<T> watch;
        for (int left = cached.cols; left >= 0; left -= S::width) {
            if (left < cached.cols)
                lu.slice.load(columns_from(cached, left));
            lu.slice.each_col(
                0, [&](int c) { S::each_row([&](int r) { watch.see(lu.slice.at[r][c]); }); });
            lu.store_in_order(columns_from(factors[member], left), exists);
        }
        if (!exists)
            return;
        S::each_row([&](int r) {
            if (const int k = lu.slice.row(r); k < steps)
                pivots.with[member * pivots.batch_stride + k] = lu.pivots[r] + pivots_from;
        });
        if (lu.first_zero && group.rank == 0)
            keep_least(info, lu.first_zero);
        watch.report(info);
        if ((lu.first_zero || watch.zero != 0) && outcomes.any_failure)
            *outcomes.any_failure = 1;
    });
}

/* Sorting rows back from the panel cache costs so much that LU holds a few more orders whole. */
template <class Launch>
auto with_lu_slice(const device_stream *stream, matrix a, void *work, Launch launch_on)
{
    return with_element(a.type, [&](auto element) {
        using T = decltype(element);
        const int64_t extent = larger(a.rows, a.cols);
        if constexpr (sizeof(T) <= 8)
            if (a.rows > 16 && extent <= 20)
                return without_panel_cache<Slice<T, 20, 2, 16>>(a, launch_on);
        if constexpr (sizeof(T) == 4)
            if (a.rows > 32 && extent <= 40)
                return without_panel_cache<Slice<T, 40, 2, warp_size>>(a, launch_on);
        return with_panel_cache<Shapes::any>(stream, a, work, launch_on);
    });
}

template <class T>
__global__ void __launch_bounds__(LuLayout<T>::resident_threads, 1)
    lu_in_shared_memory(LuLayout<T> layout, Batch<T> batch, Batch<T> factors, pivot_range pivots,
                        int pivots_from, outcome_places outcomes)
{
    const int64_t member = blockIdx.x;
    if (threadIdx.x == 0)
        outcomes.info[member] = 0;
    auto report = [&](int32_t finding) {
        keep_least(outcomes.info + member, finding);
        if (outcomes.any_failure)
            *outcomes.any_failure = 1;
    };
    SharedLu<T> lu(layout, factors[member]);
    lu.factor(batch[member], pivots.with + member * pivots.batch_stride, pivots_from, report);
}

/* Registers are the faster for few rows or columns. */
bool suits_shared_memory(const device_stream *stream, matrix a)
{
    return stream->device->kernels == Kernels::tensor_cores &&
           a.rows > (a.type == LAPILLI_FLOAT ? 32 : 16) && a.cols > 16;
}

size_t batched_work_bytes(device_stream *stream, matrix a)
{
    return suits_shared_memory(stream, a) ? 0 : panel_cache_bytes<Shapes::any>(stream, a);
}

lapilli_status batched_getrf(device_stream *stream, small_lu p, void *work)
{
    if (suits_shared_memory(stream, p.a))
        return for_type(stream, p.a.type, [&](auto element) {
            using T = decltype(element);
            const auto layout = LuLayout<T>::best_for(p.a, *stream->device);
            return launch(lu_in_shared_memory<T>, unsigned(p.a.batch),
                          unsigned(layout.warps * warp_size), layout.bytes(), stream->native,
                          layout, Batch<T>(p.a), Batch<T>(p.factors), p.pivots, p.pivots_from,
                          p.outcomes);
        });
    return within(stream, [&] {
        return with_lu_slice(stream, p.a, work, [&](auto type, ThreadGroups groups, auto cache) {
            using S = typename decltype(type)::Slice;
            using B = Batch<typename S::T>;
            return launch_thread_groups(lu_members<S>, stream, groups, sizeof(LuMemory<S>), B(p.a),
                                        B(p.factors), cache, p.pivots, p.pivots_from, p.outcomes);
        });
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.lu).gpu);
    gpu.batched_work_bytes = batched_work_bytes;
    gpu.batched_getrf = batched_getrf;
}
