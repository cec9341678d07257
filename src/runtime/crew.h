/* Threads that share a large job in host memory: the pieces of a copy, which one core cannot move
 * at the speed of a GPU's link, or the members of a batch on the CPU. They last as long as the
 * call, so none is left over at a fork or an exit. */
#ifndef LAPILLI_CREW_H
#define LAPILLI_CREW_H

#include "runtime/call.h"

typedef struct task task;

/* What each thread does: take pieces until none is left. A status is the call's backend's. */
typedef lapilli_status crew_work(task *t, int worker, const void *job);

/* How many threads work on so many bytes. */
int crew_size(call *c, double bytes);

/* Returns when all is done. The calling thread is worker 0, and reports progress. */
void run_crew(call *c, crew_work *work, const void *job, int64_t pieces, double bytes);

/* Lets the CPU backend use the call's threads, for a batch whose largest matrices are given. */
void lend_crew_to_cpu(call *c, matrix largest);

/* Ends the call's threads, if it has any. */
void dismiss_crew(call *c);

/* False once the pieces have run out, or the call has failed. */
bool take_piece(task *t, int worker, int64_t *piece);

#endif
