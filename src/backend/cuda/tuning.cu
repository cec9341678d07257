/* Block sizes and crossovers. Hopper's are measured on an H100. The portable ones are not tuned:
 * they keep our kernels to thin strips, and give the rest to cuBLAS. */
#include "context.cuh"

tuning tuning_for(Kernels kernels, lapilli_type)
{
    const bool hopper = kernels == Kernels::matrix_units;
    tuning t = {};
    t.cholesky_leaf = hopper ? 8192 : 1024;
    t.cholesky_panel = hopper ? 4096 : 512;
    t.cholesky_overlap = hopper ? 12288 : UNLIMITED;
    t.herk_leaf = hopper ? UNLIMITED : 512;
    t.triangular_leaf = hopper ? UNLIMITED : 512;
    return t;
}
