/* A small member is measured, ordered and normalized in shared memory, on its way to scratch. */
#include "device/cuda/primitives/segments.cuh"
#include "device/cuda/primitives/subgroups.cuh"
#include "linalg/spectral/cuda/ordering.cuh"

namespace
{

/* A member's part of shared memory: A, and then its OrderArrays. */
ANYWHERE size_t matrix_bytes(int64_t rows, int64_t cols, size_t element)
{
    return pieces_in((rows | 1) * cols * element, 16) * 16;
}

size_t sorting_bytes(matrix a)
{
    const size_t arrays = (a.rows + a.cols) * sizeof(double) + order_bytes_each(a);
    return (matrix_bytes(a.rows, a.cols, element_size(a.type)) + arrays) |
           16; /* an odd multiple spreads members over the banks */
}

template <class T>
INLINE void load(const ThreadGroup &group, View<T> given, bool hermitian, View<T> a)
{
    for_each_entry(group, given, [&](int i, int j) {
        if (!hermitian || i >= j)
            start_copy(a.at(i, j), given.at(i, j), true);
    });
    commit_copies();
    await_copies<0>();
    if (hermitian || given.conjugated)
        for_each_entry(group, given, [&](int i, int j) {
            if (hermitian && i < j)
                return;
            const T x = conjugate_if(given.conjugated, *a.at(i, j));
            if (hermitian)
                *a.at(j, i) = conjugate(x);
            *a.at(i, j) = either(hermitian && i == j, as<T>(real_part(x)), x);
        });
    group.sync();
}

template <class T> INLINE View<T> transpose_of(View<T> a)
{
    return {a.data, a.col_stride, a.row_stride, a.cols, a.rows, a.conjugated};
}

/* The largest part in each column, or NaN. */
template <class T> INLINE void measure_columns(const ThreadGroup &group, View<T> a, double *sizes)
{
    const auto by = Subgroups::one_for_each(group, a.cols);
    auto larger = [](RealOf<T> x, RealOf<T> y) { return larger_or_nan(x, y); };
    by.each_column(0, a.cols, [&](int j, bool exists) {
        RealOf<T> size = 0;
        by.each_row(0, exists ? a.rows : 0, [&](int i) {
            const T x = *a.at(i, j);
            size = larger(size, larger(std::fabs(real_part(x)), std::fabs(imaginary_part(x))));
        });
        size = among_lanes(size, by.lanes, larger);
        if (exists && by.lane == 0)
            sizes[j] = size;
    });
}

template <class T>
INLINE void swap_rows(const ThreadGroup &group, const int32_t *pivots, int count, View<T> a)
{
    for (int j = group.rank; j < a.cols; j += group.size)
#pragma unroll 4
        for (int i = 0; i < count; i++) {
            T &one = *a.at(i, j), &other = *a.at(pivots[i] - 1, j);
            const T displaced = one;
            one = other;
            other = displaced;
        }
    group.sync();
}

template <class T, bool hermitian>
__global__ void __launch_bounds__(largest_thread_group, 3)
    sort_members(ThreadGroups groups, int bytes_each, OrderPlan plan, Batch<T> given,
                 Batch<T> sorted, int32_t *removed, int32_t *info)
{
    ThreadGroup group(groups);
    const ordering &o = plan.result;
    const int m = given.rows, n = given.cols;
    char *room = reinterpret_cast<char *>(&shared_memory<OrderReductions>() + 1) +
                 group.place_in_block * bytes_each;
    const View<T> a = {reinterpret_cast<T *>(room), 1, m | 1, m, n, false};
    auto *column_sizes = reinterpret_cast<double *>(room + matrix_bytes(m, n, sizeof(T)));
    auto *row_sizes = hermitian ? column_sizes : column_sizes + n;
    auto *keys = reinterpret_cast<sort_key *>(column_sizes + n + m);
    const OrderArrays arrays = {row_sizes, column_sizes, keys, keys + m,
                                reinterpret_cast<column_node *>(keys + m + n)};
    group.for_each_job([&](int64_t k, bool exists) {
        const bool has_failed = exists && info[k];
        load(group, given[k], hermitian, a);
        measure_columns(group, a, column_sizes);
        if (!hermitian)
            measure_columns(group, transpose_of(a), row_sizes);
        group.sync();
        Sorter<T, hermitian> sorter(group, plan, a, arrays, k, 0);
        sorter.take_steps(exists);
        if (lanes_where(sorter.is_graded)) {
            swap_rows(group, o.rows + k * n, sorter.is_graded ? n : 0, a);
            swap_rows(group, o.columns + k * n, sorter.is_graded ? n : 0, transpose_of(a));
        }
        if (!exists)
            return;
        const bool is_finite = std::isfinite(sorter.largest);
        const int exponent = is_finite && sorter.largest > 0 ? ilogb(sorter.largest) : 0;
        const View<T> to = sorted[k];
        for_each_entry(group, to, [&](int i, int j) {
            *to.at(i, j) = has_failed || !is_finite ? T{} : times_two_to(-exponent, *a.at(i, j));
        });
        if (group.rank == 0) {
            removed[k] = exponent;
            if (!is_finite && !has_failed)
                info[k] = LAPILLI_NOT_FINITE;
        }
    });
}

lapilli_status copy_sorted(device_stream *stream, matrix given, matrix a, ordering result,
                           int32_t *removed, int32_t *info)
{
    constexpr int64_t busy = 32 * warp_size;
    const size_t each = sorting_bytes(a);
    const int64_t threads = smaller(pieces_in(busy, members_held(*stream->device, a.batch, each)),
                                    pieces_in(a.rows * a.cols, 2));
    const ThreadGroups groups =
        groups_in_shared_memory(smaller(threads, largest_thread_group), a.batch, each);
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        return launch_thread_groups(
            result.hermitian ? sort_members<T, true> : sort_members<T, false>, stream, groups,
            sizeof(OrderReductions) + groups.in_a_block * each, int(each), OrderPlan(a, result),
            Batch<T>(given), Batch<T>(a), removed, info);
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.spectral).gpu);
    gpu.sorting_bytes = sorting_bytes;
    gpu.copy_sorted = copy_sorted;
}
