/* Cholesky and LU of small matrices, a squad to each, with one read and one write of A.
 *
 * Finished slices are read again and again, so they are kept by columns in a *shelf* in scratch.
 * There are only as many as squads run at once, which keeps small ones in the cache. */
#include "kernels/slice.cuh"

namespace
{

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

/* ---- Cholesky -------------------------------------------------------------------------------
 * A slice starts on the diagonal. */

template <int used_rows, class S>
INLINE void take_in_finished(S &slice, View<typename S::T> finished)
{
    using T = typename S::T;
    const int ld = int(finished.col_stride);
    S::each_step(
        finished.cols,
        [&](int k, int r) { return finished.data[k * ld + min(slice.row(r), finished.rows - 1)]; },
        [&](int k, int, const typename S::Column &own) {
            auto top = *reinterpret_cast<const typename S::Row *>(finished.data + k * ld);
            for (T &entry : top.at)
                entry = conjugate(entry);
            slice.template subtract<0, used_rows>(own, top);
        });
}

/* The next columns lose l (y scale), and move up. It is cheaper to scale l, but after a subnormal
 * pivot that could overflow. */
template <class S>
INLINE void subtract_scaled(S &slice, typename S::Column &l, const typename S::Row &y,
                            RealOf<typename S::T> scale)
{
    constexpr decltype(scale) largest_safe = in_single<typename S::T> ? 0x1p63 : 0x1p511;
    if (__builtin_expect(scale > largest_safe, 0)) {
        slice.each_col(1, [&](int c) {
            S::each_row([&](int r) {
                slice.at[r][c] = add_product(slice.at[r][c], -l[r], y.at[c] * scale);
            });
        });
        scale = 0;
    }
    S::each_row([&](int r) { l[r] = l[r] * scale; });
    slice.template subtract<1>(l, y);
}

/* Zeros above the diagonal, or else NaN everywhere. */
template <class T> INLINE void complete_factor(const Squad &squad, View<T> l, bool has_failed)
{
    const RealOf<T> x = has_failed ? RealOf<T>(NAN) : 0;
    const bool by_rows = l.runs_along_rows();
#pragma unroll 1
    for (int outer = 0; outer < l.rows; outer++)
#pragma unroll 1
        for (int inner = squad.rank; inner < l.rows; inner += squad.size)
            if (const int i = by_rows ? outer : inner, j = inner + outer - i; i < j || has_failed)
                *l.at(i, j) = as<T>(Complex<double>{x, x});
}

template <class S>
__global__ void __launch_bounds__(S::most_threads, S::factoring_blocks)
    cholesky_members(Squads squads, Batch<typename S::T> from, Batch<typename S::T> batch,
                     bool completes, Shelves<S> shelves, int offset, int32_t *info)
{
    using T = typename S::T;
    using Real = RealOf<T>;
    Squad squad = S::squad_among(squads);
    auto &exchange = shared_memory_at_hand<typename S::Exchanges>()[squad.place_in_block];
    const View<T> shelf = shelves.of(squad);
    const int n = batch.rows;
    squad.for_each_job([&](int64_t member, bool exists) {
        if (completes && exists && squad.rank == 0)
            info[member] = 0;
        for (int left = 0; left < (S::is_alone ? 1 : n); left += S::width) {
            const View<T> a = batch[member].block(left, left, n, S::width);
            /* The first rows have the most work, so each warp gets its turn at them. */
            S slice(squad, left / S::width);
            slice.load(from[member].block(left, left, n, S::width), 0);
            const View<T> finished = shelf.block(left, 0, shelf.rows, left);
            const int own_rows = finished.rows - slice.first_row_of_warp();
            if (own_rows > slice.gap)
                take_in_finished<S::rows>(slice, finished);
            else if (own_rows > 0)
                take_in_finished<1>(slice, finished);
            int first_bad = a.cols;
            T *in_a = a.at(slice.row(0), 0), *on_shelf = shelf.at(left + slice.row(0), left);
#pragma unroll 1
            for (int j = 0; j < a.cols; j++, in_a += a.col_stride, on_shelf += shelf.rows) {
                typename S::Row &column = exchange.rows[j % 2];
                S::each_row([&](int r) {
                    if (j <= slice.row(r) && slice.row(r) < S::width)
                        column.at[slice.row(r) - j] = conjugate(slice.at[r][0]);
                });
                squad.sync();
                if (own_rows <= 0)
                    continue;
                const Real pivot = real_part(column.at[0]), scale = reciprocal_root(pivot);
                if (!(pivot > 0 && pivot < Real(INFINITY)))
                    first_bad = min(first_bad, j);
                /* One Newton step, so that the root of a perfect square is exact. */
                const Real rough = pivot * scale,
                           root = rough + std::fma(-rough, rough, pivot) * (scale / 2);
                typename S::Column ls;
                S::each_row([&](int r) {
                    const int i = slice.row(r);
                    const T l = either(i == j, as<T>(root), slice.at[r][0] * scale);
                    if (exists && j <= i && i < a.rows)
                        in_a[r * slice.gap * a.row_stride] = l;
                    if (left < shelf.cols && left + i < shelf.rows)
                        on_shelf[r * slice.gap] = l;
                    ls[r] = l;
                });
                subtract_scaled(slice, ls, column, scale);
            }
            if (exists && first_bad < a.cols && slice.row(0) == 0)
                atomicCAS(info + member, 0, offset + left + first_bad + 1);
            squad.sync();
        }
        if (completes && exists)
            complete_factor(squad, batch[member], static_cast<volatile int32_t *>(info)[member]);
    });
}

/* ---- LU -------------------------------------------------------------------------------------
 * Rows stay with their threads, and keep track of the position that LAPACK's exchanges would have
 * given them. They go there when they are stored. */

/* The larger is the better, and among equals the first in position. */
struct Candidate {
    uint32_t high, low;
    int position;

    INLINE Candidate better(Candidate other) const
    {
        const uint64_t own = uint64_t(high) << 32 | low,
                       theirs = uint64_t(other.high) << 32 | other.low;
        return either((own > theirs) | ((own == theirs) & (position < other.position)), *this,
                      other);
    }
};

template <class S> struct LuMemory {
    typename S::Exchanges exchanges;
    WarpParts<Candidate> candidates;
    typename S::T in_transit[S::has_fixed_squad ? S::width : 1][S::rows * slice_block];
};

template <class S> class Elimination
{
    using T = typename S::T;
    Squad &squad;
    LuMemory<S> &shared;

public:
    S slice;
    int position[S::rows];    /* negative for a row that A lacks */
    int pivots[S::rows] = {}; /* those with the numbers of the thread's rows */
    int first_zero = 0;

    INLINE Elimination(Squad &squad, LuMemory<S> &shared, int rows)
        : squad(squad), shared(shared), slice(squad)
    {
        S::each_row([&](int r) { position[r] = slice.row(r) < rows ? slice.row(r) : -1; });
    }

    INLINE void take_in_finished(View<T> shelf, int steps)
    {
        S::each_step(
            steps,
            [&](int k, int r) {
                return position[r] > k ? shelf.data[k * shelf.rows + slice.row(r)] : T{};
            },
            [&](int k, int turn, const typename S::Column &l) {
                slice.subtract(l, share_row(k, turn, 0));
            });
        squad.sync();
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
        const int best =
            squad
                .reduce(
                    own, [](Candidate x, Candidate y) { return x.better(y); }, shared.candidates)
                .position;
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

    /* Stores each row in its position. A small squad sorts them first, as scattered entries would
     * each cost it a sector. */
    INLINE void store_in_order(View<T> a, bool exists)
    {
        constexpr bool sorts = S::has_fixed_squad;
        auto each_in_transit = [&](int r, int i, auto visit) {
            const int place = i / squad.lanes * slice_block + squad.place_in_block * squad.lanes +
                              i % squad.lanes;
            if (position[r] >= 0)
                slice.each_col(0,
                               [&](int c) { visit(slice.at[r][c], shared.in_transit[c][place]); });
        };
        if (sorts) {
            S::each_row([&](int r) {
                each_in_transit(r, position[r], [](T &own, T &other) { other = own; });
            });
            squad.sync();
            S::each_row([&](int r) {
                each_in_transit(r, slice.row(r), [](T &own, T &other) { own = other; });
            });
            squad.sync();
        }
        S::each_row([&](int r) {
            const int i = !exists ? -1
                          : sorts ? (position[r] < 0 ? -1 : slice.row(r))
                                  : position[r];
            if (i >= 0)
                slice.store_row(r, a, i);
        });
    }

private:
    INLINE const typename S::Row &share_row(int k, int turn, int first)
    {
        typename S::Row &row = shared.exchanges[squad.place_in_block].rows[turn];
        S::each_row([&](int r) {
            if (position[r] == k)
                slice.each_col(first, [&](int c) { row.at[c] = slice.at[r][c]; });
        });
        squad.sync();
        return row;
    }
};

template <class S>
__global__ void __launch_bounds__(S::most_threads, S::factoring_blocks)
    lu_members(Squads squads, Batch<typename S::T> batch, Shelves<S> shelves, exchanges pivots,
               int32_t *info)
{
    using T = typename S::T;
    Squad squad = S::squad_among(squads);
    auto &shared = shared_memory_at_hand<LuMemory<S>>();
    const View<T> shelf = shelves.of(squad);
    const int steps = min(batch.rows, batch.cols);
    squad.for_each_job([&](int64_t member, bool exists) {
        const View<T> a = batch[member];
        auto columns_from = [&](View<T> of, int left) {
            return of.block(0, left, a.rows, S::width);
        };
        Elimination<S> lu(squad, shared, a.rows);
        for (int left = 0; left <= shelf.cols; left += S::width) {
            lu.slice.load(columns_from(a, left));
            lu.take_in_finished(shelf, min(left, steps));
#pragma unroll
            for (int j = 0; j < S::width; j++)
                if (left + j < steps)
                    lu.eliminate(j, left + j);
            if (left < shelf.cols)
                lu.slice.store(columns_from(shelf, left));
            squad.sync();
        }

        FiniteWatch<T> watch;
        for (int left = shelf.cols; left >= 0; left -= S::width) {
            if (left < shelf.cols)
                lu.slice.load(columns_from(shelf, left));
            lu.slice.each_col(
                0, [&](int c) { S::each_row([&](int r) { watch.see(lu.slice.at[r][c]); }); });
            lu.store_in_order(columns_from(a, left), exists);
        }
        if (!exists)
            return;
        S::each_row([&](int r) {
            if (const int k = lu.slice.row(r); k < steps)
                pivots.with[member * pivots.batch_stride + k] = lu.pivots[r] + 1;
        });
        if (lu.first_zero && squad.rank == 0)
            keep_least(info + member, lu.first_zero);
        watch.report(info + member);
    });
}

/* Calls launch_on(Squads, Shelves). */
template <class Launch>
auto with_shelves(const device_stream *stream, matrix a, void *work, Launch launch_on)
{
    return with_slice<true>(a, [&](auto type, Squads squads) {
        const Shelves<typename decltype(type)::Slice> shelves(a, work);
        return launch_on(type, shelves.limit(squads, *stream->device), shelves);
    });
}

size_t batch_work_bytes(device_stream *stream, matrix a)
{
    return with_shelves(stream, a, nullptr, [&](auto, Squads squads, auto shelves) {
        return size_t(squads.in_all() * shelves.ld * shelves.cols * element_size(a.type));
    });
}

lapilli_status factor_members(device_stream *stream, matrix a, matrix l, bool completes,
                              int64_t offset, int32_t *info, void *work)
{
    return within(stream, [&] {
        return with_shelves(stream, a, work, [&](auto type, Squads squads, auto shelves) {
            using S = typename decltype(type)::Slice;
            using B = Batch<typename S::T>;
            return launch_squads(cholesky_members<S>, stream, squads, sizeof(typename S::Exchanges),
                                 B(a), B(l), completes, shelves, int(offset), info);
        });
    });
}

lapilli_status potrf_batch(device_stream *stream, matrix a, int64_t offset, int32_t *info,
                           void *work)
{
    return factor_members(stream, a, a, false, offset, info, work);
}

lapilli_status cholesky_batch(device_stream *stream, matrix a, matrix l, int32_t *info, void *work)
{
    return factor_members(stream, a, l, true, 0, info, work);
}

lapilli_status getrf_batch(device_stream *stream, matrix a, exchanges pivots, int32_t *info,
                           void *work)
{
    return within(stream, [&] {
        return with_shelves(stream, a, work, [&](auto type, Squads squads, auto shelves) {
            using S = typename decltype(type)::Slice;
            return launch_squads(lu_members<S>, stream, squads, sizeof(LuMemory<S>),
                                 Batch<typename S::T>(a), shelves, pivots, info);
        });
    });
}

} // namespace

void add_batch_elimination(backend &table)
{
    table.batch_work_bytes = batch_work_bytes;
    table.potrf_batch = potrf_batch;
    table.cholesky_batch = cholesky_batch;
    table.getrf_batch = getrf_batch;
}
