/* The library's own test for overlap, apart because its views have other helpers than ours. */
#ifndef LAPILLI_MPI_OVERLAP_H
#define LAPILLI_MPI_OVERLAP_H

#include <lapilli.h>
#include <stdbool.h>

/* Whole parts count, since entries outside a triangle travel with their panel, and come back. */
bool parts_overlap(lapilli_matrix a, lapilli_matrix b);

#endif
