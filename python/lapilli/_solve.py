"""Solving linear systems in one call."""

from typing import Any

from . import _core
from ._call import Call
from ._cholesky import not_positive_definite, working_copy
from ._systems import right_hand_sides, square, triangle

_POSITIVE_DEFINITE = ("pos", "positive definite")
_OTHER_STRUCTURES = (
    *(None, "gen", "general", "sym", "symmetric", "her", "hermitian"),
    *("diagonal", "tridiagonal", "banded", "upper triangular", "lower triangular"),
)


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
    """Solves ``a @ x = b`` for a Hermitian positive definite `a`.

    Parameters
    ----------
    a : (..., N, N) array
    b : (N,) or (..., N, K) array
    lower : bool
        Whether to read the lower triangle of `a`, in place of the upper.
    overwrite_a, overwrite_b : bool
        Allow that argument to be overwritten, which saves a copy of it.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf anywhere in `a` or `b`.
    assume_a : str
        ``"pos"`` or ``"positive definite"``. SciPy's other values, and its default, raise
        NotImplementedError.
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
        If `a` is not positive definite. ``info`` is the order of the first such leading minor.
    """
    if assume_a in _OTHER_STRUCTURES:
        raise NotImplementedError(
            f"assume_a={assume_a!r} is not supported: pass assume_a='pos' for a positive definite "
            "matrix, or use solve_triangular"
        )
    if assume_a not in _POSITIVE_DEFINITE:
        raise ValueError(f"assume_a={assume_a!r} is not a recognized matrix structure")

    with Call((a, b), device, stream, memory_limit, wait) as call:
        if call.type == "f" and call.all_integers:
            call.type = "d"  # SciPy's rule for short integers, in this function alone
        a, b = call.views
        a = square(a)
        x = right_hand_sides(call, a, b, overwrite_b)
        c = working_copy(call, a, overwrite_a, check_finite, returned=False)
        if check_finite:
            call.require_finite("b", x, x)
        if transposed:
            c, lower = c.transposed(), not lower

        info = call.info(c)
        if c.shape[:-2] == x.shape[:-2]:
            _core.posv(call.queue, triangle(lower), c, x, info)
            call.settle(info, x, not_positive_definite)
        else:  # a matrix that several members share is factored once
            _core.potrf(call.queue, triangle(lower), c, info)
            call.settle(info, c, not_positive_definite)
            _core.potrs(call.queue, triangle(lower), c, x)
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
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")

    with Call((a, b), device, stream, memory_limit, wait) as call:
        a, b = call.views
        a = square(a)
        x = right_hand_sides(call, a, b, overwrite_b)
        if check_finite:
            call.require_finite("a", a, x)
            call.require_finite("b", x, x)
        a = call.readable(a)
        if trans not in (0, "N"):
            a, lower = a.transposed() if trans in (1, "T") else a.adjoint(), not lower

        info = call.info(x)
        _core.trtrs(call.queue, triangle(lower) + ("U" if unit_diagonal else "N"), a, x, info)
        call.settle(info, x, _singular)
        return call.result(x)


def _singular(matrix: str, info: int) -> str:
    return f"{matrix} is singular: its diagonal has a zero at index {info - 1}"
