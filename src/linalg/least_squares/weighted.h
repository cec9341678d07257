/* Keeps the digits of the light rows in a tall matrix whose rows differ widely in size. */
#ifndef LAPILLI_LEAST_SQUARES_WEIGHTED_H
#define LAPILLI_LEAST_SQUARES_WEIGHTED_H

#include "linalg/least_squares/rank.h"

/* A, once find_rank has seen it. */
typedef struct judged_qr {
    const scaled_qr *f;
    subspace within;
    verdicts of;
    bool waits;
} judged_qr;

/* Counts the members with even rows as benign too. Gives whether any other may be left. */
bool may_be_weighted(stream_context q, const judged_qr *a);

/* C holds the solutions for B, with 2^removed taken out of each, and below them Q^H times their
 * residuals. Both are improved, unless the member is benign. An A with one member serves all. */
void refine_solutions(stream_context q, const judged_qr *a, located b, powers removed, located c);

/* For the pseudoinverse of a wide A, in a call that waits. Q's first reflectors are left out of the
 * tau that is returned, unless the member is benign, and are then applied to C. */
matrix hold_back_reflectors(stream_context q, const judged_qr *a);
void apply_held_reflectors(stream_context q, const judged_qr *a, matrix c);

#endif
