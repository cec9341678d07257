/* Each library solves with the other's factors, in the same arrays. */
#include "tests.h"
#include "trial.h"

#include <scalapack.h>

static const int one = 1;

typedef struct shared {
    lapilli_mpi_matrix ours;
    void *data;
    descriptor theirs;
} shared;

#define WHOLE(a) (a).data, &one, &one, (a).theirs.fields

/* ScaLAPACK wants square blocks, and the rows of B where those of A are. */
static shared share(dense a, lapilli_mpi_matrix layout, int context)
{
    layout.cols.size = a.cols;
    layout.cols.block = layout.rows.block;
    const lapilli_mpi_matrix dealt = deal_as(a, layout, LAPILLI_PAGEABLE, false);
    char *data = (char *)dealt.local.data + dealt.local.offset * lapilli_type_size(a.type);
    const descriptor theirs = descriptor_of(dealt, context);
    return (shared){lapilli_mpi_from_descriptor(trial.grid, data, a.type, theirs.fields), data,
                    theirs};
}

void scalapack_shares_cholesky_factors(void)
{
    const int n = 1 + (int)draw_below(trial.largest_order), sides = 3;
    const char uplo = (char)DRAW(LAPILLI_LOWER, LAPILLI_UPPER);
    const dense a = positive_definite(type_of_round(), n, BALANCED);
    const dense b = general(a.type, n, sides, BALANCED);
    const lapilli_mpi_matrix layout = draw_layout(a);
    const int context = blacs_context(trial.comm, trial.place, trial.order);
    int info = -1;

    shared factor = share(a, layout, context), x = share(b, layout, context);
    expect_success(lapilli_mpi_potrf(trial.grid, uplo, factor.ours, NULL));
    SCALAPACK_FOR(a.type, potrs_)(&uplo, &n, &sides, WHOLE(factor), WHOLE(x), &info, 1);
    expect(info == 0);
    expect_small(solution_ratio(a, x.ours, b));

    factor = share(a, layout, context);
    x = share(b, layout, context);
    SCALAPACK_FOR(a.type, potrf_)(&uplo, &n, WHOLE(factor), &info, 1);
    expect_success(lapilli_mpi_potrs(trial.grid, uplo, factor.ours, x.ours));
    expect_small(solution_ratio(a, x.ours, b));
    Cblacs_gridexit(context);
}

void scalapack_shares_lu_factors(void)
{
    const int n = 1 + (int)draw_below(trial.largest_order), sides = 3;
    const char op = (char)DRAW(LAPILLI_PLAIN, LAPILLI_TRANSPOSE, LAPILLI_ADJOINT);
    const dense a = general(type_of_round(), n, n, BALANCED);
    const dense b = general(a.type, n, sides, BALANCED);
    const lapilli_mpi_matrix layout = draw_layout(a);
    const int context = blacs_context(trial.comm, trial.place, trial.order);
    int info = -1, pivots[2 * LARGEST_ORDER + 16] = {0}; /* ScaLAPACK takes a block more */

    shared factors = share(a, layout, context), x = share(b, layout, context);
    expect_success(lapilli_mpi_getrf(trial.grid, factors.ours, pivots, NULL));
    SCALAPACK_FOR(a.type, getrs_)(&op, &n, &sides, WHOLE(factors), pivots, WHOLE(x), &info, 1);
    expect(info == 0);
    expect_small(solution_ratio(operated(op, a), x.ours, b));

    factors = share(a, layout, context);
    x = share(b, layout, context);
    SCALAPACK_FOR(a.type, getrf_)(&n, &n, WHOLE(factors), pivots, &info);
    expect_success(lapilli_mpi_getrs(trial.grid, op, factors.ours, pivots, x.ours));
    expect_small(solution_ratio(operated(op, a), x.ours, b));
    Cblacs_gridexit(context);
}
