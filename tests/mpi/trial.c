#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct trial trial;

void note_outcome(bool holds, const char *claim, const char *file, int line)
{
    if (!holds && trial.failures++ < 10)
        fprintf(stderr, "%s:%d: %s, round %d, rank %d of %d x %d: not so: %s\n    last error: %s\n",
                file, line, trial.test, trial.round, trial.rank, trial.place.rows, trial.place.cols,
                claim, lapilli_last_error());
}

bool all_were_told(const char *words)
{
    char first[1024];
    snprintf(first, sizeof first, "%s", lapilli_last_error());
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, trial.comm);
    return strstr(first, words) && strcmp(first, lapilli_last_error()) == 0;
}

lapilli_type type_of_round(void)
{
    return (lapilli_type) "DCZS"[trial.round % 4];
}

int64_t draw_size(void)
{
    return draw_below(8) ? 1 + draw_below(trial.largest_order) : draw_below(3);
}

static lapilli_mpi_axis draw_axis(int64_t size, int ranks)
{
    const int64_t block = DRAW(1, 2, 3, 5, 8, 16, size / 2 + 1, size + 1);
    return (lapilli_mpi_axis){size, block, ranks, (int)draw_below(ranks)};
}

lapilli_mpi_matrix draw_layout(dense a)
{
    lapilli_mpi_matrix layout = {.rows = draw_axis(a.rows, trial.place.rows)};
    layout.cols = draw_axis(a.cols, trial.place.cols);
    if (draw_below(2))
        layout.cols.block = layout.rows.block;
    return layout;
}

int64_t list_indices(lapilli_mpi_axis x, int rank, int64_t *indices)
{
    int64_t count = 0;
    for (int64_t i = 0, owner = x.first; i < x.size; i++) {
        if (owner == rank)
            indices[count++] = i;
        if ((i + 1) % x.block == 0)
            owner = (owner + 1) % x.ranks;
    }
    return count;
}

/* ---- Parts ---------------------------------------------------------------------------------- */

enum { FRAME_VALUE = 77, MOST_PARTS = 32 };

static struct framed {
    void *data;
    lapilli_matrix view;
    lapilli_memory memory;
} parts[MOST_PARTS];
static int part_count;

static lapilli_matrix view_of(dense a)
{
    lapilli_matrix view = lapilli_matrix_of(a.entries, a.rows, a.cols, a.rows + !a.rows);
    if (is_real(a.type)) {
        view.type = LAPILLI_DOUBLE;
        view.row_stride *= 2;
        view.col_stride *= 2;
    }
    return view;
}

static dense read_view(lapilli_matrix view)
{
    const dense a = filled(view.type, view.rows, view.cols, 0);
    expect_success(lapilli_copy(lapilli_mpi_grid_queue(trial.grid), view, view_of(a)));
    return a;
}

static void *allocate(lapilli_memory memory, size_t bytes)
{
    lapilli_queue *queue = lapilli_mpi_grid_queue(trial.grid);
    void *data = NULL;
    if (memory == LAPILLI_PAGEABLE)
        return malloc(bytes);
    expect_success(memory == LAPILLI_PINNED ? lapilli_malloc_pinned(queue, &data, bytes)
                                            : lapilli_malloc(queue, &data, bytes));
    return data;
}

static lapilli_mpi_matrix deal_part(dense a, lapilli_mpi_matrix layout, lapilli_memory memory,
                                    bool by_rows, bool conjugated)
{
    int64_t rows[LARGEST_ORDER], cols[LARGEST_ORDER];
    const int64_t m = list_indices(layout.rows, trial.place.row, rows);
    const int64_t n = list_indices(layout.cols, trial.place.col, cols);
    const dense framed = filled(a.type, m + 2, n + 2, FRAME_VALUE);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            AT(framed, i + 1, j + 1) = AT(a, rows[i], cols[j]);

    struct framed *part = parts + part_count++;
    part->memory = memory;
    part->data = allocate(memory, (size_t)((m + 2) * (n + 2)) * lapilli_type_size(a.type));
    lapilli_matrix view = by_rows ? lapilli_row_major(part->data, a.type, m + 2, n + 2, n + 2)
                                  : lapilli_column_major(part->data, a.type, m + 2, n + 2, m + 2);
    view = conjugated ? lapilli_conjugate(view) : view;
    expect_success(lapilli_copy(lapilli_mpi_grid_queue(trial.grid), view_of(framed), view));
    part->view = view;
    layout.local = lapilli_block(view, 1, 1, m, n);
    return layout;
}

lapilli_mpi_matrix deal_as(dense a, lapilli_mpi_matrix layout, lapilli_memory memory, bool by_rows)
{
    return deal_part(a, layout, memory, by_rows, false);
}

/* A number that differs from rank to rank, and keeps their sequences in step. */
static int64_t draw_own(int64_t end)
{
    int64_t own = 0;
    for (int rank = 0; rank < trial.ranks; rank++) {
        const int64_t drawn = draw_below(end);
        own = rank == trial.rank ? drawn : own;
    }
    return own;
}

lapilli_mpi_matrix deal(dense a)
{
    const lapilli_memory memories[] = {LAPILLI_PAGEABLE, LAPILLI_PINNED, LAPILLI_ON_DEVICE,
                                       LAPILLI_ON_DEVICE};
    const int64_t choice = draw_own(64);
    return deal_part(a, draw_layout(a), memories[choice % 4], choice / 4 % 4 == 0, choice < 16);
}

dense collect(lapilli_mpi_matrix a)
{
    int64_t rows[LARGEST_ORDER], cols[LARGEST_ORDER];
    const int64_t m = list_indices(a.rows, trial.place.row, rows);
    const int64_t n = list_indices(a.cols, trial.place.col, cols);
    const dense part = read_view(a.local), all = filled(part.type, a.rows.size, a.cols.size, 0);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            AT(all, rows[i], cols[j]) = AT(part, i, j);
    MPI_Allreduce(MPI_IN_PLACE, all.entries, (int)(2 * all.rows * all.cols), MPI_DOUBLE, MPI_SUM,
                  trial.comm);
    return all;
}

void forget_parts(void)
{
    while (part_count > 0) {
        const struct framed part = parts[--part_count];
        const dense a = read_view(part.view);
        bool frame_is_intact = true;
        FOR_EACH_ENTRY (a, i, j)
            if (i == 0 || j == 0 || i == a.rows - 1 || j == a.cols - 1)
                frame_is_intact &= AT(a, i, j) == FRAME_VALUE;
        expect(frame_is_intact);
        if (part.memory == LAPILLI_PAGEABLE)
            free(part.data);
        else
            expect_success(lapilli_free(lapilli_mpi_grid_queue(trial.grid), part.data));
    }
}

double solution_ratio(dense a, lapilli_mpi_matrix x, dense b)
{
    const dense solution = collect(x);
    return residual_ratio(a, solution, b, one_norm(a) * one_norm(solution));
}

/* ---- Watching messages, through MPI's interface for profilers ------------------------------- */

int device_messages;

static void watch(const void *buffer)
{
    device_messages += trial.on_gpu && lapilli_locate(buffer, NULL) == LAPILLI_ON_DEVICE;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    watch(buffer);
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    watch(buffer);
    return PMPI_Irecv(buffer, count, type, from, tag, comm, request);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    watch(buffer);
    return PMPI_Ibcast(buffer, count, type, root, comm, request);
}

int MPI_Reduce(const void *own, void *result, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm)
{
    watch(own);
    watch(result);
    return PMPI_Reduce(own, result, count, type, op, root, comm);
}
