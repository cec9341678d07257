/* The QR factors of the taller of A and A^H, with each column scaled by a power of two, and the
 * steps that use them wherever they lie. */
#ifndef LAPILLI_LEAST_SQUARES_SCALED_QR_H
#define LAPILLI_LEAST_SQUARES_SCALED_QR_H

#include "core/transfer/located.h"
#include "linalg/scaling/operations.h"
#include "linalg/scaling/scaling.h"

typedef struct scaled_qr {
    bool is_wide, is_spoiled;
    located tall;    /* as it was given, unless it is spoiled */
    located factors; /* of `tall`, below `padding` rows of zeros */
    int64_t order, padding;
    matrix tau;
    powers removed; /* from the columns of `tall` */
} scaled_qr;

static inline located rows_in(located a, int64_t begin, int64_t end)
{
    return seen_as(a, row_range(a.view, begin, end));
}

static inline located triangle_of(const scaled_qr *f)
{
    return rows_in(f->factors, 0, f->order);
}

static inline located taller_of(located a)
{
    return a.view.rows < a.view.cols ? seen_as(a, adjoint(a.view)) : a;
}

/* The members of a working matrix as one. */
static inline matrix side_by_side(matrix c)
{
    c.cols *= c.batch;
    c.batch = 1;
    return c;
}

/* `count` doubles for each member of A, as a row. */
matrix carve_doubles(stream_context q, matrix a, int64_t count);

/* A working matrix with the type and batch count of `like`. */
located carve_located(stream_context q, bool in_host_memory, matrix like, int64_t rows,
                      int64_t cols);

/* find_exponents for whole columns, which may be few and long. */
void find_column_exponents(stream_context q, matrix a, scaling s);

/* Fills the factors, which have their place, and tau. */
void factor_scaled(stream_context q, scaled_qr *f, bool out_of_core);

/* `to` = R, with its columns divided by those powers. */
void load_triangle(stream_context q, const scaled_qr *f, powers columns, matrix to);

/* qr_solve, qr_multiply, trsm with R or R^H, and C = A B. */
void solve_by_qr(stream_context q, bool with_adjoint, located factors, matrix tau, located b);
void multiply_by_q(stream_context q, lapilli_op op, const scaled_qr *f, located c);
void solve_with_r(stream_context q, bool with_adjoint, const scaled_qr *f, matrix b);
void multiply(stream_context q, matrix a, located b, located c);

#endif
