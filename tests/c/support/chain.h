/* A computation of a dozen calls, each of which takes what the ones before have left. */
#ifndef CHAIN_H
#define CHAIN_H

#include "operand.h"

/* With A = G G^H + I, X ends as A^-1 B, and the top of Y as G^H X. */
typedef struct chain {
    operand g, b, a, x, y;
    int32_t *info;
} chain;

chain new_chain(memory kind);
void redraw_chain(chain *c);
lapilli_status run_chain(lapilli_queue *on, chain c); /* asserts nothing */
void expect_chain_done(chain c);

#endif
