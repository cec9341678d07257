/* A queue, and the numerical failures that it keeps for its next sync. */
#ifndef LAPILLI_QUEUE_H
#define LAPILLI_QUEUE_H

#include "runtime/device.h"

struct lapilli_queue {
    device device;
    char device_name[24];
    device_stream *stream;
    device_stream *urgent; /* an inner stream, opened when a routine first needs it */
    size_t memory_limit;   /* 0 for the default */
    size_t last_scratch;
};

/* A public routine, and the meaning of a positive info from it. */
typedef struct routine {
    const char *name;
    lapilli_status outcome;
    const char *before_info, *after_info;
} routine;

/* A call that waits has a slot of its own, so that an earlier failure does not hide its one. */
typedef enum failure_slot { FOR_NEXT_SYNC, FOR_THIS_CALL } failure_slot;

failure *slot_of(lapilli_queue *queue, failure_slot slot);

/* Reports and empties a slot, once the queue's stream has been waited for. */
lapilli_status take_failure(failure *slot);

/* The bytes that a call may take now. */
lapilli_status current_memory_limit(lapilli_queue *queue, size_t *bytes);

#endif
