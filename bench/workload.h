/* A problem's operands in memory, filled with random numbers. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "peer.h"

typedef struct workload {
    problem problem;
    lapilli_queue *queue; /* owns the memory */
    operands before;      /* never written once filled */
    operands after;       /* what a call is given: the inputs of `before`, and its own outputs */
} workload;

/* The memory that a workload takes, and that of its largest operand. */
double workload_bytes(const problem *p);
double largest_operand_bytes(const problem *p);

/* The same problem always gives the same numbers. `local` is the peer that works on the queue's
 * device, or NULL. */
workload workload_create(lapilli_queue *queue, const peer *local, const problem *p);

/* So many of the members, evenly spaced and ending with the last, in the same memory. */
workload workload_sample(const workload *w, int64_t count);

/* A copy on another queue's device. */
workload workload_clone(lapilli_queue *queue, const workload *w);

/* Gives `to`, in any layout, the matrices that a call on `from` only reads. */
void workload_copy_inputs(const workload *from, const workload *to);

/* Undoes a call, and waits until that is done. */
void workload_restore(const workload *w);

void workload_destroy(const workload *w);

/* The operands of one member of the batch. */
operands member_of(operands x, int64_t index);

#endif
