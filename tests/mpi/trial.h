/* The grid under test, and the dealing of matrices to it. A failed expectation does not end its
 * test, since the other ranks would be left waiting. */
#ifndef LAPILLI_TEST_MPI_TRIAL_H
#define LAPILLI_TEST_MPI_TRIAL_H

#include "dense.h"

#include <lapilli_mpi.h>

extern struct trial {
    const char *test;
    int round, failures;
    int64_t largest_order;
    MPI_Comm comm;
    int rank, ranks;
    lapilli_mpi_order order;
    lapilli_mpi_grid *grid;
    lapilli_mpi_place place;
    bool on_gpu, is_simulated;
} trial;

void note_outcome(bool holds, const char *claim, const char *file, int line);

#define expect(claim) note_outcome(claim, #claim, __FILE__, __LINE__)
#define expect_success(call) expect((call) == LAPILLI_SUCCESS)
#define expect_small(ratio) expect((ratio) < 30)

/* Also that all ranks have the same message, and that `words` are in it. */
#define expect_failure(call, status, words) expect((call) == (status) && all_were_told(words))
bool all_were_told(const char *words);

/* Rounds take the four types in turn. */
lapilli_type type_of_round(void);

/* Mostly one that no block divides. */
int64_t draw_size(void);

/* Blocks of any shape, from any rank on. Some are so large that ranks own nothing. */
lapilli_mpi_matrix draw_layout(dense a);

/* Gives each rank its part of A, within a frame that is to stay as it is. The part lasts until
 * `forget_parts`. */
lapilli_mpi_matrix deal_as(dense a, lapilli_mpi_matrix layout, lapilli_memory memory, bool by_rows);

/* With a drawn layout, where each rank draws its own memory, storage order and conjugation. */
lapilli_mpi_matrix deal(dense a);

dense collect(lapilli_mpi_matrix a);

/* Checks their frames too. */
void forget_parts(void);

/* The rank's indices, found by dealing them one by one. Gives their count. */
int64_t list_indices(lapilli_mpi_axis x, int rank, int64_t *indices);

enum { LARGEST_ORDER = 1024 };

/* |A X - B| against |A| |X| */
double solution_ratio(dense a, lapilli_mpi_matrix x, dense b);

/* The messages that have left from device memory, or gone to it. */
extern int device_messages;

#endif
