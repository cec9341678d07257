/* The first failure on a rank, and how all ranks come to have the same. */
#ifndef LAPILLI_MPI_FAILURE_H
#define LAPILLI_MPI_FAILURE_H

#include <lapilli_mpi.h>
#include <stdbool.h>

typedef struct failure {
    lapilli_status status;
    char cause[448];
} failure;

/* These three do nothing after the first failure. */
__attribute__((format(printf, 3, 4))) void fail(failure *f, lapilli_status status,
                                                const char *format, ...);
void keep_status(failure *f, lapilli_status from_lapilli);
void keep_mpi_status(failure *f, int from_mpi);

#define refuse(f, ...) fail(f, LAPILLI_INVALID_ARGUMENT, __VA_ARGS__)

/* An argument that has to be the same on all ranks, such as "a" and ".rows.size". */
typedef struct fact {
    const char *name, *field;
    double value;
} fact;

enum { MOST_FACTS = 32 };

/* Collective. Refuses the first of MOST_FACTS facts that is not as on rank 0. */
void compare_facts(failure *f, MPI_Comm comm, const fact *facts);

/* Collective. Gives every rank the failure of the lowest that has one, and tells if there is none.
 */
bool all_are_well(failure *f, MPI_Comm comm);

/* Ends a public function: makes a failure this thread's latest, and returns the status. */
lapilli_status report(const char *function, const failure *f);

lapilli_status report_null(const char *function, const char *argument);

#endif
