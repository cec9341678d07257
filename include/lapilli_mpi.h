/* Lapilli over MPI: one matrix on many ranks, in ScaLAPACK's two-dimensional block-cyclic layout.
 * The comments in this file are the reference.
 *
 *     lapilli_mpi_grid *grid;
 *     lapilli_mpi_grid_create(&grid, MPI_COMM_WORLD, 2, 3, LAPILLI_MPI_BY_ROWS, NULL);
 *     lapilli_mpi_matrix a = lapilli_mpi_from_descriptor(grid, A, LAPILLI_DOUBLE, desc_a);
 *     lapilli_mpi_matrix b = lapilli_mpi_from_descriptor(grid, B, LAPILLI_DOUBLE, desc_b);
 *     if (lapilli_mpi_posv(grid, LAPILLI_LOWER, a, b, NULL))
 *         fprintf(stderr, "%s\n", lapilli_last_error());
 *     lapilli_mpi_grid_destroy(grid);
 *
 * The program initialises MPI. A grid serves one thread at a time, and only that thread calls MPI.
 */
#ifndef LAPILLI_MPI_H
#define LAPILLI_MPI_H

#include <lapilli.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Grids ---------------------------------------------------------------------------------- */

/* The ranks of a communicator, in rows and columns, each with a queue. */
typedef struct lapilli_mpi_grid lapilli_mpi_grid;

/* How ranks are counted through a grid. The values are BLACS's letters. */
typedef enum lapilli_mpi_order {
    LAPILLI_MPI_BY_ROWS = 'R',
    LAPILLI_MPI_BY_COLUMNS = 'C'
} lapilli_mpi_order;

/* Collective. `rows` times `cols` is the size of `comm`; either or both may be 0, to be chosen as
 * near a square as can be. The ranks of a node take the entries of the list `device` in turn, so a
 * single name serves for all. NULL means $LAPILLI_DEVICE, else the node's usable GPUs, else the
 * CPU. The grid's messages never mix with those of `comm`. On failure *grid is NULL on every rank.
 */
lapilli_status lapilli_mpi_grid_create(lapilli_mpi_grid **grid, MPI_Comm comm, int rows, int cols,
                                       lapilli_mpi_order order, const char *device);

/* Collective, unless MPI has been finalized. It reports as lapilli_queue_destroy does, for this
 * rank alone. NULL is ignored. */
lapilli_status lapilli_mpi_grid_destroy(lapilli_mpi_grid *grid);

/* A grid's shape, and this rank's row and column in it, counted from 0. */
typedef struct lapilli_mpi_place {
    int rows, cols, row, col;
} lapilli_mpi_place;

lapilli_mpi_place lapilli_mpi_grid_place(const lapilli_mpi_grid *grid);

/* This rank's queue, which stays the grid's. A routine starts after the work that it has, and keeps
 * to its memory limit. */
lapilli_queue *lapilli_mpi_grid_queue(const lapilli_mpi_grid *grid);

/* Says whether this rank's MPI can be given device memory. At first it is not, and messages pass
 * through pinned buffers, which the grid keeps for its next routine. Such an MPI needs the rank's
 * GPU to be the thread's current one, so saying yes calls lapilli_queue_make_current. */
lapilli_status lapilli_mpi_grid_set_cuda_aware(lapilli_mpi_grid *grid, int is_aware);

/* Sets the most columns of a panel, which need have nothing to do with the blocks. All ranks set
 * the same. 0 restores the default, which for a square matrix is a sixteenth of the order, up to
 * 2048 on GPUs and 256 on CPUs. */
lapilli_status lapilli_mpi_grid_set_panel_width(lapilli_mpi_grid *grid, int64_t columns);

/* The bytes of this rank's panels, message buffers and copies of host parts in the latest routine.
 */
size_t lapilli_mpi_grid_last_scratch(const lapilli_mpi_grid *grid);

/* ---- Matrices ------------------------------------------------------------------------------- */

/* `size` indices, dealt in blocks to `ranks` rows (or columns) of a grid, from row `first` on. */
typedef struct lapilli_mpi_axis {
    int64_t size, block;
    int ranks, first;
} lapilli_mpi_axis;

/* ScaLAPACK's numroc, indxg2p, indxg2l and indxl2g, with all counted from 0. `rank` is a row (or
 * column) of the grid. Each gives -1 if the axis is not valid, or an argument is out of its range.
 */
int64_t lapilli_mpi_local_size(lapilli_mpi_axis axis, int rank);
int lapilli_mpi_owner(lapilli_mpi_axis axis, int64_t global);
int64_t lapilli_mpi_to_local(lapilli_mpi_axis axis, int64_t global);
int64_t lapilli_mpi_to_global(lapilli_mpi_axis axis, int rank, int64_t local);

/* `local` is this rank's part: a view of one matrix, with any strides, in host memory or on the
 * rank's GPU. It has as many rows and columns as the axes give this rank, which may be none. */
typedef struct lapilli_mpi_matrix {
    lapilli_matrix local;
    lapilli_mpi_axis rows, cols;
    int64_t reserved[2]; /* must be zero */
} lapilli_mpi_matrix;

/* A matrix in square blocks, the first of which is in the grid's row 0 and column 0. Its part is
 * stored by columns, without gaps, and the caller then sets local.data. */
lapilli_mpi_matrix lapilli_mpi_block_cyclic(const lapilli_mpi_grid *grid, lapilli_type type,
                                            int64_t rows, int64_t cols, int64_t block);

/* The matrix that a ScaLAPACK descriptor describes. `grid` stands for its BLACS context. */
lapilli_mpi_matrix lapilli_mpi_from_descriptor(const lapilli_mpi_grid *grid, const void *data,
                                               lapilli_type type, const int descriptor[9]);

/* ---- Routines -------------------------------------------------------------------------------
 *
 * Each does what its namesake in lapilli.h does, and leaves factors and pivots as ScaLAPACK does.
 * The matrices of a call have one type, but their axes need not match in `block` or `first`, and
 * blocks need not be square. The triangle that `uplo` does not name keeps its values, which do not
 * matter.
 *
 * All are collective, and return when the result is there. But for the parts, all ranks pass the
 * same arguments. Every rank then has the same status, message and `info`: a call that is refused
 * on one rank, for its arguments or for memory, is refused on all, and has changed nothing. Only a
 * NULL `grid` cannot be told to the others. A failure of MPI itself goes to the error handler that
 * the communicator had when the grid was made.
 *
 * `info` and `pivots` are in host memory. Where `info` is NULL, as it must be on all ranks or on
 * none, a numerical failure becomes the status. `pivots` has an entry for each row of A's part, and
 * is the same along a row of the grid: the row of A, counted from 1, with which that row was
 * exchanged. Rows beyond the first min(m, n) of A have none.
 *
 * A part in host memory is copied to the rank's GPU for the call, if the memory limit allows. If
 * not, it stays where it is, and passes through the GPU once for each panel.
 */

/* C = alpha op_a(A) op_b(B) + beta C. */
lapilli_status lapilli_mpi_gemm(lapilli_mpi_grid *grid, lapilli_scalar alpha, lapilli_op op_a,
                                lapilli_mpi_matrix a, lapilli_op op_b, lapilli_mpi_matrix b,
                                lapilli_scalar beta, lapilli_mpi_matrix c);

lapilli_status lapilli_mpi_potrf(lapilli_mpi_grid *grid, lapilli_uplo uplo, lapilli_mpi_matrix a,
                                 int32_t *info);
lapilli_status lapilli_mpi_potrs(lapilli_mpi_grid *grid, lapilli_uplo uplo,
                                 lapilli_mpi_matrix factor, lapilli_mpi_matrix b);
lapilli_status lapilli_mpi_posv(lapilli_mpi_grid *grid, lapilli_uplo uplo, lapilli_mpi_matrix a,
                                lapilli_mpi_matrix b, int32_t *info);

/* Pivoting is partial, over the whole column. In gesv, `pivots` may be NULL. */
lapilli_status lapilli_mpi_getrf(lapilli_mpi_grid *grid, lapilli_mpi_matrix a, int32_t *pivots,
                                 int32_t *info);
lapilli_status lapilli_mpi_getrs(lapilli_mpi_grid *grid, lapilli_op op, lapilli_mpi_matrix factors,
                                 const int32_t *pivots, lapilli_mpi_matrix b);
lapilli_status lapilli_mpi_gesv(lapilli_mpi_grid *grid, lapilli_mpi_matrix a, int32_t *pivots,
                                lapilli_mpi_matrix b, int32_t *info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
