/* Holding a stream shows which calls wait, without timing any of them. */
#ifndef HOLD_H
#define HOLD_H

#include "gpu.h"
#include "operand.h"

/* Holds the queue's stream with a kernel, which then writes `from` over `to` unless they are NULL.
 * Warm up whatever is to be called meanwhile: the first load of a kernel may wait.
 * On hardware, $LAPILLI_TEST_SMALL makes it skip the test, which would hang under racecheck. */
gate *hold(lapilli_queue *held, const operand *from, const operand *to);

/* Lets the stream go on. Fails if the kernel gave up first, because the host waited for it. */
void open_gate(gate *g);

#endif
