#include "probes.h"

int64_t scaled_order(int64_t on_hardware)
{
    int64_t n = running(ON_HARDWARE) && !small_run() ? on_hardware
                : running(ON_HARDWARE)               ? 2049 + on_hardware / 16
                                                     : 65 + on_hardware / 64;
    note(", n %ld", n);
    return n;
}

void *stream(void)
{
    return lapilli_queue_stream(queue);
}

lapilli_matrix device_matrix(int64_t rows, int64_t cols, bool row_major, formula f)
{
    int64_t ld = (row_major ? cols : rows) + draw_below(2);
    size_t bytes = (size_t)(ld * (row_major ? rows : cols)) * lapilli_type_size(trial.type);
    if (bytes + bytes / 4 > gpu_free_bytes())
        skip();
    note("\n    %ld x %ld, %s-major, ld %ld", rows, cols, row_major ? "row" : "column", ld);
    lapilli_matrix a = (row_major ? lapilli_row_major : lapilli_column_major)(
        trial_memory(DEVICE, bytes), trial.type, rows, cols, ld);
    gpu_fill(stream(), a, f);
    return a;
}

probe *random_vector(int64_t n)
{
    probe *v = trial_memory(PINNED, (size_t)n * sizeof *v);
    for (int64_t i = 0; i < n; i++) {
        double value = (double)(1 + draw_below(8)) * (one_in(2) ? 1 : -1);
        v[i] = (probe){value, 0, fabs(value)};
    }
    return v;
}

probe *times(lapilli_uplo part, lapilli_matrix a, const probe *x)
{
    probe *y = trial_memory(PINNED, (size_t)a.rows * sizeof *y);
    gpu_multiply(stream(), part, a, x, y);
    return y;
}

probe *full_times(lapilli_matrix a, const probe *x)
{
    return times(LAPILLI_FULL, a, x);
}

void expect_agreement(const probe *found, const probe *expected, int64_t n)
{
    for (int64_t i = 0; i < n; i++) {
        double error = fabs(found[i].re - expected[i].re) + fabs(found[i].im - expected[i].im);
        double ratio = error / expected[i].magnitude / epsilon(trial.type);
        if (!(ratio <= THRESHOLD))
            fail_msg("Row %ld has a scaled residual of %g", i, ratio);
    }
}

lapilli_uplo opposite(lapilli_uplo uplo)
{
    return uplo == LAPILLI_LOWER ? LAPILLI_UPPER : LAPILLI_LOWER;
}

probe *other_triangle_times(lapilli_uplo uplo, lapilli_matrix a, const probe *v)
{
    bool lower = uplo == LAPILLI_LOWER;
    return times(opposite(uplo), lapilli_block(a, !lower, lower, a.rows - 1, a.cols - 1), v);
}

dense as_column(const probe *x, int64_t count, int64_t rows)
{
    dense column = filled(rows, 1, 1, 0);
    for (int64_t i = 0; i < count; i++)
        *at(column, i, 0, 0) = CMPLX(x[i].re, x[i].im);
    return column;
}

static double length_of(dense column)
{
    return sqrt(creal(*at(product(adjoint(column), column), 0, 0, 0)));
}

void expect_agreement_in_norm(dense found, dense expected, double slack)
{
    double error = length_of(difference(found, expected)) / length_of(expected);
    double ratio = error / slack / epsilon(trial.type);
    if (!(ratio <= THRESHOLD))
        fail_msg("The vector has a scaled residual of %g", ratio);
}

void expect_same_probes(const probe *found, const probe *expected, int64_t n)
{
    assert_true(memcmp(found, expected, (size_t)n * sizeof *found) == 0);
}
