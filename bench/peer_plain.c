/* The products of a check as plain loops. OpenBLAS takes a lock in most of its calls, for which
 * the threads that share a million small matrices would queue. */
#include "entries.h"
#include "peer.h"

static double complex entry_of(const factor *f, int64_t row, int64_t col)
{
    const int64_t i = f->transposed ? col : row, j = f->transposed ? row : col;
    const bool is_stored = f->uplo == LAPILLI_LOWER ? i >= j : i <= j;
    if (f->structure == HERMITIAN && i == j)
        return creal(entry_at(f->stored, i, j));
    if (f->structure == HERMITIAN && !is_stored)
        return conj(entry_at(f->stored, j, i));
    if (f->structure == UNIT_TRIANGULAR && i == j)
        return 1;
    return entry_at(f->stored, i, j);
}

/* Of a row's entries in the columns [begin, end) with those of x. */
static double complex dot(const factor *f, int64_t row, int64_t begin, int64_t end, const void *x)
{
    double complex sum = 0;
    for (int64_t col = begin; col < end; col++)
        sum += entry_of(f, row, col) * load(f->stored.type, x, col);
    return sum;
}

static void multiply(factor f, const void *x, void *y)
{
    const lapilli_type type = f.stored.type;
    const int64_t rows = f.transposed ? f.stored.cols : f.stored.rows;
    const int64_t cols = f.transposed ? f.stored.rows : f.stored.cols;
    const bool lower = (f.uplo == LAPILLI_LOWER) != f.transposed;
    for (int64_t step = 0; step < rows; step++) {
        const int64_t i = lower ? step : rows - 1 - step;
        double complex value;
        if (f.structure == GENERAL || f.structure == HERMITIAN) {
            value = dot(&f, i, 0, cols, x);
        } else if (f.structure == INVERSE_TRIANGULAR) {
            const double complex known = lower ? dot(&f, i, 0, i, y) : dot(&f, i, i + 1, cols, y);
            value = (load(type, x, i) - known) / entry_of(&f, i, i);
        } else {
            value = lower ? dot(&f, i, 0, i + 1, x) : dot(&f, i, i, cols, x);
        }
        store(type, y, i, value);
    }
}

static void reflect(lapilli_matrix v, lapilli_matrix tau, void *x)
{
    for (int64_t j = v.cols - 1; j >= 0; j--) {
        double complex weight = load(v.type, x, j);
        for (int64_t i = j + 1; i < v.rows; i++)
            weight += conj(entry_at(v, i, j)) * load(v.type, x, i);
        weight *= entry_at(tau, j, 0);
        store(v.type, x, j, load(v.type, x, j) - weight);
        for (int64_t i = j + 1; i < v.rows; i++)
            store(v.type, x, i, load(v.type, x, i) - weight * entry_at(v, i, j));
    }
}

/* In short sums, since the rounding errors of one long chain would swamp those to be measured. */
double host_sum_of_squares(const double *x, int64_t count)
{
    if (count > 256)
        return host_sum_of_squares(x, count / 2) +
               host_sum_of_squares(x + count / 2, count - count / 2);
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += x[i] * x[i];
    return sum;
}

const peer plain_peer = {.multiply = multiply,
                         .reflect = reflect,
                         .sum_of_squares = host_sum_of_squares,
                         .is_reentrant = true};
