#include "test.h"

gate *hold(lapilli_queue *held, const operand *from, const operand *to)
{
    if (small_run() && running(ON_HARDWARE))
        skip();
    gate *g = trial_memory(PINNED, sizeof *g);
    *g = (gate){0};
    gpu_hold(lapilli_queue_stream(held), g, to ? to->storage : NULL, from ? from->storage : NULL,
             from ? from->bytes : 0);
    return g;
}

void open_gate(gate *g)
{
    g->open = 1;
    if (g->timed_out)
        fail_msg("A call waited for the stream");
}
