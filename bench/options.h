/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "problem.h"

enum { MAX_VALUES = 1024 };

/* The values that one parameter sweeps. One that was not given has a single 0, for its default. */
typedef struct sweep {
    int count, position;
    int64_t values[MAX_VALUES];
} sweep;

/* The last varies fastest. */
enum parameter {
    ROUTINE,
    TYPE,
    UPLO,
    SIDE,
    ORDER,
    BATCH_COUNT,
    SIZE_K,
    SIZE_M,
    SIZE_N,
    PARAMETERS
};

typedef struct options {
    sweep sweeps[PARAMETERS];
    bool on_host, once, without_peer, peer_once, values_only;
    double fraction; /* of the eigenvalues; 0 if not given */
    size_t memory_limit;
    size_t batch_bytes; /* 0 if not given, as are the next three */
    double patience_seconds;
    int repeats, checked_members;
    const char *device, *output;
    bool named_cases;
    char **prefixes; /* ends with NULL */
} options;

/* Exits after --help, or with one line about what is wrong. */
void parse_options(options *o, int argc, char **argv);

/* These walk through the combinations of the swept values; false means that there are no more. */
problem current_problem(const options *o);
bool next_problem(options *o);

#endif
