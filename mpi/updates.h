/* Look-ahead. Nearly all of a routine's flops are in updates, which need no message. They are
 * started here, and go on while the host sees to the next panel.
 *
 * A GPU takes them on the bulk queue at once. Where the host would have to wait for an update, as
 * on the CPU, it is put off instead, and done piece by piece whenever a message is awaited. */
#ifndef LAPILLI_MPI_UPDATES_H
#define LAPILLI_MPI_UPDATES_H

#include "call.h"

/* `left` has at least the target's rows, and `right` its columns, dealt in the same way. The update
 * comes after what the urgent queue has now. */
ticket start_update(call *c, update u);

/* Holds the urgent queue until this update, and all before it, are done. 0 stands for none. */
void finish_update(call *c, ticket t);

static inline void finish_updates(call *c)
{
    finish_update(c, c->backlog.started);
}

static inline bool has_backlog(const call *c)
{
    return c->backlog.enqueued < c->backlog.started;
}

/* Does one piece of the oldest update that was put off. */
void work_on_backlog(call *c);

static inline update subtraction(spread left, spread right, spread target)
{
    return (update){-1, left, right, 1, target, false};
}

#endif
