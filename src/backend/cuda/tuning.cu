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
    t.inverse_leaf = hopper ? 1024 : 512;
    t.panel_leaf = 128;
    t.lu_panel = hopper ? 1024 : 512;
    t.qr_panel = hopper ? 512 : 256;
    t.panel_share = 16;
    t.look_ahead_from = 1024;
    t.tall_rows = 100000;
    t.tall_least_cols = 32;
    t.tall_panel = 256;
    t.tall_pieces = 132;
    return t;
}
