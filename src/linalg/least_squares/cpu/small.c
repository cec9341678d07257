/* A complete orthogonal decomposition of the taller of A and A^H, as in LAPACK's gelsy:
 *
 *     T P = Q [R11 R12; 0 R22],   [R11 R12]^H = Z [U; 0].
 *
 * Pivoting only proposes the rank. It stands if bounds on the singular values on either side of it
 * show that the rule of rank.c holds. As in gelsd.c, a wide A is factored below zeros. */
#include "linalg/least_squares/cpu/small.h"

#include "device/cpu/members.h"
#include "device/cpu/openblas.h"
#include "linalg/blas/cpu/blas.h"
#include "linalg/cholesky/cpu/potrf.h"
#include "linalg/elementwise/cpu/elementwise.h"
#include "linalg/norm/operations.h"
#include "linalg/qr/cpu/householder.h"
#include "linalg/scaling/cpu/exponent.h"
#include "linalg/spectral/cpu/decomposition.h"
#include "linalg/spectral/cpu/spectral.h"

/* ---- Workspace ------------------------------------------------------------------------------ */

typedef struct member_problem {
    const small_least_squares *p;
    cutoff negligible;
    bool is_wide;
    int64_t order, padding, rank;
    bool has_even_rows;
    double largest;  /* of the norms of T's columns */
    matrix tall;     /* T, where it was given */
    matrix qr, tau;  /* its factors */
    matrix zu, zeta; /* and those of [R11 R12]^H */
    matrix sides, values, square, spare, scaled;
    double *norms, *units, *lengths; /* the first two are of T's columns */
    int *pivots;
    void *work;
    char *start;
    size_t bytes;
} member_problem;

/* BLAS may sum in an order that depends on the alignment. */
static void *take(member_problem *m, int64_t bytes)
{
    void *taken = m->start ? m->start + m->bytes : NULL;
    m->bytes += (size_t)round_up(bytes, 64);
    return taken;
}

static matrix take_matrix(member_problem *m, lapilli_type type, int64_t rows, int64_t cols)
{
    return lapilli_column_major(take(m, rows * cols * element_size(type)), type, rows, cols, rows);
}

/* Without a start, it is only measured. */
static void lay_out(member_problem *m, const pivoted_least_squares *whole, void *start)
{
    const small_least_squares *p = m->p = &whole->small;
    const lapilli_type type = p->a.type;
    const int64_t n = smaller(p->a.rows, p->a.cols), length = larger(p->a.rows, p->a.cols);
    m->negligible = whole->negligible;
    m->is_wide = p->a.rows < p->a.cols;
    m->order = n;
    m->padding = m->is_wide && p->equilibrates ? n : 0;
    m->start = start;
    m->bytes = 0;
    m->qr = take_matrix(m, type, m->padding + length, n);
    m->tau = take_matrix(m, type, n, 1);
    m->zu = take_matrix(m, type, n, n);
    m->zeta = take_matrix(m, type, n, 1);
    m->sides = take_matrix(m, type, m->padding + length, p->b.cols);
    m->values = take_matrix(m, real_parts(p->a).type, n, 1);
    m->square = take_matrix(m, type, n, n);
    m->spare = take_matrix(m, type, n, m->padding ? length : n);
    m->scaled = take_matrix(m, type, n, m->spare.cols);
    m->norms = take(m, n * (int64_t)sizeof(double));
    m->units = take(m, n * (int64_t)sizeof(double));
    m->lengths = take(m, larger(length, p->b.cols) * (int64_t)sizeof(double));
    m->pivots = take(m, n * (int64_t)sizeof(int));
    const size_t for_svd = decomposition_work_bytes((spectrum){m->square, .singular = true});
    const int64_t for_qr = householder_room(larger(m->spare.cols, p->b.cols)) * element_size(type);
    m->work = take(m, larger(for_qr, is_empty(p->s) ? 0 : (int64_t)for_svd));
}

size_t cpu_least_squares_work_bytes(const pivoted_least_squares *p)
{
    member_problem m;
    lay_out(&m, p, NULL);
    return m.bytes;
}

/* ---- Entries and norms ---------------------------------------------------------------------- */

static void clear(matrix a)
{
    if (!is_empty(a))
        cpu_fill(NULL, whole_matrix(), 0, a, NULL);
}

static void copy_upper(matrix from, matrix to)
{
    clear(to);
    cpu_copy(NULL, triangle(LAPILLI_UPPER), from, to, NULL);
}

ALWAYS_INLINE void move_rows(const int *places, bool gathers, matrix from, matrix to, int64_t count)
{
    from.type = to.type;
    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < count; i++)
            store(to, gathers ? i : places[i], j, load(from, gathers ? places[i] : i, j));
}

/* `to` = P^T `from` if it gathers, and otherwise P `from`. */
static void permute_rows(const member_problem *m, bool gathers, matrix from, matrix to)
{
    WITH_CONSTANT_TYPE(to, move_rows(m->pivots, gathers, from, to, m->order));
}

ALWAYS_INLINE void multiply_entries(matrix a, const double *factors)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            store(a, i, j, factors[i] * load(a, i, j));
}

static void multiply_rows(matrix a, const double *factors)
{
    WITH_CONSTANT_TYPE(a, multiply_entries(a, factors));
}

static void find_norms(matrix a, double *norms)
{
    cpu_backend.norm->column_norms(NULL, EUCLIDEAN, whole_matrix(), a,
                                   lapilli_matrix_of(norms, 1, a.cols, 1));
}

static double norm_of(const double *x, int64_t count)
{
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += x[i] * x[i];
    return sqrt(squares);
}

static double frobenius_norm(const member_problem *m, matrix a)
{
    find_norms(a, m->lengths);
    return norm_of(m->lengths, a.cols);
}

/* Of the norms that are not 0. NaN counts as Inf. */
typedef struct range {
    double least, most;
} range;

static range range_of(const double *norms, int64_t count)
{
    range r = {INFINITY, 0};
    for (int64_t j = 0; j < count; j++) {
        r.least = norms[j] > 0 && norms[j] < r.least ? norms[j] : r.least;
        r.most = isnan(norms[j]) ? INFINITY : larger_of(norms[j], r.most);
    }
    return r;
}

static range_of_squares squared(range r)
{
    return (range_of_squares){r.least * r.least, r.most * r.most};
}

/* What brings a norm to between 1 and 2. */
static double reciprocal_power(double norm)
{
    return norm > 0 ? two_to(-exponent_of_entry(norm)) : 0;
}

/* ---- Factoring ------------------------------------------------------------------------------ */

/* A reflector that it leads would bury it under the errors of the heavy rows. Without pivoting, a
 * diagonal or triangular matrix has no such reflector. */
static bool has_light_leading_row(const member_problem *m, range of_rows)
{
    enum { MOST_RATIO = 64 };
    return range_of(m->lengths, m->order).least * MOST_RATIO < of_rows.most;
}

static bool has_even_rows(const double *norms, int64_t rows, double most)
{
    double shortfalls = 0;
    for (int64_t i = 0; i < rows; i++)
        shortfalls += norms[i] > 0 ? most / norms[i] : 0;
    return are_rows_even(shortfalls, rows);
}

/* Returns whether the member can do without scaling. */
static bool factor(member_problem *m, matrix b)
{
    const matrix copy = row_range(m->qr, m->padding, m->qr.rows);
    const double epsilon = epsilon_of(b.type);
    find_norms(b, m->lengths);
    if (!is_moderate(squared(range_of(m->lengths, b.cols)), is_single(b.type)))
        return false;
    clear(row_range(m->qr, 0, m->padding));
    cpu_copy_one(m->tall, copy);
    find_norms(copy, m->units);
    const range of_columns = range_of(m->units, m->order);
    m->largest = of_columns.most;
    if (m->largest == 0 || !is_moderate(squared(of_columns), is_single(b.type)) ||
        !is_narrow(squared(of_columns), epsilon))
        return false;
    find_norms(transposed(copy), m->lengths);
    const range of_rows = range_of(m->lengths, copy.rows);
    if (m->padding ? !is_narrow(squared(of_rows), epsilon) : has_light_leading_row(m, of_rows))
        return false;
    m->has_even_rows = !m->p->leaves_weighted || has_even_rows(m->lengths, copy.rows, of_rows.most);
    cpu_geqp3_one(m->qr, m->pivots, m->tau, m->work);
    for (int64_t j = 0; j < m->order; j++)
        m->norms[j] = m->units[m->pivots[j]];
    for (int64_t j = 0; j < m->order; j++)
        m->units[j] = m->p->equilibrates ? m->norms[j] : m->largest;
    return true;
}

/* To neglect so much of a column is no worse than the rounding of the factors. */
static double rounding_in(const member_problem *m, double norm)
{
    return (16 + (double)m->order) * epsilon_of(m->qr.type) * norm;
}

static int64_t propose_rank(const member_problem *m)
{
    int64_t rank = 0;
    while (rank < m->order && size_of(load(m->qr, rank, rank)) > rounding_in(m, m->norms[rank]))
        rank++;
    return rank;
}

static matrix leading_triangle(const member_problem *m, matrix factors)
{
    return block(factors, 0, 0, m->rank, m->rank);
}

/* Rounding in a large column passes for a share of the small ones, which the least norm magnifies.
 * So it is cleared, as by Hough and Vavasis. Returns false if the share is more than rounding. */
static bool clear_shares_of_small_columns(const member_problem *m, int64_t j)
{
    enum { MOST_RATIO = 8 };
    int64_t first = 0;
    while (first < m->rank && m->norms[first] * MOST_RATIO >= m->norms[j])
        first++;
    if (first == m->rank)
        return true;
    const matrix shares = transposed(block(m->zu, j, first, 1, m->rank - first));
    const bool is_rounding = frobenius_norm(m, shares) <= rounding_in(m, m->norms[j]);
    clear(shares);
    return is_rounding;
}

static bool factor_leading_rows(member_problem *m)
{
    m->zu.cols = m->zeta.rows = m->rank;
    copy_upper(row_range(m->qr, 0, m->rank), adjoint(m->zu));
    for (int64_t j = m->rank; j < m->order; j++)
        if (!clear_shares_of_small_columns(m, j))
            return false;
    cpu_geqrf_one(m->zu, m->zeta, m->work);
    return true;
}

/* ---- Judging the rank ----------------------------------------------------------------------- */

/* No singular value within the rank is less than R11's least, which the norm of its inverse bounds.
 * Without a wide gap below it, dropping R22 would not be like dropping the values that follow. */
static bool are_leading_values_clear(const member_problem *m)
{
    const matrix inverse = leading_triangle(m, m->square);
    const blas_matrix r = for_blas(inverse);
    int zero_pivot = 0;
    copy_upper(leading_triangle(m, m->qr), inverse);
    OPENBLAS_FOR(inverse.type, trtri_, trtri_)("U", "N", &r.rows, r.data, &r.ld, &zero_pivot, 1, 1);
    find_norms(transposed(inverse), m->lengths);
    for (int64_t i = 0; i < m->rank; i++)
        m->lengths[i] *= m->units[i];
    const double least = m->p->least_value + 2 * m->negligible.absolute / m->largest;
    const double gap = m->rank < m->order ? sqrt(epsilon_of(inverse.type)) : 0;
    return !zero_pivot && norm_of(m->lengths, m->rank) * larger_of(gap, least) < 1;
}

/* Whether E has a 2-norm up to 1, once its rows are multiplied by `factors`. The Frobenius norm
 * often tells, and otherwise whether I - E E^H is definite. */
static bool is_contraction(const member_problem *m, matrix e, const double *factors)
{
    const matrix scaled = packed_like(e, m->scaled.data, e.rows);
    cpu_copy_one(e, scaled);
    multiply_rows(scaled, factors);
    const double norm = frobenius_norm(m, scaled);
    if (norm <= 1 || !(norm * norm <= (double)e.rows))
        return norm <= 1;
    const matrix rest = block(m->square, 0, 0, e.rows, e.rows);
    cpu_set_identity(rest);
    cpu_gemm(NULL, -1, scaled, adjoint(scaled), 1, rest, NULL);
    return cpu_potrf_one(rest) == 0;
}

/* The rank of a wide A is judged with its columns scaled to one size, and R22 has mixed those. So
 * E = T2 - T1 R11^-1 R12 is formed from the scaled rows of T, and `norms` become theirs. */
static void find_scaled_remainder(const member_problem *m, matrix adjoint_of_e)
{
    const matrix w = block(m->square, 0, 0, m->rank, m->order - m->rank);
    permute_rows(m, true, adjoint(m->tall), m->spare);
    find_norms(m->spare, m->lengths);
    for (int64_t i = 0; i < m->spare.cols; i++)
        m->lengths[i] = reciprocal_power(m->lengths[i]);
    multiply_rows(transposed(m->spare), m->lengths);
    find_norms(transposed(m->spare), m->norms);
    cpu_copy_one(block(m->qr, 0, m->rank, w.rows, w.cols), w);
    cpu_trsm_one(LAPILLI_UPPER, LAPILLI_NON_UNIT, leading_triangle(m, m->qr), w);
    cpu_gemm(NULL, -1, adjoint(w), row_range(m->spare, 0, m->rank), 1, adjoint_of_e, NULL);
}

/* T P N = E for N = [-R11^-1 R12; I], where E is as large as R22. With columns divided by D, the
 * values beyond the rank are then at most |E D2^-1|. They are also at most |[0 E] Z2| / min(D),
 * which is the less where N is long. */
static bool are_trailing_values_negligible(const member_problem *m)
{
    const int64_t n = m->order, rank = m->rank;
    const matrix all = column_range(m->spare, 0, m->padding ? m->spare.cols : n - rank);
    const matrix e = row_range(all, rank, n); /* its adjoint */
    if (m->padding)
        find_scaled_remainder(m, e);
    else
        copy_upper(block(m->qr, rank, rank, n - rank, n - rank), adjoint(e));

    double *factors = m->units, squares = 0, longest = 0;
    for (int64_t j = 0; j < n; j++) {
        factors[j] = reciprocal_power(m->p->equilibrates ? m->norms[j] : m->largest);
        squares += (factors[j] * m->norms[j]) * (factors[j] * m->norms[j]);
        longest = larger_of(factors[j] * m->norms[j], longest);
    }
    const double cut = m->negligible.relative * larger_of(longest, sqrt(squares / (double)rank)) +
                       m->negligible.of_mean * sqrt(squares / (double)n);
    for (int64_t j = 0; j < n; j++)
        factors[j] /= cut;
    if (is_contraction(m, e, factors + rank))
        return true;

    const double most = range_of(factors, n).most;
    for (int64_t j = 0; j < n; j++)
        factors[j] = most;
    clear(row_range(all, 0, rank));
    cpu_unmqr_one(LAPILLI_ADJOINT, m->zu, m->zeta, all, m->work);
    return is_contraction(m, e, factors);
}

static bool settle_rank(member_problem *m)
{
    m->tau.rows = m->rank = propose_rank(m);
    return m->rank > 0 && are_leading_values_clear(m) &&
           (m->rank == m->order || (factor_leading_rows(m) && are_trailing_values_negligible(m)));
}

/* Heavy rows that are left over lead the reflectors of the light ones, which weighted.c mends. */
static bool needs_refinement(const member_problem *m)
{
    const double least = size_of(load(m->qr, m->rank - 1, m->rank - 1));
    return !m->has_even_rows && least * BENIGN_RATIO < m->largest;
}

/* ---- Solving -------------------------------------------------------------------------------- */

static bool is_upper_bidiagonal(matrix a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            if (i != j && i != j - 1 && load(a, i, j) != 0)
                return false;
    return true;
}

/* The entries of a bidiagonal matrix give even its least values, which pivoting would spoil. */
static bool find_values(const member_problem *m, matrix s)
{
    int32_t info = 0;
    const matrix r = is_upper_bidiagonal(m->tall) ? m->tall : m->qr;
    copy_upper(row_range(r, 0, m->order), m->square);
    decompose_member((spectrum){m->square, m->values, .singular = true}, &info, m->work);
    if (!info)
        cpu_copy_one(m->values, s);
    return !info;
}

/* X = P Z [U^-H (Q^H B)1; 0], or at full rank P R^-1 (Q^H B)1. */
static void solve_tall(const member_problem *m, matrix b, matrix x, matrix residues)
{
    const matrix c = m->sides, top = row_range(c, 0, m->rank), y = row_range(c, 0, m->order);
    cpu_copy_one(b, c);
    cpu_unmqr_one(LAPILLI_ADJOINT, m->qr, m->tau, c, m->work);
    if (!is_empty(residues))
        find_norms(row_range(c, m->rank, c.rows), m->lengths);
    for (int64_t j = 0; j < residues.rows; j++)
        store(residues, j, 0, m->lengths[j] * m->lengths[j]);
    if (m->rank == m->order) {
        cpu_trsm_one(LAPILLI_UPPER, LAPILLI_NON_UNIT, leading_triangle(m, m->qr), top);
    } else {
        cpu_trsm_one(LAPILLI_LOWER, LAPILLI_NON_UNIT, adjoint(leading_triangle(m, m->zu)), top);
        clear(row_range(y, m->rank, m->order));
        cpu_unmqr_one(LAPILLI_PLAIN, m->zu, m->zeta, y, m->work);
    }
    permute_rows(m, false, y, x);
    if (x.rows > m->order)
        cpu_copy_one(row_range(c, m->order, x.rows), row_range(x, m->order, x.rows));
}

/* X = Q [U^-1 (Z^H P^T B)1; 0], or at full rank Q [R^-H P^T B; 0]. */
static void solve_wide(const member_problem *m, matrix b, matrix x)
{
    const matrix c = m->sides, top = row_range(c, 0, m->rank), y = row_range(c, 0, m->order);
    permute_rows(m, true, b, y);
    if (m->rank == m->order) {
        cpu_trsm_one(LAPILLI_LOWER, LAPILLI_NON_UNIT, adjoint(leading_triangle(m, m->qr)), top);
    } else {
        cpu_unmqr_one(LAPILLI_ADJOINT, m->zu, m->zeta, y, m->work);
        cpu_trsm_one(LAPILLI_UPPER, LAPILLI_NON_UNIT, leading_triangle(m, m->zu), top);
    }
    clear(row_range(c, m->rank, c.rows));
    cpu_unmqr_one(LAPILLI_PLAIN, m->qr, m->tau, c, m->work);
    cpu_copy_one(row_range(c, m->padding, c.rows), x);
}

static matrix wanted_member(matrix a, int64_t k)
{
    return is_empty(a) ? (matrix){0} : member(a, k);
}

static void solve_member(const operation *x, int64_t k, void *work)
{
    member_problem m;
    lay_out(&m, x->more, work);
    const small_least_squares *p = m.p;
    const matrix a = member(p->a, k), b = member(p->b, k);
    m.tall = m.is_wide ? adjoint(a) : a;
    if (!factor(&m, b) || !settle_rank(&m) || needs_refinement(&m) ||
        (!is_empty(p->s) && !find_values(&m, member(p->s, k)))) {
        p->info[k] = OPEN;
        return;
    }
    if (m.is_wide)
        solve_wide(&m, b, member(p->x, k));
    else
        solve_tall(&m, b, member(p->x, k), wanted_member(p->residues, k));
    if (p->rank)
        p->rank[k] = (int32_t)m.rank;
    if (p->notes)
        p->notes[k] = p->common_notes;
}

void cpu_solve_small(device_stream *stream, const pivoted_least_squares *p, void *work)
{
    const operation x = {p->small.a, p->small.b, .more = p, .work = work,
                         cpu_least_squares_work_bytes(p)};
    for_each_member(stream, solve_member, &x);
}
