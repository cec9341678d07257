#include "call.h"

#include "panels.h"
#include "scratch.h"

#include <stdio.h>
#include <string.h>

void begin_call(call *c, lapilli_mpi_grid *grid, const char *routine)
{
    *c = (call){.routine = routine, .grid = grid};
    if (!grid) {
        refuse(&c->failure, "grid is NULL");
        return;
    }
    char first[32] = "";
    snprintf(first, sizeof first, "%s", routine);
    keep_mpi_status(&c->failure, MPI_Bcast(first, sizeof first, MPI_CHAR, 0, grid->all));
    if (strcmp(first, routine) != 0)
        refuse(&c->failure, "%s was called, but on rank 0 it was %s", routine, first);
    c->facts[c->fact_count++] = (fact){"the panel width", "", (double)grid->panel_width};
    /* The checks read pivots, which the caller's work may still be writing. */
    keep_status(&c->failure, lapilli_queue_record(grid->queue, grid->handover));
    keep_status(&c->failure, lapilli_event_sync(grid->handover));
}

void hand_over(call *c, lapilli_queue *from, lapilli_queue *to)
{
    keep_status(&c->failure, lapilli_queue_record(from, c->grid->handover));
    keep_status(&c->failure, lapilli_queue_wait(to, c->grid->handover));
}

bool start_work(call *c, int64_t order, needs extra)
{
    lapilli_mpi_grid *g = c->grid;
    if (!g)
        return false;
    compare_facts(&c->failure, g->all, c->facts);
    if (!all_are_well(&c->failure, g->all))
        return false;
    c->width = widest_panel(c, order);
    take_scratch(c, order, extra);
    if (!all_are_well(&c->failure, g->all)) {
        return_scratch(c);
        return false;
    }
    for (operand *o = c->operands; o < c->operands + c->operand_count; o++)
        if (o->copy && o->access & READS)
            RUN(c, urgent, copy, o->given, o->placed->local);
    c->has_started = true;
    return true;
}

void end_work(call *c)
{
    if (!c->has_started)
        return;
    keep_status(&c->failure, lapilli_queue_sync(c->grid->bulk));
    for (operand *o = c->operands; o < c->operands + c->operand_count; o++)
        if (o->copy && o->access & WRITES)
            RUN(c, urgent, copy, o->placed->local, o->given);
    return_scratch(c);
    /* Any other status would promise that nothing has changed. */
    if (!all_are_well(&c->failure, c->grid->all))
        c->failure.status = LAPILLI_DEVICE_ERROR;
}
