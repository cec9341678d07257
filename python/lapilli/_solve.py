"""Solving linear systems in one call."""

from typing import Any

from ._call import Call
from ._condition import warn_if_poor
from ._square_system import SquareSystem, substitute
from ._structure import structure_named
from ._systems import operation, require_finite_sides, right_hand_sides, square, triangle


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
        if check_finite:
            require_finite_sides(call, b, x)
        a = a.distinct_members()
        system = SquareSystem(call, a, x, structure, lower, transposed, overwrite_a, check_finite)
        warn_if_poor(system.solve(), call.type)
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
            require_finite_sides(call, b, x)
        a = call.readable(a.distinct_members())
        if op != "N":
            a, lower = a.transposed() if op == "T" else a.adjoint(), not lower
        substitute(call, a, x, triangle(lower) + ("U" if unit_diagonal else "N"))
        return call.result(x)
