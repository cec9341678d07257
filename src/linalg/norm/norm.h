/* Norms and condition estimates. Results have one entry for each member. */
#ifndef LAPILLI_NORM_H
#define LAPILLI_NORM_H

#include "core/scratch.h"
#include "linalg/norm/operations.h"

/* With LAPILLI_FULL and LAPILLI_NON_UNIT, that of a general matrix. */
void triangular_norm(stream_context q, lapilli_norm norm, lapilli_uplo part, lapilli_diag diag,
                     matrix a, double *result);
void hermitian_norm(stream_context q, lapilli_norm norm, lapilli_uplo uplo, matrix a,
                    double *result);

/* A norm of each column's part, into a row of doubles. A is not empty. */
void norms_of_columns(stream_context q, vector_norm norm, region part, matrix a, matrix norms);

/* The one-norm of a matrix whose columns come some at a time, starting with column `first`. Those
 * of a Hermitian one are its lower triangle's, from row `first` down. */
matrix start_one_norm(stream_context q, matrix a, bool hermitian, double *result);
void add_to_one_norm(stream_context q, matrix table, bool hermitian, matrix columns, int64_t first);
void finish_one_norm(stream_context q, matrix table, double *result);

/* It finds room for the problem's `row_sums`. */
void residual(stream_context q, residual_problem p, double *a_norm);

void check_hermitian(stream_context q, symmetry_check c);

/* A matrix, known by a way to solve with it. */
typedef struct factored {
    void (*solve)(stream_context q, const struct factored *a, bool with_adjoint, matrix x);
    matrix factors;
    lapilli_uplo uplo;
    lapilli_diag diag;
    const void *context; /* whatever else `solve` needs */
} factored;

/* 1 / (|A| |A^-1|), in the one-norm or the infinity-norm. */
void estimate_condition(stream_context q, lapilli_norm norm, const factored *a,
                        const double *a_norm, double *rcond);

/* The same in the one-norm, and in two solves, given A^-1 times a few random columns. Only the
 * signs of their entries count. */
void estimate_from_images(stream_context q, const factored *a, matrix images, const double *a_norm,
                          double *rcond);

/* The results as a batch of 1 x 1 matrices. */
static inline matrix one_for_each(double *results, matrix a)
{
    return lapilli_batch(lapilli_matrix_of(results, 1, 1, 1), a.batch, 1);
}

#endif
