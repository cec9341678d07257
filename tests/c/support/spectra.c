#include "spectra.h"

/* ---- Forms ---------------------------------------------------------------------------------- */

static form noted_form(int64_t index)
{
    static const char *const names[PATTERNS] = {
        "random entries",  "graded entries",     "random band", "graded band",
        "glued Wilkinson", "second differences", "clusters",    "geometric values",
        "low rank",        "random values",      "identity",    "zero"};
    form f = {(pattern)(index / 2), index % 2};
    note(", %s%s", f.rotated ? "rotated " : "", names[f.pattern]);
    return f;
}

bool next_form(form *f)
{
    const int types = is_quick() ? 1 : 4;
    if (!next_case(2 * PATTERNS * types))
        return false;
    if (types == 1)
        trial.type = (lapilli_type) "DZSC"[draw_below(4)];
    *f = noted_form(trial.index / types);
    return true;
}

/* ---- Bands ---------------------------------------------------------------------------------- */

/* Falls from 1 to eps. */
static double grade(int64_t i, int64_t n)
{
    return pow(epsilon(trial.type), (double)i / fmax((double)n - 1, 1));
}

static dense band_of(pattern p, int64_t n)
{
    const double eps = epsilon(trial.type), glue = one_in(2) ? sqrt(eps) : 100 * eps;
    const double spread = (const double[]){0, 4 * eps, 1000 * eps, sqrt(eps)}[draw_below(4)];
    const int64_t half = one_in(2) ? 10 : 5, rank = 1 + draw_below(1 + n / 8);
    const bool rising = one_in(2);
    dense band = filled(n, 2, 1, 0);
    for (int64_t i = 0; i < n; i++) {
        const double size = grade(rising ? n - 1 - i : i, n);
        const int64_t in_block = i % (2 * half + 1);
        double diagonal = 0, beside = 0;
        switch (p) {
        case RANDOM_BAND:
            diagonal = draw_real();
            beside = one_in(30) ? 0 : draw_real();
            break;
        case GRADED_BAND:
            diagonal = size * size * draw_real();
            beside = size * size;
            break;
        case GLUED_WILKINSON:
            diagonal = (double)labs(in_block - half);
            beside = in_block == 2 * half ? glue : 1;
            break;
        case SECOND_DIFFERENCES:
            diagonal = 2;
            beside = 1;
            break;
        case CLUSTERS:
            diagonal = (const double[]){-1, sqrt(eps), 1}[draw_below(3)] + spread * draw_real();
            break;
        case GEOMETRIC_VALUES:
            diagonal = copysign(size, draw_real());
            break;
        case LOW_RANK:
            diagonal = (rising ? n - 1 - i : i) < rank ? draw_real() : 0;
            break;
        case RANDOM_VALUES:
            diagonal = draw_real();
            break;
        default:
            diagonal = p == IDENTITY;
        }
        *at(band, i, 0, 0) = diagonal;
        *at(band, i, 1, 0) = beside * draw_phase();
    }
    return band;
}

dense band_with_diagonal(dense column)
{
    dense band = filled(column.rows, 2, 1, 0);
    set_member(band, 0, column);
    return band;
}

static dense upper_band(dense band, int64_t rows)
{
    dense b = filled(rows, band.rows, 1, 0);
    for (int64_t j = 0; j < b.cols; j++) {
        *at(b, j, j, 0) = *at(band, j, 0, 0);
        if (j > 0)
            *at(b, j - 1, j, 0) = *at(band, j - 1, 1, 0);
    }
    return b;
}

static dense random_basis(int64_t rows, int64_t cols)
{
    return exact_basis(random_matrix(rows, cols, 1));
}

dense tridiagonal(dense band, bool rotated, lapilli_uplo uplo)
{
    dense t = hermitian(uplo, adjoint(upper_band(band, band.rows)));
    if (rotated) {
        dense q = random_basis(t.rows, t.rows);
        t = hermitian(uplo, product(q, product(t, adjoint(q))));
    }
    return rounded(t);
}

dense bidiagonal(dense band, bool rotated, shape size)
{
    const int64_t n = band.rows, longer = larger(size.rows, size.cols);
    dense b = upper_band(band, rotated ? n : longer);
    if (rotated)
        b = product(random_basis(longer, n), product(b, random_basis(n, n)));
    return rounded(size.rows < size.cols ? adjoint(b) : b);
}

/* ---- Matrices ------------------------------------------------------------------------------- */

/* Rotating would undo the grading, so that choice turns its direction instead. */
static dense with_entries(form f, shape size)
{
    dense a = random_matrix(size.rows, size.cols, 1);
    FOR_EACH_ENTRY (a, i, j, k)
        if (f.pattern == GRADED_ENTRIES)
            *at(a, i, j, k) *= grade(f.rotated ? a.rows - 1 - i : i, a.rows) *
                               grade(f.rotated ? a.cols - 1 - j : j, a.cols);
    return rounded(a);
}

dense hermitian_of_form(form f, lapilli_uplo uplo, int64_t n)
{
    if (f.pattern <= GRADED_ENTRIES)
        return hermitian(uplo, with_entries(f, (shape){n, n}));
    return tridiagonal(band_of(f.pattern, n), f.rotated, uplo);
}

dense general_of_form(form f, shape size)
{
    if (f.pattern <= GRADED_ENTRIES)
        return with_entries(f, size);
    return bidiagonal(band_of(f.pattern, smaller(size.rows, size.cols)), f.rotated, size);
}

dense at_magnitude(magnitude size, dense a)
{
    const double largest = largest_modulus(a);
    if (size == ORDINARY || largest == 0)
        return a;
    note(" (%s)", size == HIGHEST ? "near overflow" : size == SUBNORMAL ? "subnormal" : "tiny");
    const int lowest = ilogb(least_normal(trial.type));
    const double norm = fmax(one_norm(a), one_norm(adjoint(a)));
    const int power = size == HIGHEST ? -lowest - ilogb(norm) : lowest - ilogb(largest);
    return rounded(times_two_to(power - (size == SUBNORMAL ? 8 : 0), a));
}

static form draw_form(void)
{
    return noted_form(one_in(4) ? 0 : draw_below(2 * PATTERNS));
}

magnitude draw_magnitude(void)
{
    return one_in(2) ? ORDINARY : (magnitude)draw_below(MAGNITUDES);
}

dense mixed_hermitian(lapilli_uplo uplo, int64_t n, int64_t batch)
{
    dense a = stored_as(uplo, filled(n, n, batch, 0));
    for (int64_t k = 0; k < batch; k++) {
        dense ordinary = hermitian_of_form(draw_form(), uplo, n);
        set_member(a, k, at_magnitude(draw_magnitude(), ordinary));
    }
    return a;
}

dense mixed_general(shape size, int64_t batch)
{
    dense a = filled(size.rows, size.cols, batch, 0);
    for (int64_t k = 0; k < batch; k++) {
        dense ordinary = general_of_form(draw_form(), size);
        set_member(a, k, at_magnitude(draw_magnitude(), ordinary));
    }
    return a;
}

dense definite_with_condition(double condition, lapilli_uplo uplo, int64_t n, int64_t batch)
{
    dense b = stored_as(uplo, filled(n, n, batch, 0)), band = filled(n, 2, 1, 0);
    for (int64_t i = 0; i < n; i++)
        *at(band, i, 0, 0) = pow(condition, -i / fmax(n - 1, 1));
    for (int64_t k = 0; k < batch; k++)
        set_member(b, k, tridiagonal(band, true, uplo));
    return b;
}

dense min_matrix_eigenvalues(int64_t n)
{
    dense values = filled(n, 1, 1, 0);
    for (int64_t k = 1; k <= n; k++)
        *at(values, n - k, 0, 0) = pow(2 * sin((2 * k - 1) * M_PI / (4 * n + 2)), -2);
    return values;
}

/* ---- Sizes ---------------------------------------------------------------------------------- */

int64_t draw_spectral_order(void)
{
    const int kind = (int)draw_below(is_quick() ? 6 : 8);
    const int64_t n = kind < 2    ? 1 + draw_below(kind ? 30 : 3)
                      : kind < 5  ? 31 + draw_below(5)
                      : kind == 5 ? 64 + draw_below(3)
                                  : 67 + draw_below(100);
    note(", n %ld", n);
    return n;
}

shape shape_around(int64_t order)
{
    const int kind = (int)draw_below(3);
    const int64_t longer = kind == 0   ? order
                           : kind == 1 ? order + 1 + draw_below(order / 2 + 1)
                                       : 2 * order + draw_below(70);
    const shape size = one_in(2) ? (shape){longer, order} : (shape){order, longer};
    note(", %ld x %ld", size.rows, size.cols);
    return size;
}

shape draw_spectral_shape(void)
{
    return shape_around(draw_spectral_order());
}
