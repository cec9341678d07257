"""CuPy arrays, on a real GPU."""

import numpy as np
import pytest

import lapilli
from support import REAL_GPU, assert_factors, assert_solves, each_type, positive_definite, random
from tour import each_tour

if not REAL_GPU:
    pytest.skip("needs a real GPU", allow_module_level=True)
cupy = pytest.importorskip("cupy")

SPIN = """
extern "C" __global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@each_type
@pytest.mark.parametrize("wait", [True, False])
@each_tour
def test_every_function(tour, wait, dtype):
    tour(cupy.asarray, cupy.ndarray.get, dtype, wait)


def test_strides_types_and_overwriting():
    a = positive_definite(12)
    ca = cupy.asarray(a)
    assert lapilli.cholesky(ca.T).flags.f_contiguous
    assert_factors(a[::-2, ::-2], lapilli.cholesky(ca[::-2, ::-2]).get(), lower=False)
    assert lapilli.cholesky(cupy.asarray([[9]])).get().tolist() == [[3.0]]
    assert lapilli.cholesky(ca, overwrite_a=True) is ca
    assert_factors(a, ca.get(), lower=False)


def test_work_follows_a_busy_stream_without_blocking():
    a, b = positive_definite(300), random((300, 2))
    source, late, cb = cupy.asarray(a), cupy.zeros(a.shape), cupy.asarray(b)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as side:
        lapilli.solve(source, cb, assume_a="pos", wait=False)  # a kernel's first load may block
        side.synchronize()
        cupy.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(400_000_000),))
        late.data.copy_from_device_async(source.data, source.nbytes, side)
        x = lapilli.solve(late, cb, assume_a="pos", wait=False)
        assert not side.done
        assert_solves(a, x.get(), b)


def test_a_named_stream_may_be_destroyed_afterwards():
    a = positive_definite(40)
    for _ in range(3):
        stream = cupy.cuda.Stream(non_blocking=True)
        c = lapilli.cholesky(cupy.asarray(a), stream=stream, wait=False)
        stream.synchronize()
        del stream
        assert_factors(a, c.get(), lower=False)
