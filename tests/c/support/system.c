#include "test.h"

linear_system new_system(int64_t n, int64_t right_hand_side_count, memory kind)
{
    linear_system s;
    s.a = place(positive_definite(RANDOM, LAPILLI_LOWER, n, trial.batch), (layout){.memory = kind});
    s.b = place(right_hand_sides(s.a.values, right_hand_side_count), (layout){.memory = kind});
    return s;
}

void redraw_system(linear_system *s)
{
    refill(&s->a, positive_definite(RANDOM, LAPILLI_LOWER, s->a.values.rows, trial.batch));
    refill(&s->b, right_hand_sides(s->a.values, s->b.values.cols));
}

lapilli_status solve(lapilli_queue *on, linear_system s)
{
    return lapilli_posv(on, LAPILLI_LOWER, s.a.view, s.b.view, NULL);
}

void expect_solved(linear_system s)
{
    expect_solution(s.a.values, result(s.b), s.b.values);
}

void expect_unsolved(linear_system s)
{
    expect_untouched(s.a);
    expect_untouched(s.b);
}

int64_t order_with_inner_streams(void)
{
    return running(ON_HARDWARE) && !small_run() ? 1537 : 401;
}
