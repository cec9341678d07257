#include "test.h"

character draw_character(void)
{
    static const char *const names[] = {"random", "ill-conditioned", "clustered",
                                        "graded", "near overflow",   "near underflow"};
    character kind = (character)draw_below(one_in(2) ? 2 : LENGTH(names));
    note(", %s", names[kind]);
    return kind;
}

number draw_number(lapilli_type type)
{
    double re = draw_real(), im = draw_real();
    return round_to(type, CMPLX(re, im));
}

number draw_phase(void)
{
    number z = draw_number(trial.type);
    return z / cabs(z);
}

dense random_matrix(int64_t rows, int64_t cols, int64_t batch)
{
    dense a = filled(rows, cols, batch, 0);
    FOR_EACH_ENTRY (a, i, j, k)
        *at(a, i, j, k) = draw_number(trial.type);
    return a;
}

dense nan_matrix(int64_t rows, int64_t cols, int64_t batch)
{
    return filled(rows, cols, batch, round_to(trial.type, CMPLX(NAN, NAN)));
}

dense hermitian(lapilli_uplo uplo, dense a)
{
    FOR_EACH_ENTRY (a, i, j, k)
        if (i <= j)
            *at(a, i, j, k) = i == j ? creal(*at(a, i, i, k)) : conj(*at(a, j, i, k));
    return stored_as(uplo, a);
}

dense random_hermitian(lapilli_uplo uplo, int64_t n, int64_t batch)
{
    return hermitian(uplo, random_matrix(n, n, batch));
}

/* The scale of row i. The extremes are those of LAPACK's tests, a factor eps within the range. */
static double row_scale(character kind, int64_t i, int64_t n)
{
    double tiny = least_normal(trial.type) / epsilon(trial.type);
    switch (kind) {
    case GRADED:
        return pow(epsilon(trial.type), (double)(i * 7 % n) / (double)n);
    case NEAR_OVERFLOW:
        return 1 / tiny;
    case NEAR_UNDERFLOW:
        return tiny;
    default:
        return 1;
    }
}

/* Q diag(eigenvalues) Q^H, where Q is the cosine transform with random phases on its rows. With
 * falling eigenvalues this is a smooth kernel's matrix, whose diagonal blocks are ill conditioned
 * too; under a random Q they would be harmless. */
static dense with_spectrum(character kind, int64_t n, int64_t batch)
{
    double eps = epsilon(trial.type);
    dense root = filled(n, n, batch, 0), phases = filled(n, 1, batch, 0);
    FOR_EACH_ENTRY (phases, i, j, k)
        *at(phases, i, j, k) = draw_phase();
    double length = 0;
    FOR_EACH_ENTRY (root, i, j, k) {
        if (i == 0) {
            double eigenvalue = kind == ILL_CONDITIONED ? pow(32 * eps, j / fmax(n - 1, 1))
                                : one_in(2)             ? 1
                                                        : sqrt(eps);
            length = sqrt(eigenvalue * (j ? 2 : 1) / n);
        }
        double angle = M_PI * (double)((2 * i + 1) * j % (4 * n)) / (double)(2 * n);
        *at(root, i, j, k) = *at(phases, i, 0, k) * (length * cos(angle));
    }
    return product(root, adjoint(root));
}

dense positive_definite(character kind, lapilli_uplo uplo, int64_t n, int64_t batch)
{
    if (kind == ILL_CONDITIONED || kind == CLUSTERED)
        return hermitian(uplo, rounded(with_spectrum(kind, n, batch)));

    /* The diagonal is just above the norm of the rest, so that every update matters. */
    dense a = random_matrix(n, n, batch), scale = filled(n, 1, 1, 0);
    FOR_EACH_ENTRY (scale, i, j, k)
        *at(scale, i, j, k) = sqrt(row_scale(kind, i, n));
    FOR_EACH_ENTRY (a, i, j, k) {
        number entry = *at(a, i, j, k) + (i == j ? 2.5 * sqrt(n) + 2 : 0);
        *at(a, i, j, k) = entry * creal(*at(scale, i, 0, 0)) * creal(*at(scale, j, 0, 0));
    }
    return hermitian(uplo, rounded(a));
}

/* Gives a few neighbouring rows entries of one sign, through which the inverse grows to 1 / eps. */
static void plant_ill_conditioned_block(dense a)
{
    int64_t width = a.rows < 12 ? a.rows : 12, first = draw_below(a.rows - width + 1);
    double growth = pow(epsilon(trial.type), -1.0 / 12);
    for (int64_t j = first; j < first + width; j++)
        for (int64_t i = first; i < first + width; i++)
            *at(a, i, j, 0) = (i == j ? 1 : 1 - growth) * (1 + draw_number(trial.type) / 8);
}

dense triangular(character kind, lapilli_uplo uplo, lapilli_diag diag, int64_t n, int64_t batch)
{
    if (diag == LAPILLI_UNIT && kind != ILL_CONDITIONED)
        kind = RANDOM; /* the other kinds lie in the diagonal */
    dense a = random_matrix(n, n, batch), scale = filled(n, 1, 1, 0);
    FOR_EACH_ENTRY (scale, i, j, k)
        *at(scale, i, j, k) =
            kind == CLUSTERED && one_in(2) ? sqrt(epsilon(trial.type)) : row_scale(kind, i, n);
    FOR_EACH_ENTRY (a, i, j, k) {
        number entry = i == j ? draw_phase() * (1.5 + draw_real() / 2) : *at(a, i, j, k) / sqrt(n);
        *at(a, i, j, k) = entry * creal(*at(scale, i, 0, 0));
    }
    for (int64_t k = 0; k < batch && kind == ILL_CONDITIONED; k++)
        plant_ill_conditioned_block(member(a, k));
    return triangle(uplo, diag, rounded(a));
}

/* U diag(values) V^H, with random U and V. */
static dense with_singular_values(dense values, shape size)
{
    dense u = exact_basis(random_matrix(size.rows, values.rows, values.batch));
    dense v = exact_basis(random_matrix(size.cols, values.rows, values.batch));
    FOR_EACH_ENTRY (v, i, j, k)
        *at(v, i, j, k) *= *at(values, j, 0, k);
    return rounded(product(u, adjoint(v)));
}

dense with_condition(double condition, shape size, int64_t batch)
{
    dense values = filled(smaller(size.rows, size.cols), 1, batch, 0);
    FOR_EACH_ENTRY (values, i, j, k)
        *at(values, i, j, k) = pow(condition, -i / fmax(values.rows - 1, 1));
    return with_singular_values(values, size);
}

static dense with_scaled_rows(character kind, dense a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        double scale = row_scale(kind, i, a.rows);
        for (int64_t k = 0; k < a.batch; k++)
            for (int64_t j = 0; j < a.cols; j++)
                *at(a, i, j, k) *= scale;
    }
    return a;
}

dense general(character kind, shape size, int64_t batch)
{
    if (kind == ILL_CONDITIONED)
        return with_condition(1 / (32 * epsilon(trial.type)), size, batch);
    if (kind == CLUSTERED) {
        dense values = filled(smaller(size.rows, size.cols), 1, batch, 1);
        FOR_EACH_ENTRY (values, i, j, k)
            *at(values, i, j, k) = one_in(2) ? 1 : sqrt(epsilon(trial.type));
        return with_singular_values(values, size);
    }
    dense a = random_matrix(size.rows, size.cols, batch);
    bool columns = kind == GRADED && !one_in(3), rows = !columns || one_in(2);
    if (kind == GRADED)
        note("%s%s", rows ? ", in rows" : "", columns ? ", in columns" : "");
    if (columns)
        a = adjoint(with_scaled_rows(kind, adjoint(a)));
    return rounded(rows ? with_scaled_rows(kind, a) : a);
}

dense with_dependent_columns(shape size, int64_t batch)
{
    dense a = random_matrix(size.rows, size.cols, batch);
    for (int64_t k = 0; k < batch; k++)
        for (int changes = 1 + (int)draw_below(3); changes > 0; changes--) {
            int64_t from = draw_below(size.cols), to = draw_below(size.cols);
            bool zero = from == to || one_in(3);
            for (int64_t i = 0; i < size.rows; i++)
                *at(a, i, to, k) = zero ? 0 : *at(a, i, from, k);
        }
    return a;
}

int64_t *shuffled(int64_t count)
{
    int64_t *order = trial_memory(PAGEABLE, (size_t)count * sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        int64_t other = draw_below(i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

dense random_unitary(int64_t n, int64_t batch)
{
    return rounded(exact_basis(random_matrix(n, n, batch)));
}

static number draw_unit(void)
{
    return (const number[]){1, -1, I, -I}[draw_below(is_complex(trial.type) ? 4 : 2)];
}

/* Each column is a run of ones, until the rows are shuffled and given signs. The runs end in
 * different rows, which gives full rank. */
dense totally_unimodular(shape size, int64_t batch)
{
    dense a = filled(size.rows, size.cols, batch, 0);
    for (int64_t k = 0; k < batch; k++) {
        const int64_t *place = shuffled(size.rows), *ends = shuffled(size.rows);
        for (int64_t j = 0; j < size.cols; j++) {
            int64_t last = ends[j % size.rows];
            for (int64_t i = draw_below(last + 1); i <= last; i++)
                *at(a, place[i], j, k) = 1;
        }
        for (int64_t i = 0; i < size.rows; i++) {
            number sign = draw_unit();
            for (int64_t j = 0; j < size.cols; j++)
                *at(a, i, j, k) *= sign;
        }
    }
    return a;
}

dense random_pivots(int64_t count, int64_t rows, int64_t batch)
{
    dense pivots = filled(count, 1, batch, 0);
    FOR_EACH_ENTRY (pivots, i, j, k)
        *at(pivots, i, j, k) = 1 + i + (one_in(4) ? 0 : draw_below(rows - i));
    return pivots;
}

double plant_non_finite(dense a)
{
    int64_t i, j;
    do {
        i = draw_below(a.rows);
        j = draw_below(a.cols);
    } while (!is_stored(a, i, j));
    double flaw = one_in(2) ? NAN : one_in(2) ? INFINITY : -INFINITY;
    bool imaginary = is_complex(trial.type) && i != j && one_in(2);
    note(", %g%s at (%ld, %ld)", flaw, imaginary ? " i" : "", i, j);
    *at(a, i, j, 0) = imaginary ? CMPLX(1, flaw) : flaw;
    return flaw;
}

dense right_hand_sides(dense a, int64_t count)
{
    return rounded(product(a, random_matrix(a.cols, count, trial.batch)));
}

dense min_matrix(lapilli_uplo uplo, int64_t n, int64_t batch)
{
    dense m = filled(n, n, batch, 0);
    FOR_EACH_ENTRY (m, i, j, k)
        *at(m, i, j, k) = 1 + (i < j ? i : j);
    return stored_as(uplo, m);
}
