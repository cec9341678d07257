/* Times and checks one problem, and its peer. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "peer.h"

typedef struct tester {
    lapilli_queue *queue; /* the device under test */
    lapilli_queue *host;  /* for operands in host memory */
    const peer *gpu_peer; /* NULL unless the device is a real GPU */
    bool with_peer;
    bool peer_once;          /* its first run counts, and is its only one */
    int repeats;             /* 0 lets the length of a call decide */
    double patience_seconds; /* after which no further run of a call is started */
    int64_t checked_members; /* of a batch; 0 for all */
} tester;

typedef struct measurement {
    enum { PASSED, FAILED, SKIPPED } verdict;
    char remark[512]; /* why it was skipped, or what went wrong */
    double seconds, residual;
    double scratch; /* as a share of the largest operand */
    bool has_peak;
    double peak_bytes; /* on any one device */
    double kept_bytes; /* what did not come back afterwards: kernels and cuBLAS's handles */
    const char *peer;  /* NULL if none was timed */
    double peer_seconds;
} measurement;

tester tester_open(const char *device);
void tester_close(const tester *t);

/* With `only_peer` not NULL, no peer of another name is timed. */
measurement measure(const tester *t, const problem *p, const char *only_peer);

/* The outcomes of a problem that was not started, and of a call that failed just now. */
measurement too_large(double need, const lapilli_queue *home, double room);
measurement failed_call(lapilli_status status);

#endif
