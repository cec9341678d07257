/* With the real tuning tables, every launch keeps to the shared memory, threads and resident blocks
 * of each generation of cards. No kernel runs, so the sizes can be real too. */
#include "routines.h"

typedef struct extent {
    int64_t rows, cols, batch;
} extent;

/* At each order where the tables turn to other kernels, and one beyond. */
static const extent extents[] = {{1, 1, 500},     {8, 8, 1},       {16, 16, 200},   {20, 20, 200},
                                 {32, 32, 1},     {32, 32, 200},   {33, 33, 200},   {40, 40, 200},
                                 {48, 48, 1},     {49, 49, 66},    {56, 56, 200},   {64, 64, 1},
                                 {64, 64, 200},   {65, 65, 200},   {80, 80, 200},   {112, 112, 200},
                                 {160, 160, 200}, {176, 176, 200}, {192, 192, 200}, {224, 224, 200},
                                 {288, 288, 171}, {512, 512, 171}, {513, 513, 3},   {1100, 1100, 1},
                                 {8300, 8300, 1}, {512, 9, 200},   {512, 170, 200}, {3000, 70, 5},
                                 {20000, 130, 1}, {70000, 40, 1},  {300000, 20, 1}};

/* Its operands grow from a sample's, in which the order is 4. */
static lapilli_status call_at(sample s, extent e, char *memory, size_t bytes_each)
{
    arguments x = s.arguments;
    const routine r = x.routine;
    const bool is_tall = r == GETRF || r == GEQRF || r == GELS || r == GESVD || r == GELSD;
    if (e.rows != e.cols && !is_tall)
        return LAPILLI_SUCCESS;
    for (int i = 0; i < MATRICES && signatures[r].matrices[i]; i++) {
        const lapilli_matrix m = x.m[i];
        const bool is_long =
            i == 0 || (i == 1 && (r == GELS || r == GELSD)) || (i == 2 && r == GESVD);
        const int64_t rows = m.rows == 1 ? 1 : (is_long ? e.rows : e.cols) + m.rows - 4;
        const int64_t cols = m.cols == 1 ? 1 : e.cols;
        x.m[i] = lapilli_batch(
            lapilli_column_major(memory + i * bytes_each, m.type, rows, cols, larger(rows, 1)),
            e.batch, rows * cols);
    }
    char *arrays = memory + MATRICES * bytes_each;
    x.count = e.cols;
    x.info = (int32_t *)arrays;
    x.reals[0] = (double *)(arrays + (1 << 16));
    x.reals[1] = (double *)(arrays + (2 << 16));
    x.pivots = (int32_t *)(arrays + (3 << 16));
    return call(x);
}

static int sweep_routines(void)
{
    const size_t bytes_each = (size_t)1200 << 20;
    void *memory;
    OK(lapilli_queue_create(&queue, NULL));
    OK(lapilli_malloc(queue, &memory, (MATRICES + 1) * bytes_each));
    while (next_case(4 * ROUTINES)) {
        const sample s = new_sample((routine)(trial.index / 4), 4, (layout){0});
        note(", %s", signatures[s.arguments.routine].name);
        for (const extent *e = extents; e < extents + LENGTH(extents); e++) {
            const lapilli_status status = call_at(s, *e, memory, bytes_each);
            if (status)
                note(", %ld x %ld, batch %ld", e->rows, e->cols, e->batch);
            OK(status);
        }
    }
    return 1;
}

TEST(every_launch_keeps_to_the_limits_of_each_generation, ON_SIMULATOR | FRESH_PROCESS | HEAVY)
{
    static const struct {
        const char *capability, *multiprocessors;
    } cards[] = {{"75", "14"}, {"75", "72"}, {"80", "108"}, {"86", "2"},    {"86", "84"},
                 {"90", "2"},  {"90", "16"}, {"90", "132"}, {"100", "148"}, {"120", "170"}};
    setenv("LAPILLI_SIM_WORK", "0", 1);
    setenv("LAPILLI_SIM_MEMORY", "80000000000", 1);
    for (int k = 0; k < LENGTH(cards); k++) {
        note("capability %s with %s multiprocessors\n", cards[k].capability,
             cards[k].multiprocessors);
        setenv("LAPILLI_SIM_CAPABILITY", cards[k].capability, 1);
        setenv("LAPILLI_SIM_MULTIPROCESSORS", cards[k].multiprocessors, 1);
        assert_true(in_child(sweep_routines));
    }
}
