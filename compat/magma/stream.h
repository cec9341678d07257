/* MAGMA's queues are ordered with the default stream, and programs count on that when they follow a
 * routine with cudaMemcpy. Lapilli's own streams are not, so these come from CUDA's driver. */
#ifndef STREAM_H
#define STREAM_H

#include "call.h"

typedef struct own_stream {
    void *native;
    int device;
    struct own_stream *next_idle;
} own_stream;

/* `device` is the current one. Gives NULL after a failure. */
own_stream *take_stream(call *c, int device);

/* Keeps it for the next queue. NULL is ignored. */
void return_stream(own_stream *stream);

#endif
