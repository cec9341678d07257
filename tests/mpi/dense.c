#include "dense.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct allocation {
    struct allocation *older;
    double complex entries[];
} allocation;

static allocation *latest;
static uint64_t state;

void forget_matrices(void)
{
    while (latest) {
        allocation *older = latest->older;
        free(latest);
        latest = older;
    }
}

void set_seed(uint64_t seed)
{
    state = seed * 0x9e3779b97f4a7c15;
}

int64_t draw_below(int64_t end)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int64_t)(state >> 33) % end;
}

static bool is_single(lapilli_type type)
{
    return type == LAPILLI_FLOAT || type == LAPILLI_COMPLEX_FLOAT;
}

/* Few enough bits for a float. */
static double draw_real(void)
{
    return ldexp((double)draw_below(1 << 21), -20) - 1;
}

dense filled(lapilli_type type, int64_t rows, int64_t cols, double value)
{
    allocation *made = malloc(sizeof *made + (size_t)(rows * cols) * sizeof *made->entries);
    if (!made)
        abort();
    made->older = latest;
    latest = made;
    const dense a = {made->entries, rows, cols, type};
    FOR_EACH_ENTRY (a, i, j)
        AT(a, i, j) = value;
    return a;
}

/* The power of two for row or column `k` of `n`. */
static double scale_of(lapilli_type type, scaling how, int64_t k, int64_t n)
{
    const int far = is_single(type) ? 45 : 480;
    return ldexp(1, how == GRADED           ? (int)(-20 * k / n)
                    : how == NEAR_UNDERFLOW ? -far
                    : how == NEAR_OVERFLOW  ? far
                                            : 0);
}

static dense scaled(dense a, scaling how)
{
    FOR_EACH_ENTRY (a, i, j)
        AT(a, i, j) *= scale_of(a.type, how, i, a.rows) * scale_of(a.type, how, j, a.cols);
    return a;
}

dense general(lapilli_type type, int64_t rows, int64_t cols, scaling how)
{
    const dense a = filled(type, rows, cols, 0);
    FOR_EACH_ENTRY (a, i, j) {
        AT(a, i, j) = draw_real();
        AT(a, i, j) += is_real(type) ? 0 : I * draw_real();
    }
    return scaled(a, how);
}

dense positive_definite(lapilli_type type, int64_t n, scaling how)
{
    const dense a = general(type, n, n, BALANCED);
    FOR_EACH_ENTRY (a, i, j)
        if (i <= j)
            AT(a, i, j) = i < j ? conj(AT(a, j, i)) : ceil(3 * sqrt((double)n));
    return scaled(a, how);
}

dense operated(lapilli_op op, dense a)
{
    if (op == LAPILLI_PLAIN)
        return a;
    const dense t = filled(a.type, a.cols, a.rows, 0);
    FOR_EACH_ENTRY (a, i, j)
        AT(t, j, i) = op == LAPILLI_ADJOINT ? conj(AT(a, i, j)) : AT(a, i, j);
    return t;
}

dense triangle_of(lapilli_uplo uplo, dense a, double other)
{
    const dense t = filled(a.type, a.rows, a.cols, other);
    FOR_EACH_ENTRY (a, i, j)
        if (uplo == LAPILLI_LOWER ? i >= j : i <= j)
            AT(t, i, j) = AT(a, i, j);
    return t;
}

dense multiply_add(double complex alpha, dense a, dense b, double complex beta, dense c)
{
    const dense sum = filled(c.type, c.rows, c.cols, 0);
    FOR_EACH_ENTRY (c, i, j) {
        double complex dot = 0;
        for (int64_t k = 0; k < a.cols && alpha != 0; k++)
            dot += AT(a, i, k) * AT(b, k, j);
        AT(sum, i, j) = alpha * dot + (beta == 0 ? 0 : beta * AT(c, i, j));
    }
    return sum;
}

double one_norm(dense a)
{
    double largest = 0;
    for (int64_t j = 0; j < a.cols && !isnan(largest); j++) {
        double sum = 0;
        for (int64_t i = 0; i < a.rows; i++)
            sum += cabs(AT(a, i, j));
        largest = sum <= largest ? largest : sum;
    }
    return largest;
}

bool are_identical(dense a, dense b)
{
    FOR_EACH_ENTRY (a, i, j)
        if (AT(a, i, j) != AT(b, i, j) && !(isnan(creal(AT(a, i, j))) && isnan(creal(AT(b, i, j)))))
            return false;
    return true;
}

double residual_ratio(dense a, dense b, dense c, double scale)
{
    const double epsilon = (is_single(a.type) ? FLT_EPSILON : DBL_EPSILON) / 2;
    const double residual = one_norm(multiply_add(1, a, b, -1, c));
    return residual == 0 ? 0 : residual / scale / epsilon / (double)(a.cols + 1);
}
