/* What a device provides for least squares. The decisions are written here, once for all devices.
 */
#ifndef LAPILLI_LEAST_SQUARES_OPERATIONS_H
#define LAPILLI_LEAST_SQUARES_OPERATIONS_H

#include "linalg/scaling/operations.h"
#include "linalg/square/operations.h"

#include <math.h>

/* ---- The sizes of columns ------------------------------------------------------------------- */

/* Division by this power of two leaves 0 of any number. */
enum { EXPONENT_TO_DROP = 1 << 19 };

/* A condition, or a ratio of sizes, that costs too few bits to repay iterative refinement. */
enum { BENIGN_BITS = 8, BENIGN_RATIO = 1 << BENIGN_BITS };

static inline int digits_of(lapilli_type type)
{
    return is_single(type) ? FLT_MANT_DIG : DBL_MANT_DIG;
}

/* Arrays of `count` exponents for each member. Column j of a matrix was divided by 2^removed[j],
 * and then had a norm of about 2^lengths[j]. Any array but `removed` may be NULL. */
typedef struct column_sizes {
    int64_t count, members;
    bool equilibrates; /* otherwise the rank is judged in the caller's units */
    bool drops_tiny;
    int digits, range; /* of the type; `range` leaves a mantissa to spare */
    const int32_t *removed, *lengths;
    const int32_t *known_largest; /* for each member, which spares the search among many columns */
    const int32_t *after_rows;    /* the sizes once each row has been brought to 1 */

    int32_t *to_judge; /* what to divide by for the matrix whose rank is judged */
    int32_t *to_given; /* and for the caller's matrix, less 2^shift */
    int32_t *balanced; /* the mean of after_rows and the size beside the largest */
    int32_t *weights;  /* the sizes, moved and cut to within `range` */

    int32_t *largest, *shift, *has_tiny, *has_light, *info; /* one for each member */
} column_sizes;

HOST_OR_DEVICE static inline int32_t size_of_column(const column_sizes *c, int64_t place)
{
    const int32_t removed = c->removed[place], length = c->lengths ? c->lengths[place] : 0;
    return !is_ordinary(removed) ? removed : !is_ordinary(length) ? length : removed + length;
}

HOST_OR_DEVICE static inline int32_t clamped(int32_t x, int32_t bound)
{
    return x < -bound ? -bound : x > bound ? bound : x;
}

/* `top` is the largest size in member k. */
HOST_OR_DEVICE static inline void weigh_column(const column_sizes *c, int64_t k, int64_t j,
                                               int32_t top)
{
    const int64_t place = k * c->count + j;
    const int32_t size = size_of_column(c, place), largest = is_ordinary(top) ? top : 0;
    const int32_t shift = largest - clamped(largest, c->range);
    const int32_t removed = is_ordinary(size) ? c->removed[place] : 0;
    const bool is_tiny = c->drops_tiny && is_ordinary(size) && size <= largest - c->digits;
    const bool counts = is_ordinary(size) && !is_tiny;
    if (is_tiny)
        c->has_tiny[k] = 1;
    if (c->has_light && counts && size < largest - BENIGN_BITS)
        c->has_light[k] = 1;
    if (j == 0 && top == EXPONENT_NOT_FINITE)
        c->info[k] = LAPILLI_NOT_FINITE;
    if (j == 0 && c->largest)
        c->largest[k] = largest;
    if (j == 0 && c->shift)
        c->shift[k] = shift;
    if (c->to_judge)
        c->to_judge[place] =
            counts ? (c->equilibrates ? size : largest) - removed : EXPONENT_TO_DROP;
    if (c->to_given)
        c->to_given[place] = shift - removed;
    if (c->balanced)
        c->balanced[place] =
            counts ? (size - largest + c->after_rows[place]) / 2 : EXPONENT_TO_DROP;
    if (c->weights)
        c->weights[place] = clamped((counts ? size - largest : 0) + c->range, c->range);
}

/* ---- The rank ------------------------------------------------------------------------------- */

/* Singular values count as zero up to absolute + relative times the largest + of_mean times their
 * root mean square. */
typedef struct cutoff {
    double absolute, relative, of_mean;
} cutoff;

/* An entry for each member, which starts as 0. */
typedef struct verdicts {
    int32_t *rank, *is_settled, *is_full, *has_tiny, *info;
    int32_t *has_light; /* a column that is far below the largest, but counts */
    int32_t *is_benign; /* it is well conditioned within its rank, or else its rows are even */
    double *cut;        /* the cutoff, in the scale of the values that settled the rank */
    /* Flags for the whole batch. The first is in pinned memory, or NULL. */
    int32_t *any_ill_conditioned, *any_weighted;
} verdicts;

typedef enum evidence {
    SINGULAR_VALUES, /* in descending order */
    GROWTH,          /* |x| and |R^-1 x|, for an x that inverse iteration has turned */
    CONTRACTION,     /* |z|, |A z| and |z - R^-1 Q^H A z|, for z = R^-1 x */
    RCOND
} evidence;

/* One look at the members whose rank is not yet settled. */
typedef struct rank_test {
    int64_t order, members;
    evidence kind;
    const double *numbers;
    int64_t stride;
    const int32_t *removed; /* the power of two taken out of each member, for `absolute` */
    cutoff negligible;
    double doubt;  /* up to this times the largest, a value may be no more than rounding */
    double margin; /* by which GROWTH has to clear the cutoff */
    bool counts;   /* it may settle a lesser rank than the full one */
    bool is_last;  /* otherwise, a member that this leaves open fails */
    verdicts of;
    int32_t *any_open, *any_lost;
} rank_test;

HOST_OR_DEVICE static inline double cutoff_for(const rank_test *t, int64_t k, double largest,
                                               double mean)
{
    const cutoff c = t->negligible;
    return ldexp(c.absolute, -t->removed[k]) + c.relative * largest + c.of_mean * mean;
}

HOST_OR_DEVICE static inline double root_mean_square(const double *s, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count && s[0] > 0; i++)
        sum += (s[i] / s[0]) * (s[i] / s[0]);
    return s[0] * sqrt(sum / (double)count);
}

/* For columns whose norms are about 1. NaN fails each comparison. */
HOST_OR_DEVICE static inline bool shows_full_rank(const rank_test *t, int64_t k, const double *x)
{
    if (t->kind == RCOND)
        return x[0] >= t->negligible.relative;
    const double cut = cutoff_for(t, k, 1, 1);
    if (t->kind == CONTRACTION)
        return x[1] > cut * x[0] && x[2] < x[0] / 4;
    return x[0] > x[1] * fmax(t->doubt, t->margin * cut);
}

HOST_OR_DEVICE static inline bool shows_benign_condition(const rank_test *t, const double *x,
                                                         int64_t rank)
{
    if (t->kind == RCOND)
        return x[0] * BENIGN_RATIO >= 1;
    if (t->kind == GROWTH)
        return x[0] * BENIGN_RATIO >= x[1];
    return t->kind == SINGULAR_VALUES && (rank == 0 || x[rank - 1] * BENIGN_RATIO >= x[0]);
}

HOST_OR_DEVICE static inline void judge_rank_of(const rank_test *t, int64_t k)
{
    const verdicts v = t->of;
    if (v.is_settled[k])
        return;
    const double *x = t->numbers + k * t->stride;
    int64_t rank = t->order;
    bool settles = true;
    if (!v.info[k] && t->kind == SINGULAR_VALUES) {
        v.cut[k] = cutoff_for(t, k, x[0], root_mean_square(x, t->order));
        while (rank > 0 && !(x[rank - 1] > v.cut[k]))
            rank--;
        settles = rank == 0 || x[rank - 1] > t->doubt * x[0];
        settles &= t->counts || (rank == t->order && !v.has_tiny[k]);
    } else if (!v.info[k]) {
        settles = !v.has_tiny[k] && shows_full_rank(t, k, x);
    }
    if (!settles && t->is_last)
        v.info[k] = (int32_t)t->order + 1;
    v.rank[k] = (int32_t)rank;
    v.is_full[k] = rank == t->order;
    v.is_settled[k] = settles || t->is_last;
    v.is_benign[k] = v.info[k] || (!v.has_light[k] && shows_benign_condition(t, x, rank));
    if (v.is_settled[k] && !v.is_benign[k] && v.any_ill_conditioned)
        *v.any_ill_conditioned = 1;
    if (!v.is_settled[k])
        *t->any_open = 1;
    else if (rank < t->order)
        *t->any_lost = 1;
}

/* X to the nearest multiple of 2^unit. */
HOST_OR_DEVICE static inline double on_grid(double x, int unit)
{
    return ldexp(rint(ldexp(x, -unit)), unit);
}

/* ---- Null spaces ---------------------------------------------------------------------------- */

/* The columns of V from the rank on span a null space, whose rows will be divided by 2^weights.
 * Complete pivoting on those weighted rows brings them to echelon form. It clears the entries that
 * are within rounding of 0, as Hough and Vavasis's "Complete orthogonal decomposition for weighted
 * least squares" does, since their weights could lift them above all else. */
typedef struct null_space {
    matrix v;
    const double *values; /* v.cols for each member, like the next two */
    const int32_t *weights;
    double *noise;      /* scratch */
    double least_noise; /* which the SVD and the elimination leave in any entry */
    verdicts of;
    int digits, range;
} null_space;

/* How far rounding may have moved the null vectors in row i, given the sum of |v / s|^2 over the
 * columns before them. The SVD now and then leaves twice the usual bound, so a row whose weight
 * would magnify that gets a margin. */
HOST_OR_DEVICE static inline double noise_in_row(const null_space *n, int64_t k, int64_t i,
                                                 double sum)
{
    const double margin = n->range - n->weights[k * n->v.cols + i] > 1 ? 4 : 1;
    return fmin(margin * (n->least_noise + 4 * n->of.cut[k] * sqrt(sum)), 0x1p-8);
}

/* A step passes over all that is left. So once the rows that are left have weights that the normal
 * equations can bear, only a limited number are spent on more digits. */
HOST_OR_DEVICE static inline bool is_worth_a_step(const null_space *n, int64_t steps, int weight)
{
    enum { CHEAP_STEPS = 64, ALIKE = 3 };
    return n->range - weight > (steps < CHEAP_STEPS ? ALIKE : n->digits / 3);
}

/* ---- Weighted problems ---------------------------------------------------------------------- */

/* How many times the largest row is larger than another, by their exponents. */
HOST_OR_DEVICE static inline double shortfall_of_row(int32_t size, int32_t top)
{
    return is_ordinary(size) ? ldexp(1.0, top - size) : 0;
}

/* The least row would not tell. Among many, one is small by chance if a column outweighs the rest.
 */
HOST_OR_DEVICE static inline bool are_rows_even(double shortfalls, int64_t rows)
{
    return shortfalls <= BENIGN_RATIO * (double)rows;
}

HOST_OR_DEVICE static inline void judge_rows_of(verdicts v, int64_t k, double shortfalls,
                                                int64_t rows)
{
    if (are_rows_even(shortfalls, rows))
        v.is_benign[k] = 1;
    else
        *v.any_weighted = 1;
}

/* A look at the corrections for `count` right-hand sides, of which each member of A has `each`. */
typedef struct convergence {
    int64_t count, each;
    const int32_t *is_benign;
    int digits, step;
    int32_t *of_x, *of_dx, *previous; /* the largest exponents; the last is of the dx before */
    int32_t *is_done;                 /* so the correction is not made */
    int32_t *any_open;
} convergence;

/* The first step does not know the residual yet, so its correction says nothing of the error. */
HOST_OR_DEVICE static inline void judge_correction(const convergence *c, int64_t j)
{
    if (c->is_done[j] || c->is_benign[j / c->each]) {
        c->is_done[j] = 1;
        return;
    }
    const int32_t size = c->of_dx[j];
    const bool is_negligible = c->step > 0 && size <= c->of_x[j] - c->digits + 2;
    const bool has_stalled = c->step > 1 && size >= c->previous[j];
    c->is_done[j] = is_negligible || has_stalled || size == EXPONENT_NOT_FINITE;
    c->previous[j] = size;
    if (!c->is_done[j])
        *c->any_open = 1;
}

/* ---- Outcomes ------------------------------------------------------------------------------- */

/* From the verdicts on A, which has one member if it is shared, to the caller's arrays. */
typedef struct outcomes {
    int64_t order, members;
    bool is_shared;
    verdicts of;
    int32_t common_notes;
    int32_t *rank, *notes, *info; /* the first two may be NULL */
} outcomes;

HOST_OR_DEVICE static inline void conclude_member(const outcomes *o, int64_t k)
{
    const int64_t own = o->is_shared ? 0 : k;
    if (o->of.info[own])
        o->info[k] = o->of.info[own];
    const bool has_dropped = o->of.has_tiny[own] && o->of.rank[own] < o->order && !o->info[k];
    if (o->rank)
        o->rank[k] = o->info[k] ? 0 : o->of.rank[own];
    if (o->notes)
        o->notes[k] = o->common_notes | (has_dropped ? LAPILLI_DROPPED_TINY_COLUMN : 0);
}

/* The squared norm of a residual in two parts, from which 2^removed was taken out. */
HOST_OR_DEVICE static inline double residue_of(const double *parts, int removed)
{
    const double norm = ldexp(hypot(parts[0], parts[1]), removed);
    return norm * norm;
}

/* ---- Small matrices ------------------------------------------------------------------------- */

/* Of the squared norms of some rows or columns. NaN counts as Inf. */
typedef struct range_of_squares {
    double least, most;
} range_of_squares;

/* Within it, no step overflows or underflows. */
HOST_OR_DEVICE static inline bool is_moderate(range_of_squares r, bool in_single)
{
    const double bound = in_single ? 0x1p80 : 0x1p800;
    return 1 / bound <= r.least && r.most <= bound;
}

/* Otherwise weigh_column might drop the least. */
HOST_OR_DEVICE static inline bool is_narrow(range_of_squares r, double epsilon)
{
    const double ratio = 32 * epsilon;
    return r.least > r.most * (ratio * ratio);
}

/* Of some rows: the largest exponent, and the sum of their shortfalls from an exponent of 0. */
typedef struct row_sizes {
    int32_t top;
    double shortfalls;
} row_sizes;

/* Solves the members that clearly have full rank and need no scaling, and leaves the others open.
 * Results that are not wanted are empty or NULL. */
typedef struct small_least_squares {
    matrix a, b, x, residues, s;
    bool equilibrates;  /* as in column_sizes */
    double least_value; /* that a singular value must pass, for columns of norm 1 */
    int32_t *rank, *notes, common_notes;
    int32_t *info;              /* 0 for a member that is solved, and untouched otherwise */
    int32_t *any_open;          /* it may be NULL */
    bool leaves_weighted;       /* the members that weighted.c would refine are left open too */
    int64_t given_rows, pieces; /* before any reduce_rows, and of the first for each member */
    const row_sizes *of_pieces;
} small_least_squares;

typedef struct least_squares_gpu_operations {
    lapilli_status (*solve_small)(device_stream *, small_least_squares);
    /* Cuts [A B] into pieces of so many rows, and stacks their square triangular factors.
     * `of_pieces` is NULL, or gets the sizes of A's rows in each. */
    lapilli_status (*reduce_rows)(device_stream *, matrix a, matrix b, int64_t rows, matrix stack,
                                  row_sizes *of_pieces);
} least_squares_gpu_operations;

typedef struct least_squares_operations {
    /* Each applies the function above that takes its argument, to all members. */
    lapilli_status (*weigh_columns)(device_stream *, column_sizes);
    lapilli_status (*judge_rank)(device_stream *, rank_test);
    lapilli_status (*judge_corrections)(device_stream *, convergence);
    lapilli_status (*conclude)(device_stream *, outcomes);
    /* judge_rows_of, for the members that are not benign yet. `sizes` has their rows' exponents. */
    lapilli_status (*judge_rows)(device_stream *, const int32_t *sizes, int64_t rows,
                                 int64_t members, verdicts);

    /* A fixed vector without a pattern, to start inverse iteration. */
    lapilli_status (*fill_start)(device_stream *, matrix column);
    /* Sets each member's rows before its rank if they are the `leading` ones, or else the rest. */
    lapilli_status (*fill_by_rank)(device_stream *, const int32_t *rank, bool leading, double value,
                                   matrix a);
    /* Y = alpha X + beta Y, where a beta of 0 reads nothing. `spared` is NULL, or a veto with an
     * entry for each column of each member. */
    lapilli_status (*add_columns)(device_stream *, double alpha, matrix x, double beta, matrix y,
                                  const int32_t *spared);
    /* Moves from A to `high` all down to so many bits below the powers of each row and column.
     * A is in double precision. */
    lapilli_status (*split_entries)(device_stream *, matrix a, scaling, int bits, matrix high);
    lapilli_status (*reduce_null_space)(device_stream *, null_space);
    /* `parts` has two doubles for each entry of the real column `residues`. */
    lapilli_status (*square_residuals)(device_stream *, const double *parts, powers removed,
                                       matrix residues);

    const least_squares_gpu_operations *gpu;
} least_squares_operations;

#endif
