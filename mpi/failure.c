#include "failure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void fail(failure *f, lapilli_status status, const char *format, ...)
{
    if (f->status)
        return;
    f->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->cause, sizeof f->cause, format, arguments);
    va_end(arguments);
}

void keep_status(failure *f, lapilli_status from_lapilli)
{
    if (from_lapilli)
        fail(f, from_lapilli, "%s", lapilli_last_error());
}

void keep_mpi_status(failure *f, int from_mpi)
{
    if (from_mpi == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(from_mpi, text, &length);
    fail(f, LAPILLI_DEVICE_ERROR, "MPI failed: %s", text);
}

void compare_facts(failure *f, MPI_Comm comm, const fact *facts)
{
    double first[MOST_FACTS];
    for (int k = 0; k < MOST_FACTS; k++)
        first[k] = facts[k].value;
    keep_mpi_status(f, MPI_Bcast(first, MOST_FACTS, MPI_DOUBLE, 0, comm));
    for (int k = 0; k < MOST_FACTS && facts[k].name; k++)
        if (facts[k].value != first[k] && !(isnan(facts[k].value) && isnan(first[k])))
            refuse(f, "%s%s is %.17g, but on rank 0 it is %.17g; all ranks must pass the same",
                   facts[k].name, facts[k].field, facts[k].value, first[k]);
}

bool all_are_well(failure *f, MPI_Comm comm)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int lowest = f->status ? rank : ranks;
    keep_mpi_status(f, MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm));
    if (lowest < ranks) {
        failure theirs = *f;
        *f = (failure){0};
        keep_mpi_status(f, MPI_Bcast(&theirs, sizeof theirs, MPI_BYTE, lowest, comm));
        fail(f, theirs.status, "on rank %d, %s", lowest, theirs.cause);
    }
    return !f->status;
}

lapilli_status report(const char *function, const failure *f)
{
    if (!f->status)
        return LAPILLI_SUCCESS;
    char message[sizeof f->cause + 64];
    snprintf(message, sizeof message, "%s: %s", function, f->cause);
    return lapilli_fail(f->status, message);
}

lapilli_status report_null(const char *function, const char *argument)
{
    failure f = {0};
    refuse(&f, "%s is NULL", argument);
    return report(function, &f);
}
