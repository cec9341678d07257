/* The part of ScaLAPACK that the MPI tester and tests call. It comes without a header. */
#ifndef LAPILLI_BENCH_SCALAPACK_H
#define LAPILLI_BENCH_SCALAPACK_H

#include <lapilli_mpi.h>

int Csys2blacs_handle(MPI_Comm comm);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridexit(int context);

/* Each matrix is followed by the row and the column at which to start, and by its descriptor. */
#define SPREAD void *, const int *, const int *, const int *

typedef void scalapack_potrf(const char *uplo, const int *n, SPREAD, int *info, size_t);
typedef void scalapack_potrs(const char *uplo, const int *n, const int *sides, SPREAD, SPREAD,
                             int *info, size_t);
typedef void scalapack_getrf(const int *m, const int *n, SPREAD, int *pivots, int *info);
typedef void scalapack_getrs(const char *op, const int *n, const int *sides, SPREAD, int *pivots,
                             SPREAD, int *info, size_t);
typedef void scalapack_gesv(const int *n, const int *sides, SPREAD, int *pivots, SPREAD, int *info);

scalapack_potrf pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_;
scalapack_potrs pspotrs_, pdpotrs_, pcpotrs_, pzpotrs_, pdposv_;
scalapack_getrf psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_;
scalapack_getrs psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_;
scalapack_gesv pdgesv_;

#undef SPREAD

/* The routine for an element type: SCALAPACK_FOR(type, potrf_). */
#define SCALAPACK_FOR(type, name)                                                                  \
    ((type) == LAPILLI_FLOAT           ? ps##name                                                  \
     : (type) == LAPILLI_DOUBLE        ? pd##name                                                  \
     : (type) == LAPILLI_COMPLEX_FLOAT ? pc##name                                                  \
                                       : pz##name)

/* A BLACS context like one of our grids, for Cblacs_gridexit to end. */
static inline int blacs_context(MPI_Comm comm, lapilli_mpi_place place, lapilli_mpi_order order)
{
    const int handle = Csys2blacs_handle(comm);
    int context = handle;
    Cblacs_gridinit(&context, (char[]){(char)order, 0}, place.rows, place.cols);
    Cfree_blacs_system_handle(handle);
    return context;
}

typedef struct descriptor {
    int fields[9];
} descriptor;

/* For a part that is stored by columns. */
static inline descriptor descriptor_of(lapilli_mpi_matrix a, int context)
{
    return (descriptor){{1, context, (int)a.rows.size, (int)a.cols.size, (int)a.rows.block,
                         (int)a.cols.block, a.rows.first, a.cols.first, (int)a.local.col_stride}};
}

#endif
