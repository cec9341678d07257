"""Arrays in host memory. Whatever their library, NumPy views and allocates them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._lanes import Lane
from .._view import Shape, View, dense_strides, element_strides, lapack_type, swap_last
from .operand import PLAIN, Operand


class HostArray(Operand):
    """Anything that numpy.asarray takes."""

    precedence = PLAIN
    on_gpu = False

    def __init__(self, array: object) -> None:
        if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
            raise ValueError("masked arrays are not supported: fill the masked entries first")
        self._array = np.asarray(array)
        self.integers = self._array.dtype.kind in "biu"

    def view(self, lane: Lane) -> View:
        array, type = self._array, lapack_type(self._array.dtype)
        strides = element_strides(array.strides, array.shape, type)
        if array.dtype != type or strides is None or not array.flags.aligned:
            self._array = array.astype(type)
            return self.view(lane)
        return View(array.ctypes.data, type, array.shape, strides, False, array)

    def empty(self, shape: Shape, type: str, column_major: bool, lane: Lane) -> View:
        return empty_on_host(shape, type, column_major)

    def surrender(self) -> bool:
        return self._array.flags.writeable


def empty_on_host(shape: Shape, type: str, column_major: bool) -> View:
    array: NDArray[Any] = np.empty(swap_last(shape) if column_major else shape, type)
    array = array.swapaxes(-1, -2) if column_major else array
    return View(array.ctypes.data, type, shape, dense_strides(shape, column_major), False, array)
