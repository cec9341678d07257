/* Norms of columns. All sums are in double precision. */
#include "context.cuh"
#include "kernels/groups.cuh"

namespace
{

/* Each norm gathers a thread's entries with `add`, and joins the threads' results. */

struct SumOfMagnitudes {
    double sum = 0;

    template <class T> INLINE void add(T x) { sum += magnitude_in_double(x); }
    INLINE double result() const { return sum; }
    INLINE static double join(double x, double y) { return x + y; }
};

struct LargestMagnitude {
    double largest = 0;

    template <class T> INLINE void add(T x) { largest = join(largest, magnitude_in_double(x)); }
    INLINE double result() const { return largest; }
    INLINE static double join(double x, double y) { return y > x || std::isnan(y) ? y : x; }
};

struct LargestPart : LargestMagnitude {
    template <class T> INLINE void add(T x)
    {
        LargestMagnitude::add(real_part(x));
        LargestMagnitude::add(imaginary_part(x));
    }
};

/* The squares are summed at three scales, of which one is always in range. */
struct Euclidean {
    static constexpr double up = 0x1p600, down = 0x1p-600, clear_of_underflow = 0x1p-900;
    double plain = 0, enlarged = 0, reduced = 0;

    INLINE void add(float x) { plain += double(x) * double(x); }

    INLINE void add(double x)
    {
        plain += x * x;
        enlarged += (x * up) * (x * up);
        reduced += (x * down) * (x * down);
    }

    template <class R> INLINE void add(Complex<R> x)
    {
        add(x.re);
        add(x.im);
    }

    INLINE double result() const
    {
        if (std::isinf(plain) && reduced > 0) /* floats fill `plain` alone */
            return sqrt(reduced) * up;
        return plain < clear_of_underflow ? sqrt(enlarged) * down : sqrt(plain);
    }

    INLINE static double join(double x, double y) { return hypot(x, y); }
};

/* A group for each piece of each column. `width` counts the columns in whole sets of groups that
 * are abreast. */
template <class T, class Norm>
__global__ void __launch_bounds__(Groups::threads)
    measure_columns(Groups groups, int64_t width, band part, Batch<T> a, Batch<double> norms)
{
    const int64_t piece_rows = pieces_in(a.rows, norms.rows);
    groups.for_each_vector([&](int64_t vector, bool exists) {
        const int64_t j = vector % width, strip = vector / width;
        const int64_t piece = strip % norms.rows, member = strip / norms.rows;
        exists &= j < a.cols;
        Norm norm;
        if (exists) {
            const T *column = a[member].at(0, j);
            const int64_t top = piece * piece_rows, bottom = min(top + piece_rows, int64_t(a.rows));
            groups.for_each_entry(
                max(top, j + part.least), min(bottom, j + part.most + 1),
                [&](int64_t i) { return column[i * a.row_stride]; },
                [&](int64_t, T x) { norm.add(x); });
        }
        const double whole =
            groups.reduce(norm.result(), [](double x, double y) { return Norm::join(x, y); });
        if (exists && groups.rank() == 0)
            *norms[member].at(piece, j) = whole;
    });
}

lapilli_status column_norms(device_stream *stream, vector_norm norm, band part, matrix a,
                            matrix norms)
{
    const int abreast = runs_along_rows(a) ? Groups::power_covering(a.cols, 32) : 1;
    const int64_t width = round_up(a.cols, abreast);
    const Groups groups(width * norms.rows * a.batch, pieces_in(a.rows, norms.rows), abreast);
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        auto kernel = norm == SUM_OF_MAGNITUDES   ? measure_columns<T, SumOfMagnitudes>
                      : norm == LARGEST_MAGNITUDE ? measure_columns<T, LargestMagnitude>
                      : norm == LARGEST_PART      ? measure_columns<T, LargestPart>
                                                  : measure_columns<T, Euclidean>;
        return launch_groups<double>(kernel, stream, groups, width, part, Batch<T>(a),
                                     Batch<double>(norms));
    });
}

} // namespace

void add_norms(backend &table)
{
    table.column_norms = column_norms;
}
