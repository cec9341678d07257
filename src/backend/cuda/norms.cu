/* Norms of columns, and the steps of a condition estimate. All sums are in double precision. */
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

/* ---- Condition estimates -------------------------------------------------------------------- */

/* A vector's 1-norm, and the first of its largest entries. */
struct Survey {
    double sum, largest;
    int place;

    INLINE Survey with(Survey other) const
    {
        const bool theirs =
            other.largest > largest || (other.largest == largest && other.place < place);
        return {sum + other.sum, theirs ? other.largest : largest, theirs ? other.place : place};
    }
};

/* One member's entries of the estimator. */
struct Progress {
    double estimate = 0;
    int32_t largest = -1, done = 0;

    INLINE void advance(estimate_step step, Survey x, int n, double a_norm)
    {
        if (!std::isfinite(x.sum))
            estimate = INFINITY;
        if (step == TAKE_SIGNS) {
            done = !(x.sum > estimate);
            estimate = fmax(estimate, x.sum);
        } else if (step == TAKE_LARGEST) {
            done = x.place == largest || std::isinf(estimate);
            largest = x.place;
        } else {
            const double inverse_norm = fmax(estimate, 2 * x.sum / (3 * double(n)));
            estimate = std::isnan(a_norm)               ? a_norm
                       : a_norm > 0 && inverse_norm > 0 ? 1 / sqrt(a_norm) / inverse_norm
                                                        : 0;
        }
    }
};

template <class T>
INLINE DoubleOf<T> next_entry(estimate_step step, T old, int64_t i, int n, int largest)
{
    if (step == TAKE_SIGNS && !is_zero(old))
        return sign_of(old);
    const double ramp = 1 + double(i) / max(n - 1, 1);
    return as<DoubleOf<T>>(step == START_UNIFORM       ? 1 / double(n)
                           : step == START_ALTERNATING ? (i % 2 ? -ramp : ramp)
                           : step == TAKE_LARGEST      ? double(i == largest)
                                                       : 1);
}

/* A group for each member. All its threads follow the progress, and the first one stores it. */
template <class T>
__global__ void __launch_bounds__(Groups::threads)
    take_estimate_step(Groups groups, estimate_step step, Batch<T> vectors, estimator e)
{
    const int n = vectors.rows;
    const bool starts = step == START_UNIFORM || step == START_ALTERNATING;
    groups.for_each_vector([&](int64_t k, bool active) {
        Progress progress;
        if (active && step != START_UNIFORM)
            progress = {e.rcond[k], e.largest[k], e.done[k]};
        active &= starts || step == CONCLUDE || !progress.done;
        const View<T> x = vectors[active ? k : 0];
        auto load = [&](int64_t i) { return starts ? T{} : x.load(i, 0); };

        Survey survey = {0, 0, 0};
        if (!starts) {
            groups.for_each_entry(0, active ? n : 0, load, [&](int64_t i, T entry) {
                const double size = magnitude_in_double(entry);
                survey = survey.with({size, size, int(i)});
            });
            survey = groups.reduce(survey, [](Survey a, Survey b) { return a.with(b); });
        }
        if (!active)
            return;
        if (!starts)
            progress.advance(step, survey, n, e.a_norm[k]);
        if (groups.rank() == 0 && step != START_ALTERNATING) {
            e.rcond[k] = progress.estimate;
            e.largest[k] = progress.largest;
            e.done[k] = progress.done;
        }
        const double scale = sqrt(e.a_norm[k]);
        groups.for_each_entry(0, step == CONCLUDE ? 0 : n, load, [&](int64_t i, T old) {
            x.store(i, 0, as<T>(next_entry(step, old, i, n, progress.largest) * scale));
        });
    });
}

lapilli_status estimate(device_stream *stream, estimate_step step, matrix x, estimator e)
{
    return for_type(stream, x.type, [&](auto element) {
        using T = decltype(element);
        return launch_groups<Survey>(take_estimate_step<T>, stream, Groups(x.batch, x.rows), step,
                                     Batch<T>(x), e);
    });
}

} // namespace

void add_norms(backend &table)
{
    table.column_norms = column_norms;
    table.estimate = estimate;
}
