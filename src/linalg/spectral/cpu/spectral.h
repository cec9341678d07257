#ifndef LAPILLI_CPU_SPECTRAL_H
#define LAPILLI_CPU_SPECTRAL_H

#include "device/cpu/cpu.h"
#include "linalg/elementwise/cpu/elementwise.h"
#include "linalg/spectral/operations.h"

ALWAYS_INLINE double size_at(matrix a, int i, int j)
{
    return larger_part(a.type, load(a, i, j));
}

ALWAYS_INLINE void store_identity(matrix a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            store(a, i, j, i == j);
}

static inline void cpu_set_identity(matrix a)
{
    WITH_CONSTANT_TYPE(a, store_identity(a));
}

/* values.c */
lapilli_status cpu_normalize(device_stream *, matrix a, const double *largest, exponents removed,
                             int32_t *info);
lapilli_status cpu_scale(device_stream *, matrix a, exponents up, const int32_t *down);
lapilli_status cpu_find_range(device_stream *, matrix values, lapilli_range, selection found);
lapilli_status cpu_take_columns(device_stream *, selection, matrix from, matrix to);

/* couplings.c. A has both triangles, and `work` has order_bytes_each. */
void cpu_clear_couplings(matrix a, const double *column_sizes, void *work);

/* ordering.c */
lapilli_status cpu_find_order(device_stream *, matrix a, ordering, void *work);

#endif
