/* What a device provides for Hermitian eigenproblems. */
#ifndef LAPILLI_HERMITIAN_OPERATIONS_H
#define LAPILLI_HERMITIAN_OPERATIONS_H

#include "device/device.h"

/* With vectors, a larger order would overflow LAPACK's 32-bit index of its workspace. */
enum { CPU_HEEV_ORDER = 32000 };

typedef struct hermitian_gpu_operations {
    /* As LAPACK's, on a whole A that one block can hold. `diagonals` is as in hb2st. */
    lapilli_status (*hetrd)(device_stream *, matrix a, matrix tau, matrix diagonals);
    /* The same across blocks of up to so many threads, which must all run at once. `work` has the
     * room of A and one more column. */
    int64_t (*hetrd_blocks)(matrix a, int threads);
    lapilli_status (*hetrd_by_slices)(device_stream *, matrix a, matrix tau, matrix diagonals,
                                      int threads, void *work);
} hermitian_gpu_operations;

typedef struct hermitian_operations {
    /* It takes A whole, and overwrites it with the vectors. `spread` is that of its ordering. */
    size_t (*work_bytes)(matrix a, bool with_vectors);
    lapilli_status (*heev)(device_stream *, matrix a, const int32_t *spread, bool with_vectors,
                           matrix values, int32_t *info, void *work);

    const hermitian_gpu_operations *gpu;
} hermitian_operations;

#endif
