/* cuSOLVER's eigenvalues and singular values, as the steps of a peer_routine. */
#ifndef BENCH_CUDA_SPECTRA_H
#define BENCH_CUDA_SPECTRA_H

#include "peer.h"

peer_step cuda_prepare_heev, cuda_heev, cuda_collect_heev;
peer_step cuda_prepare_batched_heev, cuda_batched_heev;
peer_step cuda_prepare_hegv, cuda_hegv, cuda_collect_hegv;
peer_step cuda_prepare_gesvd, cuda_gesvd, cuda_collect_gesvd;
peer_step cuda_prepare_geev, cuda_geev, cuda_collect_geev;

#endif
