"""Parts that are another library's arrays, on each rank of test_mpi.py: mpi_parts.py LIBRARY"""

import importlib
import sys
from functools import partial

import numpy as np
import pytest

import lapilli
from lapilli import mpi
from support import DEVICE, REAL_GPU, assert_solves, general, positive_definite, random

N = 21


def through_every_routine(grid, put):
    """`put` makes a part from NumPy's. It gives the parts that were put, with their values."""
    given = []

    def deal(whole):
        a = mpi.Matrix(grid, None, whole.shape, block=4)
        values = whole[np.ix_(*a.indices)]
        a.local = put(values.copy())
        given.append((a.local, values))
        return a

    def whole(a):
        assert type(a.local) is type(given[0][0])
        assert a.local.device == given[0][0].device
        return a.gather()

    for dtype, columns in ("float32", 6), ("complex128", 1):  # one column leaves parts empty
        a, b = positive_definite(N, dtype), random((N, columns), dtype)
        factor, x, y = deal(a), deal(b), deal(b)
        mpi.posv(deal(a), x)
        mpi.potrf(factor)
        mpi.potrs(factor, y)
        assert_solves(a, whole(x), b)
        assert_solves(a, whole(y), b)

        a = general(N, dtype=dtype)
        factors, x, y, product = deal(a), deal(b), deal(b), deal(b)
        mpi.gesv(deal(a), x)
        mpi.getrs(factors, mpi.getrf(factors), y)
        mpi.gemm(deal(a), y, product, beta=2)
        assert_solves(a, whole(x), b)
        assert_solves(a, whole(y), b)
        np.testing.assert_allclose(whole(product), 3 * b, atol=1000 * np.finfo(dtype).eps)

        x = deal(b)
        with pytest.raises(lapilli.LinAlgError, match="singular"):
            mpi.gesv(deal(0 * a), x)
        assert np.array_equal(whole(x), b)
    return given


def check_torch(grid, torch):
    places = ["cpu", DEVICE] if REAL_GPU and torch.cuda.is_available() else ["cpu"]
    for place in places:
        through_every_routine(grid, partial(torch.tensor, device=place))
    return len(places) > 1


def check_cupy(grid, cupy):
    through_every_routine(grid, cupy.asarray)
    return True


def check_jax(grid, jax):
    jax.config.update("jax_enable_x64", True)
    platforms = ["cpu", "gpu"] if REAL_GPU and jax.default_backend() == "gpu" else ["cpu"]
    for platform in platforms:
        put = partial(jax.device_put, device=jax.devices(platform)[0])
        for part, values in through_every_routine(grid, put):
            assert np.array_equal(part, values)
    return len(platforms) > 1


if __name__ == "__main__":
    name = sys.argv[1]
    library = importlib.import_module(name)
    with mpi.Grid(device=DEVICE, panel_width=6) as usual_grid:
        used_the_gpu = globals()[f"check_{name}"](usual_grid, library)
    if usual_grid.comm.rank == 0:
        print("passed on the", "GPU" if used_the_gpu else "host")
