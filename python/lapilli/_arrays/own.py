"""Lapilli's own arrays, which also carry the results for libraries whose allocator is unknown."""

from typing import Any

from .. import _core
from .._device_array import DeviceArray
from .._lanes import Lane
from .._view import INT32, Shape, View, empty_on_host
from .host import host_pivots_from_one
from .operand import IndexEdit, Operand


class GpuArray(Operand):
    """An argument whose results are each a DeviceArray."""

    def __init__(self, array: Any) -> None:
        self._array = array
        self._usable_types = "fdFD"  # others are converted
        self._made: list[DeviceArray] = []

    def empty(self, shape: Shape, type: str, column_major: bool, lane: Lane) -> View:
        return self.temporary(shape, type, False, lane)  # JAX takes no other order

    def temporary(self, shape: Shape, type: str, column_major: bool, lane: Lane) -> View:
        self._made.append(DeviceArray._for_call(shape, type, lane))
        return self._made[-1]._view(column_major)

    def leave(self, lane: Lane) -> bool:
        if self._made:
            end = lane.mark()
            for array in self._made:
                array._memory.note_write(lane, end)
        return True

    def pivots_from_one(self, lane: Lane) -> View:
        self._usable_types += INT32
        pivots = self.view(lane)
        self.integers |= pivots.type == INT32
        return host_pivots_from_one(_on_host(pivots, lane).array)

    def edit_indices(self, indices: View, edit: IndexEdit, lane: Lane) -> None:
        copy = _on_host(indices, lane)  # we know of no arithmetic in the array's own library
        edit(copy.array)
        _core.copy(lane.queue, "", copy.as_column(), indices.as_column())

    def _wrong_type(self) -> ValueError:
        return ValueError(
            f"a {type(self._array).__name__} on a GPU must hold float32, float64, complex64 or "
            "complex128, or int32 if it holds pivots"
        )


def _on_host(vectors: View, lane: Lane) -> View:
    copy = empty_on_host(vectors.shape, vectors.type)
    if vectors.shape:  # the caller refuses what is not a vector
        _core.copy(lane.queue, "", vectors.as_column(), copy.as_column())
    return copy


class OwnArray(GpuArray):
    _array: DeviceArray

    def __init__(self, array: DeviceArray) -> None:
        super().__init__(array)
        self.gpu = array.device

    def view(self, lane: Lane) -> View:
        if self._array.dtype.char not in self._usable_types:
            raise self._wrong_type()
        self._lane = lane
        self._array._memory.await_writer(lane)
        return self._array._view()

    def surrender(self) -> bool:
        self._array._memory.await_readers(self._lane)
        self._made.append(self._array)
        return True

    def leave(self, lane: Lane) -> bool:
        super().leave(lane)
        self._array._memory.note_read(lane, lane.mark())
        return False
