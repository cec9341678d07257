/* Another library, which we are timed against and checked by. Its matrices are column-major. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "problem.h"

/* A matrix in a product, and how its entries are to be read. */
typedef struct factor {
    enum { GENERAL, TRIANGULAR, UNIT_TRIANGULAR, INVERSE_TRIANGULAR, HERMITIAN } structure;
    lapilli_uplo uplo;
    lapilli_matrix stored;
    bool transposed, conjugated;
} factor;

typedef void peer_step(const problem *p, operands x);

/* One way to do a routine's work. Where a peer has several, the fastest counts. */
typedef struct peer_routine {
    const char *routine;
    const char *library;
    enum {
        SINGLE,         /* takes one matrix, and is no serious way to do a batch */
        SINGLE_32,      /* the same, but counts elements in 32 bits */
        TALL_32,        /* as SINGLE_32, and takes no wide matrix */
        LOOP,           /* takes one matrix, and is called for each member */
        BATCH,          /* takes a batch of more than one */
        BATCH_NO_RANGE, /* the same, but computes every eigenvalue */
        ALL_CORES       /* takes one matrix or a batch, and is a GPU's peer too for a batch */
    } takes;
    peer_step *prepare; /* optional, and not timed */
    peer_step *run;
    /* Moves the whole batch's results to where the library leaves them. Optional, and not timed. */
    peer_step *collect;
} peer_routine;

typedef struct peer {
    const peer_routine *routines; /* ends with an entry that has no routine */
    void (*wait)(void);           /* NULL where calls finish before they return */
    /* y = A x, for host vectors of A's type. A is not conjugated, nor transposed if Hermitian. */
    void (*multiply)(factor a, const void *x, void *y);
    /* x = Q x, for a host vector and the Q that geqrf left as reflectors. */
    void (*reflect)(lapilli_matrix reflectors, lapilli_matrix tau, void *x);
    /* Of numbers on the peer's device. */
    double (*sum_of_squares)(const double *x, int64_t count);
    /* Fills a real column of even length with independent numbers of mean 0 and variance 1/3.
     * NULL where the host may as well draw them. */
    void (*draw)(lapilli_matrix column, uint64_t seed);
    bool is_reentrant; /* it works on the host, and a check may call it from every core at once */
} peer;

/* OpenBLAS, on host memory. */
extern const peer lapack_peer;

/* Plain loops on host memory, for checking batches of small matrices. It has no routines. */
extern const peer plain_peer;

double host_sum_of_squares(const double *x, int64_t count);

/* cuSOLVER and cuBLAS on the queue's stream; NULL unless the queue's device is a real GPU. */
const peer *cuda_peer_open(lapilli_queue *queue);
void cuda_peer_close(void);

/* What the driver says is free on a GPU. Only for use while that peer is open. */
size_t cuda_free_memory(int device);

/* A stride means nothing where there is a single column, but BLAS checks it all the same. */
static inline int64_t leading_dimension(lapilli_matrix a)
{
    return a.cols == 1 ? a.rows : a.col_stride;
}

/* The address of 1, as a real or a complex number of the type's precision. */
static inline const void *one(lapilli_type type)
{
    static _Alignas(16) const float in_single[2] = {1, 0};
    static _Alignas(16) const double in_double[2] = {1, 0};
    return is_single(type) ? (const void *)in_single : in_double;
}

/* The address of 0, in any type. */
static inline const void *zero(void)
{
    static _Alignas(16) const double in_any[2];
    return in_any;
}

#endif
