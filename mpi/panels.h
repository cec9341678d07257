/* How wide panels are, and which rank leads the work on each. Panels are independent of blocks, so
 * that a layout which was chosen for CPUs still gives a GPU deep products. */
#ifndef LAPILLI_MPI_PANELS_H
#define LAPILLI_MPI_PANELS_H

#include "call.h"

int64_t widest_panel(const call *c, int64_t order);

/* The first panel of a factorization of A's columns `rest`. All work within a panel is slow, so it
 * takes no more than one part in `share` of them. */
range first_panel(const call *c, spread a, range rest, int share);

/* Panel number `step` of those with the full width. It is empty if there is none. */
range fixed_panel(const call *c, range all, int64_t step);

/* One of the ranks that own some of `a`. They take turns from step to step. */
place leader_of(spread a, int64_t step);

#endif
