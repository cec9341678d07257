"""Checks on a problem and its solution. They go by NumPy, so that they are independent of the
solver, and by pieces, so that they need no second copy of the matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_PIECE = 512

# A matrix that was computed, such as B @ D @ B.T, is Hermitian only to within so many roundings.
_ROUNDINGS = 100


def _pieces(length: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE) for start in range(0, length, _PIECE))


def first_not_finite(a: Array) -> tuple[int, ...] | None:
    for rows in _pieces(len(a)):
        if not (finite := np.isfinite(a[rows])).all():
            row, *rest = np.argwhere(~finite)[0].tolist()
            return rows.start + row, *rest
    return None


def first_not_hermitian(a: Array, precision: str) -> tuple[int, int] | None:
    """Entries are held against their diagonal, so that a large row cannot excuse a small one."""
    scale = np.sqrt(np.abs(a.diagonal()) * (_ROUNDINGS * np.finfo(precision).eps))
    for rows in _pieces(len(a)):
        for cols in _pieces(rows.stop):
            differs = np.abs(a[rows, cols] - a[cols, rows].T.conj()) > np.outer(
                scale[rows], scale[cols]
            )
            if differs.any():
                row, col = np.argwhere(differs)[0].tolist()
                return rows.start + row, cols.start + col
    return None


def backward_error(a: Array, x: Array, b: Array) -> float:
    """The largest |b - A x| / (|A| |x| + |b|) among the columns, in the infinity norm."""
    x = x.astype(np.promote_types(x.dtype, np.float64))
    residual, a_norm = np.zeros(x.shape[1:]), 0.0
    for rows in _pieces(len(a)):
        residual = np.maximum(residual, np.abs(b[rows] - a[rows] @ x).max(axis=0))
        a_norm = max(a_norm, np.abs(a[rows]).sum(axis=1, dtype=np.float64).max())
    size = a_norm * np.abs(x).max(axis=0) + np.abs(b).max(axis=0)
    return float(np.max(residual / np.where(size == 0, 1, size)))
