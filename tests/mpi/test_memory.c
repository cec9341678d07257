#include "tests.h"
#include "trial.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct problem {
    dense a, b;
    lapilli_mpi_matrix factors, x;
} problem;

static problem pose(dense a, int64_t sides, lapilli_memory memory, int64_t panel_width)
{
    const dense b = general(a.type, a.rows, sides, BALANCED);
    const lapilli_mpi_matrix square =
        lapilli_mpi_block_cyclic(trial.grid, a.type, a.rows, a.rows, 8);
    lapilli_mpi_matrix column = square;
    column.cols.size = sides;
    lapilli_mpi_grid_set_panel_width(trial.grid, panel_width);
    return (problem){a, b, deal_as(a, square, memory, false), deal_as(b, column, memory, false)};
}

static lapilli_status solve(problem p)
{
    return lapilli_mpi_gesv(trial.grid, p.factors, NULL, p.x, NULL);
}

static bool is_untouched(problem p)
{
    const dense a = collect(p.factors), b = collect(p.x);
    return are_identical(a, p.a) && are_identical(b, p.b);
}

void scratch_is_a_few_panels(void)
{
    const int64_t n = 96, width = 6;
    const problem p = pose(general(LAPILLI_DOUBLE, n, n, BALANCED), 1, LAPILLI_ON_DEVICE, width);
    expect_success(solve(p));
    expect_small(solution_ratio(p.a, p.x, p.b));
    const double panels =
        (double)lapilli_mpi_grid_last_scratch(trial.grid) / sizeof(double) / (double)(n * width);
    expect(1 < panels && panels < 9);
}

/* A^T A, for a tall A. */
void scratch_does_not_grow_with_the_depth(void)
{
    const int64_t depths[] = {32, 128};
    size_t scratch[2];
    lapilli_mpi_grid_set_panel_width(trial.grid, 32);
    for (int k = 0; k < 2; k++) {
        const dense a = general(LAPILLI_DOUBLE, depths[k], 3, BALANCED);
        const dense c = filled(a.type, 3, 3, 0);
        const lapilli_mpi_matrix tall = deal_as(a, draw_layout(a), LAPILLI_ON_DEVICE, false);
        const lapilli_mpi_matrix gram = deal_as(c, draw_layout(c), LAPILLI_ON_DEVICE, false);
        expect_success(lapilli_mpi_gemm(trial.grid, 1, 'T', tall, 'N', tall, 0, gram));
        expect_small(residual_ratio(operated('T', a), a, collect(gram), one_norm(a) * one_norm(a)));
        scratch[k] = lapilli_mpi_grid_last_scratch(trial.grid);
    }
    expect(scratch[0] == scratch[1]);
}

/* The refusal tells what the call would take, so the matrix needs addresses but no memory. */
void no_rank_takes_room_for_all_of_a_tall_matrix(void)
{
    const size_t rows = 1 << 22, cols = 64, bytes = rows * cols * sizeof(float);
    lapilli_mpi_matrix a = lapilli_mpi_block_cyclic(trial.grid, LAPILLI_FLOAT, rows, cols, 8);
    a.local.data = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int32_t pivots[64];
    lapilli_mpi_grid_set_panel_width(trial.grid, 0);
    lapilli_queue_set_memory_limit(lapilli_mpi_grid_queue(trial.grid), 1);
    expect_failure(lapilli_mpi_getrf(trial.grid, a, pivots, NULL), LAPILLI_OUT_OF_MEMORY, "needs ");
    const char *needs = strstr(lapilli_last_error(), "needs ");
    expect(needs && strtoull(needs + strlen("needs "), NULL, 10) < bytes);
    munmap(a.local.data, bytes);
}

void a_routine_follows_the_queue(void)
{
    const problem p = pose(general(LAPILLI_DOUBLE, 20, 20, BALANCED), 1, LAPILLI_ON_DEVICE, 8);
    problem late = p;
    late.factors = deal_as(filled(p.a.type, 20, 20, 0), p.factors, LAPILLI_ON_DEVICE, false);
    lapilli_queue *queue = lapilli_mpi_grid_queue(trial.grid);
    expect_success(lapilli_copy(queue, p.factors.local, late.factors.local)); /* only enqueues */
    expect_success(solve(late));
    expect_small(solution_ratio(p.a, p.x, p.b));
}

/* The limit leaves as much room again as the panels take. */
static void solve_within_limit(dense a, lapilli_memory memory, lapilli_uplo uplo)
{
    const int64_t width = 4;
    lapilli_queue *queue = lapilli_mpi_grid_queue(trial.grid);
    const problem p = pose(a, width + 1, memory, width);
    const size_t limit = (size_t)(18 * a.rows * width) * sizeof(double);
    lapilli_queue_set_memory_limit(queue, limit);
    expect_success(uplo == LAPILLI_FULL ? solve(p)
                                        : lapilli_mpi_posv(trial.grid, uplo, p.factors, p.x, NULL));
    lapilli_queue_set_memory_limit(queue, 0);
    expect(lapilli_mpi_grid_last_scratch(trial.grid) <
           (size_t)(p.factors.local.rows * p.factors.local.cols) * sizeof(double));
    expect_small(solution_ratio(p.a, p.x, p.b));
}

/* A real card's least limit is more than these matrices. */
void parts_over_the_limit_stay_on_the_host(void)
{
    if (!trial.is_simulated || trial.ranks > 2)
        return;
    const int64_t n = 144;
    const bool is_pinned = trial.place.rows == 1;
    solve_within_limit(general(LAPILLI_DOUBLE, n, n, BALANCED),
                       is_pinned ? LAPILLI_PINNED : LAPILLI_PAGEABLE, LAPILLI_FULL);
    solve_within_limit(positive_definite(LAPILLI_DOUBLE, n, BALANCED),
                       is_pinned ? LAPILLI_PAGEABLE : LAPILLI_PINNED,
                       trial.ranks == 1 ? LAPILLI_UPPER : LAPILLI_LOWER);
}

void one_low_limit_is_refused_on_all(void)
{
    const problem p = pose(general(LAPILLI_DOUBLE, 20, 20, BALANCED), 1, LAPILLI_PAGEABLE, 8);
    lapilli_queue *queue = lapilli_mpi_grid_queue(trial.grid);
    lapilli_queue_set_memory_limit(queue, trial.rank == trial.ranks - 1 ? 1000 : 0);
    expect_failure(solve(p), LAPILLI_OUT_OF_MEMORY, "but the memory limit allows 1000");
    lapilli_queue_set_memory_limit(queue, 0);
    expect(is_untouched(p));
}

/* ---- On the simulated device ---------------------------------------------------------------- */

static void *simulator_function(const char *name)
{
    void *function = dlsym(dlopen(getenv("LAPILLI_GPU_BACKEND"), RTLD_NOW), name);
    if (!function)
        abort();
    return function;
}

/* The first allocations are the call's own. Later ones are made by its steps, part of the way. */
void one_failed_allocation_fails_all(void)
{
    if (!trial.is_simulated)
        return;
    void (*fail_allocation)(int) = simulator_function("sim_fail_allocation");
    int (*live_allocations)(void) = simulator_function("sim_live_allocations");
    const dense a = positive_definite(LAPILLI_DOUBLE, 24, BALANCED);
    expect_success(solve(pose(a, 24, LAPILLI_PAGEABLE, 12)));
    const int live = live_allocations();
    int refused = 0, broken_off = 0;
    for (int kth = 1; kth <= 6; kth++) {
        const problem p = pose(a, 24, LAPILLI_PAGEABLE, 12);
        fail_allocation(trial.rank == trial.ranks - 1 ? kth : 0);
        const lapilli_status status =
            kth % 2 ? solve(p) : lapilli_mpi_posv(trial.grid, LAPILLI_LOWER, p.factors, p.x, NULL);
        fail_allocation(0);
        expect(all_were_told("memory") || !status);
        int extremes[2] = {status, -status};
        MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, trial.comm);
        expect(extremes[0] == -extremes[1]);
        if (extremes[0] == LAPILLI_OUT_OF_MEMORY)
            expect(is_untouched(p));
        if (extremes[0] == LAPILLI_SUCCESS)
            expect_small(solution_ratio(p.a, p.x, p.b));
        refused += status == LAPILLI_OUT_OF_MEMORY;
        broken_off += status == LAPILLI_DEVICE_ERROR;
    }
    expect(refused > 0 && broken_off > 0 && live_allocations() == live);
}

void only_an_aware_mpi_gets_device_memory(void)
{
    const dense a = general(LAPILLI_DOUBLE, 24, 24, BALANCED);
    for (int is_aware = 0; is_aware <= trial.is_simulated; is_aware++) {
        const problem p = pose(a, 1, LAPILLI_ON_DEVICE, 12);
        lapilli_mpi_grid_set_cuda_aware(trial.grid, is_aware);
        device_messages = 0;
        expect_success(solve(p));
        expect((device_messages > 0) == (is_aware && trial.ranks > 1));
        expect_small(solution_ratio(p.a, p.x, p.b));
    }
}

static bool has_device(lapilli_mpi_grid *grid, const char *name)
{
    return grid && strcmp(lapilli_queue_device(lapilli_mpi_grid_queue(grid)), name) == 0;
}

/* GPUs and CPUs can even share a matrix. */
void ranks_take_devices_in_turn(void)
{
    if (!trial.is_simulated)
        return;
    lapilli_mpi_grid *grid, *usual = trial.grid;
    char chosen[64], own[16];
    snprintf(chosen, sizeof chosen, "%s", lapilli_queue_device(lapilli_mpi_grid_queue(usual)));
    snprintf(own, sizeof own, "cuda:%d", trial.rank % 3);
    unsetenv("LAPILLI_DEVICE");
    expect_success(lapilli_mpi_grid_create(&grid, trial.comm, 0, 0, trial.order, NULL));
    setenv("LAPILLI_DEVICE", chosen, 1);
    const lapilli_mpi_place place = lapilli_mpi_grid_place(grid);
    expect(has_device(grid, own) && place.rows == (trial.ranks > 3 ? 2 : 1));
    expect_success(lapilli_mpi_grid_destroy(grid));

    expect_success(lapilli_mpi_grid_create(&trial.grid, trial.comm, trial.place.rows, 0,
                                           trial.order, "cuda:2,cpu"));
    expect(has_device(trial.grid, trial.rank % 2 ? "cpu" : "cuda:2"));
    const problem p = pose(general(LAPILLI_DOUBLE, 30, 30, BALANCED), 1, LAPILLI_ON_DEVICE, 12);
    expect_success(solve(p));
    expect_small(solution_ratio(p.a, p.x, p.b));
    forget_parts();
    expect_success(lapilli_mpi_grid_destroy(trial.grid));
    trial.grid = usual;
}
