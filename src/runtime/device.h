/* From a device's name to its backend. */
#ifndef LAPILLI_DEVICE_H
#define LAPILLI_DEVICE_H

#include "backend/backend.h"

typedef struct device {
    const backend *backend;
    int index;
} device;

/* Follows the rules under "Devices" in lapilli.h. Failures are reported as `function`'s. */
lapilli_status find_device(const char *function, const char *name, device *found);

bool is_cpu(device d);

/* Where memory lies. It never starts CUDA, and asks the driver only if something has loaded it. */
place locate(const void *data);

#endif
