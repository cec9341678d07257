"""A Gaussian-process regression whose covariance matrix no rank holds whole.

Each rank computes the entries of its own blocks from their global indices.

    mpirun -n 4 python examples/mpi_solve.py [SAMPLES]
"""

import os
import sys
import time

import numpy as np

# These keep Open MPI to this machine. On a cluster, leave them out.
os.environ.setdefault("OMPI_MCA_pml", "ob1")
os.environ.setdefault("OMPI_MCA_btl", "self,vader")
os.environ.setdefault("OMPI_MCA_oob_tcp_if_include", "lo")
os.environ.setdefault("OMPI_MCA_ess_singleton_isolated", "1")
os.environ.setdefault("HWLOC_COMPONENTS", "-gl")

from mpi4py import MPI

import lapilli.mpi
from lapilli.mpi import Grid, Matrix

LENGTH_SCALE = 0.5
NOISE = 0.1


def covariance(grid: Grid, times: np.ndarray) -> Matrix:
    k = grid.zeros((len(times), len(times)))
    rows, cols = np.ix_(*k.indices)
    k.local[:] = np.exp(-(((times[rows] - times[cols]) / LENGTH_SCALE) ** 2) / 2)
    k.local[rows == cols] += NOISE**2
    return k


def column(grid: Grid, values: np.ndarray) -> Matrix:
    b = grid.zeros((len(values), 1))
    b.local[:] = values[b.indices[0], None]
    return b


def main(samples: int = 2048) -> None:
    times = np.linspace(0, 10, samples)
    signal = np.sin(times)
    observed = signal + NOISE * np.random.default_rng(0).standard_normal(samples)

    with Grid(MPI.COMM_WORLD) as grid:
        factor, weights = covariance(grid, times), column(grid, observed)
        start = time.perf_counter()
        lapilli.mpi.posv(factor, weights)
        seconds = time.perf_counter() - start
        del factor

        misfit = column(grid, observed)
        lapilli.mpi.gemm(covariance(grid, times), weights, misfit, alpha=-1, beta=1)
        x = weights.gather()[:, 0]
        residual = np.abs(misfit.gather()).max() / np.abs(x).sum()  # no entry of K is much over 1

    if grid.place == (0, 0):
        error = np.sqrt(np.mean((observed - NOISE**2 * x - signal) ** 2))
        print(f"grid      {grid.shape[0]} x {grid.shape[1]}, starting on {grid.device}")
        print(f"samples   {samples}, solved in {1000 * seconds:.0f} ms")
        print(f"error     {error:.4f}, from a noise of {NOISE}")
        print(f"residual  {residual:.1e}")
    if not residual < 1e-14:
        sys.exit("The solution is wrong: the residual should be below 1e-14.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
