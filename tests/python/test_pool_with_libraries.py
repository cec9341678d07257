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


def test_a_kernel_reads_a_jax_array_but_does_not_write_it():
    x = pytest.importorskip("jax.numpy").ones(4, "float32")
    kernel, out = lapilli.Kernel(add.source, "add<float>", add.options), np.zeros(4, "float32")
    kernel(1, 4, x, there := lapilli.to_device(out), 4, 0j)
    assert there.to_numpy().tolist() == [2] * 4
    with pytest.raises(ValueError, match="argument 1 is read-only"):
        kernel(1, 4, there, x, 4, 0j)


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
