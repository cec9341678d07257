/* A system with one right-hand side on a grid. Each entry is a hash of its place, so no rank needs
 * another's part to make or check it. */
#ifndef BENCH_MPI_SYSTEM_H
#define BENCH_MPI_SYSTEM_H

#include <lapilli_mpi.h>
#include <stdbool.h>

typedef struct spread_system {
    lapilli_mpi_grid *grid;
    bool is_positive, is_on_host;
    int64_t *rows;           /* those of this rank */
    lapilli_mpi_matrix a, x; /* for a solver to overwrite */
    lapilli_matrix kept;     /* A's part, as it was made */
    int32_t *pivots;
} spread_system;

spread_system make_system(lapilli_mpi_grid *grid, bool is_positive, bool is_on_host, int64_t n,
                          int64_t block);
void free_system(spread_system s);

/* Puts A and b in place, and waits for that. */
void restore_system(spread_system s);

/* Collective. |b - A x| / (|A| |x| + |b|), in the maximum norm. */
double backward_error(spread_system s);

#endif
