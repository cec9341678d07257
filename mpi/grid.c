#include "grid.h"

#include "failure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool mpi_is_running(void)
{
    int initialized, finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

static void check_communicator(failure *f, MPI_Comm comm)
{
    int joins_two_groups = 0;
    if (!mpi_is_running())
        refuse(f,
               "MPI is not running; call MPI_Init first, in the MPI that Lapilli was built with");
    else if (comm == MPI_COMM_NULL)
        refuse(f, "comm is MPI_COMM_NULL");
    else
        keep_mpi_status(f, MPI_Comm_test_inter(comm, &joins_two_groups));
    if (joins_two_groups)
        refuse(f, "comm is an intercommunicator; merge it first");
}

static void arrange(failure *f, lapilli_mpi_grid *g, int rows, int cols)
{
    int rank, count;
    MPI_Comm_rank(g->all, &rank);
    MPI_Comm_size(g->all, &count);
    const int64_t given = larger(rows, 1) * larger(cols, 1);
    if (rows < 0 || cols < 0 || (rows && cols ? given != count : count % given != 0))
        refuse(f, "rows is %d and cols is %d, which makes no grid of comm's %d ranks", rows, cols,
               count);
    if (g->order != LAPILLI_MPI_BY_ROWS && g->order != LAPILLI_MPI_BY_COLUMNS)
        refuse(f, "order is %d; use LAPILLI_MPI_BY_ROWS or LAPILLI_MPI_BY_COLUMNS", (int)g->order);
    if (f->status)
        return;
    int longer_first[2] = {cols, rows};
    keep_mpi_status(f, MPI_Dims_create(count, 2, longer_first));
    g->ranks[DOWN] = longer_first[1];
    g->ranks[ACROSS] = longer_first[0];
    g->me = place_of(g, rank);
}

/* ---- Devices -------------------------------------------------------------------------------- */

static int rank_on_node(failure *f, MPI_Comm comm)
{
    MPI_Comm node = MPI_COMM_NULL;
    int rank = 0;
    keep_mpi_status(f, MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    if (node != MPI_COMM_NULL) {
        MPI_Comm_rank(node, &rank);
        MPI_Comm_free(&node);
    }
    return rank;
}

static void open_queues(failure *f, lapilli_mpi_grid *g, const char *devices)
{
    char device[32];
    keep_status(f,
                lapilli_device_for_turn(devices, rank_on_node(f, g->all), device, sizeof device));
    if (!f->status)
        keep_status(f, lapilli_queue_create(&g->queue, device));
    if (f->status)
        return;
    g->on_gpu = strcmp(device, "cpu") != 0;
    keep_status(f, lapilli_queue_create(&g->bulk, device));
    keep_status(f, lapilli_queue_create_urgent(&g->urgent, device));
    keep_status(f, lapilli_event_create(&g->handover, g->queue));
    for (int k = 0; k < MOST_UPDATES; k++)
        keep_status(f, lapilli_event_create(g->updated + k, g->queue));
}

/* ---- Making and destroying ------------------------------------------------------------------ */

static void connect_ranks(failure *f, lapilli_mpi_grid *g)
{
    for (direction d = DOWN; d <= ACROSS; d++)
        keep_mpi_status(f, MPI_Comm_split(g->all, g->me.at[other(d)], g->me.at[d], g->line + d));
    int on_gpus = g->on_gpu;
    keep_mpi_status(f, MPI_Allreduce(MPI_IN_PLACE, &on_gpus, 1, MPI_INT, MPI_MIN, g->all));
    g->all_on_gpus = on_gpus;
}

static void release(failure *f, lapilli_mpi_grid *g)
{
    keep_status(f, lapilli_free(g->queue, g->pinned));
    keep_status(f, lapilli_event_destroy(g->handover));
    for (int k = 0; k < MOST_UPDATES; k++)
        keep_status(f, lapilli_event_destroy(g->updated[k]));
    keep_status(f, lapilli_queue_destroy(g->urgent));
    keep_status(f, lapilli_queue_destroy(g->bulk));
    keep_status(f, lapilli_queue_destroy(g->queue));
    MPI_Comm comms[] = {g->line[DOWN], g->line[ACROSS], g->all};
    for (int k = 0; k < 3 && mpi_is_running(); k++)
        if (comms[k] != MPI_COMM_NULL)
            keep_mpi_status(f, MPI_Comm_free(comms + k));
}

lapilli_status lapilli_mpi_grid_create(lapilli_mpi_grid **grid, MPI_Comm comm, int rows, int cols,
                                       lapilli_mpi_order order, const char *device)
{
    failure f = {0};
    lapilli_mpi_grid g = {.line = {MPI_COMM_NULL, MPI_COMM_NULL}, .order = order};
    if (grid)
        *grid = NULL;
    check_communicator(&f, comm);
    if (!f.status)
        keep_mpi_status(&f, MPI_Comm_dup(comm, &g.all));
    if (f.status)
        return report(__func__, &f);

    lapilli_mpi_grid *made = grid ? malloc(sizeof *made) : NULL;
    if (!grid)
        refuse(&f, "grid is NULL");
    if (!made)
        fail(&f, LAPILLI_OUT_OF_MEMORY, "the host is out of memory");
    arrange(&f, &g, rows, cols);
    compare_facts(&f, g.all,
                  (fact[MOST_FACTS]){{"rows", "", rows}, {"cols", "", cols}, {"order", "", order}});
    open_queues(&f, &g, device);
    if (all_are_well(&f, g.all))
        connect_ranks(&f, &g);
    if (made && !f.status) {
        *made = g;
        *grid = made;
    } else {
        release(&f, &g);
        free(made);
    }
    return report(__func__, &f);
}

lapilli_status lapilli_mpi_grid_destroy(lapilli_mpi_grid *grid)
{
    failure f = {0};
    if (grid)
        release(&f, grid);
    free(grid);
    return report(__func__, &f);
}

/* ---- Settings ------------------------------------------------------------------------------- */

lapilli_mpi_place lapilli_mpi_grid_place(const lapilli_mpi_grid *g)
{
    return g ? (lapilli_mpi_place){g->ranks[DOWN], g->ranks[ACROSS], g->me.at[DOWN],
                                   g->me.at[ACROSS]}
             : (lapilli_mpi_place){0};
}

lapilli_queue *lapilli_mpi_grid_queue(const lapilli_mpi_grid *grid)
{
    return grid ? grid->queue : NULL;
}

lapilli_status lapilli_mpi_grid_set_cuda_aware(lapilli_mpi_grid *grid, int is_aware)
{
    if (!grid)
        return report_null(__func__, "grid");
    failure f = {0};
    if (is_aware)
        keep_status(&f, lapilli_queue_make_current(grid->queue));
    if (!f.status)
        grid->cuda_aware = is_aware;
    return report(__func__, &f);
}

lapilli_status lapilli_mpi_grid_set_panel_width(lapilli_mpi_grid *grid, int64_t columns)
{
    if (!grid)
        return report_null(__func__, "grid");
    failure f = {0};
    if (columns < 0)
        refuse(&f, "columns is %" PRId64 "; it cannot be negative", columns);
    else
        grid->panel_width = columns;
    return report(__func__, &f);
}

size_t lapilli_mpi_grid_last_scratch(const lapilli_mpi_grid *grid)
{
    return grid ? grid->last_scratch : 0;
}
