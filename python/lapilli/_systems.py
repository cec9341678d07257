"""The shapes of the arguments of A X = B, by SciPy's rules."""

import numpy as np

from . import _core
from ._call import Call
from ._view import View


def square(a: View, name: str = "a") -> View:
    """`a` as square matrices. A single number counts as one."""
    if a.shape in ((), (1,)):
        return a._replace(shape=(1, 1), strides=(1, 1))
    if len(a.shape) < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"{name} must be a square matrix, but has shape {tuple(a.shape)}")
    return a


def right_hand_sides(call: Call, a: View, b: View, overwrite_b: bool) -> View:
    """B for each member of the broadcast batch, in the matrices that will become the solution.

    Only a `b` of one dimension is a vector, and the solution's array is then one of vectors.
    """
    if not b.shape:
        b = b._replace(shape=(1,), strides=(1,))
    is_vector = len(b.shape) == 1
    columns = b.as_column() if is_vector else b
    mismatch = f"a has shape {tuple(a.shape)} and b has shape {tuple(b.shape)}"
    if columns.shape[-2] != a.shape[-1]:
        raise ValueError(f"b must have as many rows as a, but {mismatch}")
    try:
        batch = np.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
    except ValueError:
        raise ValueError(f"the batch dimensions must broadcast, but {mismatch}") from None

    shape = (*batch, *b.shape[-2:])
    if overwrite_b and shape == b.shape and call.claim(b):
        return columns
    x = call.empty(shape, call.type, b.column_major, returned=True)
    x = x.as_column() if is_vector else x
    _core.copy(call.queue, "", columns, x)
    return x


def triangle(lower: object) -> str:
    return "L" if lower else "U"
