/* The plain arrays that routines take: pivots, and reals such as norms. As a dense matrix, an array
 * is one column for each member. Guards lie on both sides of it. */
#ifndef ARRAY_H
#define ARRAY_H

#include "dense.h"
#include "trial.h"

typedef struct array {
    void *data;
    dense values; /* what it held at first */
    memory memory;
    bool integers; /* int32_t, or else double */
} array;

memory draw_array_memory(void);

array place_pivots(dense values, memory kind);
array place_reals(dense values, memory kind);

/* For outputs: they hold rubbish, for each member of the trial's batch. */
array blank_pivots(int64_t count, memory kind);
array blank_reals(memory kind);

/* Puts other values in the same place, in queue order. */
void refill_array(array *a, dense values);

/* Pageable memory is read at once, since a routine must have waited for that. */
dense contents(array a);
void expect_array_untouched(array a);

#endif
