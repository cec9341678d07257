/* From the public axes to ours. */
#ifndef LAPILLI_MPI_LAYOUT_H
#define LAPILLI_MPI_LAYOUT_H

#include "spread.h"

#include <lapilli_mpi.h>

/* A single rank's blocks lie end to end, and so count as one. */
static inline axis axis_from(lapilli_mpi_axis x, direction d, int rank)
{
    const int64_t block = x.ranks == 1 ? ENDLESS_BLOCK : smaller(x.block, ENDLESS_BLOCK);
    return (axis){{0, x.size}, block, d, x.ranks, x.first, rank};
}

#endif
