"""Solving linear systems in one call."""

from typing import Any

from . import _core
from ._call import Call
from ._cholesky import not_positive_definite
from ._condition import Condition
from ._lu import empty_pivots, zero_pivot
from ._structure import Structure, complete, structure_named, zero_on_diagonal
from ._systems import operation, right_hand_sides, square, triangle, working_copy
from ._view import View


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> Any:
    """Solves ``a @ x = b`` for a square `a`.

    Parameters
    ----------
    a : (..., N, N) array
    b : (N,) or (..., N, K) array
    lower : bool
        Whether to read the lower triangle of a symmetric, Hermitian or positive definite `a`, in
        place of the upper.
    overwrite_a, overwrite_b : bool
        Allow that argument to be overwritten, which saves a copy of it.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf anywhere in `a` or `b`.
    assume_a : str, optional
        ``"general"`` (``"gen"``, the default), ``"positive definite"`` (``"pos"``),
        ``"symmetric"`` (``"sym"``), ``"hermitian"`` (``"her"``), ``"upper triangular"``,
        ``"lower triangular"``, ``"diagonal"``, ``"tridiagonal"`` or ``"banded"``. Entries that the
        structure implies are not used.
    transposed : bool
        Whether to solve ``a.T @ x = b``.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    x : (..., N) or (..., N, K) array

    Raises
    ------
    LinAlgError
        If `a` is singular, or not positive definite as assumed. ``info`` is the place, from 1, of
        the first pivot that shows it.

    Warns
    -----
    scipy.linalg.LinAlgWarning
        If `a` is singular to working precision, and the call waits.
    """
    structure = structure_named(assume_a)
    with Call((a, b), device, stream, memory_limit, wait) as call:
        call.widen_integers()
        a, b = call.views
        a = square(a)
        x = right_hand_sides(call, a, b, overwrite_b)
        if structure.is_triangular:
            if check_finite:
                call.require_finite("a", a, x)
            lower = structure is Structure.LOWER
            is_diagonal = structure is Structure.DIAGONAL
            c = call.writable(a, overwrite_a, returned=False) if is_diagonal else call.readable(a)
        else:
            order = None if structure is Structure.POSITIVE_DEFINITE else not transposed
            c = working_copy(call, a, overwrite_a, check_finite, returned=False, column_major=order)
        if check_finite:
            call.require_finite("b", x, x)
        complete(call, c, structure, lower)
        if transposed:
            c, lower = c.transposed(), not lower

        condition = Condition(call, c)
        if structure.is_triangular:
            _substitute(call, c, x, triangle(lower) + "N")
            condition.of_triangle(lower)
        elif structure is Structure.POSITIVE_DEFINITE:
            with condition.through_cholesky(lower):
                _solve_by_cholesky(call, c, x, triangle(lower))
        else:
            with condition.through_lu():
                _solve_by_lu(call, c, x)
        condition.warn_if_poor()
        return call.result(x)


def solve_triangular(
    a: Any,
    b: Any,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> Any:
    """Solves ``a @ x = b`` for a triangular `a`.

    Parameters
    ----------
    a : (..., N, N) array
    b : (N,) or (..., N, K) array
    trans : {0, 1, 2, "N", "T", "C"}
        Whether to solve with `a`, its transpose or its conjugate transpose.
    lower : bool
        Whether to read the lower triangle of `a`, in place of the upper.
    unit_diagonal : bool
        Whether to take the diagonal of `a` as ones.
    overwrite_b : bool
        Allows the solution to take the place of `b`.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf anywhere in `a` or `b`.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    x : (..., N) or (..., N, K) array

    Raises
    ------
    LinAlgError
        If `a` is singular. ``info`` is the place of the first zero on its diagonal, from 1.
    """
    op = operation(trans)
    with Call((a, b), device, stream, memory_limit, wait) as call:
        a, b = call.views
        a = square(a)
        x = right_hand_sides(call, a, b, overwrite_b)
        if check_finite:
            call.require_finite("a", a, x)
            call.require_finite("b", x, x)
        a = call.readable(a)
        if op != "N":
            a, lower = a.transposed() if op == "T" else a.adjoint(), not lower
        _substitute(call, a, x, triangle(lower) + ("U" if unit_diagonal else "N"))
        return call.result(x)


def _substitute(call: Call, a: View, x: View, letters: str) -> None:
    info = call.info(x)
    _core.trtrs(call.queue, letters, a, x, info)
    call.settle(info, x, zero_on_diagonal)


def _solve_by_cholesky(call: Call, c: View, x: View, uplo: str) -> None:
    info = call.info(c)
    if c.batch == x.batch:
        _core.posv(call.queue, uplo, c, x, info)
        call.settle(info, x, not_positive_definite)
    else:  # a matrix that several members share is factored once
        _core.potrf(call.queue, uplo, c, info)
        call.settle(info, c, not_positive_definite)
        _core.potrs(call.queue, uplo, c, x)


def _solve_by_lu(call: Call, c: View, x: View) -> None:
    info = call.info(c)
    if c.batch == x.batch:
        _core.gesv(call.queue, "", c, x, info)
        call.settle(info, x, zero_pivot)
    else:
        pivots = empty_pivots(call, c).as_column()
        _core.getrf(call.queue, "", c, pivots, info)
        call.settle(info, c, zero_pivot)
        _core.getrs(call.queue, "N", c, pivots, x)
