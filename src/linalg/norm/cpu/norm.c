/* Norms, and the steps of a condition estimate. */
#include "device/cpu/members.h"
#include "linalg/elementwise/cpu/elementwise.h"
#include "linalg/norm/cpu/plain_norms.h"
#include "linalg/norm/operations.h"

#include <complex.h>
#include <math.h>

static double magnitude_of(scalar x)
{
    return cimag(x) == 0 ? fabs(creal(x)) : cabs(x);
}

static double larger_or_nan(double x, double y)
{
    return y > x || isnan(y) ? y : x;
}

/* For entries of any size. */
static double column_norm(vector_norm norm, region part, matrix a, int64_t j)
{
    double result = 0;
    for (int64_t i = larger(0, j + part.least); i < smaller(a.rows, j + part.most + 1); i++) {
        const scalar x = load(a, i, j);
        if (norm == LARGEST_PART)
            result = larger_or_nan(larger_or_nan(result, fabs(creal(x))), fabs(cimag(x)));
        else if (norm == LARGEST_MAGNITUDE)
            result = larger_or_nan(result, magnitude_of(x));
        else
            result = norm == EUCLIDEAN ? hypot(result, magnitude_of(x)) : result + magnitude_of(x);
    }
    return result;
}

typedef struct norm_of_part {
    region part;
    int64_t piece_rows;
} norm_of_part;

ALWAYS_INLINE void norms_of_pieces(vector_norm norm, norm_of_part n, matrix a, matrix norms)
{
    norms.type = LAPILLI_DOUBLE;
    for (int64_t i = 0; i < norms.rows; i++) {
        const matrix piece =
            row_range(a, i * n.piece_rows, smaller((i + 1) * n.piece_rows, a.rows));
        const region within = region_from(n.part, i * n.piece_rows, 0);
        for (int64_t j = 0; j < a.cols;) {
            double found[MOST_COLUMNS];
            const int64_t count = plain_norms(norm, within, piece, NULL, j, found);
            for (int64_t l = 0; l < count; l++, j++) {
                const bool stands =
                    takes_squares(norm, a.type) ? is_in_range(found[l]) : isfinite(found[l]);
                store(norms, i, j, stands ? found[l] : column_norm(norm, within, piece, j));
            }
        }
    }
}

#define DEFINE_NORMS_OF_MEMBER(name, norm)                                                         \
    static void name(const operation *x, int64_t k, void *work)                                    \
    {                                                                                              \
        const norm_of_part *n = x->more;                                                           \
        matrix a = member(x->a, k);                                                                \
        a.flags = 0;                                                                               \
        WITH_CONSTANT_TYPE(a, norms_of_pieces(norm, *n, a, member(x->b, k)));                      \
    }

DEFINE_NORMS_OF_MEMBER(sums_of_magnitudes, SUM_OF_MAGNITUDES)
DEFINE_NORMS_OF_MEMBER(largest_magnitudes, LARGEST_MAGNITUDE)
DEFINE_NORMS_OF_MEMBER(largest_parts, LARGEST_PART)
DEFINE_NORMS_OF_MEMBER(euclidean_norms, EUCLIDEAN)

static lapilli_status cpu_column_norms(device_stream *stream, vector_norm norm, region part,
                                       matrix a, matrix norms)
{
    static member_work *const of_member[] = {[SUM_OF_MAGNITUDES] = sums_of_magnitudes,
                                             [LARGEST_MAGNITUDE] = largest_magnitudes,
                                             [LARGEST_PART] = largest_parts,
                                             [EUCLIDEAN] = euclidean_norms};
    const norm_of_part n = {part, pieces_in(a.rows, norms.rows)};
    return for_each_member(stream, of_member[norm], &(operation){a, norms, .more = &n});
}

/* ---- Condition estimates -------------------------------------------------------------------- */

static int32_t place_of_largest(matrix x)
{
    int32_t place = 0;
    for (int32_t i = 1; i < x.rows; i++)
        if (magnitude_of(load(x, i, 0)) > magnitude_of(load(x, place, 0)))
            place = i;
    return place;
}

static void estimate_one(estimate_step step, matrix x, estimator e, int64_t k)
{
    estimate_state s = state_before(step, e, k);
    if (sits_out(step, s))
        return;
    const double a_norm = saturated(e.a_norm[k]);
    if (reads_x(step))
        s = state_after(step, s, column_norm(SUM_OF_MAGNITUDES, whole_matrix(), x, 0),
                        step == TAKE_LARGEST ? place_of_largest(x) : 0, x.rows, a_norm);
    keep_state(e, k, s);
    for (int64_t i = 0; i < x.rows && !concludes(step); i++) {
        const scalar old = takes_signs(step) ? load(x, i, 0) : 0;
        store(x, i, 0,
              sqrt(a_norm) * (old == 0 ? next_entry(step, s, i, x.rows) : old / magnitude_of(old)));
    }
}

static lapilli_status cpu_estimate(device_stream *stream, estimate_step step, matrix x, estimator e)
{
    for (int64_t k = 0; k < x.batch; k++)
        estimate_one(step, member(x, k), e, k);
    return LAPILLI_SUCCESS;
}

const norm_operations cpu_norm_operations = {
    .column_norms = cpu_column_norms,
    .estimate = cpu_estimate,
};
