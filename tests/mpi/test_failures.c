#include "tests.h"
#include "trial.h"

#include <math.h>
#include <string.h>

void an_indefinite_minor_is_named(void)
{
    const int64_t n = 1 + draw_below(trial.largest_order), k = draw_below(n);
    const dense a = positive_definite(type_of_round(), n, BALANCED);
    const dense b = general(a.type, n, 2, BALANCED);
    const lapilli_uplo uplo = (lapilli_uplo)DRAW(LAPILLI_LOWER, LAPILLI_UPPER);
    AT(a, k, k) = AT(a, n - 1, n - 1) = -1;
    const lapilli_mpi_matrix factor = deal(a), x = deal(b);
    int32_t info = 0;
    expect_success(lapilli_mpi_posv(trial.grid, uplo, factor, x, &info));
    expect(info == k + 1);
    expect(are_identical(collect(x), b));

    const dense stored = operated(uplo == LAPILLI_LOWER ? LAPILLI_PLAIN : LAPILLI_ADJOINT,
                                  triangle_of(uplo, collect(factor), 0));
    const dense l = filled(a.type, k, k, 0), minor = filled(a.type, k, k, 0);
    FOR_EACH_ENTRY (l, i, j) {
        AT(l, i, j) = AT(stored, i, j);
        AT(minor, i, j) = AT(a, i, j);
    }
    expect_small(residual_ratio(l, operated(LAPILLI_ADJOINT, l), minor, one_norm(minor)));
    if (trial.round == 0)
        expect_failure(lapilli_mpi_potrf(trial.grid, uplo, deal(a), NULL),
                       LAPILLI_NOT_POSITIVE_DEFINITE, "lapilli_mpi_potrf: the leading minor");
}

void nan_and_inf_are_found(void)
{
    const int64_t n = 1 + draw_below(trial.largest_order), i = draw_below(n), j = draw_below(i + 1);
    const dense a = positive_definite(type_of_round(), n, BALANCED);
    const dense b = general(a.type, n, 1, BALANCED);
    AT(a, i, j) = draw_below(2) ? NAN : INFINITY;
    const lapilli_mpi_matrix x = deal(b);
    int32_t info = 0;
    expect_success(lapilli_mpi_posv(trial.grid, LAPILLI_LOWER, deal(a), x, &info));
    expect(info == i + 1);
    const lapilli_op op = (lapilli_op)DRAW(LAPILLI_PLAIN, LAPILLI_TRANSPOSE);
    expect_failure(lapilli_mpi_gesv(trial.grid, deal(operated(op, a)), NULL, x, NULL),
                   LAPILLI_NOT_FINITE, "a holds NaN or Inf");
    expect(are_identical(collect(x), b));
}

/* ---- Refusals ------------------------------------------------------------------------------- */

#define expect_refusal(call, words) expect_failure(call, LAPILLI_INVALID_ARGUMENT, words)

static bool is_last_rank(void)
{
    return trial.rank == trial.ranks - 1;
}

/* Every rank owns at least two rows and two columns. */
static lapilli_mpi_matrix deal_evenly(dense a)
{
    return deal_as(a, lapilli_mpi_block_cyclic(trial.grid, a.type, a.rows, a.cols, 2),
                   LAPILLI_ON_DEVICE, false);
}

/* Passes posv a `bad` that the last rank alone has spoilt. */
#define expect_refusal_after(spoiling, words)                                                      \
    do {                                                                                           \
        lapilli_mpi_matrix bad = x;                                                                \
        if (is_last_rank())                                                                        \
            (spoiling);                                                                            \
        expect_refusal(lapilli_mpi_posv(trial.grid, LAPILLI_LOWER, factor, bad, &info), words);    \
    } while (0)

void one_bad_argument_is_refused_on_all(void)
{
    lapilli_mpi_grid *grid = trial.grid;
    const dense a = positive_definite(LAPILLI_DOUBLE, 7, BALANCED);
    const dense b = general(a.type, 7, 6, BALANCED);
    const lapilli_mpi_matrix factor = deal_evenly(a), x = deal_evenly(b);
    const int banded[9] = {501};
    int32_t info = 9, pivots[7] = {7, 7, 7, 7, 7, 7, 7};

    expect_refusal_after(bad.local.data = NULL, "b.local.data is NULL");
    expect_refusal_after(bad.local.rows--, "but this rank's share is");
    expect_refusal_after(bad.local.col_stride = 1, "b.local.col_stride is 1");
    expect_refusal_after(bad.local.batch = 2, "b.local is a batch");
    expect_refusal_after(bad.local.type = LAPILLI_FLOAT, "b has type 'S', but a has 'D'");
    expect_refusal_after(bad.rows.size = -1, "b.rows.size is -1");
    expect_refusal_after(bad.rows.block = 0, "b.rows.block is 0");
    expect_refusal_after(bad.cols.ranks = 0, "b.cols.ranks is 0, but the grid has");
    expect_refusal_after(bad.cols.first = 3, "b.cols.first is 3");
    expect_refusal_after(bad = factor, "a and b overlap");
    expect_refusal_after((bad = factor, bad.local.offset++), "a and b overlap");
    expect_refusal_after(bad = lapilli_mpi_from_descriptor(grid, NULL, a.type, banded), "type 1");
    expect_refusal(lapilli_mpi_potrf(grid, is_last_rank() ? 'X' : 'L', factor, &info),
                   "uplo is 88");
    expect_refusal(lapilli_mpi_potrf(grid, LAPILLI_LOWER, x, &info), "columns number 7 and 6");
    expect_refusal(lapilli_mpi_getrf(grid, factor, is_last_rank() ? NULL : pivots, &info),
                   "pivots is NULL");
    pivots[1] = is_last_rank() ? 8 : 7;
    expect_refusal(lapilli_mpi_getrs(grid, LAPILLI_PLAIN, factor, pivots, x), "pivots[1] is 8");
    expect_refusal(lapilli_mpi_gemm(grid, 1, 'N', factor, 'T', x, 0, deal_evenly(b)),
                   "op(a)'s columns and op(b)'s rows number 7 and 6");
    expect_refusal(lapilli_mpi_gemm(grid, I, 'N', factor, 'N', deal_evenly(b), 0, x),
                   "alpha is 0+1i, but the matrices are real");
    expect_refusal(lapilli_mpi_potrf(NULL, LAPILLI_LOWER, factor, &info), "grid is NULL");
    if (trial.on_gpu)
        expect_refusal(lapilli_mpi_potrf(grid, LAPILLI_LOWER, factor, x.local.data),
                       "info is in device memory");

    expect(info == 9 && are_identical(collect(factor), a) && are_identical(collect(x), b));
    expect_success(lapilli_mpi_posv(grid, LAPILLI_LOWER, factor, x, NULL));
    expect_small(solution_ratio(a, x, b));
}

void ranks_that_disagree_are_refused(void)
{
    if (trial.ranks == 1)
        return;
    lapilli_mpi_grid *grid = trial.grid;
    const bool odd = is_last_rank();
    const dense a = positive_definite(LAPILLI_DOUBLE, 7, BALANCED);
    const lapilli_mpi_matrix factor = deal_evenly(a), x = deal_evenly(a), y = deal_evenly(a);
    const lapilli_mpi_matrix larger = deal_evenly(positive_definite(a.type, 8, BALANCED));

    expect_refusal(lapilli_mpi_potrf(grid, odd ? 'U' : 'L', factor, NULL), "uplo is 85, but on");
    expect_refusal(lapilli_mpi_potrf(grid, LAPILLI_LOWER, odd ? larger : factor, NULL),
                   "a.rows.size is 8, but on rank 0 it is 7");
    expect_refusal(lapilli_mpi_gemm(grid, odd ? 0 : 1, 'N', x, 'N', y, 0, factor), "alpha is 0");
    const lapilli_status status = odd ? lapilli_mpi_gesv(grid, factor, NULL, x, NULL)
                                      : lapilli_mpi_posv(grid, LAPILLI_LOWER, factor, x, NULL);
    expect(status == LAPILLI_INVALID_ARGUMENT);
    expect(strstr(lapilli_last_error(), "gesv was called, but on rank 0 it was lapilli_mpi_posv"));
    int32_t info;
    expect_refusal(lapilli_mpi_potrf(grid, LAPILLI_LOWER, factor, odd ? NULL : &info),
                   "(info == NULL) is 1, but on rank 0 it is 0");
    lapilli_mpi_grid_set_panel_width(grid, odd ? 3 : 4);
    expect_refusal(lapilli_mpi_potrf(grid, LAPILLI_LOWER, factor, NULL), "the panel width is 3");
    expect(are_identical(collect(factor), a));
}

void bad_grids_are_refused(void)
{
    lapilli_mpi_grid *grid = trial.grid;
    const bool odd = is_last_rank();
    expect_refusal(lapilli_mpi_grid_create(&grid, trial.comm, odd ? 7 : 0, 0, 'R', NULL),
                   "rows is 7 and cols is 0, which makes no grid");
    expect(!grid);
    expect_refusal(lapilli_mpi_grid_create(&grid, trial.comm, 0, 0, odd ? 0 : 'R', NULL),
                   "order is 0");
    expect_refusal(lapilli_mpi_grid_create(&grid, trial.comm, 0, 0, 'R', odd ? "abacus" : NULL),
                   "abacus");
    expect_refusal(lapilli_mpi_grid_create(odd ? NULL : &grid, trial.comm, 0, 0, 'R', NULL),
                   "grid is NULL");
    expect_refusal(lapilli_mpi_grid_create(&grid, MPI_COMM_NULL, 0, 0, 'R', NULL), "comm is");
    expect_refusal(lapilli_mpi_grid_set_panel_width(trial.grid, -1), "columns is -1");
}
