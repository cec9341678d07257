"""100,000 short jobs on two workers for each GPU: a kernel of our own, and then a small solve.

A job finds the temperature along a heated rod that loses heat to the air, each at another rate.
The kernel sets up the finite differences. It is compiled once, the workers keep their queues, and
the table shows that neither memory nor threads grow.

    python examples/many_kernels.py    # needs a GPU
"""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

import numpy as np

import lapilli

POINTS = 16

discretize = lapilli.Kernel(
    """
    __global__ void discretize(double *a, double *heat, int n, double loss)
    {
        const int i = threadIdx.x;
        for (int j = 0; j < n; j++)
            a[i * n + j] = i == j ? 2 + loss : abs(i - j) == 1 ? -1 : 0;
        heat[i] = 1;
    }
    """,
    "discretize",
)


def residual(loss: float) -> float:
    """One job. It runs on the queue of whichever worker takes it."""
    a, heat = lapilli.DeviceArray((POINTS, POINTS)), lapilli.DeviceArray(POINTS)
    discretize(1, POINTS, a, heat, POINTS, loss, wait=False)
    t = lapilli.solve(a, heat, overwrite_a=True, assume_a="pos", wait=False).to_numpy()
    return float(np.abs(np.convolve(t, [-1, 2 + loss, -1], "same") - 1).max())


def residuals(pool: lapilli.Pool, jobs: int) -> Iterator[float]:
    """Like pool.map, which would keep a future for every job."""
    pending: deque[Future[float]] = deque()
    for job in range(jobs):
        pending.append(pool.submit(residual, job / jobs))
        while pending and (pending[0].done() or job == jobs - 1):
            yield pending.popleft().result()


def print_usage(jobs: int) -> None:
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    threads = len(os.listdir("/proc/self/task"))
    print(f"{jobs:8} {resident / 1e6:9.1f} {lapilli.available_memory() / 1e6:14.1f} {threads:8}")


def main(jobs: int = 100_000) -> None:
    worst, start = 0.0, time.perf_counter()
    with lapilli.Pool(workers_each=2) as pool:
        print("    jobs   host MB  GPU's free MB  threads")
        for done, error in enumerate(residuals(pool, jobs), 1):
            worst = np.maximum(worst, error)
            if done % max(jobs // 5, 1) == 0:
                print_usage(done)

    print(f"workers       {', '.join(pool.devices)}")
    print(f"time          {1e6 * (time.perf_counter() - start) / jobs:.0f} us a job")
    print(f"compilations  {discretize.compilations}")
    print(f"residual      {worst:.1e}")
    if not worst < 1e-12:
        sys.exit("A solution is wrong: the residual should be below 1e-12.")


if __name__ == "__main__":
    try:
        main()
    except lapilli.DeviceError as error:
        sys.exit(str(error))
