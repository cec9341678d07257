/* MAGMA's devices are CUDA's. Where there is no GPU, or $LAPILLI_DEVICE says "cpu", the CPU stands
 * in as device 0. */
#ifndef DEVICE_H
#define DEVICE_H

#include "call.h"

enum { CURRENT = -1 };

/* Makes `device`, which is the call's next argument, the thread's current one. */
void select_device(call *c, int device);

/* These two give NULL after a failure. A NULL stream is the default one. */
lapilli_queue *open_on_stream(call *c, int device, void *stream);
lapilli_queue *open_for_host_matrices(call *c);

bool cpu_stands_in(void);
bool is_on_cpu(const lapilli_queue *queue);
int device_of(const lapilli_queue *queue);

#endif
