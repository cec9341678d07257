"""Other libraries in a pool's jobs and in users' kernels, on a real GPU."""

import numpy as np
import pytest

import lapilli
from support import REAL_GPU, assert_solves, general, random, run_python
from test_kernels import add

pytestmark = pytest.mark.skipif(not REAL_GPU, reason="needs a real GPU")


def library(name):
    """Its ways to a GPU and back, and into a queue's stream."""
    module = pytest.importorskip(name)
    if name == "cupy":
        return module.asarray, module.asnumpy, module.cuda.Stream.from_external
    return (
        lambda a: module.as_tensor(a, device="cuda"),
        lambda a: a.cpu().numpy(),
        lambda queue: module.cuda.stream(module.cuda.ExternalStream(queue.stream)),
    )


@pytest.mark.parametrize("name", ["torch", "cupy"])
@pytest.mark.parametrize("takes_the_stream", [True, False])
def test_jobs_mix_a_librarys_work_with_kernels_and_routines(name, takes_the_stream):
    send, fetch, enter = library(name)
    a, b = general(300), random((300,))

    def job(scale):
        x = lapilli.solve(send(a) * scale, send(b), wait=False) * scale
        add(10, 32, send(b), x, 300, 0j, wait=False)
        return fetch(x - 2 * send(b))

    def on_the_workers_stream(scale):
        with enter(lapilli.current_queue()):
            return job(scale)

    with lapilli.Pool(workers_each=3) as pool:
        for x in pool.map(on_the_workers_stream if takes_the_stream else job, range(1, 30)):
            assert_solves(a, x, b)


@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_libraries_take_a_device_array_after_the_work_on_it(name):
    module, a = pytest.importorskip(name), general(700, dtype="float32")
    with lapilli.Queue():
        inverse = lapilli.inv(lapilli.to_device(a), wait=False)
    taken = module.from_dlpack(inverse)
    del inverse
    assert_solves(a, np.array((taken + 0).tolist(), "float32"), np.eye(700))


def jax_on_the_gpu():
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    return jax


@pytest.mark.parametrize("wait", [True, False])
def test_a_kernel_waits_for_a_jax_array_and_jax_for_the_kernel(wait):
    jax, n = jax_on_the_gpu(), 2048
    kernel = lapilli.Kernel(add.source, "add<float>", add.options)
    mean = jax.device_put(np.full((n, n), 1 / n, "float32"))

    @jax.jit
    def slow_identity(x, mean):  # exact in any precision, since all are small powers of two
        for _ in range(40):
            x = x @ mean
        return x.max(axis=0)

    for value in 1, 2, 4:  # the first round compiles, which would hide a missing wait
        there = lapilli.to_device(np.zeros(n, "float32"))
        x = slow_identity(jax.device_put(np.full((n, n), value, "float32")), mean)
        kernel(n // 256, 256, x, there, n, 0j, wait=wait)
        del x
        assert (jax.numpy.from_dlpack(there) + 1).tolist() == [2 * value + 1] * n


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_kernel_does_not_write_a_jax_array(dtype):
    x = jax_on_the_gpu().numpy.ones(4, dtype)
    with pytest.raises(ValueError, match="argument 1 is read-only"):
        lapilli.Kernel(add.source, "add<float>", add.options)(1, 2, None, x, 2, 1j)
    assert x.tolist() == [1] * 4


def test_a_kernel_that_faults_fails_the_pending_jobs():
    program = """
import lapilli, threading
fault = lapilli.Kernel("__global__ void fault(int *x) { *x = 1; }", "fault")
with lapilli.Pool() as pool:
    pool.submit((go := threading.Event()).wait)
    futures = [pool.submit(fault, 1, 1, None, wait=False), pool.submit(int), pool.submit(int)]
    go.set()
print(*(future.exception() for future in futures), sep="\\n")
"""
    done = run_python("-c", program)
    assert (done.returncode, done.stderr) == (0, "")
    assert ["illegal memory access" in line for line in done.stdout.splitlines()] == [True] * 3
