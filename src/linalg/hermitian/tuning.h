/* The crossovers of Hermitian eigenproblems. */
#ifndef LAPILLI_HERMITIAN_TUNING_H
#define LAPILLI_HERMITIAN_TUNING_H

#include "core/call.h"

typedef struct hermitian_tuning {
    int64_t leaf;         /* up to this order, a GPU takes a problem whole */
    int64_t shared_order; /* and up to this, it reaches tridiagonal form in one block */
} hermitian_tuning;

static inline hermitian_tuning hermitian_tuning_for(stream_context q, lapilli_type type)
{
    const bool bulky = type == LAPILLI_COMPLEX_DOUBLE;
    const hermitian_tuning table[] = {
        [HOPPER] = {bulky ? 64 : 80, bulky                   ? 128
                                     : type == LAPILLI_FLOAT ? 256
                                                             : 192},
        [PORTABLE] = {bulky ? 56 : 64, bulky ? 56 : 80},
        [SIMULATED_HOPPER] = {36, 50},
        [SIMULATED_PORTABLE] = {12, 16},
    };
    return table[q.call->tuned_for];
}

#endif
