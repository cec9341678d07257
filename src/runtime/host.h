/* The CPU backend's work on single entries, spread over threads where a view is large. No view is
 * empty, and nothing on a device may be using them. */
#ifndef LAPILLI_HOST_H
#define LAPILLI_HOST_H

#include "runtime/call.h"

void host_copy(lane q, band part, matrix from, matrix to);
void host_fill(lane q, band part, scalar value, matrix a);
void host_find_not_finite(lane q, band part, matrix a, int32_t *info);
void host_exchange_rows(lane q, exchanges pivots, bool backwards, matrix a);

#endif
