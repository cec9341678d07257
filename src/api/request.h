/* A public routine from its arguments to its status. Each reads:
 *
 *     request r;
 *     lane q = begin_request(&r, queue, &this_routine);
 *     add_matrix(&r, "a", &a, ...);     and the other checks
 *     while (next_pass(&r))
 *         algorithm(q, a, ...);
 *     return end_request(&r);
 *
 * Before each pass, the operands that were added are replaced by ones that the device can use:
 * themselves, or copies in scratch, which end_request sends back. */
#ifndef LAPILLI_REQUEST_H
#define LAPILLI_REQUEST_H

#include "runtime/transfer.h"

typedef enum access { UNUSED = 0, READS = 1, WRITES = 2, UPDATES = READS | WRITES } access;

typedef struct operand {
    const char *name;
    located given;
    band part;
    access access;
    matrix *placed;
    bool staged;
    /* A plain array is a column, and `array` is where its user keeps the pointer. */
    matrix column;
    void *array;
} operand;

typedef struct request {
    call call;
    bool begun, capturing, waits;
    operand operands[6];
    int operand_count;
    operand *info;
} request;

lane begin_request(request *r, lapilli_queue *queue, const routine *which);

/* Checks a view, and that it goes with those before it. */
void add_matrix(request *r, const char *name, matrix *a, band part, access access);

/* Arrays come after the matrices. An `info` that is written starts as zeros, and may be NULL. */
void add_info(request *r, int32_t **info, access access);

/* One double for each member. */
void add_numbers(request *r, const char *name, double **numbers, access access);

/* `count` pivots for each member, or for all if `shared`, which name rows up to `rows`. Pivots that
 * are written may be NULL. */
void add_pivots(request *r, exchanges *pivots, const int32_t *with, int64_t count, int64_t rows,
                bool shared, access access);

/* For a routine that touches each entry once: if all operands are in host memory, they stay. */
void stay_on_host_if_there(request *r);

bool next_pass(request *r);

lapilli_status end_request(request *r);

/* A copy, whose views may differ in type and are never staged. */
lapilli_status copy_request(request *r, band part, matrix a, matrix b);

#endif
