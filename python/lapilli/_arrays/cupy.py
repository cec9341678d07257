"""CuPy arrays."""

import sys
from typing import Any

from .._lanes import Lane
from .._view import INT32, Shape, View, dense_strides, element_strides, lapack_type, swap_last
from .operand import IndexEdit, Operand


class CupyArray(Operand):
    current_stream: int

    def __init__(self, array: Any) -> None:
        self._cupy = sys.modules["cupy"]
        self._array = array
        self.gpu = f"cuda:{array.device.id}"
        self.current_stream = self._cupy.cuda.get_current_stream(array.device.id).ptr
        self.integers = array.dtype.kind in "biu"

    def view(self, lane: Lane) -> View:
        array = self._array
        type = lapack_type(array.dtype)
        strides = element_strides(array.strides, array.shape, type)
        if array.dtype != type or strides is None:
            with array.device:
                self._array = array.astype(type)
            return self.view(lane)
        lane.follow(self.current_stream)
        return View(array.data.ptr, type, array.shape, strides, False, array)

    def empty(self, shape: Shape, type: str, column_major: bool, lane: Lane) -> View:
        with self._array.device:
            array = self._cupy.empty(swap_last(shape) if column_major else shape, type)
        array = array.swapaxes(-1, -2) if column_major else array
        lane.follow(self.current_stream)  # its last owner may still be at work there
        return View(array.data.ptr, type, shape, dense_strides(shape, column_major), False, array)

    def pivots_from_one(self, lane: Lane) -> View:
        with self._array.device:
            array = self._array.astype(INT32, order="C")
            array += 1
        lane.follow(self.current_stream)
        return View(array.data.ptr, INT32, array.shape, dense_strides(array.shape), False, array)

    def edit_indices(self, indices: View, edit: IndexEdit, lane: Lane) -> None:
        lane.precede(self.current_stream)
        with self._array.device:
            edit(indices.array)
        lane.follow(self.current_stream)
