/* getrf, getrs and gesv. */
#include "test.h"

/* Whatever the matrix, `info` must name the first zero on the diagonal of U. */
static lu_factors checked_getrf(dense values)
{
    operand a = in_any_layout(values);
    array pivots = blank_pivots(smaller(values.rows, values.cols), draw_array_memory());
    int32_t *info = info_in_any_memory();
    OK(lapilli_getrf(queue, a.view, pivots.data, info));
    lu_factors lu = {.pivots = contents(pivots)};
    lu.factors = result(a);
    expect_lu(values, lu);
    expect_info(info, first_zeros(lu.factors));
    return lu;
}

/* One in three is taller than all the registers of the device can hold. */
static shape draw_panel(void)
{
    const shape size = draw_tall_panel();
    if (!one_in(3))
        return size;
    const int64_t rows = (running(ON_HARDWARE) ? 65537 : 2049) + draw_below(1100);
    const int64_t cols = 1 + size.cols % (small_run() ? 10 : 36);
    note(", then m %ld, n %ld", rows, cols);
    return (shape){rows, cols};
}

static void check_getrf(shape size)
{
    checked_getrf(general(draw_character(), size, trial.batch));
}

TEST(getrf_is_backward_stable, ANYWHERE)
{
    while (next_slow_trial(24))
        check_getrf(draw_shape());
}

TEST(getrf_is_backward_stable_around_every_block_size, ANYWHERE | HEAVY)
{
    for (shape size; next_shape_at_a_boundary(&size);)
        checked_getrf(random_matrix(size.rows, size.cols, 1));
}

TEST(getrf_is_backward_stable_on_tall_panels, ANYWHERE)
{
    while (next_slow_trial(16))
        check_getrf(draw_panel());
}

TEST(getrf_is_backward_stable_across_panels, ANYWHERE | HEAVY)
{
    while (next_slow_trial(4))
        check_getrf(draw_shape_with_panels());
}

TEST(getrf_completes_the_factors_of_a_singular_matrix, ANYWHERE)
{
    while (next_slow_trial(8))
        checked_getrf(with_dependent_columns(draw_shape(), trial.batch));
}

/* ---- The choice of pivots ------------------------------------------------------------------- */

static shape draw_shape_or_tall_panel(void)
{
    return one_in(2) ? draw_shape() : draw_panel();
}

static void check_ties(shape size)
{
    dense a = totally_unimodular(size, trial.batch);
    lu_factors ours = checked_getrf(a), theirs = lapacks_lu(a);
    expect_equal(ours.pivots, theirs.pivots);
    expect_equal(ours.factors, theirs.factors);
}

TEST(getrf_breaks_ties_as_lapack_does, ANYWHERE)
{
    while (next_slow_trial(8))
        check_ties(draw_shape_or_tall_panel());
}

/* In single precision, rounding could decide between two candidates. */
TEST(getrf_takes_lapacks_pivots_in_double_precision, ANYWHERE)
{
    while (next_slow_trial(6)) {
        trial.type = is_complex(trial.type) ? LAPILLI_COMPLEX_DOUBLE : LAPILLI_DOUBLE;
        shape size = draw_shape_or_tall_panel();
        dense a = general(RANDOM, size, trial.batch);
        expect_equal(checked_getrf(a).pivots, lapacks_lu(a).pivots);
    }
}

/* A search that packs a value and its row into one word loses the value's last bits. */
TEST(getrf_prefers_a_pivot_that_is_larger_by_one_bit, ANYWHERE)
{
    while (next_trial(12)) {
        int64_t rows = draw_panel().rows;
        dense a = filled(rows, 1, trial.batch, 1), best = random_pivots(1, rows, trial.batch);
        for (int64_t k = 0; k < trial.batch; k++)
            *at(a, (int64_t)creal(*at(best, 0, 0, k)) - 1, 0, k) = -1 - 2 * epsilon(trial.type);
        expect_equal(checked_getrf(a).pivots, best);
    }
}

/* ---- Solves --------------------------------------------------------------------------------- */

static dense draw_square(int64_t batch)
{
    int64_t n = draw_size("n");
    return general(draw_character(), (shape){n, n}, batch);
}

static void check_getrs(dense a, int64_t count)
{
    lapilli_op op = draw_op();
    lu_factors lu = lapacks_lu(a);
    operand factors = in_any_layout(lu.factors);
    array pivots = place_pivots(lu.pivots, draw_array_memory());
    operand b = in_any_layout(right_hand_sides(applied(op, a), count));
    OK(lapilli_getrs(queue, op, factors.view, pivots.data, b.view));
    expect_solution(applied(op, a), result(b), b.values);
    expect_untouched(factors);
    expect_array_untouched(pivots);
}

TEST(getrs_solves_with_lapacks_factors, ANYWHERE)
{
    while (next_trial(36)) {
        dense a = draw_square(draw_input_batch());
        check_getrs(a, draw_right_hand_sides());
    }
}

TEST(getrs_solves_with_lapacks_factors_across_panels, ANYWHERE | HEAVY)
{
    while (next_trial(4)) {
        int64_t n = draw_order_with_panels();
        check_getrs(general(RANDOM, (shape){n, n}, trial.batch), trial.index % 3 ? 7 : 1);
    }
}

TEST(lapack_solves_with_our_lu_factors, ANYWHERE)
{
    while (next_slow_trial(4)) {
        dense a = draw_square(trial.batch);
        lu_factors lu = checked_getrf(a);
        for (const char *op = "NTC"; *op; op++) {
            dense system = applied((lapilli_op)*op, a), b = right_hand_sides(system, 2);
            expect_solution(system, lapack_getrs((lapilli_op)*op, lu, b), b);
        }
    }
}

TEST(gesv_is_backward_stable, ANYWHERE)
{
    while (next_slow_trial(12)) {
        operand a = in_any_layout(draw_square(trial.batch));
        operand b = in_any_layout(right_hand_sides(a.values, draw_right_hand_sides()));
        array pivots = blank_pivots(a.values.rows, draw_array_memory());
        bool wants_pivots = !one_in(3);
        int32_t *info = info_in_any_memory();
        OK(lapilli_gesv(queue, a.view, wants_pivots ? pivots.data : NULL, b.view, info));
        expect_solution(a.values, result(b), b.values);
        expect_info(info, NULL);
        dense factors = result(a);
        if (wants_pivots)
            expect_lu(a.values, (lu_factors){factors, contents(pivots)});
    }
}

/* ---- Failures ------------------------------------------------------------------------------- */

/* Member `bad` gives `outcome`, from getrf, or from gesv where the matrix is square. */
static void check_failure(dense values, int64_t bad, int32_t outcome)
{
    operand a = in_any_layout(values);
    array pivots = blank_pivots(smaller(values.rows, values.cols), draw_array_memory());
    int32_t *info = info_in_any_memory();
    if (values.rows == values.cols) {
        operand b = in_any_layout(right_hand_sides(identity(values.rows), one_in(2) ? 1 : 9));
        OK(lapilli_gesv(queue, a.view, pivots.data, b.view, info));
        expect_solved_but_for(bad, values, b);
    } else {
        OK(lapilli_getrf(queue, a.view, pivots.data, info));
    }
    expect_info(info, only_member(bad, outcome));

    dense factors = result(a), chosen = contents(pivots);
    expect_pivots_in_range(chosen, values.rows);
    for (int64_t k = 0; k < trial.batch; k++)
        if (k != bad || outcome > 0)
            expect_lu(member(values, k), (lu_factors){member(factors, k), member(chosen, k)});
}

/* The last column is zero as well, and must not be the one that is named. */
static void check_zero_pivot(shape size, int64_t among_the_last)
{
    int64_t bad = draw_below(trial.batch), last = smaller(size.rows, size.cols) - 1;
    int64_t column = last - draw_below(smaller(among_the_last, last + 1));
    dense a = general(RANDOM, size, trial.batch);
    for (int64_t i = 0; i < size.rows; i++)
        *at(a, i, column, bad) = *at(a, i, last, bad) = 0;
    check_failure(a, bad, (int32_t)column + 1);
}

TEST(lu_names_the_first_zero_pivot_and_spares_the_rest, ANYWHERE)
{
    while (next_slow_trial(8)) {
        shape size = draw_shape_or_tall_panel();
        check_zero_pivot(size, one_in(4) ? 1 : size.cols);
    }
}

TEST(lu_names_a_zero_pivot_in_a_late_panel, ANYWHERE | HEAVY)
{
    while (next_slow_trial(1))
        check_zero_pivot(draw_shape_with_panels(), 100);
}

static void check_not_finite(shape size)
{
    int64_t bad = draw_below(trial.batch);
    dense a = general(RANDOM, size, trial.batch);
    plant_non_finite(member(a, bad));
    check_failure(a, bad, LAPILLI_NOT_FINITE);
}

TEST(lu_reports_nan_and_inf_and_spares_the_rest, ANYWHERE)
{
    while (next_slow_trial(12))
        check_not_finite(one_in(4) ? draw_panel() : draw_shape());
}

TEST(lu_reports_a_matrix_of_nothing_but_zeros_or_nan, ANYWHERE)
{
    while (next_type()) {
        int64_t rows = trial.index % 3 ? draw_panel().rows : 5;
        check_failure(filled(rows, 5, 1, 0), 0, 1);
        check_failure(nan_matrix(rows, 5, 1), 0, LAPILLI_NOT_FINITE);
    }
}

TEST(lu_reports_factors_that_overflow, ANYWHERE)
{
    while (next_type()) {
        dense a = filled(2, 2, 1, is_single(trial.type) ? 0x1p127 : 0x1p1023);
        *at(a, 1, 0, 0) *= -1;
        check_failure(a, 0, LAPILLI_NOT_FINITE);
    }
}

/* ---- A block to each member ----------------------------------------------------------------- */

/* On the simulator, four members are a full batch. These shapes take one warp or several, and one
 * block column or several. */
static shape draw_full_batch(void)
{
    const int64_t rows = one_in(2) ? 17 + draw_below(50) : 100 + draw_below(36);
    const int64_t cols = one_in(2) ? rows : 1 + draw_below(140);
    trial.batch = 4;
    note(", m %ld, n %ld", rows, cols);
    return (shape){rows, cols};
}

TEST(getrf_of_a_full_batch_is_backward_stable, ON_SIMULATOR)
{
    while (next_slow_trial(16))
        check_getrf(draw_full_batch());
}

TEST(getrf_of_a_full_batch_breaks_ties_as_lapack_does, ON_SIMULATOR)
{
    while (next_slow_trial(8))
        check_ties(draw_full_batch());
}

TEST(getrf_of_a_full_batch_reports_each_failure, ON_SIMULATOR)
{
    while (next_slow_trial(8)) {
        const shape size = draw_full_batch();
        check_zero_pivot(size, size.cols);
        check_not_finite(size);
    }
}

/* Either all pivots are subnormal, or the reciprocal of the first is. */
TEST(getrf_of_a_full_batch_divides_by_pivots_at_the_ends_of_the_range, ON_SIMULATOR)
{
    while (next_case(8)) {
        const shape size = draw_full_batch();
        const bool is_tiny = trial.index < 4;
        const double scale = is_single(trial.type) ? (is_tiny ? 0x1p-149 : 0x1p127)
                                                   : (is_tiny ? 0x1p-1074 : 0x1p1023);
        const dense a = totally_unimodular(size, trial.batch);
        const lu_factors theirs = lapacks_lu(a);
        FOR_EACH_ENTRY (a, i, j, k)
            if (is_tiny || j == 0) {
                *at(a, i, j, k) *= scale;
                *at(theirs.factors, i, j, k) *= i <= j ? scale : 1;
            }
        operand given = in_any_layout(a);
        array pivots = blank_pivots(smaller(size.rows, size.cols), DEVICE);
        OK(lapilli_getrf(queue, given.view, pivots.data, info_in_any_memory()));
        expect_equal(contents(pivots), theirs.pivots);
        expect_equal(result(given), theirs.factors);
    }
}
