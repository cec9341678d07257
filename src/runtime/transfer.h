/* Copies between any two views, wherever they lie. */
#ifndef LAPILLI_TRANSFER_H
#define LAPILLI_TRANSFER_H

#include "runtime/call.h"

/* A view and the kind of memory that it is in. A pointer batch with its pointers in host memory
 * counts as PAGEABLE, whatever they point to. */
typedef struct located {
    matrix view;
    memory_kind kind;
} located;

/* The memory of a view that is not empty. One that a CPU queue or another GPU cannot reach, or
 * that runs out of its allocation, fails the call, which names it `name`. */
located locate_view(call *c, const char *name, matrix a);

/* Copies part of a view. The host waits if a side is PAGEABLE. */
void transfer(lane q, band part, located from, located to);

#endif
