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

# A decomposition is tried on so many random vectors, which takes in all of it in quadratic time.
_PROBES = 4


def _pieces(length: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE) for start in range(0, length, _PIECE))


def first_not_finite(a: Array) -> tuple[int, ...] | None:
    for rows in _pieces(len(a)):
        if not (finite := np.isfinite(a[rows])).all():
            row, *rest = np.argwhere(~finite)[0].tolist()
            return rows.start + row, *rest
    return None


def first_not_hermitian(a: Array, precision: str, *, definite: bool) -> tuple[int, int] | None:
    """Entries of a definite matrix are held against their diagonal, so that a large row cannot
    excuse a small one. Another's diagonal may be zero, so the largest entry serves."""
    sizes = np.abs(a.diagonal()) if definite else np.full(len(a), _largest(a))
    scale = np.sqrt(sizes * (_ROUNDINGS * np.finfo(precision).eps))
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
    return float(np.max(np.abs(_residual(a, x, b)).max(axis=0) / _size(a, x, b)))


def least_squares_errors(a: Array, x: Array, b: Array) -> tuple[float, float]:
    """The backward error in the normal equations, and the relative residual, for the worst column.

    The first is |A^H r| / (|A^H| (|A| |x| + |b|)) in the infinity norm, with r = b - A x. Unlike r,
    it vanishes at the solution. The second is |r| / |b| in the two-norm.
    """
    residual = _residual(a, x, b)
    scaled = residual / _size(a, x, b)
    gradient, column_sums = np.zeros(x.shape, scaled.dtype), np.zeros(a.shape[1])
    for rows in _pieces(len(a)):
        gradient += a[rows].T.conj() @ scaled[rows]
        column_sums += np.abs(a[rows]).sum(axis=0, dtype=np.float64)
    unit = _or_one(np.abs(b).max(axis=0))  # keeps the squares in range
    relative = np.linalg.norm(residual / unit, axis=0) / _or_one(np.linalg.norm(b / unit, axis=0))
    return float(np.abs(gradient).max() / _or_one(column_sums.max())), float(relative.max())


def eigen_residual(a: Array, b: Array | None, w: Array, v: Array) -> float:
    """How far A V y is from B V diag(w) y, for random y."""
    y, unit = _probes(len(w)), _largest(a) or 1
    image = _product(v, w.astype(np.float64)[:, None] / unit * y)
    return _mismatch(a, unit, _product(v, y), image if b is None else _product(b, image))


def svd_residual(a: Array, u: Array, s: Array, vh: Array) -> float:
    """How far A x is from U diag(s) V^H x, for random x."""
    x, unit, k = _probes(a.shape[1]), _largest(a) or 1, len(s)
    image = _product(u[:, :k], s.astype(np.float64)[:, None] / unit * _product(vh[:k], x))
    return _mismatch(a, unit, x, image)


def loss_of_orthogonality(v: Array, b: Array | None = None) -> float:
    """|V^H B V y - y| / |y| in the infinity norm, for random y."""
    y = _probes(v.shape[1])
    x = _product(v, y) if b is None else _product(b, _product(v, y))
    return float(np.abs(_product(v.T, x.conj()).conj() - y).max() / np.abs(y).max())


def _probes(length: int) -> Array:
    return np.random.default_rng(0).standard_normal((length, _PROBES))


def _mismatch(a: Array, unit: float, x: Array, image: Array) -> float:
    """As `backward_error` for A / unit, which keeps the sums in range."""
    difference, a_norm = [], 0.0
    for rows in _pieces(len(a)):
        piece = a[rows].astype(np.promote_types(a.dtype, np.float64)) / unit
        difference.append(np.abs(piece @ x - image[rows]).max())
        a_norm = max(a_norm, np.abs(piece).sum(axis=1).max())
    return float(np.max(difference) / _or_one(a_norm * np.abs(x).max() + np.abs(image).max()))


def _largest(a: Array) -> float:
    return max(float(np.abs(a[rows]).max()) for rows in _pieces(len(a)))


def _product(a: Array, x: Array) -> Array:
    """In double precision."""
    x = x.astype(np.promote_types(x.dtype, np.float64))
    return np.concatenate([a[rows] @ x for rows in _pieces(len(a))])


def _residual(a: Array, x: Array, b: Array) -> Array:
    residual: Array = b - _product(a, x)
    return residual


def _size(a: Array, x: Array, b: Array) -> Array:
    """|A| |x| + |b| for each column."""
    a_norm = max(np.abs(a[rows]).sum(axis=1, dtype=np.float64).max() for rows in _pieces(len(a)))
    x_norms = np.abs(x).max(axis=0).astype(np.float64)
    return _or_one(a_norm * x_norms + np.abs(b).max(axis=0))


def _or_one(divisor: Array) -> Array:
    return np.where(divisor == 0, 1, divisor)
