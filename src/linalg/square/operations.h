/* What a device provides for the drivers of square systems. The decisions are written here once,
 * and a backend only takes them through its members. */
#ifndef LAPILLI_SQUARE_OPERATIONS_H
#define LAPILLI_SQUARE_OPERATIONS_H

#include "device/device.h"
#include "linalg/norm/estimator.h"
#include "linalg/scaling/operations.h"

#include <math.h>

/* ---- Equilibration and pivot growth --------------------------------------------------------- */

typedef enum survey_step {
    COMPARE_ROWS,   /* sets `rows_alike`, `magnitudes` and `is_full`; NaN or Inf fails the member */
    CHOOSE_SCALING, /* replaces `largest` by the scaling that equilibrates A */
    JUDGE_GROWTH    /* fails the members whose U has grown, and then those with a zero pivot */
} survey_step;

/* Of a member's columns. Scaling only enlarges a matrix that is all tiny, so it flushes nothing,
 * and its subnormal roundings would hide a zero pivot from an unscaled attempt. */
enum { EXTREME, MODERATE, ALL_TINY };

/* The info, until its second attempt, of a member whose zero pivot may be one that scaling flushed.
 */
enum { PIVOT_MAYBE_FLUSHED = INT32_MIN };

HOST_OR_DEVICE static inline bool calls_for_retry(int32_t outcome)
{
    return outcome == LAPILLI_PIVOT_GROWTH || outcome == PIVOT_MAYBE_FLUSHED;
}

/* Exponents are those of the largest entry of each row or column. Plain arrays have an entry for
 * each member, but for `any_retry`. */
typedef struct survey {
    int64_t order, members;
    scaling largest;
    scaling second; /* of the rows once the columns are scaled, and the other way round */
    int target;     /* the exponent that scaling brings the largest entries to */
    int moderate;   /* exponents up to this in magnitude need no scaling */
    int32_t *rows_alike, *magnitudes;

    /* The determinant of a triangle depends on its diagonal alone, which scaling and row swaps
     * would spoil. So it is not scaled, and what lies below the diagonal is cleared. */
    int32_t *is_full;    /* it is no triangle; NULL unless the determinant is wanted */
    powers above, below; /* of the columns on each side of the diagonal, if they are to tell */

    powers of_u;
    int most_growth; /* as an exponent, beyond that of the column in `largest` */
    const int32_t *zero_pivot;
    bool allows_singular, may_retry_unscaled;
    int32_t *any_retry, *info; /* either may be NULL */
} survey;

HOST_OR_DEVICE static inline bool is_kept_triangle(const survey *s, int64_t k)
{
    return s->is_full && !s->is_full[k];
}

/* What a step has to know of some of a member's rows and columns. */
typedef struct tally {
    int32_t least_of_rows, least, most;
    int64_t sum;
} tally;

HOST_OR_DEVICE static inline tally no_tally(void)
{
    const tally t = {EXPONENT_NOT_FINITE, EXPONENT_NOT_FINITE, EXPONENT_OF_ZERO, 0};
    return t;
}

HOST_OR_DEVICE static inline tally joined_tallies(tally a, tally b)
{
    const tally t = {a.least_of_rows < b.least_of_rows ? a.least_of_rows : b.least_of_rows,
                     a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most,
                     a.sum + b.sum};
    return t;
}

HOST_OR_DEVICE static inline tally tally_at(survey_step step, const survey *s, int64_t k, int64_t i)
{
    tally t = no_tally();
    if (step == JUDGE_GROWTH) {
        const int32_t e = exponents_in(s->of_u, k)[i];
        t.most = is_ordinary(e) ? e - power_at(s->largest.cols, k, i) : e;
    } else if (step == COMPARE_ROWS) {
        const int32_t of_row = exponents_in(s->largest.rows, k)[i];
        t.most = exponents_in(s->largest.cols, k)[i];
        t.least = t.most == EXPONENT_OF_ZERO ? t.least : t.most;
        t.least_of_rows = of_row == EXPONENT_OF_ZERO ? t.least_of_rows : of_row;
        if (s->above.exponents) /* two counts, in the halves of the sum */
            t.sum = (int64_t)(exponents_in(s->above, k)[i] != EXPONENT_OF_ZERO) << 32 |
                    (exponents_in(s->below, k)[i] != EXPONENT_OF_ZERO);
    } else if (!s->rows_alike[k]) {
        t.sum = power_at(s->largest.rows, k, i) + power_at(s->second.cols, k, i) -
                power_at(s->largest.cols, k, i) - power_at(s->second.rows, k, i);
    }
    return t;
}

/* Acts on the tally of a whole member, in the steps that judge it. */
HOST_OR_DEVICE static inline void judge_member(survey_step step, const survey *s, int64_t k,
                                               tally t)
{
    enum { ALIKE = 3 }; /* rows within a factor of about ten, as in LAPACK's gesvx */
    int32_t outcome = 0;
    if (step == COMPARE_ROWS) {
        s->rows_alike[k] = t.most - t.least_of_rows <= ALIKE;
        if (s->above.exponents)
            s->is_full[k] = t.sum >> 32 > 0 && (uint32_t)t.sum > 0;
        const bool is_moderate = -s->moderate <= t.least && t.most <= s->moderate;
        s->magnitudes[k] = is_moderate ? MODERATE : t.most < -s->moderate ? ALL_TINY : EXTREME;
        outcome = t.most == EXPONENT_NOT_FINITE ? LAPILLI_NOT_FINITE : 0;
    } else if (t.most > s->most_growth && !is_kept_triangle(s, k)) {
        outcome = LAPILLI_PIVOT_GROWTH;
    } else if (s->zero_pivot[k] > 0 && s->may_retry_unscaled && s->magnitudes[k] == EXTREME) {
        outcome = PIVOT_MAYBE_FLUSHED;
    } else if (!s->allows_singular) {
        outcome = s->zero_pivot[k];
    }
    if (!s->info || s->info[k])
        return;
    s->info[k] = outcome;
    if (calls_for_retry(outcome) && s->any_retry)
        *s->any_retry = 1;
}

/* Rows first, columns first, or midway: equilibration.c says why. */
HOST_OR_DEVICE static inline void choose_scaling_at(const survey *s, int64_t k, int64_t i, tally t)
{
    enum { TIE = 12 }; /* bits of the determinant */
    int32_t *of_row = exponents_in(s->largest.rows, k) + i;
    int32_t *of_column = exponents_in(s->largest.cols, k) + i;
    if (is_kept_triangle(s, k)) {
        *of_row = *of_column = 0;
        return;
    }
    if (s->rows_alike[k]) {
        *of_row = 0;
    } else if (t.sum < -TIE) {
        *of_column = exponents_in(s->second.cols, k)[i];
    } else if (t.sum > TIE) {
        *of_row = exponents_in(s->second.rows, k)[i];
    } else {
        *of_row = (*of_row + exponents_in(s->second.rows, k)[i]) >> 1;
        *of_column = (*of_column + exponents_in(s->second.cols, k)[i] + 1) >> 1;
    }
    *of_column -= is_ordinary(*of_column) ? s->target : 0;
}

/* ---- The condition number ------------------------------------------------------------------- */

/* For z uniform in (-1, 1), |A^-1 z| < |A^-1| / PROBE_MARGIN has a chance of at most
 * 1 / PROBE_MARGIN, in the one-norm. So all the probes miss with a chance below 1e-6. */
enum { PROBES = 4, PROBE_MARGIN = 32 };

/* The root of |A| keeps a probe and its image in range. The hash is SplitMix64's. */
HOST_OR_DEVICE static inline double probe_entry(int64_t i, int64_t j, double a_norm)
{
    uint64_t x = (uint64_t)(i * PROBES + j + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return ((double)(x >> 11) * 0x1p-52 - 1) * sqrt(saturated(a_norm));
}

/* Each array has an entry for each member, but for `any_doubt`. */
typedef struct condition {
    int64_t order, members;
    double epsilon;
    const double *a_norm;
    int32_t *info;
    double *rcond; /* it comes as the one-norm of A^-1, or of the probes' images */
    int32_t *is_cleared,
        *any_doubt; /* NULL unless it is the probes'; the second may be even then */
} condition;

HOST_OR_DEVICE static inline void conclude_condition(const condition *c, int64_t k)
{
    const double a_norm = saturated(c->a_norm[k]), image = c->rcond[k];
    const double rough = 1 / (c->is_cleared ? sqrt(a_norm) * image : a_norm * saturated(image));
    const double bound = c->is_cleared ? rough * (double)c->order : rough;
    c->rcond[k] = c->info[k] || !(bound > 0) ? 0 : bound < 1 ? bound : 1;
    if (!c->is_cleared)
        return;
    c->is_cleared[k] = c->info[k] || rough >= PROBE_MARGIN * c->epsilon;
    if (!c->is_cleared[k] && c->any_doubt)
        *c->any_doubt = 1;
}

HOST_OR_DEVICE static inline void judge_condition(const condition *c, int64_t k)
{
    if (!c->info[k] && c->rcond[k] < c->epsilon)
        c->info[k] = LAPILLI_ILL_CONDITIONED;
}

/* ---- Determinants --------------------------------------------------------------------------- */

/* Factors of a scaled matrix: the diagonal of U with the pivots, or that of R with tau. The
 * diagonal may be empty. */
typedef struct determinant_terms {
    matrix diagonal, tau;
    const int32_t *pivots; /* NULL with tau */
    int64_t pivots_stride;
    scaling scaled_by;
} determinant_terms;

/* NaN for a pivot out of range. */
HOST_OR_DEVICE static inline double sign_of_swap(int64_t row, int32_t with, int64_t rows)
{
    return with < 1 || with > rows ? NAN : with == row + 1 ? 1 : -1;
}

/* ---- Small matrices ------------------------------------------------------------------------- */

typedef enum square_task { SOLUTION, INVERSE, DETERMINANT } square_task;

/* All that a driver's first attempt takes: see square_problem. Operands that it lacks are empty. */
typedef struct small_problem {
    square_task task;
    matrix a, b, x, log_magnitude;
    survey rules;       /* without its arrays */
    int spared;         /* in the scaling of B's columns */
    int spare_columns;  /* that a GPU may hold beside A, where it could do with fewer */
    double least_rcond; /* below which a member fails */
    bool is_definite;   /* by its lower triangle */
    bool checks_a, checks_b, keeps_b, may_retry;
    double *rcond; /* it may be NULL */
    outcome_places outcomes;
} small_problem;

typedef struct square_gpu_operations {
    lapilli_status (*take_small)(device_stream *, small_problem);
    /* The exponents of a Hermitian matrix's diagonal, and its one-norm, which starts as 0. */
    lapilli_status (*survey_hermitian)(device_stream *, matrix lower, powers, double *norm);
} square_gpu_operations;

typedef struct square_operations {
    lapilli_status (*take_survey_step)(device_stream *, survey_step, survey);
    /* They come scaled as the rows of A are. */
    lapilli_status (*set_probes)(device_stream *, const double *a_norm, powers rows, matrix probes);
    /* The first takes the one-norm of the images, with their rows divided by those powers. */
    lapilli_status (*conclude_probes)(device_stream *, matrix images, powers rows, condition);
    lapilli_status (*conclude_conditions)(device_stream *, condition);
    /* Fails the members whose `rcond` is below `epsilon`. */
    lapilli_status (*judge_conditions)(device_stream *, condition);
    /* `result` has the factors' type, or that in double precision. With `log_magnitude`, it gets
     * only the sign. */
    lapilli_status (*determinant)(device_stream *, determinant_terms, matrix result,
                                  double *log_magnitude);

    const square_gpu_operations *gpu;
} square_operations;

#endif
