/* Solving with stored factors. The devices hold some columns of B each, and the factors sweep past
 * them in panels:
 *
 *     sweeps s;
 *     for (start_sweeps(&s, all, factors, b); next_sides(&s);)
 *         sweep_triangle(&s, ...);
 */
#ifndef LAPILLI_SWEEPS_H
#define LAPILLI_SWEEPS_H

#include "outofcore/station.h"

/* A device's columns of B. */
typedef struct sides {
    const station *station;
    span cols;
    matrix b, room;
    feed feed;
    matrix kept; /* all the factors, if it is not empty */
} sides;

typedef struct sweeps {
    stations *all;
    located factors, b;
    int64_t panel, width, done;
    bool kept_are_loaded;
    int count; /* of the devices that hold columns now */
    sides at[MOST_SITES];
} sweeps;

void start_sweeps(sweeps *s, stations *all, located factors, located b);

/* For sweeps that all read one triangle: if there is room, it travels only once. */
void keep_the_triangle(sweeps *s);

/* Stores the columns that are done, and loads the next. False when there are none. */
bool next_sides(sweeps *s);

/* B = alpha T^-1 B in B's first rows, where T is the triangle `uplo` of op(factors), cut square. */
void sweep_triangle(sweeps *s, lapilli_op op, lapilli_uplo uplo, lapilli_diag diag, scalar alpha);

/* Ends a solve whose first half was done on a copy that was `carried`: B = T^-1 carried. */
void substitute_back(stations *all, located upper_triangle, matrix carried, located b);

/* B = op(Q) B, where the stations' `aside` holds tau. */
void sweep_reflectors(sweeps *s, lapilli_op op);

#endif
