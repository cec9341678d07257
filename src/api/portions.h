/* A batch in host memory goes through the device in portions of consecutive members. While one is
 * worked on, the one before returns and the next arrives.
 *
 * Kernels are chosen by count and layout, and a member must get the same bits wherever it stands.
 * So all portions are worked in copies of one shape, even of operands that are on the device, and
 * the last is filled up with repeats, whose results are dropped. */
#ifndef LAPILLI_PORTIONS_H
#define LAPILLI_PORTIONS_H

#include "api/operand.h"

typedef struct request request;

typedef struct portions {
    int64_t present, count;
    lane in, out;
    size_t mark; /* behind the copies */
} portions;

/* The members to take at a time if there is room, which may be all. It is 0 if the batch cannot go
 * in portions. */
int64_t best_portion(const request *r);

/* Whether an operand is left to the functions below, in a call that goes in portions. */
bool differs_by_portion(const operand *o);

/* Each places the operands of a portion. The second is false once `count` of them have returned. */
void first_portion(request *r, int64_t count);
bool next_portion(request *r);

#endif
