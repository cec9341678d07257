"""Anderson localization: the states of a chain shrink as its disorder grows.

The Hamiltonians are made and diagonalized chunk by chunk on the workers. Only averages come
back. On a cluster, give Client the scheduler's address instead.

    python examples/dask_sweep.py
"""

import sys

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import lapilli
import lapilli.dask

SITES = 32
DISORDERS = np.array([0.5, 1, 2, 4, 8])


def hamiltonians(samples: int) -> da.Array:
    """One for each strength of the disorder and each sample of it."""
    shape = (len(DISORDERS), samples, 1, SITES)
    energies = da.random.default_rng(0).uniform(-0.5, 0.5, shape, chunks=(1, 250, 1, SITES))
    hopping = np.eye(SITES, k=1) + np.eye(SITES, k=-1)
    return DISORDERS[:, None, None, None] * energies * np.eye(SITES) - hopping


def sweep(samples: int) -> None:
    h = hamiltonians(samples)
    w, v = lapilli.dask.map_stack(lapilli.eigh, h)
    extents = (1 / (v**4).sum(axis=-2)).mean(axis=(1, 2))
    residual = da.maximum(
        abs(h @ v - v * w[..., None, :]).max(), abs((v**2).sum(axis=-2) - 1).max()
    )
    extents, residual = dask.compute(extents, residual)

    for disorder, extent in zip(DISORDERS, extents, strict=True):
        print(f"disorder {disorder:3}  a state covers {extent:4.1f} of {SITES} sites")
    print(f"residual      {residual:.1e}")
    if not residual < 1e-12:
        sys.exit("The states are wrong: the residual should be below 1e-12.")


def main() -> None:
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its pages of status remain
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(lapilli.dask.DevicePlugin())
        sweep(samples=500)


if __name__ == "__main__":
    main()
