/* What a grid keeps from call to call. */
#ifndef LAPILLI_MPI_GRID_H
#define LAPILLI_MPI_GRID_H

#include "spread.h"

#include <lapilli_mpi.h>

enum { MOST_UPDATES = 8 };

struct lapilli_mpi_grid {
    MPI_Comm all, line[2]; /* line[DOWN] is this rank's column, ranked by row */
    int ranks[2];
    place me;
    lapilli_mpi_order order;

    /* Updates run on `bulk`. Panels and messages overtake them on `urgent`. */
    lapilli_queue *queue, *bulk, *urgent;
    lapilli_event *handover, *updated[MOST_UPDATES];
    bool on_gpu, all_on_gpus, cuda_aware;

    int64_t panel_width;
    size_t last_scratch;
    void *pinned; /* kept, since pinning takes longer than many a call */
    size_t pinned_bytes;
};

static inline int rank_count(const lapilli_mpi_grid *g)
{
    return g->ranks[DOWN] * g->ranks[ACROSS];
}

static inline int rank_at(const lapilli_mpi_grid *g, place p)
{
    return g->order == LAPILLI_MPI_BY_ROWS ? p.at[DOWN] * g->ranks[ACROSS] + p.at[ACROSS]
                                           : p.at[ACROSS] * g->ranks[DOWN] + p.at[DOWN];
}

static inline place place_of(const lapilli_mpi_grid *g, int rank)
{
    return g->order == LAPILLI_MPI_BY_ROWS
               ? (place){{rank / g->ranks[ACROSS], rank % g->ranks[ACROSS]}}
               : (place){{rank % g->ranks[DOWN], rank / g->ranks[DOWN]}};
}

static inline bool is_me(const lapilli_mpi_grid *g, place p)
{
    return p.at[DOWN] == g->me.at[DOWN] && p.at[ACROSS] == g->me.at[ACROSS];
}

#endif
