/* Eigenvalues and singular values. */
#include "routines.h"

#include <stdlib.h>

/* None of these is shared among devices, so it runs on the current one. */
static void begin_iteration(call *c, workspaces work)
{
    c->ngpu = 1;
    note_query(c, work);
}

/* LAPACK counts the values that did not converge, and Lapilli then gives none. */
static int finish_iteration(call *c, int64_t values, int *info)
{
    if (c->outcome == LAPILLI_NO_CONVERGENCE)
        c->outcome = (int32_t)values;
    return finish(c, info);
}

static bool take_job(call *c, const char *name, magma_vec_t job)
{
    take_option(c, name, job, MagmaNoVec, MagmaVec, MagmaVec, "MagmaNoVec (301) or MagmaVec (302)");
    return job == MagmaVec;
}

static lapilli_matrix take_if(call *c, bool is_wanted, const char *name, void *data, int ld,
                              int rows, int cols)
{
    if (is_wanted)
        return take_matrix(c, name, data, ld, rows, cols);
    skip(c, 2);
    return lapilli_none();
}

static work_sizes heevd_sizes(const call *c, bool has_vectors, double n)
{
    if (!has_vectors)
        return (work_sizes){2 * n + 1, n, 1};
    return (work_sizes){is_complex(c->type) ? 2 * n + n * n : 1 + 6 * n + 2 * n * n,
                        1 + 5 * n + 2 * n * n, 3 + 5 * n};
}

int heevd(call *c, magma_vec_t jobz, magma_uplo_t uplo, int n, void *A, int lda, void *w,
          workspaces work, int *info)
{
    begin_iteration(c, work);
    const bool has_vectors = take_job(c, "jobz", jobz);
    const lapilli_uplo triangle = take_uplo(c, uplo);
    take_size(c, "n", n);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    const lapilli_matrix values = take_vector(c, "w", w, real_type(c->type), n);
    skip(c, c->on_device ? 2 : 0); /* wA and ldwa */
    take_workspaces(c, work, heevd_sizes(c, has_vectors, n));
    if (is_ready(c))
        check(c, lapilli_heev(c->queue, triangle, a, values, has_vectors ? a : lapilli_none(),
                              &c->outcome));
    return finish_iteration(c, n, info);
}

/* ---- General eigenproblems ------------------------------------------------------------------ */

typedef enum component { REAL, IMAGINARY } component;

/* Column j of the real `to` gets one component of column k of the complex, packed `from`. */
static void copy_component(lapilli_matrix from, int64_t k, component which, lapilli_matrix to,
                           int64_t j)
{
    const int64_t source = 2 * k * from.rows + which, target = j * to.col_stride;
    for (int64_t i = 0; i < to.rows; i++)
        if (to.type == LAPILLI_FLOAT)
            ((float *)to.data)[target + i] = ((const float *)from.data)[source + 2 * i];
        else
            ((double *)to.data)[target + i] = ((const double *)from.data)[source + 2 * i];
}

/* The two columns of a conjugate pair get the real and the imaginary part of its first vector. */
static void pack_vectors(lapilli_matrix vectors, lapilli_matrix wi, lapilli_matrix packed)
{
    for (int64_t j = 0; j < packed.cols; j++) {
        const bool is_second =
            (wi.type == LAPILLI_FLOAT ? ((float *)wi.data)[j] : ((double *)wi.data)[j]) < 0;
        copy_component(vectors, j - is_second, is_second ? IMAGINARY : REAL, packed, j);
    }
}

static lapilli_matrix complex_twin(call *c, lapilli_matrix a)
{
    const lapilli_type type =
        a.type == LAPILLI_FLOAT ? LAPILLI_COMPLEX_FLOAT : LAPILLI_COMPLEX_DOUBLE;
    return a.type ? host_matrix(c, type, a.rows, a.cols) : lapilli_none();
}

static void real_geev(call *c, lapilli_matrix a, lapilli_matrix wr, lapilli_matrix wi,
                      lapilli_matrix vl, lapilli_matrix vr)
{
    const lapilli_matrix w = complex_twin(c, wr), left = complex_twin(c, vl),
                         right = complex_twin(c, vr);
    if (TRY(c, lapilli_geev(c->queue, a, w, left, right, &c->outcome))) {
        copy_component(w, 0, REAL, wr, 0);
        copy_component(w, 0, IMAGINARY, wi, 0);
        pack_vectors(left, wi, vl);
        pack_vectors(right, wi, vr);
    }
    free(w.data);
    free(left.data);
    free(right.data);
}

int geev(call *c, magma_vec_t jobvl, magma_vec_t jobvr, int n, void *A, int lda, void *w, void *wi,
         void *VL, int ldvl, void *VR, int ldvr, workspaces work, int *info)
{
    const bool is_real = !is_complex(c->type);
    begin_iteration(c, work);
    const bool has_left = take_job(c, "jobvl", jobvl);
    const bool has_right = take_job(c, "jobvr", jobvr);
    take_size(c, "n", n);
    const lapilli_matrix a = take_matrix(c, "A", A, lda, n, n);
    const lapilli_matrix values = take_vector(c, is_real ? "wr" : "w", w, c->type, n);
    const lapilli_matrix imaginary =
        is_real ? take_vector(c, "wi", wi, c->type, n) : lapilli_none();
    const lapilli_matrix vl = take_if(c, has_left, "VL", VL, ldvl, n, n);
    const lapilli_matrix vr = take_if(c, has_right, "VR", VR, ldvr, n, n);
    take_workspaces(c, work, (work_sizes){.work = 4.0 * n});
    if (!is_ready(c))
        return finish(c, info);
    if (is_real)
        real_geev(c, a, values, imaginary, vl, vr);
    else
        check(c, lapilli_geev(c->queue, a, values, vl, vr, &c->outcome));
    return finish_iteration(c, n, info);
}

/* ---- Singular values ------------------------------------------------------------------------ */

static void take_svd_job(call *c, const char *name, magma_vec_t job)
{
    take_option(
        c, name, job, MagmaAllVec, MagmaOverwriteVec, MagmaNoVec,
        "MagmaNoVec (301), MagmaAllVec (304), MagmaSomeVec (305) or MagmaOverwriteVec (306)");
}

/* Enough for gesvd, and for gesdd with this many arrays of min(m, n) squared. */
static work_sizes svd_sizes(int m, int n, int squares)
{
    const double k = smaller(m, n);
    return (work_sizes){.work = squares * k * k + 10 * k + larger(m, n)};
}

/* What gesvd and gesdd share, which is all after their jobs. */
static int svd(call *c, magma_vec_t jobu, magma_vec_t jobvt, int m, int n, void *A, int lda,
               void *s, void *U, int ldu, void *VT, int ldvt, workspaces work, int squares,
               int *info)
{
    const int k = (int)smaller(m, n);
    begin_iteration(c, work);
    take_size(c, "m", m);
    take_size(c, "n", n);
    lapilli_matrix a = take_matrix(c, "A", A, lda, m, n);
    const lapilli_matrix values = take_vector(c, "s", s, real_type(c->type), k);
    lapilli_matrix u = take_if(c, jobu == MagmaAllVec || jobu == MagmaSomeVec, "U", U, ldu, m,
                               jobu == MagmaAllVec ? m : k);
    lapilli_matrix vh = take_if(c, jobvt == MagmaAllVec || jobvt == MagmaSomeVec, "VT", VT, ldvt,
                                jobvt == MagmaAllVec ? n : k, n);
    take_workspaces(c, work, svd_sizes(m, n, squares));
    if (!is_ready(c))
        return finish(c, info);

    lapilli_matrix spare = lapilli_none();
    if (jobu == MagmaOverwriteVec || jobvt == MagmaOverwriteVec) {
        if (jobu == MagmaOverwriteVec)
            u = lapilli_block(a, 0, 0, m, k);
        else
            vh = lapilli_block(a, 0, 0, k, n);
        spare = host_matrix(c, c->type, m, n);
        TRY(c, lapilli_copy(c->queue, a, spare));
        a = spare;
    }
    TRY(c, lapilli_gesvd(c->queue, a, values, u, vh, &c->outcome));
    free(spare.data);
    return finish_iteration(c, k, info);
}

int gesvd(call *c, magma_vec_t jobu, magma_vec_t jobvt, int m, int n, void *A, int lda, void *s,
          void *U, int ldu, void *VT, int ldvt, workspaces work, int *info)
{
    take_svd_job(c, "jobu", jobu);
    take_svd_job(c, "jobvt", jobvt);
    if (jobu == MagmaOverwriteVec && jobvt == MagmaOverwriteVec)
        refuse(c, "jobvt", "is MagmaOverwriteVec, but A is to take U already");
    return svd(c, jobu, jobvt, m, n, A, lda, s, U, ldu, VT, ldvt, work, 0, info);
}

/* With MagmaOverwriteVec, A takes the vectors that have its shape. */
int gesdd(call *c, magma_vec_t jobz, int m, int n, void *A, int lda, void *s, void *U, int ldu,
          void *VT, int ldvt, workspaces work, int *info)
{
    take_svd_job(c, "jobz", jobz);
    const magma_vec_t square = jobz == MagmaOverwriteVec ? MagmaSomeVec : jobz;
    const int squares =
        jobz == MagmaNoVec ? 0 : (is_complex(c->type) ? 1 : 4) + (jobz == MagmaOverwriteVec);
    return svd(c, m >= n ? jobz : square, m >= n ? square : jobz, m, n, A, lda, s, U, ldu, VT, ldvt,
               work, squares, info);
}
