/* The diagonal entry of a Cholesky factor. */
#pragma once

#include "device/cuda/primitives/number.cuh"

/* One Newton step, so that the root of a perfect square is exact. */
template <class Real> INLINE Real root_of_pivot(Real x, Real reciprocal_root)
{
    const Real rough = x * reciprocal_root;
    return rough + std::fma(-rough, rough, x) * (reciprocal_root / 2);
}
