/* Least squares in one launch, with its test of the rank and its singular values. As in gelsd.c,
 * the taller of A and A^H is factored, the second below a square of zeros. B lies beside it. */
#include "device/cuda/primitives/line.cuh"
#include "device/cuda/primitives/quotient.cuh"
#include "linalg/least_squares/operations.h"
#include "linalg/qr/cuda/shared_qr.cuh"
#include "linalg/scaling/cuda/exponent.cuh"
#include "linalg/spectral/cuda/one_sided_jacobi.cuh"

namespace
{

template <class T> struct Operands {
    Batch<T> a, b, x;
    Batch<RealOf<T>> residues, s;
    bool is_wide;
};

struct Range : range_of_squares {
    INLINE Range(double least = INFINITY, double most = 0) : range_of_squares{least, most} {}

    INLINE void see(double squares)
    {
        least = fmin(least, squares);
        most = squares <= most ? most : std::isnan(squares) ? INFINITY : squares;
    }
};

INLINE row_sizes together(row_sizes x, row_sizes y)
{
    return {max(x.top, y.top), x.shortfalls + y.shortfalls};
}

template <class T> INLINE row_sizes size_of_row(View<T> a, int i)
{
    TopExponent<T> top;
#pragma unroll 1
    for (int j = 0; j < a.cols; j++)
        top.see(*a.at(i, j));
    return {top.exponent(), shortfall_of_row(top.exponent(), 0)};
}

/* Those of `count` parts together, in all threads. */
template <class OfPart>
INLINE row_sizes sizes_of_all(ThreadGroup &group, WarpParts<double> &shared, int count,
                              OfPart of_part)
{
    row_sizes own = {EXPONENT_OF_ZERO, 0};
#pragma unroll 1
    for (int i = group.rank; i < count; i += group.size)
        own = together(own, of_part(i));
    const double top = group.reduce(
        double(own.top), [](double x, double y) { return fmax(x, y); }, shared);
    return {int32_t(top), group.reduce(
                              own.shortfalls, [](double x, double y) { return x + y; }, shared)};
}

template <class T> class Solver
{
    using Real = RealOf<T>;
    ThreadGroup &group;
    const SharedQr<T> qr;
    const Subgroups by = qr.by;
    const int order = qr.steps, sides, ld = order | 1;
    const bool is_wide;
    T *const square = qr.spare;
    Real *const norms = reinterpret_cast<Real *>(square + ld * order);
    Real largest_norm = 0;
    bool has_light_column = false;

public:
    static int spare_entries(int order) { return ((order | 1) + 1) * order; }

    INLINE Solver(ThreadGroup &group, QrLayout<T> layout, bool is_wide)
        : group(group), qr(group, layout), sides(layout.cols - layout.steps), is_wide(is_wide)
    {
    }

    /* Returns whether the matrices can do without scaling. */
    INLINE bool load(View<T> tall, View<T> b)
    {
        const int padding = qr.rows - tall.rows;
        qr.load(tall.block(0, 0, 0, order), padding, 0, 0);
        qr.load(tall, tall.rows, padding, 0);
        qr.load(b, qr.rows, 0, order);
        qr.finish_loads();
        Range of_a, of_b, of_rows;
        by.each_column(0, order + sides, [&](int j, bool exists) {
            const double squares = squares_in(&qr.a(0, j), 0, exists ? qr.rows : 0);
            if (j < order)
                of_a.see(squares);
            else if (squares != 0)
                of_b.see(squares);
            if (j < order && by.lane == 0)
                norms[j] = Real(sqrt(squares));
        });
        for (int i = padding + group.rank; i < qr.rows && is_wide; i += group.size) {
            double squares = 0;
            for (int j = 0; j < order; j++)
                squares += square_of(qr.a(i, j));
            of_rows.see(squares);
        }
        of_a = joined(of_a);
        of_rows = is_wide ? joined(of_rows) : of_a;
        largest_norm = Real(sqrt(of_a.most));
        has_light_column = of_a.least * (BENIGN_RATIO * BENIGN_RATIO) < of_a.most;
        const bool is_ordinary = is_moderate(of_a, in_single<T>) &&
                                 is_moderate(of_b, in_single<T>) && is_narrow(of_a, epsilon<T>) &&
                                 is_narrow(of_rows, epsilon<T>);
        const bool are_all = !group.holds_anywhere(!is_ordinary, qr.shared.numbers);
        group.sync();
        return are_all;
    }

    /* Leaves X in B's columns, and R^-1 or R^-H in the square. */
    INLINE void solve() const
    {
        each_of_square([&](int i, int j, T &x) { x = as<T>(i == j); });
        qr.factor(is_wide ? order : order + sides);
        by.each_column(0, sides + order, [&](int j, bool exists) {
            substitute(j < sides ? &qr.a(0, order + j) : square + (j - sides) * ld, exists);
        });
        group.sync();
#pragma unroll 1
        for (int k = order - 1; k >= 0 && is_wide; k--)
            qr.reflect(k, qr.taus[k], order, order + sides);
        group.sync();
    }

    /* The Frobenius norm, once the columns have been scaled. */
    INLINE double squared_norm_of_inverse(bool equilibrates) const
    {
        double squares = 0;
        each_of_square([&](int i, int j, T &x) {
            squares += square_of(x * (equilibrates ? norms[is_wide ? j : i] : largest_norm));
        });
        return group.reduce(
            squares, [](double x, double y) { return x + y; }, qr.shared.numbers);
    }

    /* As may_be_weighted has it. The factors have replaced the rows, so they are read again. */
    INLINE bool is_weighted(bool wanted, bool is_ill_conditioned, const small_least_squares &p,
                            View<T> a, int64_t k) const
    {
        wanted &= is_ill_conditioned || has_light_column;
        if (is_wide || !lanes_where(wanted))
            return false;
        const int count = !wanted ? 0 : p.pieces > 0 ? int(p.pieces) : a.rows;
        const row_sizes all = sizes_of_all(group, qr.shared.numbers, count, [&](int i) {
            return p.pieces > 0 ? p.of_pieces[k * p.pieces + i] : size_of_row(a, i);
        });
        return !are_rows_even(ldexp(all.shortfalls, all.top), p.given_rows);
    }

    /* Rotations would cost its least values their digits. Each thread looks for itself, and most
     * often at one entry. */
    INLINE bool is_long_bidiagonal() const
    {
        bool is_so = order > 2;
        for (int j = 2; j < order && is_so; j++)
            for (int i = 0; i < j - 1; i++)
                is_so &= is_zero(qr.a(i, j));
        return is_so;
    }

    /* Stores them unless it returns false. */
    INLINE bool find_values(bool wanted, View<Real> s) const
    {
        const Real unit = power_of_two_near(wanted ? largest_norm : Real(1)), down = 1 / unit;
        each_of_square([&](int i, int j, T &x) { x = qr.r(i, j) * down; });
        group.sync();
        wanted &= orthogonalize_columns(group, by, square, order, ld, wanted, qr.shared.numbers);
        by.each_column(0, order, [&](int j, bool exists) {
            const double squares = squares_in(square + j * ld, 0, exists ? order : 0);
            if (exists && by.lane == 0)
                norms[j] = Real(sqrt(squares)) * unit;
        });
        group.sync();
        for (int j = group.rank; j < order && wanted; j += group.size)
            s.store(place_in_order(j, order, [&](int i) { return -norms[i]; }), 0, norms[j]);
        return wanted;
    }

    INLINE void store(bool wanted, View<T> x, View<Real> residues) const
    {
        const int top = is_wide ? order : 0;
        x.rows = wanted ? x.rows : 0;
        for_each_entry(group, x, [&](int i, int j) { x.store(i, j, qr.a(top + i, order + j)); });
        by.each_column(0, residues.rows, [&](int j, bool exists) {
            const double squares = squares_in(&qr.a(0, order + j), order, exists ? qr.rows : 0);
            if (wanted && exists && by.lane == 0)
                residues.store(j, 0, Real(squares));
        });
    }

private:
    INLINE static double square_of(T x)
    {
        return squared_magnitude(as<DoubleOf<T>>(x));
    }

    INLINE double squares_in(const T *column, int begin, int end) const
    {
        double squares = 0;
        by.each_row(begin, end,
                    [&](int i) { squares += nonzero_square(as<DoubleOf<T>>(column[i])); });
        return by.sum(squares);
    }

    INLINE Range joined(Range own) const
    {
        auto larger = [](double x, double y) { return fmax(x, y); };
        const double least = -group.reduce(-own.least, larger, qr.shared.numbers);
        return {least, group.reduce(own.most, larger, qr.shared.numbers)};
    }

    template <class Visit> INLINE void each_of_square(Visit visit) const
    {
        for_each_entry(group, View<T>{square, 1, ld, order, order, false},
                       [&](int i, int j) { visit(i, j, square[i + j * ld]); });
    }

    INLINE void substitute(T *y, bool exists) const
    {
#pragma unroll 1
        for (int step = 0; step < order; step++) {
            const int k = is_wide ? step : order - 1 - step;
            const T known = divided_by_normal(exists ? y[k] : T{}, real_part(qr.diagonal[k]));
            __syncwarp();
            if (exists && !is_zero(known))
                by.each_row(is_wide ? k : 0, is_wide ? order : k + 1, [&](int i) {
                    const T entry = is_wide ? conjugate(qr.a(k, i)) : qr.a(i, k);
                    y[i] = either(i == k, known, add_product(y[i], -known, entry));
                });
            __syncwarp();
        }
    }
};

template <class T>
__global__ void __launch_bounds__(largest_thread_group, sizeof(T) == 16 ? 2 : 3)
    solve_members(ThreadGroups groups, QrLayout<T> layout, small_least_squares p, Operands<T> o)
{
    ThreadGroup group(groups);
    Solver<T> solver(group, layout, o.is_wide);
    group.for_each_job([&](int64_t k, bool exists) {
        bool is_solved = solver.load(o.a[k], o.b[k]);
        solver.solve();
        const double growth = solver.squared_norm_of_inverse(p.equilibrates);
        is_solved &= growth * p.least_value * p.least_value < 1;
        const bool is_ill_conditioned = growth > BENIGN_RATIO * BENIGN_RATIO;
        is_solved &=
            !solver.is_weighted(p.leaves_weighted && is_solved, is_ill_conditioned, p, o.a[k], k);
        if (o.s.rows > 0) {
            is_solved &= !is_ill_conditioned || !solver.is_long_bidiagonal();
            is_solved = solver.find_values(is_solved && exists, o.s[k]);
        }
        solver.store(is_solved && exists, o.x[k],
                     o.residues.rows > 0 ? o.residues[k] : View<RealOf<T>>{});
        if (!exists || group.rank != 0)
            return;
        if (is_solved) {
            p.info[k] = 0;
            if (p.rank)
                p.rank[k] = layout.steps;
            if (p.notes)
                p.notes[k] = p.common_notes;
        } else if (p.any_open) {
            *p.any_open = 1;
        }
    });
}

template <class T>
__global__ void __launch_bounds__(largest_thread_group)
    reduce_pieces(ThreadGroups groups, QrLayout<T> layout, Batch<T> a, Batch<T> b, Batch<T> stack,
                  row_sizes *of_pieces)
{
    ThreadGroup group(groups);
    const SharedQr<T> qr(group, layout);
    const int rows = layout.rows, cols = layout.cols, pieces = stack.rows / cols;
    group.for_each_job([&](int64_t job, bool exists) {
        const int64_t k = job / pieces;
        const int piece = int(job % pieces);
        qr.load(a[k].block(piece * rows, 0, rows, cols), rows, 0, 0);
        qr.load(b[k].block(piece * rows, 0, rows, cols), rows, 0, a.cols);
        qr.finish_loads();
        if (of_pieces) {
            const View<T> loaded = {qr.entries, 1, qr.ld, rows, a.cols, false};
            const row_sizes sizes = sizes_of_all(group, qr.shared.numbers, rows,
                                                 [&](int i) { return size_of_row(loaded, i); });
            if (exists && group.rank == 0)
                of_pieces[job] = sizes;
            group.sync();
        }
        qr.factor(cols);
        const View<T> r = stack[k].block(piece * cols, 0, exists ? cols : 0, cols);
        for_each_entry(group, r, [&](int i, int j) { r.store(i, j, qr.r(i, j)); });
    });
}

lapilli_status solve_small(device_stream *stream, small_least_squares p)
{
    return for_type(stream, p.a.type, [&](auto element) {
        using T = decltype(element);
        const bool is_wide = p.a.rows < p.a.cols;
        const matrix tall = is_wide ? adjoint(p.a) : p.a;
        const int order = int(tall.cols);
        QrLayout<T> layout = {int(tall.rows) + (is_wide ? order : 0), order + int(p.b.cols), order,
                              Solver<T>::spare_entries(order)};
        const Operands<T> operands = {Batch<T>(tall),        Batch<T>(p.b),
                                      Batch<T>(p.x),         Batch<RealOf<T>>(p.residues),
                                      Batch<RealOf<T>>(p.s), is_wide};
        return layout.launch_on(stream, p.a, solve_members<T>, p, operands);
    });
}

lapilli_status reduce_rows(device_stream *stream, matrix a, matrix b, int64_t rows, matrix stack,
                           row_sizes *of_pieces)
{
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        QrLayout<T> layout = {int(rows), int(stack.cols), int(stack.cols), 0};
        matrix pieces = row_range(a, 0, rows);
        pieces.batch *= stack.rows / stack.cols;
        return layout.launch_on(stream, pieces, reduce_pieces<T>, Batch<T>(a), Batch<T>(b),
                                Batch<T>(stack), of_pieces);
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.least_squares).gpu);
    gpu.solve_small = solve_small;
    gpu.reduce_rows = reduce_rows;
}
