"""Sweeps on ``dask.distributed``.

client.register_plugin(lapilli.dask.DevicePlugin())
w, v = lapilli.dask.map_stack(lapilli.eigh, hamiltonians)
"""

from __future__ import annotations

import errno
import itertools
import os
import socket
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._errors import DeviceError, LinAlgError

try:
    import dask.array as da
    from distributed import WorkerPlugin
except ImportError as error:
    raise ImportError(f"lapilli.dask needs Dask (pip install 'lapilli[dask]'): {error}") from error

__all__ = ["DevicePlugin", "map_stack"]

_VARIABLE = "LAPILLI_DEVICE"


class DevicePlugin(WorkerPlugin):  # type: ignore[misc]
    """Gives each worker a device, which becomes the default of Lapilli's calls in its process.

    The workers on a machine take the devices in turn, and a new one takes over from one that ended.

    Parameters
    ----------
    device : str, optional
        A list, such as ``"cuda:0,cuda:1"``. The default is the worker's own ``$LAPILLI_DEVICE``,
        else all of its GPUs, else the CPU.
    """

    name = "lapilli-device"

    def __init__(self, device: object = None) -> None:
        self.device = None if device is None else str(device)
        self._seat: socket.socket | None = None

    def setup(self, worker: Any) -> None:
        self._before = os.getenv(_VARIABLE)
        names = (self.device or self._before or _all_devices()).split(",")
        for name in names:
            _core.describe(name.strip())  # it raises for one that is absent
        turn, self._seat = _take_seat(worker.scheduler.address)
        os.environ[_VARIABLE] = names[turn % len(names)].strip()

    def teardown(self, worker: Any) -> None:
        if self._seat:
            self._seat.close()
            os.environ.pop(_VARIABLE, None)
            if self._before is not None:
                os.environ[_VARIABLE] = self._before


def _all_devices() -> str:
    try:
        return ",".join(f"cuda:{index}" for index in range(_core.gpu_count()))
    except DeviceError:
        return "cpu"


def _take_seat(cluster: str) -> tuple[int, socket.socket]:
    """The lowest number that no other of the cluster's workers on this machine holds.

    It is held as the name of a socket that never listens, which Linux frees however a process ends.
    """
    seat = socket.socket(socket.AF_UNIX)
    for turn in itertools.count():
        try:
            seat.bind(f"\0lapilli {cluster[-80:]} {turn}")
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    return turn, seat


def map_stack(function: Callable[..., Any], /, *stacks: Any, **options: Any) -> Any:
    """Puts stacks of matrices through one of Lapilli's functions, with one call for each chunk.

    Parameters
    ----------
    function : callable
        Such as `lapilli.eigh`. To learn its results' shapes, it is first called here on empty
        stacks, with ``device="cpu"``.
    *stacks : dask.array.Array or array_like
        Its arguments, whose batch dimensions broadcast. Chunks that cut a matrix are joined.
    **options
        Its keywords.

    Returns
    -------
    dask.array.Array, or a tuple of them
    """
    if any(value for name, value in options.items() if name.startswith("overwrite")):
        raise ValueError("chunks cannot be overwritten, since Dask may need them again")
    if options.get("subset_by_value") is not None:
        raise ValueError("with subset_by_value, chunks would differ in shape: use subset_by_index")
    arrays = [_with_whole_matrices(da.asarray(stack)) for stack in stacks]
    batch = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    if not batch:
        raise ValueError("a stack has at least three dimensions; for one matrix, see lapilli.mpi")

    empties = [np.zeros((0, *a.shape[-2:]) if a.ndim > 1 else a.shape, a.dtype) for a in arrays]
    sample = function(*empties, **options | {"device": "cpu"})
    results = sample if isinstance(sample, tuple) else (sample,)
    places = np.indices(batch, sparse=True)
    inputs = [_names(f"in{k}", a.shape[-2:]) for k, a in enumerate(arrays)] + [{}] * len(places)
    outputs = [_names(f"out{k}", result.shape[1:]) for k, result in enumerate(results)]
    metas = tuple(np.empty(0, result.dtype) for result in results)
    lazy = da.apply_gufunc(
        partial(_on_chunk, partial(function, **options), len(arrays)),
        f"{_signature(inputs)}->{_signature(outputs)}",
        *arrays,
        *places,
        output_sizes={name: size for sizes in outputs for name, size in sizes.items()},
        meta=metas if len(metas) > 1 else metas[0],
        allow_rechunk=True,
    )
    return (lazy,) if isinstance(sample, tuple) and len(sample) == 1 else lazy


def _with_whole_matrices(array: Any) -> Any:
    if all(count == 1 for count in array.numblocks[-2:]):
        return array
    return array.rechunk(["auto"] * (array.ndim - 2) + [-1] * min(array.ndim, 2))


def _names(prefix: str, shape: tuple[int, ...]) -> dict[str, int]:
    return {f"{prefix}_{axis}": size for axis, size in enumerate(shape)}


def _signature(operands: list[dict[str, int]]) -> str:
    return ",".join(f"({','.join(names)})" for names in operands)


def _on_chunk(function: Callable[..., Any], count: int, *arguments: Any) -> Any:
    """After the `count` chunks come their places in the stack, which a failure has to name."""
    try:
        results = function(*arguments[:count])
    except ValueError as error:
        origin = [int(places.flat[0]) for places in arguments[count:]]
        error.args = (f"in the chunk that starts at {origin}, {error}",)
        if isinstance(error, LinAlgError) and len(error.index) == len(origin):
            error.index = tuple(map(sum, zip(origin, error.index, strict=True)))
        raise
    return results[0] if isinstance(results, tuple) and len(results) == 1 else results
