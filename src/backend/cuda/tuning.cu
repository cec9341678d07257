/* Block sizes and crossovers. Hopper's are measured on an H100. The portable ones are not tuned:
 * they keep our kernels to thin strips, and give the rest to cuBLAS. */
#include "context.cuh"

#include <cstdlib>
#define X(name, value) (getenv(name) ? atoll(getenv(name)) : (value))
tuning tuning_for(Kernels kernels, lapilli_type type)
{
    const bool hopper = kernels == Kernels::matrix_units;
    tuning t = {};
    t.cholesky_leaf = hopper ? 8192 : 1024;
    t.cholesky_panel = hopper ? 4096 : 512;
    t.cholesky_overlap = hopper ? 12288 : UNLIMITED;
    t.herk_leaf = hopper ? UNLIMITED : 512;
    t.triangular_leaf = hopper ? UNLIMITED : 512;
    t.inverse_leaf = X("XI", hopper ? 1024 : 512);
    t.panel_leaf = widest_leaf(element_size(type));
    t.lu_leaf = {X("XH", 2048), X("XQ", 4096), X("XA", 8192), X("XAH", 8192), X("XAQ", 32768)};
    t.qr_leaf = {X("XH", 2048), X("XQ", 4096), X("XA", 8192), X("XAH", 8192), X("XAQ", 8192)};
    t.lu_panel = X("XP", hopper ? 1024 : 512);
    t.qr_panel = X("XP", hopper ? 512 : 256);
    t.panel_share = X("XS", 16);
    t.lu_section = X("XE", 2048);
    t.look_ahead_from = X("XL", 1024);
    t.tall_rows = 100000;
    t.tall_least_cols = 32;
    t.tall_panel = t.panel_leaf;
    t.tall_pieces = 132;
    return t;
}
