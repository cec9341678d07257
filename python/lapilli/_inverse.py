"""Inverting a matrix."""

from typing import Any

from . import _core
from ._call import Call
from ._cholesky import not_positive_definite
from ._condition import Condition, warn_if_poor
from ._lu import empty_pivots, zero_pivot
from ._structure import Structure, complete, mirror, structure_named, zero_on_diagonal
from ._systems import matrices, square, triangle


def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> Any:
    """Inverts a matrix.

    Parameters
    ----------
    a : (..., N, N) array
    overwrite_a : bool
        Allows the inverse to take the place of `a`.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf anywhere in `a`.
    assume_a, lower
        As in `solve`.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    inverse : (..., N, N) array

    Raises
    ------
    LinAlgError
        As in `solve`, and also if the inverse overflows.

    Warns
    -----
    scipy.linalg.LinAlgWarning
        If `a` is singular to working precision, and the call waits.
    """
    structure = structure_named(assume_a)
    with Call((a,), device, stream, memory_limit, wait) as call:
        a = square(matrices(call.views[0]))
        call.require_room("the inverse", a.shape)
        c = call.writable(a, overwrite_a, returned=True)
        if check_finite:
            call.require_finite("a", c, c)
        complete(call, c, structure, lower)

        condition, info = Condition(call, c), call.info(c)
        if structure.is_triangular:
            lower = structure is Structure.LOWER
            _core.keep_triangle(call.queue, triangle(lower), c)
            condition.of_triangle(lower)
            _core.trtri(call.queue, triangle(lower) + "N", c, info)
        elif structure is Structure.POSITIVE_DEFINITE:
            with condition.through_cholesky(lower):
                _core.potrf(call.queue, triangle(lower), c, info)
                call.settle(info, c, not_positive_definite)
            _core.potri(call.queue, triangle(lower), c, info)
            mirror(call, c, lower, conjugate=True)
        else:
            pivots = empty_pivots(call, c).as_column()
            with condition.through_lu():
                _core.getrf(call.queue, "", c, pivots, info)
                call.settle(info, c, zero_pivot)
            _core.getri(call.queue, "", c, pivots, info)
        call.settle(info, c, zero_on_diagonal)
        warn_if_poor(condition.rcond, call.type)
        return call.result(c)
