/* lapilli-bench-mpi: times a distributed solve and a peer by turns, and checks both results. */
#include "mpi_system.h"
#include "support.h"

#include <float.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LAPILLI_WITH_SCALAPACK
#include "scalapack.h"
#endif

static const char usage[] =
    "usage: mpirun lapilli-bench-mpi [OPTION...] posv|gesv...\n"
    "  -n ORDER     of the matrix, which is in double, with one right-hand side (8192)\n"
    "  -b BLOCK     of the layout (256)\n"
    "  -p ROWS      of the grid (as near a square as can be)\n"
    "  -w COLUMNS   of the widest panel (the library's choice)\n"
    "  -r REPEATS   of which the median counts, after a warm-up on GPUs (3)\n"
    "  -l MIB       the memory limit of each rank (what its device has free)\n"
    "  -H           keep the parts in host memory\n"
    "  -A           MPI is CUDA-aware\n"
    "The peer is ScaLAPACK on CPUs, and the single-device routine on one GPU.\n";

enum { MOST_REPEATS = 99 };

typedef struct options {
    int n, block, rows, width, repeats, limit;
    bool is_on_host, is_cuda_aware;
} options;

/* ---- Solvers -------------------------------------------------------------------------------- */

typedef struct solver {
    const char *name;
    void (*solve)(spread_system s);
    double seconds[MOST_REPEATS], median, error;
} solver;

static void solve_on_grid(spread_system s)
{
    must(s.is_positive ? lapilli_mpi_posv(s.grid, LAPILLI_LOWER, s.a, s.x, NULL)
                       : lapilli_mpi_gesv(s.grid, s.a, s.pivots, s.x, NULL));
}

static void solve_on_one_device(spread_system s)
{
    lapilli_queue *queue = lapilli_mpi_grid_queue(s.grid);
    must(s.is_positive ? lapilli_posv(queue, LAPILLI_LOWER, s.a.local, s.x.local, NULL)
                       : lapilli_gesv(queue, s.a.local, NULL, s.x.local, NULL));
    must(lapilli_queue_sync(queue));
}

#ifdef LAPILLI_WITH_SCALAPACK
static int context;

static void solve_by_scalapack(spread_system s)
{
    const descriptor a = descriptor_of(s.a, context), x = descriptor_of(s.x, context);
    const int n = (int)s.a.rows.size, one = 1;
    int info;
    if (s.is_positive)
        pdposv_("L", &n, &one, s.a.local.data, &one, &one, a.fields, s.x.local.data, &one, &one,
                x.fields, &info, 1);
    else
        pdgesv_(&n, &one, s.a.local.data, &one, &one, a.fields, s.pivots, s.x.local.data, &one,
                &one, x.fields, &info);
    if (info)
        die("ScaLAPACK's info is %d", info);
}
#endif

static solver choose_peer(lapilli_mpi_grid *grid)
{
    const lapilli_mpi_place place = lapilli_mpi_grid_place(grid);
#ifdef LAPILLI_WITH_SCALAPACK
    int all_on_cpus = is_cpu(lapilli_mpi_grid_queue(grid));
    MPI_Allreduce(MPI_IN_PLACE, &all_on_cpus, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (all_on_cpus) {
        context = blacs_context(MPI_COMM_WORLD, place, LAPILLI_MPI_BY_ROWS);
        return (solver){.name = "ScaLAPACK", solve_by_scalapack};
    }
#endif
    return place.rows * place.cols == 1 ? (solver){.name = "one device", solve_on_one_device}
                                        : (solver){0};
}

/* ---- Timing --------------------------------------------------------------------------------- */

static double time_once(const solver *which, spread_system s)
{
    restore_system(s);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = wall_seconds();
    which->solve(s);
    MPI_Barrier(MPI_COMM_WORLD);
    return wall_seconds() - start;
}

static int compare_numbers(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void time_by_turns(solver *solvers, int count, spread_system s, int repeats)
{
    int warm_ups = !is_cpu(lapilli_mpi_grid_queue(s.grid));
    MPI_Allreduce(MPI_IN_PLACE, &warm_ups, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    for (int run = -warm_ups; run < repeats; run++)
        for (solver *which = solvers; which < solvers + count; which++) {
            which->seconds[run < 0 ? 0 : run] = time_once(which, s);
            if (run == repeats - 1) {
                qsort(which->seconds, (size_t)repeats, sizeof(double), compare_numbers);
                which->median = which->seconds[repeats / 2];
                which->error = backward_error(s);
            }
        }
}

static bool is_right(const solver *which, int n)
{
    return which->error <= (16 + 4 * sqrt(n)) * DBL_EPSILON;
}

static bool measure(lapilli_mpi_grid *grid, const char *routine, options o, solver peer)
{
    const spread_system s =
        make_system(grid, strcmp(routine, "posv") == 0, o.is_on_host, o.n, o.block);
    solver both[] = {{.name = "Lapilli", solve_on_grid}, peer};
    time_by_turns(both, peer.name ? 2 : 1, s, o.repeats);
    const bool right = is_right(both, o.n) && is_right(both + 1, o.n);
    const lapilli_mpi_place me = lapilli_mpi_grid_place(grid);
    if (me.row == 0 && me.col == 0) {
        const double flops = (s.is_positive ? 1 : 2) * pow(o.n, 3) / 3;
        printf("%s n %d block %d, %d x %d on %s%s: %.1f ms, %.3g TFLOP/s, scratch %.0f MiB, error "
               "%.1e",
               routine, o.n, o.block, me.rows, me.cols,
               lapilli_queue_device(lapilli_mpi_grid_queue(grid)), o.is_on_host ? " from host" : "",
               1e3 * both->median, 1e-12 * flops / both->median,
               (double)lapilli_mpi_grid_last_scratch(grid) / MIB, both->error);
        if (peer.name)
            printf("; %s %.1f ms, error %.1e; ratio %.2f", peer.name, 1e3 * both[1].median,
                   both[1].error, both->median / both[1].median);
        printf("; %s\n", right ? "ok" : "WRONG");
        fflush(stdout);
    }
    free_system(s);
    return right;
}

/* ---- The command line ----------------------------------------------------------------------- */

static int number_up_to(int letter, long most)
{
    char *end;
    const long number = strtol(optarg, &end, 10);
    if (*end || number < 1 || number > most)
        die("-%c is '%s'; it must be a number from 1 to %ld", letter, optarg, most);
    return (int)number;
}

static options read_options(int count, char **words)
{
    options o = {.n = 8192, .block = 256, .repeats = 3};
    for (int letter; (letter = getopt(count, words, "n:b:p:w:r:l:HA")) != -1;) {
        int *number = letter == 'n'   ? &o.n
                      : letter == 'b' ? &o.block
                      : letter == 'p' ? &o.rows
                      : letter == 'w' ? &o.width
                      : letter == 'r' ? &o.repeats
                      : letter == 'l' ? &o.limit
                                      : NULL;
        if (number)
            *number = number_up_to(letter, letter == 'r' ? MOST_REPEATS : INT32_MAX / 2);
        o.is_on_host |= letter == 'H';
        o.is_cuda_aware |= letter == 'A';
        if (letter == '?')
            die("%s", usage);
    }
    if (optind == count)
        die("%s", usage);
    for (int k = optind; k < count; k++)
        if (strcmp(words[k], "posv") != 0 && strcmp(words[k], "gesv") != 0)
            die("there is no routine '%s'; use posv or gesv", words[k]);
    return o;
}

int main(int count, char **words)
{
    const options o = read_options(count, words);
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    lapilli_mpi_grid *grid;
    must(lapilli_mpi_grid_create(&grid, MPI_COMM_WORLD, o.rows, 0, LAPILLI_MPI_BY_ROWS, NULL));
    must(lapilli_mpi_grid_set_panel_width(grid, o.width));
    must(lapilli_mpi_grid_set_cuda_aware(grid, o.is_cuda_aware));
    must(lapilli_queue_set_memory_limit(lapilli_mpi_grid_queue(grid), o.limit * MIB));
    const solver peer = choose_peer(grid);
    bool all_right = true;
    for (int k = optind; k < count; k++)
        all_right &= measure(grid, words[k], o, peer);
    must(lapilli_mpi_grid_destroy(grid));
    MPI_Finalize();
    return !all_right;
}
