/* Checks that a rank can make alone. Each also notes what has to be the same on the others. */
#ifndef LAPILLI_MPI_ARGUMENTS_H
#define LAPILLI_MPI_ARGUMENTS_H

#include "call.h"

/* Sets *placed, which is empty if the call has failed, and which must last as long as the call. */
void add_matrix(call *c, const char *name, lapilli_mpi_matrix a, access use, spread *placed);

void add_uplo(call *c, lapilli_uplo uplo);
void add_op(call *c, const char *name, lapilli_op op);

/* It comes after the matrices. */
void add_scalar(call *c, const char *name, lapilli_scalar value);

/* `what` names the two, as in "the rows of b and of a". */
void check_same_size(call *c, const char *what, axis x, axis y);

void check_on_host(call *c, const char *name, const int32_t *array);

/* Whether there is one decides the status, so all ranks have one or none. */
void add_info(call *c, const int32_t *info);

/* For the pivots of the rows `pivoted`. Their values are checked if the call reads them. */
void check_pivots(call *c, const int32_t *pivots, axis pivoted, access use);

#endif
