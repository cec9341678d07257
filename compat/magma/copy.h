#ifndef COPY_H
#define COPY_H

#include "call.h"

/* B = A in the order of the call's queue, wherever the two are. It only enqueues, unless one is in
 * pageable memory or on another device than the queue. */
void copy(call *c, lapilli_matrix a, lapilli_matrix b);

#endif
