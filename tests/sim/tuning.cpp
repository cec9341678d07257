/* In place of src/backend/cuda/tuning.cu: that table scaled down to a few tiles, so that matrices
 * of order 100 to 600 reach every path. A tile has order 128 on the matrix units for real types,
 * and otherwise 64. */
#include "context.cuh"

tuning tuning_for(Kernels kernels, lapilli_type type)
{
    /* cholesky_leaf, cholesky_panel, cholesky_overlap, herk_leaf, triangular_leaf */
    if (kernels == Kernels::portable)
        return {128, 64, UNLIMITED, 128, 128};
    if (is_complex(type))
        return {192, 128, 320, UNLIMITED, UNLIMITED};
    return {256, 128, 384, UNLIMITED, UNLIMITED};
}
