/* Small inputs of the kinds that other libraries get wrong. M is the matrix min(i, j). */
#include "test.h"

static const lapilli_uplo triangles[] = {LAPILLI_LOWER, LAPILLI_UPPER};

/* Member `bad` of `values` fails at `order`, in either triangle. */
static void expect_bad_minor(dense values, int64_t bad, int32_t order)
{
    for (int t = 0; t < 2; t++) {
        operand a = on_device(stored_as(triangles[t], values));
        int32_t *info = new_info(DEVICE);
        OK(lapilli_potrf(queue, triangles[t], a.view, info));
        expect_info(info, only_member(bad, order));
        dense factor = result(a);
        for (int64_t k = 0; k < trial.batch; k++) {
            int64_t n = k == bad ? order - 1 : values.rows;
            expect_equal(leading(member(factor, k), n, n), filled(n, n, 1, 1));
        }
    }
}

TEST(a_last_pivot_of_zero_is_not_missed, ANYWHERE)
{
    while (next_type())
        for (trial.batch = 1; trial.batch <= 3; trial.batch += 2) {
            dense m = min_matrix(LAPILLI_LOWER, 65, trial.batch);
            *at(m, 64, 64, trial.batch / 2) -= 1;
            expect_bad_minor(m, trial.batch / 2, 65);
        }
}

TEST(nan_and_inf_are_not_taken_for_success, ANYWHERE)
{
    const double flaws[] = {NAN, INFINITY, -INFINITY};
    while (next_type())
        for (int f = 0; f < LENGTH(flaws); f++) {
            dense m = min_matrix(LAPILLI_LOWER, 5, 1);
            *at(m, 2, 2, 0) = flaws[f];
            expect_bad_minor(m, 0, 3);

            m = min_matrix(LAPILLI_LOWER, 5, 1);
            *at(m, 4, 0, 0) = *at(m, 0, 4, 0) =
                is_complex(trial.type) ? CMPLX(1, flaws[f]) : flaws[f];
            expect_bad_minor(m, 0, 5);
        }
}

/* A subnormal number, whose reciprocal overflows. */
static double tiny(void)
{
    return is_single(trial.type) ? 0x1p-134 : 0x1p-1030;
}

static dense two_by_two(double a11, double off_diagonal, double a22)
{
    dense a = filled(2, 2, 1, off_diagonal);
    *at(a, 0, 0, 0) = a11;
    *at(a, 1, 1, 0) = a22;
    return a;
}

TEST(trsm_divides_by_tiny_pivots, ANYWHERE)
{
    while (next_type())
        for (int choice = 0; choice < 8; choice++) {
            lapilli_uplo uplo = triangles[choice & 1];
            bool left = choice & 2;
            int64_t count = choice & 4 ? 3 : 1;
            dense t = triangle(uplo, LAPILLI_NON_UNIT, scaled(tiny(), two_by_two(2, 1, 3)));
            dense ones = filled(left ? 2 : count, left ? count : 2, 1, 1);
            operand a = on_device(t), b = on_device(left ? product(t, ones) : product(ones, t));
            OK(lapilli_trsm(queue, left ? LAPILLI_LEFT : LAPILLI_RIGHT, uplo, LAPILLI_NON_UNIT, 1,
                            a.view, b.view));
            expect_near(result(b), ones, ones);
        }
}

/* One row of an ordinary system is made tiny. Small integers keep all of it exact. */
TEST(trsm_divides_by_a_tiny_pivot_among_others, ANYWHERE)
{
    while (next_trial(16)) {
        int64_t n = draw_size("n"), row = draw_below(n);
        lapilli_uplo uplo = draw_uplo();
        dense t = triangle(uplo, LAPILLI_NON_UNIT, filled(n, n, 1, 1));
        for (int64_t j = 0; j < n; j++)
            *at(t, row, j, 0) *= tiny();
        dense ones = filled(n, one_in(2) ? 1 : 3, trial.batch, 1);
        operand a = in_any_layout(t), b = in_any_layout(product(t, ones));
        OK(lapilli_trsm(queue, LAPILLI_LEFT, uplo, LAPILLI_NON_UNIT, 2, a.view, b.view));
        expect_near(result(b), scaled(2, ones), ones);
    }
}

TEST(posv_solves_with_tiny_pivots, ON_GPU)
{
    while (next_type())
        for (int choice = 0; choice < 4; choice++) {
            lapilli_uplo uplo = triangles[choice & 1];
            dense ones = filled(2, choice & 2 ? 3 : 1, 1, 1);
            operand a = on_device(stored_as(uplo, scaled(tiny(), two_by_two(2, 1, 3))));
            operand b = on_device(product(a.values, ones));
            OK(lapilli_posv(queue, uplo, a.view, b.view, NULL));
            expect_near(result(b), ones, ones);
        }
}

/* [[1, 1], [1, 2]] x = (k + 1, k + 2) gives x = (k, 1), except in the last member, which is
 * singular. A grid holds only 65535 blocks in its second dimension. */
TEST(posv_solves_65537_systems_in_one_batch, ON_CPU | ON_HARDWARE | HEAVY)
{
    trial.batch = 65537;
    int64_t last = trial.batch - 1;
    dense m = min_matrix(LAPILLI_LOWER, 2, trial.batch), x = filled(2, 1, trial.batch, 1);
    for (int64_t k = 0; k < trial.batch; k++)
        *at(x, 0, 0, k) = k;
    operand b = on_device(product(m, x));
    *at(m, 1, 1, last) = 1;
    operand a = on_device(m);
    int32_t *info = new_info(DEVICE);
    OK(lapilli_posv(queue, LAPILLI_LOWER, a.view, b.view, info));
    expect_info(info, only_member(last, 2));
    *at(x, 0, 0, last) = last + 1;
    *at(x, 1, 0, last) = last + 2;
    expect_equal(result(b), x);
}

TEST(elementwise_routines_take_65537_members, ON_CPU | ON_HARDWARE | HEAVY)
{
    trial.batch = 65537;
    int64_t last = trial.batch - 1;
    dense values = random_matrix(2, 1, trial.batch);
    *at(values, 1, 0, last) = INFINITY;
    operand a = on_device(values), b = place(values, (layout){.row_major = true, .padding = 1});
    int32_t *info = new_info(DEVICE);
    OK(lapilli_laset(queue, LAPILLI_FULL, 7, 7, b.view));
    expect_equal(result(b), filled(2, 1, 1, 7));
    OK(lapilli_copy(queue, a.view, b.view));
    expect_equal(result(b), values);
    OK(lapilli_check_finite(queue, LAPILLI_FULL, b.view, info));
    expect_info(info, only_member(last, LAPILLI_NOT_FINITE));
    OK(lapilli_void_failed(queue, info, b.view));
    expect_all_nan(member(result(b), last));
}
