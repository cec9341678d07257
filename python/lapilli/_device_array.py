"""The GPU array that carries a result to a library whose allocator Lapilli does not know."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._lanes import DEFAULT_STREAM, LEGACY_STREAM, Lane, lane_for
from ._view import DLPACK_TYPE, Shape, View, dense_strides

DLPACK_CUDA = 2
_NO_ORDERING = -1  # a DLPack consumer's stream, if it sees to the order itself


class DeviceArray:
    """A C-contiguous result on a GPU, which other libraries take over without a copy.

    It offers DLPack and the CUDA array interface. Freeing it waits for the device.

    Attributes
    ----------
    shape : tuple of int
    dtype : numpy.dtype
    device : str
    """

    __module__ = "lapilli"

    def __init__(self, shape: Shape, type: str, lane: Lane) -> None:
        self.shape = shape
        self.dtype = np.dtype(type)
        self.device = lane.device
        # Never 0 bytes: some consumers refuse a null address even for an empty array.
        self._memory = _core.Memory(lane.queue, max(math.prod(shape), 1) * self.dtype.itemsize)
        self._stream = lane.stream  # lives as long as the queue, which the memory keeps
        self._written = _core.Event(lane.queue)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def to_numpy(self) -> NDArray[Any]:
        """Waits for the values, and copies them to the host."""
        host = np.empty(self.shape, self.dtype)
        size = host.size
        source = View(self._memory.address(), host.dtype.char, (size, 1), (1, size), False, self)
        target = source._replace(address=host.ctypes.data, array=host)
        lane = lane_for(self.device)
        lane.queue.wait(self._written)
        try:
            lane.busy = True
            _core.copy(lane.queue, "", source, target)
        finally:
            lane.busy = False
        return host

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "strides": None,
            "data": (self._memory.address() if all(self.shape) else 0, False),
            "stream": None if self._written.reached() else self._stream or LEGACY_STREAM,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, int(self.device.removeprefix("cuda:"))

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        if copy or dl_device not in (None, device):
            raise BufferError(f"a DeviceArray is only shared in place, on {self.device}")
        if stream != _NO_ORDERING and not self._written.reached():
            lane_for(self.device, stream or DEFAULT_STREAM).queue.wait(self._written)
        address, _, shape, strides, *_ = self._view()
        element = DLPACK_TYPE[self.dtype.char]
        return _core.write_dlpack(self, device[1], address, element, shape, strides)

    def _view(self) -> View:
        strides = dense_strides(self.shape)
        return View(self._memory.address(), self.dtype.char, self.shape, strides, False, self)
