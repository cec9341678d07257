#include "spectral_probes.h"

int64_t order_for(int64_t on_hardware)
{
    const int64_t n = running(ON_HARDWARE) ? on_hardware : 20 + on_hardware / 256;
    note(", n %ld", n);
    return n;
}

probe *weighted(dense values, const probe *x)
{
    probe *y = trial_memory(PINNED, (size_t)values.rows * sizeof *y);
    for (int64_t i = 0; i < values.rows; i++) {
        const number weight = *at(values, i, 0, 0), entry = weight * CMPLX(x[i].re, x[i].im);
        y[i] = (probe){creal(entry), cimag(entry), cabs(weight) * x[i].magnitude};
    }
    return y;
}

void expect_probes_near(const probe *found, const probe *expected, int64_t n, int64_t order)
{
    expect_agreement_in_norm(as_column(found, n, n), as_column(expected, n, n), sqrt(order));
}

void expect_orthonormal_columns(lapilli_matrix q)
{
    const probe *v = random_vector(q.cols);
    expect_probes_near(full_times(lapilli_adjoint(q), full_times(q, v)), v, q.cols, q.rows);
}

void expect_vectors(lapilli_matrix a, lapilli_matrix left, dense values, lapilli_matrix right)
{
    const probe *v = random_vector(values.rows);
    expect_probes_near(
        full_times(a, full_times(lapilli_block(right, 0, 0, a.cols, values.rows), v)),
        full_times(lapilli_block(left, 0, 0, a.rows, values.rows), weighted(values, v)), a.rows,
        larger(a.rows, a.cols));
}

void expect_scratch_within(int64_t squares, int64_t n)
{
    assert_in_range(lapilli_queue_last_scratch(queue), 1,
                    squares * n * n * lapilli_type_size(trial.type));
}
