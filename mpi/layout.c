/* The public helpers for layouts. They have no status, so the routines name what is wrong. */
#include "layout.h"

static bool lies_below(int64_t value, int64_t end)
{
    return value >= 0 && value < end;
}

static bool is_valid(lapilli_mpi_axis x)
{
    return lies_below(x.size, ENDLESS_BLOCK) && x.block > 0 && lies_below(x.first, x.ranks);
}

int64_t lapilli_mpi_local_size(lapilli_mpi_axis x, int rank)
{
    return is_valid(x) && lies_below(rank, x.ranks) ? local_count(axis_from(x, DOWN, rank)) : -1;
}

int lapilli_mpi_owner(lapilli_mpi_axis x, int64_t global)
{
    return is_valid(x) && lies_below(global, x.size) ? owner_of(axis_from(x, DOWN, 0), global) : -1;
}

int64_t lapilli_mpi_to_local(lapilli_mpi_axis x, int64_t global)
{
    const int owner = lapilli_mpi_owner(x, global);
    return owner < 0 ? -1 : local_index(axis_from(x, DOWN, owner), global);
}

int64_t lapilli_mpi_to_global(lapilli_mpi_axis x, int rank, int64_t local)
{
    if (!lies_below(local, lapilli_mpi_local_size(x, rank)))
        return -1;
    return next_own(axis_from(x, DOWN, rank), 0) + local / x.block * x.ranks * x.block +
           local % x.block;
}

lapilli_mpi_matrix lapilli_mpi_block_cyclic(const lapilli_mpi_grid *grid, lapilli_type type,
                                            int64_t rows, int64_t cols, int64_t block)
{
    const lapilli_mpi_place me = lapilli_mpi_grid_place(grid);
    lapilli_mpi_matrix a = {.rows = {rows, block, me.rows, 0}, .cols = {cols, block, me.cols, 0}};
    const int64_t height = lapilli_mpi_local_size(a.rows, me.row);
    a.local = lapilli_column_major(NULL, type, height, lapilli_mpi_local_size(a.cols, me.col),
                                   larger(height, 1));
    return a;
}

lapilli_mpi_matrix lapilli_mpi_from_descriptor(const lapilli_mpi_grid *grid, const void *data,
                                               lapilli_type type, const int descriptor[9])
{
    enum { KIND, CONTEXT, ROWS, COLS, ROW_BLOCK, COL_BLOCK, FIRST_ROW, FIRST_COL, LD };
    enum { DENSE = 1 };
    const int *d = descriptor;
    if (!d || d[KIND] != DENSE)
        return (lapilli_mpi_matrix){.reserved = {1}};
    const lapilli_mpi_place me = lapilli_mpi_grid_place(grid);
    lapilli_mpi_matrix a = {.rows = {d[ROWS], d[ROW_BLOCK], me.rows, d[FIRST_ROW]},
                            .cols = {d[COLS], d[COL_BLOCK], me.cols, d[FIRST_COL]}};
    a.local = lapilli_column_major(data, type, lapilli_mpi_local_size(a.rows, me.row),
                                   lapilli_mpi_local_size(a.cols, me.col), d[LD]);
    return a;
}
