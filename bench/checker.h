/* What check.c shares with check_matrices.c. */
#ifndef BENCH_CHECKER_H
#define BENCH_CHECKER_H

#include "check.h"

#include <complex.h>

enum { MAX_VECTORS = 24, MAX_EQUATIONS = 6 };

struct checker {
    const peer *peer;
    lapilli_queue *queue; /* on the device of the operands */
    bool on_host;
    lapilli_type type;
    uint64_t seed;
    int64_t longest;         /* the room that each vector has */
    double complex *vectors; /* MAX_VECTORS of them */
    int vector_count;
    void *x, *y; /* a product's vectors, in its matrix's type */
    /* Each equation keeps a scale of its own, or the larger would hide the other's error. */
    struct equation {
        double difference, size, growth;
    } equations[MAX_EQUATIONS];
    int equation_count;
};

/* Its entries are not set. */
vector new_vector(checker *c, int64_t length);

#endif
