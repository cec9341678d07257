/* trmm, trsm and trtrs. */
#include "test.h"

TEST(trmm_matches_the_reference, ANYWHERE)
{
    while (next_trial(60)) {
        int64_t n = draw_size("n"), count = draw_right_hand_sides();
        lapilli_side side = draw_side();
        lapilli_uplo uplo = draw_uplo();
        lapilli_diag diag = draw_diag();
        number alpha = draw_scalar("alpha");
        bool left = side == LAPILLI_LEFT;
        operand a = in_any_layout(triangular(RANDOM, uplo, diag, n, draw_input_batch()));
        operand b = in_any_layout(random_matrix(left ? n : count, left ? count : n, trial.batch));
        OK(lapilli_trmm(queue, side, uplo, diag, alpha, a.view, b.view));
        expect_product(result(b), alpha, left ? a.values : b.values, left ? b.values : a.values, 0,
                       b.values);
        expect_untouched(a);
    }
}

static void check_trsm(character kind, int64_t n, int64_t count)
{
    lapilli_side side = draw_side();
    lapilli_uplo uplo = draw_uplo();
    lapilli_diag diag = draw_diag();
    number alpha = draw_scalar("alpha");
    operand a = in_any_layout(triangular(kind, uplo, diag, n, draw_input_batch()));

    /* X A = alpha B is checked as A^H X^H = (alpha B)^H. */
    dense (*from_the_left)(dense) = side == LAPILLI_LEFT ? duplicate : adjoint;
    dense left_a = from_the_left(a.values);
    operand b = in_any_layout(from_the_left(right_hand_sides(left_a, count)));
    OK(lapilli_trsm(queue, side, uplo, diag, alpha, a.view, b.view));
    expect_solution(left_a, from_the_left(result(b)), from_the_left(scaled(alpha, b.values)));
    expect_untouched(a);
}

TEST(trsm_is_backward_stable, ANYWHERE)
{
    while (next_trial(120)) {
        character kind = draw_character();
        int64_t n = draw_size("n");
        check_trsm(kind, n, draw_right_hand_sides());
    }
}

TEST(trsm_is_backward_stable_across_many_blocks, ANYWHERE)
{
    while (next_trial(16)) {
        character kind = draw_character();
        int64_t n = draw_order_with_panels();
        check_trsm(kind, n, one_in(2) ? 1 : 2 + draw_below(70));
    }
}

/* More than 32 for each multiprocessor. */
TEST(trsm_is_backward_stable_for_very_many_right_hand_sides, ANYWHERE)
{
    while (next_slow_trial(12)) {
        character kind = draw_character();
        const int64_t n = 1 + draw_below(is_complex(trial.type) ? 64 : 128);
        note(", n %ld", n);
        check_trsm(kind, n, (running(ON_HARDWARE) ? 4300 : 270) + draw_below(40));
    }
}

TEST(trmm_and_trsm_with_alpha_zero_read_nothing, ANYWHERE)
{
    while (next_trial(24)) {
        int64_t m = draw_size("m"), n = draw_right_hand_sides();
        lapilli_side side = draw_side();
        lapilli_uplo uplo = draw_uplo();
        int64_t order = side == LAPILLI_LEFT ? m : n;
        operand a = in_any_layout(nan_matrix(order, order, trial.batch));
        operand b = in_any_layout(nan_matrix(m, n, trial.batch));
        OK(lapilli_trmm(queue, side, uplo, draw_diag(), 0, a.view, b.view));
        expect_equal(result(b), filled(m, n, 1, 0));
        refill(&b, b.values);
        OK(lapilli_trsm(queue, side, uplo, draw_diag(), 0, a.view, b.view));
        expect_equal(result(b), filled(m, n, 1, 0));
    }
}

TEST(trsm_with_a_zero_on_the_diagonal_gives_no_finite_answer, ANYWHERE)
{
    while (next_trial(12)) {
        int64_t n = draw_size("n"), zero = draw_below(n);
        lapilli_uplo uplo = draw_uplo();
        dense values = triangular(RANDOM, uplo, LAPILLI_NON_UNIT, n, 1);
        *at(values, zero, zero, 0) = 0;
        operand a = in_any_layout(values);
        operand b = in_any_layout(random_matrix(n, draw_right_hand_sides(), trial.batch));
        OK(lapilli_trsm(queue, LAPILLI_LEFT, uplo, LAPILLI_NON_UNIT, 1, a.view, b.view));
        dense x = moduli(result(b));
        FOR_EACH_ENTRY (x, i, j, k)
            assert_false(i == zero && isfinite(creal(*at(x, i, j, k))));
    }
}

/* Kernels that pass entries between blocks may mistake a NaN for one that has yet to arrive. */
TEST(trsm_confines_nan_to_its_right_hand_side, ANYWHERE)
{
    while (next_trial(12)) {
        int64_t n = draw_size("n"), count = draw_right_hand_sides(), last = count - 1;
        lapilli_uplo uplo = draw_uplo();
        operand a = in_any_layout(triangular(RANDOM, uplo, LAPILLI_NON_UNIT, n, trial.batch));
        dense values = right_hand_sides(a.values, count);
        for (int64_t k = 0; k < trial.batch; k++) /* all bits set, as memset would leave them */
            memset(at(values, uplo == LAPILLI_LOWER ? 0 : n - 1, last, k), 0xff, sizeof(number));
        operand b = in_any_layout(values);
        OK(lapilli_trsm(queue, LAPILLI_LEFT, uplo, LAPILLI_NON_UNIT, 1, a.view, b.view));
        dense x = result(b);
        expect_solution(a.values, leading(x, n, last), leading(values, n, last));
        FOR_EACH_ENTRY (x, i, j, k)
            assert_true(j < last || isnan(creal(*at(x, i, j, k))));
    }
}

TEST(trtrs_is_backward_stable, ANYWHERE)
{
    while (next_trial(32)) {
        int64_t n = draw_size("n");
        lapilli_uplo uplo = draw_uplo();
        lapilli_diag diag = draw_diag();
        character kind = draw_character();
        operand a = in_any_layout(triangular(kind, uplo, diag, n, draw_input_batch()));
        operand b = in_any_layout(right_hand_sides(a.values, draw_right_hand_sides()));
        int32_t *info = info_in_any_memory();
        OK(lapilli_trtrs(queue, uplo, diag, a.view, b.view, info));
        expect_solution(a.values, result(b), b.values);
        expect_info(info, NULL);
        expect_untouched(a);
    }
}

TEST(trtrs_names_the_first_zero_and_keeps_that_b, ANYWHERE)
{
    while (next_trial(24)) {
        int64_t n = draw_size("n"), bad = draw_below(trial.batch), zero = draw_below(n);
        lapilli_uplo uplo = draw_uplo();
        dense values = triangular(RANDOM, uplo, LAPILLI_NON_UNIT, n, trial.batch);
        *at(values, zero, zero, bad) = -0.0;
        *at(values, n - 1, n - 1, bad) = 0;
        operand a = in_any_layout(values);
        operand b = in_any_layout(random_matrix(n, draw_right_hand_sides(), trial.batch));
        int32_t *info = info_in_any_memory();
        OK(lapilli_trtrs(queue, uplo, LAPILLI_NON_UNIT, a.view, b.view, info));
        expect_info(info, only_member(bad, (int32_t)zero + 1));
        expect_solved_but_for(bad, values, b);
    }
}

TEST(trtrs_with_a_unit_diagonal_ignores_zeros_on_it, ANYWHERE)
{
    while (next_type()) {
        dense unit = triangular(RANDOM, LAPILLI_LOWER, LAPILLI_UNIT, 9, 1),
              stored = duplicate(unit);
        stored.diag = LAPILLI_NON_UNIT;
        *at(stored, 4, 4, 0) = 0;
        operand a = on_device(stored), b = on_device(right_hand_sides(unit, 2));
        OK(lapilli_trtrs(queue, LAPILLI_LOWER, LAPILLI_UNIT, a.view, b.view, NULL));
        expect_solution(unit, result(b), b.values);
    }
}

TEST(trsm_takes_a_pageable_triangle_of_many_pieces, ON_GPU | HEAVY)
{
    trial.type = LAPILLI_COMPLEX_DOUBLE;
    for (int row_major = 0; row_major < 2; row_major++) {
        operand a = place(triangular(RANDOM, LAPILLI_LOWER, LAPILLI_UNIT, 751, 1),
                          (layout){PAGEABLE, .row_major = row_major});
        operand b = on_device(right_hand_sides(a.values, 1));
        OK(lapilli_trsm(queue, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_UNIT, 1, a.view, b.view));
        expect_solution(a.values, result(b), b.values);
    }
}
