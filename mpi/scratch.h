/* A call's memory, all of which is taken before its first write. */
#ifndef LAPILLI_MPI_SCRATCH_H
#define LAPILLI_MPI_SCRATCH_H

#include "call.h"

/* Also gives the host parts that fit a place on the GPU. */
void take_scratch(call *c, int64_t order, needs extra);

/* Waits for the urgent queue. */
void return_scratch(call *c);

/* The most that `in_buffer` adds to the length of a row or a column. */
enum { MOST_PADDING = 32 };

/* A matrix with these axes in one of the call's buffers. */
spread in_buffer(const call *c, void *buffer, axis rows, axis cols, bool by_rows);

/* The most rows or columns that any rank has of any panel. */
int64_t longest_side(const call *c);

#endif
