/* Block sizes and crossovers. Hopper's are measured on an H100. The portable ones are not tuned:
 * they keep our kernels to thin strips, and give the rest to cuBLAS. */
#include "context.cuh"
#include <cstdlib>
static int64_t env(const char *n, int64_t d)
{
    const char *v = getenv(n);
    return v ? atoll(v) : d;
}

tuning tuning_for(Kernels kernels, lapilli_type type)
{
    /* cholesky_leaf, cholesky_panel, herk_leaf, triangular_leaf */
    if (kernels == Kernels::portable)
        return {1024, 512, 512, 512};
    if (is_complex(type))
        return {env("T_LEAF", 4096), env("T_PANEL", 1024), env("T_HERK", UNLIMITED),
                env("T_TRI", UNLIMITED)};
    return {env("T_LEAF", 6144), env("T_PANEL", 2048), env("T_HERK", UNLIMITED),
            env("T_TRI", UNLIMITED)};
}
