/* The small steps of least squares. */
#include "device/cuda/primitives/entry_grid.cuh"
#include "device/cuda/primitives/segments.cuh"
#include "linalg/least_squares/operations.h"

namespace
{

template <class Size> INLINE int32_t largest_size(Segments segments, int64_t count, Size size_at)
{
    int32_t top = EXPONENT_OF_ZERO;
    segments.for_each_entry(0, count, size_at,
                            [&](int64_t, int32_t size) { top = max(top, size); });
    return segments.reduce(top, [](int32_t x, int32_t y) { return max(x, y); });
}

/* A segment for each member. */
__global__ void __launch_bounds__(Segments::threads)
    weigh_members(Segments segments, column_sizes c)
{
    segments.for_each_vector([&](int64_t k, bool exists) {
        const int64_t count = exists ? c.count : 0;
        const int32_t top = largest_size(
            segments, count, [&](int64_t j) { return size_of_column(&c, k * c.count + j); });
        for (int64_t j = segments.rank(); j < count; j += segments.size)
            weigh_column(&c, k, j, top);
    });
}

EntryGrid over_members(int64_t members, int64_t entries = 1)
{
    matrix any = {};
    any.batch = members;
    return for_each_member(any, entries);
}

__global__ void __launch_bounds__(EntryGrid::threads) weigh_entries(EntryGrid grid, column_sizes c)
{
    for_each_share(grid, [&](const Share &share) {
        weigh_column(&c, share.member, share.row, c.known_largest[share.member]);
    });
}

lapilli_status weigh_columns(device_stream *stream, column_sizes c)
{
    return within(stream, [&] {
        return c.known_largest
                   ? launch_entry_grid(weigh_entries, stream, over_members(c.members, c.count), c)
                   : launch_segments<int32_t>(weigh_members, stream, Segments(c.members, c.count),
                                              c);
    });
}

__global__ void __launch_bounds__(EntryGrid::threads) judge_members(EntryGrid grid, rank_test t)
{
    for_each_share(grid, [&](const Share &share) { judge_rank_of(&t, share.member); });
}

lapilli_status judge_rank(device_stream *stream, rank_test t)
{
    return within(stream, [&] {
        return launch_entry_grid(judge_members, stream, over_members(t.members), t);
    });
}

__global__ void __launch_bounds__(Segments::threads)
    sum_shortfalls(Segments segments, const int32_t *sizes, int64_t rows, verdicts v)
{
    segments.for_each_vector([&](int64_t k, bool exists) {
        const int64_t count = exists && !v.is_benign[k] ? rows : 0;
        auto size_at = [&](int64_t i) { return sizes[k * rows + i]; };
        const int32_t top = largest_size(segments, count, size_at);
        double sum = 0;
        segments.for_each_entry(0, count, size_at,
                                [&](int64_t, int32_t size) { sum += shortfall_of_row(size, top); });
        sum = segments.reduce(sum, [](double x, double y) { return x + y; });
        if (count > 0 && segments.rank() == 0)
            judge_rows_of(v, k, sum, rows);
    });
}

lapilli_status judge_rows(device_stream *stream, const int32_t *sizes, int64_t rows,
                          int64_t members, verdicts v)
{
    return within(stream, [&] {
        return launch_segments<double>(sum_shortfalls, stream, Segments(members, rows), sizes, rows,
                                       v);
    });
}

__global__ void __launch_bounds__(EntryGrid::threads) judge_sides(EntryGrid grid, convergence c)
{
    for_each_share(grid, [&](const Share &share) { judge_correction(&c, share.member); });
}

lapilli_status judge_corrections(device_stream *stream, convergence c)
{
    return within(stream,
                  [&] { return launch_entry_grid(judge_sides, stream, over_members(c.count), c); });
}

__global__ void __launch_bounds__(EntryGrid::threads) conclude_members(EntryGrid grid, outcomes o)
{
    for_each_share(grid, [&](const Share &share) { conclude_member(&o, share.member); });
}

lapilli_status conclude(device_stream *stream, outcomes o)
{
    return within(stream, [&] {
        return launch_entry_grid(conclude_members, stream, over_members(o.members), o);
    });
}

template <class T>
__global__ void __launch_bounds__(EntryGrid::threads) store_start(EntryGrid grid, Batch<T> column)
{
    for_each_share(grid, [&](const Share &share) {
        column[share.member].store(share.row, 0, as<T>(probe_entry(share.row, 0, 1)));
    });
}

lapilli_status fill_start(device_stream *stream, matrix column)
{
    return for_type(stream, column.type, [&](auto element) {
        using T = decltype(element);
        return launch_entry_grid(store_start<T>, stream, for_each_member(column, column.rows),
                                 Batch<T>(column));
    });
}

/* The grid is over the transpose if it is `turned`. */
template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    fill_rows(EntryGrid grid, bool turned, const int32_t *rank, bool leading, T value, Batch<T> a)
{
    for_each_share(grid, [&](const Share &share) {
        share.each([&](int, int64_t j) {
            if (((turned ? j : share.row) < rank[share.member]) == leading)
                a[share.member].store(share.row, j, value);
        });
    });
}

lapilli_status fill_by_rank(device_stream *stream, const int32_t *rank, bool leading, double value,
                            matrix a)
{
    const bool turned = runs_along_rows(a);
    a = turned ? transposed(a) : a;
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        return launch_entry_grid(fill_rows<T>, stream, EntryGrid(whole_matrix(), a), turned, rank,
                                 leading, as<T>(value), Batch<T>(a));
    });
}

template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    add_entries(EntryGrid grid, RealOf<T> alpha, Batch<T> x, RealOf<T> beta, Batch<T> y,
                const int32_t *spared)
{
    for_each_share(grid, [&](const Share &share) {
        const int64_t k = share.member, i = share.row;
        share.each([&](int, int64_t j) {
            if (!spared || !spared[k * grid.cols + j])
                y[k].store(i, j,
                           x[k].load(i, j) * alpha + (beta == 0 ? T{} : y[k].load(i, j) * beta));
        });
    });
}

lapilli_status add_columns(device_stream *stream, double alpha, matrix x, double beta, matrix y,
                           const int32_t *spared)
{
    return for_type(stream, y.type, [&](auto element) {
        using T = decltype(element);
        return launch_entry_grid(add_entries<T>, stream, EntryGrid(whole_matrix(), y),
                                 RealOf<T>(alpha), Batch<T>(x), RealOf<T>(beta), Batch<T>(y),
                                 spared);
    });
}

template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    split_off_high_parts(EntryGrid grid, Batch<T> a, scaling s, int bits, Batch<T> high)
{
    change_entries(grid, a, [&](const Share &share, int64_t j, T x) {
        const int64_t k = share.member;
        const int unit = power_at(s.rows, k, share.row) + power_at(s.cols, k, j) - bits;
        const T y =
            as<T>(Complex<double>{on_grid(real_part(x), unit), on_grid(imaginary_part(x), unit)});
        high[k].store(share.row, j, y);
        return x - y;
    });
}

lapilli_status split_entries(device_stream *stream, matrix a, scaling s, int bits, matrix high)
{
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        if constexpr (in_single<T>) /* floats are multiplied in double instead */
            return cudaErrorInvalidValue;
        else
            return launch_entry_grid(split_off_high_parts<T>, stream, EntryGrid(whole_matrix(), a),
                                     Batch<T>(a), s, bits, Batch<T>(high));
    });
}

template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    store_residues(EntryGrid grid, const double *parts, powers removed, Batch<T> residues)
{
    for_each_share(grid, [&](const Share &share) {
        const int64_t k = share.member, j = share.row;
        const double *own = parts + 2 * (k * residues.rows + j);
        residues[k].store(j, 0, T(residue_of(own, power_at(removed, k, j))));
    });
}

lapilli_status square_residuals(device_stream *stream, const double *parts, powers removed,
                                matrix residues)
{
    return for_real_type(stream, residues.type, [&](auto element) {
        using T = decltype(element);
        return launch_entry_grid(store_residues<T>, stream,
                                 for_each_member(residues, residues.rows), parts, removed,
                                 Batch<T>(residues));
    });
}

/* ---- Null spaces ---------------------------------------------------------------------------- */

struct Pivot {
    double size;
    int row, col;
};

/* A block for each member, in which a thread has whole rows. */
template <class T>
__global__ void __launch_bounds__(Segments::threads)
    reduce_members(Segments block, null_space n, Batch<T> vectors)
{
    block.for_each_vector([&](int64_t k, bool) {
        if (n.of.is_full[k])
            return;
        const View<T> v = vectors[k];
        const int rank = n.of.rank[k];
        const int32_t *weights = n.weights + k * v.cols;
        double *noise = n.noise + k * v.cols;
        auto for_own_rows = [&](auto visit) {
            for (int i = block.rank(); i < v.rows; i += block.size)
                visit(i);
        };
        Pivot best = {0, -1, -1};
        /* Sets a row from column `first` on, and offers its largest entry unless that is noise. */
        auto set_row = [&](int i, int first, auto entry) {
            Pivot own = {0, i, -1};
            for (int j = first; j < v.cols; j++) {
                const T x = *v.at(i, j) = entry(j);
                own = size_of(x) > own.size ? Pivot{size_of(x), i, j} : own;
            }
            for (int j = first; j < v.cols && 0 < own.size && own.size <= noise[i]; j++)
                *v.at(i, j) = T{};
            own.size = own.size > noise[i] ? ldexp(own.size, -weights[i]) : 0;
            best = own.size > best.size ? own : best;
        };
        for_own_rows([&](int i) {
            double sum = 0;
            for (int j = 0; j < rank; j++) {
                const double ratio = size_of(*v.at(i, j)) / n.values[k * v.cols + j];
                sum += ratio * ratio;
            }
            noise[i] = noise_in_row(&n, k, i, sum);
            set_row(i, rank, [&](int j) { return *v.at(i, j); });
        });

        for (int first = rank; first < v.cols; first++) {
            const Pivot p =
                block.reduce(best, [](Pivot x, Pivot y) { return y.size > x.size ? y : x; });
            if (p.row < 0 || !is_worth_a_step(&n, first - rank, weights[p.row]))
                break;
            for_own_rows([&](int i) {
                const T x = *v.at(i, p.col);
                *v.at(i, p.col) = *v.at(i, first);
                *v.at(i, first) = x;
            });
            __syncthreads();
            best = {0, -1, -1};
            const T inverse = reciprocal(*v.at(p.row, first));
            for_own_rows([&](int i) {
                const T factor = -(*v.at(i, first) * inverse);
                if (i != p.row)
                    set_row(i, first + 1, [&](int j) {
                        return add_product(*v.at(i, j), factor, *v.at(p.row, j));
                    });
            });
            __syncthreads();
            for (int j = first + 1 + block.rank(); j < v.cols; j += block.size)
                *v.at(p.row, j) = T{};
        }
    });
}

lapilli_status reduce_null_space(device_stream *stream, null_space n)
{
    const Segments whole_blocks(n.v.batch, int64_t(Segments::threads) * Segments::entries_each);
    return for_type(stream, n.v.type, [&](auto element) {
        using T = decltype(element);
        return launch_segments<Pivot>(reduce_members<T>, stream, whole_blocks, n, Batch<T>(n.v));
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.least_squares);
    table.weigh_columns = weigh_columns;
    table.judge_rank = judge_rank;
    table.judge_corrections = judge_corrections;
    table.conclude = conclude;
    table.judge_rows = judge_rows;
    table.fill_start = fill_start;
    table.fill_by_rank = fill_by_rank;
    table.add_columns = add_columns;
    table.split_entries = split_entries;
    table.reduce_null_space = reduce_null_space;
    table.square_residuals = square_residuals;
}
