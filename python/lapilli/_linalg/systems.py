"""The arguments of A X = B: their shapes, by SciPy's rules, and the copies to work on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._arrays import kind_of
from .._arrays.view import CHECKED, DISPOSABLE, Shape, View
from .._runtime.errors import NOT_FINITE, warn
from .call import Call, breakdown, broadcast_member_name, member_name


def square(a: View, name: str = "a") -> View:
    """`a` as square matrices. A single number counts as one."""
    shape = a.shape
    if len(shape) >= 2 and shape[-1] == shape[-2]:
        return a
    if shape in ((), (1,)):
        return a._replace(shape=(1, 1), strides=(1, 1))
    raise ValueError(f"{name} must be a square matrix, but has shape {tuple(shape)}")


def matrices(a: View, name: str = "a") -> View:
    if len(a.shape) < 2:
        raise ValueError(f"{name} must be a matrix, but has shape {tuple(a.shape)}")
    return a


def whole_input(call: Call, a: View, check_finite: bool, name: str = "a") -> View:
    """`a`, checked for a routine that only reads it and does not stream."""
    call.require_room(name, a.shape)
    if check_finite:
        call.expect_finite(name, a)
    return a


def _columns(b: View) -> View:
    if not b.shape:
        b = b._replace(shape=(1,), strides=(1,))
    return b.as_column() if len(b.shape) == 1 else b


def match(a: View, b: View) -> tuple[View, Shape]:
    """`b` as matrices, and the batch that it forms with `a`. Only one dimension makes a vector."""
    columns = _columns(b)
    if columns.shape[-2] != a.shape[-2]:
        raise ValueError(f"b must have as many rows as a, but {both_shapes(a, b)}")
    return columns, joint_batch(a, b)


def joint_batch(a: View, b: View) -> Shape:
    if not (a.batch and b.batch) or a.batch == b.batch:  # a traced length can then stay unknown
        return a.batch or b.batch
    try:
        return np.broadcast_shapes(a.batch, b.batch)
    except ValueError:
        raise ValueError(f"the batch dimensions must broadcast, but {both_shapes(a, b)}") from None


def both_shapes(a: View, b: View) -> str:
    return f"a has shape {tuple(a.shape)} and b has shape {tuple(b.shape)}"


def empty_solution(call: Call, b: View, batch: Shape, rows: int) -> View:
    """Matrices for the solution. If `b` is a vector, the array behind them is one of vectors."""
    if len(b.shape) < 2:
        return call.empty((*batch, rows), call.type, False, returned=True).as_column()
    return call.empty((*batch, rows, b.shape[-1]), call.type, b.column_major, returned=True)


def sides_and_solution(
    call: Call, a: View, b: View, overwrite_b: bool, check_finite: bool, overwrite_a: bool = False
) -> tuple[View, View]:
    """B as a driver takes it, and X. They are one matrix if `b` is given up or converted.

    With `overwrite_a`, `b` is checked at once, so that a bad one does not cost the caller `a`.
    """
    columns, batch = match(a, b)
    if given_up := overwrite_b and b.shape and batch == b.batch and call.claim(b):
        sides, x = columns.flagged(DISPOSABLE, not call.wait), columns
    else:
        sides, x = columns, empty_solution(call, b, batch, a.shape[-1])
        if b.type != call.type:
            _core.copy(call.queue, columns, x)
            sides = x.flagged(DISPOSABLE)
    if check_finite:
        call.expect_finite("b", columns, given_up=given_up or overwrite_a)
    return sides.flagged(CHECKED, check_finite), x


def raise_for_system(call: Call, a: View, info: View, explain: Callable[[str, int], str]) -> None:
    """As `Call.raise_explained`, where `info` has the batch that `a` was broadcast to."""

    def cause(index: Shape, value: int) -> str:
        matrix = broadcast_member_name("a", a, index)
        if value == NOT_FINITE:
            return f"{matrix} holds NaN or Inf, or the solution overflows"
        return (explain if value > 0 else breakdown)(matrix, value)

    call.raise_failure(info, cause)


def warn_if_ill_conditioned(a: View, rcond: View, type: str) -> None:
    """`rcond` has the batch that `a` was broadcast to."""
    distinct = (*[0] * (rcond.array.ndim - len(a.shape)), *map(slice, a.batch), 0, 0)
    if rcond.array.size:
        _warn_of_conditions(rcond.array[distinct], type)


def with_any_warning(a: Any, result: Any, rcond: Any) -> Any:
    """The result of the fast path, which gives `rcond` only where it has not judged that itself."""
    if rcond is not None and (kind := kind_of(a)) and (layout := kind.read(a)):
        _warn_of_conditions(rcond, layout[1])
    return result


def _warn_of_conditions(values: Any, type: str) -> None:
    poor = values < np.finfo(type).eps
    if not poor.any():
        return
    count, index = np.count_nonzero(poor), tuple(np.argwhere(poor)[0].tolist())
    tally = f" ({count} of {poor.size} matrices are)" if count > 1 else ""
    warn(
        f"{member_name('a', index)} is ill-conditioned{tally}: its rcond is "
        f"{values[index]:.3g}, so the result may not be accurate"
    )


def empty_values(call: Call, batch: Shape, count: int, *, returned: bool = True) -> View:
    """Columns for eigenvalues or singular values. The array behind them is one of vectors."""
    return call.empty((*batch, count), call.type.lower(), False, returned=returned).as_column()


def factored_pair(given: Any, name: str, source: str) -> tuple[Any, Any]:
    """A factor alone would come apart into its rows or members, if it had two."""
    if hasattr(given, "shape") or len(pair := tuple(given)) != 2:
        raise ValueError(f"{name} must be a pair, as {source} gives")
    return pair[0], pair[1]
