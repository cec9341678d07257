/* What every routine promises about graphs, waiting and memory. A plain call says what is right. */
#include "routines.h"

static sample small_sample(layout how)
{
    return new_sample(this_routine(), running(ON_SIMULATOR) ? 20 : 150, how);
}

TEST(each_routine_replays_from_a_graph, ON_GPU)
{
    while (next_routine()) {
        sample s = small_sample((layout){0});
        outcome expected = rehearse(&s);
        gpu_begin_capture(lapilli_queue_stream(queue));
        lapilli_status status = call(s.arguments);
        void *graph = gpu_end_capture(lapilli_queue_stream(queue));
        OK(status);
        expect_sample_untouched(s);
        for (int repeat = 0; repeat < 2; repeat++) {
            gpu_replay(graph, lapilli_queue_stream(queue));
            expect_outcome(s, expected);
            restore_sample(&s);
        }
        gpu_graph_destroy(graph);
    }
}

TEST(each_routine_only_enqueues, ON_GPU)
{
    while (next_routine()) {
        sample s = small_sample((layout){.memory = one_in(4) ? MANAGED : DEVICE});
        outcome expected = rehearse(&s);
        gate *g = hold(queue, NULL, NULL);
        lapilli_status status = call(s.arguments);
        open_gate(g);
        OK(status);
        expect_outcome(s, expected);
    }
}

static void expect_out_of_memory(lapilli_status status, sample s, const char *words)
{
    char all[128];
    snprintf(all, sizeof all, "lapilli_%s %s", signatures[s.arguments.routine].name, words);
    FAILS(status, LAPILLI_OUT_OF_MEMORY, all);
    expect_sample_untouched(s);
}

/* Returns whether the call needed any memory. */
static bool check_memory_limit(layout how)
{
    sample s = small_sample(how);
    OK(lapilli_queue_set_memory_limit(queue, 0));
    outcome expected = rehearse(&s);
    size_t need = lapilli_queue_last_scratch(queue);
    const bool on_host = running(ON_CPU) || how.memory == PAGEABLE;
    if (need > 0 && on_host && signatures[this_routine()].options & STREAMS) {
        OK(call_within(need - 1, s));
        restore_sample(&s);
    } else if (need > 0) {
        char words[64];
        snprintf(words, sizeof words, "limit %zu %zu", need, need - 1);
        OK(lapilli_queue_set_memory_limit(queue, need - 1));
        expect_out_of_memory(call(s.arguments), s, words);
    }
    OK(lapilli_queue_set_memory_limit(queue, need > 0 ? need : 1));
    OK(call(s.arguments));
    expect_outcome(s, expected);
    return need > 0;
}

TEST(each_routine_keeps_to_the_memory_limit_or_changes_nothing, ANYWHERE)
{
    int refused = 0;
    while (next_routine()) {
        check_memory_limit((layout){0});
        refused += check_memory_limit((layout){PAGEABLE, .gap = 1});
    }
    assert_true(refused > ROUTINES / 2);
}

static struct {
    routine routine;
    int64_t order;
    memory memory;
    int allocation;
} attempt;

/* Returns whether the call made that many allocations. */
static int survives_failed_allocation(void)
{
    note(", allocation %d, %s memory", attempt.allocation, memory_name(attempt.memory));
    OK(lapilli_queue_create(&queue, NULL));
    sample s = new_sample(attempt.routine, attempt.order, (layout){.memory = attempt.memory});
    gpu_fail_allocation(attempt.allocation);
    lapilli_status status = call(s.arguments);
    gpu_fail_allocation(0);
    if (status) {
        expect_out_of_memory(status, s, "");
        OK(call(s.arguments));
    }
    outcome found = outcome_of(s);
    restore_sample(&s);
    OK(call(s.arguments));
    expect_outcome(s, found);
    return status != LAPILLI_SUCCESS;
}

/* Each attempt has a process of its own, since the library keeps much of what it once acquired. */
static int count_failures_survived(routine r, int64_t order, memory kind)
{
    attempt.routine = r;
    attempt.order = order;
    attempt.memory = kind;
    for (attempt.allocation = 1; in_child(survives_failed_allocation);)
        attempt.allocation++;
    return attempt.allocation - 1;
}

TEST(each_routine_survives_any_failed_allocation, ON_SIMULATOR | FRESH_PROCESS)
{
    int failures = 0;
    while (next_routine()) {
        failures += count_failures_survived(this_routine(), 20, DEVICE);
        failures += count_failures_survived(this_routine(), 20, PAGEABLE);
    }
    assert_true(failures > ROUTINES);
}

TEST(lu_and_qr_survive_any_failed_allocation_with_inner_streams,
     ON_SIMULATOR | FRESH_PROCESS | HEAVY)
{
    trial.type = LAPILLI_FLOAT;
    assert_true(count_failures_survived(GETRF, 321, DEVICE) > 1);
    assert_true(count_failures_survived(GEQRF, 321, DEVICE) > 1);
}
