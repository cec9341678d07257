/* Householder reflectors, as geqrf stores them, merged into blocks so that gemm applies them. */
#ifndef LAPILLI_QR_REFLECTORS_H
#define LAPILLI_QR_REFLECTORS_H

#include "core/scratch.h"
#include "linalg/blas/small_batch.h"

/* H(1) H(2) ... = I - V (I + D G)^-1 D V^H, where D = diag(tau), and G is the part of V^H V above
 * the diagonal. Its adjoint has the same form, with conj(D) and the part below. This is LAPACK's
 * recurrence for T as a triangular solve, and it divides by no tau, so any may be zero. */
typedef struct block_reflector {
    matrix v;           /* with its ones and zeros written out */
    matrix tau, scaled; /* D, and D G, which a single reflector does without */
    lapilli_uplo uplo;
} block_reflector;

/* C = X^H V, for matrices in scratch, with its long sums taken in pieces. `longest` is the most
 * rows that X has in any step of the algorithm. */
void inner_products(stream_context q, matrix x, matrix v, int64_t longest, matrix c);

/* Factoring leaves reflectors in the first columns of A. This applies the adjoint of their product
 * to the other columns, and returns it, in scratch. */
block_reflector merge_and_reflect(stream_context q, matrix a, matrix tau);

/* C = H C */
void reflect(stream_context q, block_reflector h, matrix c);

/* C = op(Q) C or C op(Q), where Q is the product of the first tau.rows reflectors. */
void apply_q(stream_context q, lapilli_side side, lapilli_op op, matrix reflectors, matrix tau,
             matrix c);

/* C = Q C or Q^H C by blocks of this width, where the reflectors may be one matrix for all. */
void apply_by_blocks(stream_context q, bool adjoint_of_q, matrix reflectors, matrix tau,
                     int64_t width, matrix c);

/* Replaces A by the first columns of Q. */
void form_q(stream_context q, matrix a, matrix tau);

/* With so few rows, reflectors are applied one by one, however many the columns are. */
static inline bool is_flat(stream_context q, matrix a)
{
    return a.rows < a.cols && a.rows <= batch_tuning_for(q).small_order;
}

#endif
