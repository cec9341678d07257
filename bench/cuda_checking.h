/* What the peer on a GPU does outside the timing: see `peer` for each. */
#ifndef BENCH_CUDA_CHECKING_H
#define BENCH_CUDA_CHECKING_H

#include "peer.h"

void cuda_multiply(factor f, const void *x, void *y);
void cuda_reflect(lapilli_matrix reflectors, lapilli_matrix tau, void *x);
double cuda_sum_of_squares(const double *x, int64_t count);
void cuda_draw(lapilli_matrix column, uint64_t seed);

#endif
