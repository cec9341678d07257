/* Cholesky of small matrices, a thread group to each, with one read and one write of A. A slice
 * starts on the diagonal. On Hopper, all but the smallest go to shared_cholesky.cuh instead. */
#include "device/cuda/primitives/panel_cache.cuh"
#include "linalg/cholesky/cuda/shared_cholesky.cuh"
#include "linalg/cholesky/operations.h"

namespace
{

/* ---- Looking left ---------------------------------------------------------------------------
 * A slice loses F G^H, where F is the finished columns beside it, and G the top of F. */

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

template <class S>
INLINE void load_up_to_date(S &slice, View<typename S::T> a, View<typename S::T> finished)
{
    const int own_rows = finished.rows - slice.first_row_of_warp();
    slice.load(a, 0);
    if (own_rows > slice.gap)
        take_in_finished<S::rows>(slice, finished);
    else if (own_rows > 0)
        take_in_finished<1>(slice, finished);
}

/* ---- Factoring ------------------------------------------------------------------------------ */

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

/* Stores the columns in the rows that `a` and `cached` have. Returns the first whose pivot is bad,
 * or else their number. */
template <class S>
INLINE int factor_slice(const ThreadGroup &group, S &slice, typename S::Broadcast &broadcast,
                        View<typename S::T> a, View<typename S::T> cached, bool warp_has_rows)
{
    using T = typename S::T;
    using Real = RealOf<T>;
    int first_bad = a.cols;
    T *in_a = a.at(slice.row(0), 0), *in_cache = cached.at(slice.row(0), 0);
#pragma unroll 1
    for (int j = 0; j < a.cols; j++, in_a += a.col_stride, in_cache += cached.col_stride) {
        typename S::Row &column = broadcast.rows[j % 2];
        S::each_row([&](int r) {
            if (j <= slice.row(r) && slice.row(r) < S::width)
                column.at[slice.row(r) - j] = conjugate(slice.at[r][0]);
        });
        group.sync();
        if (!warp_has_rows)
            continue;
        const Real pivot = real_part(column.at[0]), scale = reciprocal_root(pivot);
        if (!(pivot > 0 && pivot < Real(INFINITY)))
            first_bad = min(first_bad, j);
        const Real root = root_of_pivot(pivot, scale);
        typename S::Column l;
        S::each_row([&](int r) {
            const int i = slice.row(r);
            l[r] = either(i == j, as<T>(root), slice.at[r][0] * scale);
            if (j <= i && i < a.rows)
                in_a[r * slice.gap * a.row_stride] = l[r];
            if (!S::is_alone && i < cached.rows)
                in_cache[r * slice.gap] = l[r];
        });
        subtract_scaled(slice, l, column, scale);
    }
    return first_bad;
}

/* Zeros above the diagonal, or else NaN everywhere. */
template <class T> INLINE void complete_factor(View<T> l, bool has_failed, int rank, int threads)
{
    const RealOf<T> x = has_failed ? RealOf<T>(NAN) : 0;
    const bool by_rows = l.runs_along_rows();
#pragma unroll 1
    for (int outer = 0; outer < l.rows; outer++)
#pragma unroll 1
        for (int inner = rank; inner < l.rows; inner += threads)
            if (const int i = by_rows ? outer : inner, j = inner + outer - i; i < j || has_failed)
                *l.at(i, j) = as<T>(Complex<double>{x, x});
}

constexpr Shapes shapes = Shapes::small_squares;

struct Options {
    bool completes;
    int offset;
};

template <class S>
__global__ void __launch_bounds__(S::most_threads, S::factoring_blocks)
    cholesky_members(ThreadGroups groups, Batch<typename S::T> from, Batch<typename S::T> to,
                     PanelCache<S> cache, Options options, int32_t *info)
{
    using T = typename S::T;
    ThreadGroup group = S::group_among(groups);
    auto &broadcast = shared_memory_at_hand<typename S::Broadcasts>()[group.place_in_block];
    const View<T> cached = cache.of(group);
    const int n = to.rows;
    group.for_each_job([&](int64_t member, bool exists) {
        if (options.completes && exists && group.rank == 0)
            info[member] = 0;
        for (int left = 0; left < (S::is_alone ? 1 : n); left += S::width) {
            /* The first rows have the most work, so each warp gets its turn at them. */
            S slice(group, left / S::width);
            const View<T> finished = cached.block(left, 0, cached.rows, left);
            load_up_to_date(slice, from[member].block(left, left, n, S::width), finished);

            const View<T> l = to[member].block(left, left, exists ? n : 0, S::width);
            const View<T> kept =
                cached.block(left, left, left < cached.cols ? cached.rows : 0, S::width);
            const bool has_rows = slice.first_row_of_warp() < finished.rows;
            const int first_bad = factor_slice(group, slice, broadcast, l, kept, has_rows);
            if (exists && first_bad < l.cols && slice.row(0) == 0)
                atomicCAS(info + member, 0, options.offset + left + first_bad + 1);
            group.sync();
        }
        if (options.completes && exists)
            complete_factor(to[member], static_cast<volatile int32_t *>(info)[member], group.rank,
                            group.size);
    });
}

template <class T>
__global__ void __launch_bounds__(SharedCholesky<T>::resident_threads, 1)
    cholesky_in_shared_memory(Batch<T> from, Batch<T> to, Options options, int32_t *info)
{
    const int n = to.rows;
    const int64_t member = blockIdx.x;
    const PackedTriangle<T> l(&shared_memory_at_hand<T>(), n);
    load_copy<Entries::lower>(l, from[member]);
    const int first_bad = SharedCholesky<T>(l, n).factor();
    const bool has_failed = first_bad < n;
    if (threadIdx.x == 0 && (options.completes || (has_failed && info[member] == 0)))
        info[member] = has_failed ? options.offset + first_bad + 1 : 0;
    if (!(options.completes && has_failed))
        store_copy<Entries::lower>(l, to[member]);
    if (options.completes)
        complete_factor(to[member], has_failed, int(threadIdx.x), int(blockDim.x));
}

bool suits_shared_memory(const device_stream *stream, matrix a)
{
    const int64_t in_registers = a.type == LAPILLI_FLOAT ? 20 : 16;
    return stream->device->kernels == Kernels::tensor_cores && a.rows > in_registers;
}

size_t batched_work_bytes(device_stream *stream, matrix a)
{
    return suits_shared_memory(stream, a) ? 0 : panel_cache_bytes<shapes>(stream, a);
}

lapilli_status factor_members(device_stream *stream, matrix a, matrix l, Options options,
                              int32_t *info, void *work)
{
    if (suits_shared_memory(stream, a))
        return for_type(stream, a.type, [&](auto element) {
            using T = decltype(element);
            const int n = int(a.rows);
            return launch(cholesky_in_shared_memory<T>, unsigned(a.batch),
                          SharedCholesky<T>::threads(n), SharedCholesky<T>::shared_bytes(n),
                          stream->native, Batch<T>(a), Batch<T>(l), options, info);
        });
    return within(stream, [&] {
        return with_panel_cache<shapes>(
            stream, a, work, [&](auto type, ThreadGroups groups, auto cache) {
                using S = typename decltype(type)::Slice;
                using B = Batch<typename S::T>;
                return launch_thread_groups(cholesky_members<S>, stream, groups,
                                            sizeof(typename S::Broadcasts), B(a), B(l), cache,
                                            options, info);
            });
    });
}

lapilli_status batched_potrf(device_stream *stream, matrix a, int64_t offset, int32_t *info,
                             void *work)
{
    return factor_members(stream, a, a, {false, int(offset)}, info, work);
}

lapilli_status batched_cholesky(device_stream *stream, matrix a, matrix l, int32_t *info,
                                void *work)
{
    return factor_members(stream, a, l, {true, 0}, info, work);
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.cholesky).gpu);
    gpu.batched_work_bytes = batched_work_bytes;
    gpu.batched_potrf = batched_potrf;
    gpu.batched_cholesky = batched_cholesky;
}
