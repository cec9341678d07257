/* The Cholesky factorization, and solving with it. */
#include "test.h"

#include "openblas.h"

static void check_potrf(int64_t n)
{
    lapilli_uplo uplo = draw_uplo();
    operand a = in_any_layout(positive_definite(draw_character(), uplo, n, trial.batch));
    int32_t *info = info_in_any_memory();
    OK(lapilli_potrf(queue, uplo, a.view, info));
    expect_info(info, NULL);
    expect_factor(a.values, result(a));
}

TEST(potrf_is_backward_stable, ANYWHERE)
{
    while (next_trial(100))
        check_potrf(draw_size("n"));
}

TEST(potrf_is_backward_stable_across_panels, ANYWHERE)
{
    while (next_trial(12))
        check_potrf(draw_order_with_panels());
}

TEST(cholesky_gives_a_clean_factor_or_else_nan, ANYWHERE)
{
    while (next_trial(32)) {
        const int64_t n = draw_size("n"), row = draw_below(n), bad = draw_below(2 * trial.batch);
        const lapilli_uplo uplo = draw_uplo();
        const dense values = positive_definite(draw_character(), uplo, n, trial.batch);
        if (bad < trial.batch)
            *at(values, row, row, bad) *= -1;
        operand a = in_any_layout(values), factor = blank_matrix(n, n);
        int32_t *info = info_in_any_memory();
        OK(lapilli_cholesky(queue, uplo, a.view, factor.view, info));
        expect_info(info, bad < trial.batch ? only_member(bad, (int32_t)row + 1) : NULL);
        expect_untouched(a);
        const dense found = result(factor);
        for (int64_t k = 0; k < trial.batch; k++)
            if (k == bad)
                expect_all_nan(member(found, k));
            else
                expect_clean_factor(member(values, k), member(found, k));
    }
}

static void check_posv(int64_t n, int64_t count)
{
    lapilli_uplo uplo = draw_uplo();
    operand a = in_any_layout(positive_definite(draw_character(), uplo, n, trial.batch));
    operand b = in_any_layout(right_hand_sides(a.values, count));
    int32_t *info = info_in_any_memory();
    OK(lapilli_posv(queue, uplo, a.view, b.view, info));
    expect_info(info, NULL);
    expect_factor(a.values, result(a));
    expect_solution(a.values, result(b), b.values);
}

TEST(posv_is_backward_stable, ANYWHERE)
{
    while (next_trial(60)) {
        int64_t n = draw_size("n");
        check_posv(n, draw_right_hand_sides());
    }
}

TEST(posv_is_backward_stable_across_panels, ANYWHERE)
{
    while (next_trial(4)) {
        int64_t n = draw_order_with_panels();
        check_posv(n, one_in(2) ? 1 : 2 + draw_below(40));
    }
}

TEST(potrf_takes_the_diagonal_as_real, ANYWHERE)
{
    while (next_trial(8)) {
        trial.type = is_single(trial.type) ? LAPILLI_COMPLEX_FLOAT : LAPILLI_COMPLEX_DOUBLE;
        int64_t n = draw_size("n");
        lapilli_uplo uplo = draw_uplo();
        dense clean = positive_definite(RANDOM, uplo, n, trial.batch), soiled = duplicate(clean);
        FOR_EACH_ENTRY (soiled, i, j, k)
            *at(soiled, i, j, k) += i == j ? 100 * I : 0;
        operand a = in_any_layout(soiled);
        OK(lapilli_potrf(queue, uplo, a.view, NULL));
        expect_factor(clean, result(a));
    }
}

/* A starts with [[1, 1], [1, 2]], with rows and columns scaled to the two ends of the range. */
TEST(potrf_takes_a_subnormal_pivot_beside_a_huge_one, ANYWHERE)
{
    while (next_case(8)) {
        const int low = is_single(trial.type) ? -70 : -520, high = is_single(trial.type) ? 63 : 511;
        const int64_t n = trial.index < 4 ? 2 : 40;
        trial.batch = trial.index < 4 ? 1 : 4;
        const dense l = filled(n, n, trial.batch, 0);
        FOR_EACH_ENTRY (l, i, j, k)
            if (i == j || (i == 1 && j == 0))
                *at(l, i, j, k) = ldexp(1, i == 0 ? low : high);
        operand a = on_device(stored_as(LAPILLI_LOWER, product(l, adjoint(l))));
        OK(lapilli_potrf(queue, LAPILLI_LOWER, a.view, NULL));
        expect_near(result(a), l, l);
    }
}

/* L is the identity but for two columns, whose pivots are subnormal. */
TEST(potrf_takes_subnormal_pivots_across_tiles, ANYWHERE)
{
    while (next_type()) {
        const int64_t n = 200;
        const int low = is_single(trial.type) ? -70 : -520;
        const dense l = identity(n);
        *at(l, 11, 11, 0) = *at(l, 133, 133, 0) = ldexp(1, low);
        for (int64_t i = 12; i < n; i++)
            if (i != 133)
                *at(l, i, i < 133 ? 11 : 133, 0) = 0.25;
        operand a = on_device(stored_as(LAPILLI_LOWER, product(l, adjoint(l))));
        OK(lapilli_potrf(queue, LAPILLI_LOWER, a.view, NULL));
        expect_factor(a.values, result(a));
    }
}

TEST(potrs_solves_with_lapacks_factor, ANYWHERE)
{
    while (next_trial(48)) {
        int64_t n = draw_size("n");
        lapilli_uplo uplo = draw_uplo();
        character kind = draw_character();
        dense a = positive_definite(kind, uplo, n, draw_input_batch());
        operand factor = in_any_layout(lapack_cholesky(a));
        operand b = in_any_layout(right_hand_sides(a, draw_right_hand_sides()));
        OK(lapilli_potrs(queue, uplo, factor.view, b.view));
        expect_solution(a, result(b), b.values);
        expect_untouched(factor);
    }
}

TEST(lapack_solves_with_our_factor, ANYWHERE)
{
    while (next_type()) {
        const int n = (int)draw_size("n"), step = 1;
        lapilli_uplo uplo = draw_uplo();
        operand a = place(positive_definite(RANDOM, uplo, n, 1), (layout){.memory = PAGEABLE});
        operand b = place(right_hand_sides(a.values, 1), (layout){.memory = PAGEABLE});
        OK(lapilli_potrf(queue, uplo, a.view, NULL));

        /* The two steps of LAPACK's potrs, on the very array that we wrote. */
        blas_trsv *trsv = OPENBLAS_FOR(trial.type, trsv_, trsv_);
        bool lower = uplo == LAPILLI_LOWER;
        trsv(lower ? "L" : "U", lower ? "N" : "C", "N", &n, a.view.data, &n, b.view.data, &step);
        trsv(lower ? "L" : "U", lower ? "C" : "N", "N", &n, a.view.data, &n, b.view.data, &step);
        expect_solution(a.values, result(b), b.values);
    }
}

/* The simulator takes another order each time, so that a race shows even if its error is small. */
TEST(posv_gives_the_same_bits_again, ANYWHERE)
{
    while (next_trial(4)) {
        int64_t n = trial.index % 2 ? draw_size("n") : draw_order_with_panels();
        lapilli_uplo uplo = draw_uplo();
        operand a = in_any_layout(positive_definite(RANDOM, uplo, n, trial.batch));
        operand b = in_any_layout(right_hand_sides(a.values, trial.index < 2 ? 1 : 9));
        OK(lapilli_posv(queue, uplo, a.view, b.view, NULL));
        dense factor = result(a), x = result(b);
        for (int repeat = 0; repeat < 2; repeat++) {
            refill(&a, a.values);
            refill(&b, b.values);
            OK(lapilli_posv(queue, uplo, a.view, b.view, NULL));
            expect_same_bits(result(a), factor);
            expect_same_bits(result(b), x);
        }
    }
}
