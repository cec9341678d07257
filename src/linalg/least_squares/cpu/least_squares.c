/* The small steps of least squares. */
#include "device/cpu/entries.h"
#include "device/cpu/members.h"
#include "linalg/elementwise/cpu/elementwise.h"
#include "linalg/least_squares/operations.h"

static lapilli_status weigh_columns(device_stream *stream, column_sizes c)
{
    for (int64_t k = 0; k < c.members; k++) {
        int32_t top = c.known_largest ? c.known_largest[k] : EXPONENT_OF_ZERO;
        for (int64_t j = 0; j < c.count && !c.known_largest; j++)
            top = (int32_t)larger(top, size_of_column(&c, k * c.count + j));
        for (int64_t j = 0; j < c.count; j++)
            weigh_column(&c, k, j, top);
    }
    return LAPILLI_SUCCESS;
}

static lapilli_status judge_rank(device_stream *stream, rank_test t)
{
    for (int64_t k = 0; k < t.members; k++)
        judge_rank_of(&t, k);
    return LAPILLI_SUCCESS;
}

static lapilli_status judge_rows(device_stream *stream, const int32_t *sizes, int64_t rows,
                                 int64_t members, verdicts v)
{
    for (int64_t k = 0; k < members; k++, sizes += rows) {
        if (v.is_benign[k])
            continue;
        int32_t top = EXPONENT_OF_ZERO;
        double shortfalls = 0;
        for (int64_t i = 0; i < rows; i++)
            top = (int32_t)larger(top, sizes[i]);
        for (int64_t i = 0; i < rows; i++)
            shortfalls += shortfall_of_row(sizes[i], top);
        judge_rows_of(v, k, shortfalls, rows);
    }
    return LAPILLI_SUCCESS;
}

static lapilli_status judge_corrections(device_stream *stream, convergence c)
{
    for (int64_t j = 0; j < c.count; j++)
        judge_correction(&c, j);
    return LAPILLI_SUCCESS;
}

static lapilli_status conclude(device_stream *stream, outcomes o)
{
    for (int64_t k = 0; k < o.members; k++)
        conclude_member(&o, k);
    return LAPILLI_SUCCESS;
}

static lapilli_status fill_start(device_stream *stream, matrix column)
{
    for (int64_t k = 0; k < column.batch; k++)
        for (int64_t i = 0; i < column.rows; i++)
            store(member(column, k), i, 0, probe_entry(i, 0, 1));
    return LAPILLI_SUCCESS;
}

static lapilli_status fill_by_rank(device_stream *stream, const int32_t *rank, bool leading,
                                   double value, matrix a)
{
    for (int64_t k = 0; k < a.batch; k++) {
        const matrix rows =
            row_range(member(a, k), leading ? 0 : rank[k], leading ? rank[k] : a.rows);
        if (!is_empty(rows))
            cpu_fill(NULL, whole_matrix(), value, rows, NULL);
    }
    return LAPILLI_SUCCESS;
}

ALWAYS_INLINE void add_column(double alpha, matrix x, double beta, matrix y, int64_t j)
{
    x.type = y.type;
    for (int64_t i = 0; i < y.rows; i++)
        store(y, i, j, alpha * load(x, i, j) + (beta == 0 ? 0 : beta * load(y, i, j)));
}

static lapilli_status add_columns(device_stream *stream, double alpha, matrix x, double beta,
                                  matrix y, const int32_t *spared)
{
    for (int64_t k = 0; k < y.batch; k++) {
        matrix to = member(y, k);
        for (int64_t j = 0; j < y.cols; j++)
            if (!spared || !spared[k * y.cols + j])
                WITH_CONSTANT_TYPE(to, add_column(alpha, member(x, k), beta, to, j));
    }
    return LAPILLI_SUCCESS;
}

static lapilli_status split_entries(device_stream *stream, matrix a, scaling s, int bits,
                                    matrix high)
{
    for (int64_t k = 0; k < a.batch; k++) {
        const matrix low = member(a, k), leading = member(high, k);
        for (int64_t j = 0; j < a.cols; j++)
            for (int64_t i = 0; i < a.rows; i++) {
                const int unit = power_at(s.rows, k, i) + power_at(s.cols, k, j) - bits;
                const scalar x = load(low, i, j);
                const scalar y =
                    __builtin_complex(on_grid(creal(x), unit), on_grid(cimag(x), unit));
                store(leading, i, j, y);
                store(low, i, j, x - y);
            }
    }
    return LAPILLI_SUCCESS;
}

static lapilli_status square_residuals(device_stream *stream, const double *parts, powers removed,
                                       matrix residues)
{
    for (int64_t k = 0; k < residues.batch; k++)
        for (int64_t j = 0; j < residues.rows; j++, parts += 2)
            store(member(residues, k), j, 0, residue_of(parts, power_at(removed, k, j)));
    return LAPILLI_SUCCESS;
}

/* ---- Null spaces ---------------------------------------------------------------------------- */

typedef struct pivot {
    int64_t row, col;
} pivot;

/* From column `first` on, clears the rows that are only noise, and finds the largest weighted
 * entry. */
static pivot find_pivot(matrix v, int64_t first, const int32_t *weights, const double *noise)
{
    enum { HEIGHT = 64 };
    pivot found = {-1, -1};
    double largest = 0;
    for (int64_t top = 0; top < v.rows; top += HEIGHT) {
        const int64_t height = smaller(HEIGHT, v.rows - top);
        double sizes[HEIGHT] = {0};
        int64_t places[HEIGHT] = {0};
        for (int64_t j = first; j < v.cols; j++)
            for (int64_t r = 0; r < height; r++) {
                const double size = size_of(load(v, top + r, j));
                places[r] = size > sizes[r] ? j : places[r];
                sizes[r] = size > sizes[r] ? size : sizes[r];
            }
        for (int64_t r = 0, i = top; r < height; r++, i++) {
            if (sizes[r] > noise[i] && ldexp(sizes[r], -weights[i]) > largest) {
                largest = ldexp(sizes[r], -weights[i]);
                found = (pivot){i, places[r]};
            }
            for (int64_t j = first; j < v.cols && 0 < sizes[r] && sizes[r] <= noise[i]; j++)
                store(v, i, j, 0);
        }
    }
    return found;
}

/* Moves the pivot's column to the place `first`, and clears its row in those that follow. */
static void eliminate(matrix v, int64_t first, pivot p)
{
    for (int64_t i = 0; i < v.rows; i++) {
        const scalar x = load(v, i, p.col);
        store(v, i, p.col, load(v, i, first));
        store(v, i, first, x);
    }
    for (int64_t j = first + 1; j < v.cols; j++) {
        const scalar factor = load(v, p.row, j) / load(v, p.row, first);
        for (int64_t i = 0; i < v.rows && factor != 0; i++)
            store(v, i, j, i == p.row ? 0 : load(v, i, j) - factor * load(v, i, first));
    }
}

static void reduce_member(const operation *x, int64_t k, void *work)
{
    const null_space *n = x->more;
    const matrix v = member(n->v, k);
    const int64_t rank = n->of.rank[k];
    const int32_t *weights = n->weights + k * v.cols;
    double *noise = n->noise + k * v.cols;
    for (int64_t i = 0; i < v.rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < rank; j++) {
            const double ratio = size_of(load(v, i, j)) / n->values[k * v.cols + j];
            sum += ratio * ratio;
        }
        noise[i] = noise_in_row(n, k, i, sum);
    }
    for (int64_t first = rank; first < v.cols; first++) {
        const pivot p = find_pivot(v, first, weights, noise);
        if (p.row < 0 || !is_worth_a_step(n, first - rank, weights[p.row]))
            break;
        eliminate(v, first, p);
    }
}

static lapilli_status reduce_null_space(device_stream *stream, null_space n)
{
    const operation x = {n.v, .more = &n, .veto = n.of.is_full};
    return for_each_member(stream, reduce_member, &x);
}

const least_squares_operations cpu_least_squares_operations = {
    .weigh_columns = weigh_columns,
    .judge_rank = judge_rank,
    .judge_corrections = judge_corrections,
    .conclude = conclude,
    .judge_rows = judge_rows,
    .fill_start = fill_start,
    .fill_by_rank = fill_by_rank,
    .add_columns = add_columns,
    .split_entries = split_entries,
    .reduce_null_space = reduce_null_space,
    .square_residuals = square_residuals,
};
