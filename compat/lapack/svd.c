/* gesvd and gesdd, which are one algorithm in Lapilli. */
#include "host.h"
#include "library.h"
#include "workspace.h"

/* For U and for V^H: 'A' for all, 'S' for the thin part, 'O' for that in A, or 'N' for none. */
typedef struct jobs {
    int u, vh;
} jobs;

/* Gives min(M, N). */
static int64_t check_matrices(call *c, jobs j)
{
    const int64_t m = check_size(c, M), n = check_size(c, N);
    check_leading(c, LDA, m);
    check_leading(c, LDU, j.u == 'A' || j.u == 'S' ? m : 1);
    check_leading(c, LDVT, j.vh == 'A' ? n : j.vh == 'S' ? smaller(m, n) : 1);
    return smaller(m, n);
}

static matrix place_for(call *c, int job, parameter p, parameter leading, int64_t rows,
                        int64_t cols)
{
    if (job == 'N')
        return lapilli.none();
    return job == 'O' ? borrow_matrix(c, c->symbol->type, rows, cols)
                      : matrix_at(c, p, leading, rows, cols);
}

static lapilli_status decompose(call *c, jobs j, int32_t info_if_not_finite)
{
    const matrix a = rectangular_a(c);
    const int64_t m = a.rows, n = a.cols, k = smaller(m, n);
    if (k == 0)
        return LAPILLI_SUCCESS;
    const matrix u = place_for(c, j.u, U, LDU, m, j.u == 'A' ? m : k);
    const matrix vh = place_for(c, j.vh, VT, LDVT, j.vh == 'A' ? n : k, n);
    if (c->is_starved)
        return LAPILLI_OUT_OF_MEMORY;
    const lapilli_status status =
        lapilli.gesvd(c->queue, a, column_at(c, S, real_type(c), k), u, vh, &c->info);
    if (status)
        return status;

    if (j.u == 'O')
        copy_leading(u, matrix_at(c, A, LDA, m, k));
    if (j.vh == 'O')
        copy_leading(vh, matrix_at(c, A, LDA, k, n));
    if (c->info < 0)
        c->info = c->info == LAPILLI_NOT_FINITE ? info_if_not_finite : 1;
    return LAPILLI_SUCCESS;
}

/* LAPACK's least workspace depends on the path that it chooses. The checks below ask for what
 * every path needs, and so refuse nothing that it accepts. */

static jobs gesvd_jobs(const call *c)
{
    return (jobs){letter(c, JOBU), letter(c, JOBVT)};
}

static void check_gesvd(call *c)
{
    const bool u_takes_a = check_letter(c, JOBU, "ASON") == 'O';
    check_letter(c, JOBVT, u_takes_a ? "ASN" : "ASON");
    const double k = check_matrices(c, gesvd_jobs(c));
    check_workspace(c, LWORK, (is_complex(c) ? 3 : 5) * k);
}

static lapilli_status run_gesvd(call *c)
{
    return decompose(c, gesvd_jobs(c), 1);
}

static jobs gesdd_jobs(const call *c)
{
    const int job = letter(c, JOBZ);
    if (job != 'O')
        return (jobs){job, job};
    return integer(c, M) >= integer(c, N) ? (jobs){'O', 'S'} : (jobs){'S', 'O'};
}

static void check_gesdd(call *c)
{
    const bool vectors = check_letter(c, JOBZ, "ASON") != 'N';
    const double k = check_matrices(c, gesdd_jobs(c));
    check_workspace(c, LWORK, is_complex(c) ? 3 * k : vectors ? 3 * k * k + 7 * k : 8 * k);
}

static lapilli_status run_gesdd(call *c)
{
    return decompose(c, gesdd_jobs(c), -position(c, A));
}

const routine gesvd = {rectangular_volume, SPECTRUM_CROSSOVER, check_gesvd, run_gesvd};
const routine gesdd = {rectangular_volume, SPECTRUM_CROSSOVER, check_gesdd, run_gesdd};
