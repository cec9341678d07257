/* Second passes over the matrix that was factored, for what its factors leave in doubt. T is the
 * tall matrix, with its columns scaled as they were then. */
#ifndef LAPILLI_LEAST_SQUARES_REFINEMENT_H
#define LAPILLI_LEAST_SQUARES_REFINEMENT_H

#include "linalg/least_squares/scaled_qr.h"

/* `rescale`, for a matrix that may lie anywhere. */
void load_scaled(stream_context q, located from, scaling s, matrix to);

/* The triangular factor of T with its rows scaled by `s`. Unless `right` is empty, the columns are
 * scaled too, and the result is multiplied by it before it is factored. */
void factor_again(stream_context q, const scaled_qr *f, scaling s, matrix right, matrix r);

/* D -= T X, and H = -T^H R unless R is empty. A T with one member serves all. */
void subtract_products(stream_context q, const scaled_qr *f, matrix x, matrix d, matrix r,
                       matrix h);

#endif
