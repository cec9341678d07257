"""Solving linear systems in one call."""

from typing import Any

from .. import _core
from .._arrays.view import CHECKED, DISPOSABLE
from .._runtime.crossovers import DEFINITE_SOLVE, SOLVE, SUBSTITUTION
from .._traced import is_traced, traced
from .call import Call
from .fast_path import fast_path
from .options import TRANS, Diag, operation, triangle
from .structure import assumption_named, zero_on_diagonal
from .systems import (
    raise_for_system,
    sides_and_solution,
    square,
    warn_if_ill_conditioned,
    with_any_warning,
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
    memory_limit: float | str | None = None,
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
        the first pivot that shows it. Also if `x` overflows, and if the LU factors of an `a` that
        was given up grow too large to be accurate.

    Warns
    -----
    scipy.linalg.LinAlgWarning
        If `a` is singular to working precision, and the call waits.
    """
    assumed = assumption_named(assume_a, lower)
    keywords = device, stream, memory_limit, wait
    if is_traced(a, b):
        return traced(
            "solve",
            (a, b),
            keywords,
            check_finite,
            assume_a=assume_a,
            lower=lower,
            transposed=transposed,
        )
    crossover = DEFINITE_SOLVE if assumed.structure == "POSITIVE_DEFINITE" else SOLVE
    if not (overwrite_a or overwrite_b or transposed):
        options = (assumed.structure, triangle(assumed.lower))
        flags = assumed.flags(check_finite, wait), CHECKED if check_finite else 0
        if found := fast_path(
            "solve_as", options, (a, b), ("x", "rcond"), keywords, flags=flags, crossover=crossover
        ):
            return with_any_warning(a, *found)
    with Call((a, b), *keywords, crossover=crossover) as call:
        call.widen_integers()
        a, b = call.views
        a = square(a)
        sides, x = sides_and_solution(call, a, b, overwrite_b, check_finite, overwrite_a)
        a = a.distinct_members()
        matrix = call.input(
            a,
            overwrite=overwrite_a and a.batch == x.batch,
            checked=check_finite and assumed.has_unused_entries,
        )
        if check_finite:
            call.expect_finite("a", a, given_up=matrix.flags & DISPOSABLE)
        if transposed:
            matrix, assumed = matrix.transposed(), assumed.transposed()

        rcond, info = call.info(x, "d") if wait else None, call.info(x)
        call.spare_working_copy(matrix)
        uplo = triangle(assumed.lower)
        _core.solve_as(call.queue, assumed.structure, uplo, matrix, sides, x, rcond, info)
        raise_for_system(call, a, info, assumed.explain)
        if rcond:
            warn_if_ill_conditioned(a, rcond, call.type)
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
    memory_limit: float | str | None = None,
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
    diag: Diag = "UNIT" if unit_diagonal else "NON_UNIT"
    keywords = device, stream, memory_limit, wait
    if is_traced(a, b):
        return traced(
            "solve_triangular",
            (a, b),
            keywords,
            check_finite,
            lower=lower,
            trans=TRANS[op],
            unit_diagonal=unit_diagonal,
        )
    if op == "PLAIN" and not overwrite_b:
        options = (triangle(lower), diag)
        flags = (CHECKED, CHECKED) if check_finite else ()
        if found := fast_path(
            "solve_triangular",
            options,
            (a, b),
            ("x",),
            keywords,
            flags=flags,
            crossover=SUBSTITUTION,
        ):
            return found[0]
    with Call((a, b), *keywords, crossover=SUBSTITUTION) as call:
        a, b = call.views
        a = square(a)
        sides, x = sides_and_solution(call, a, b, overwrite_b, check_finite)
        a = a.distinct_members()
        matrix, info = call.input(a, checked=check_finite), call.info(x)
        if check_finite:
            call.expect_finite("a", a)
        if op != "PLAIN":
            matrix = matrix.transposed() if op == "TRANSPOSE" else matrix.adjoint()
            lower = not lower
        _core.solve_triangular(call.queue, triangle(lower), diag, matrix, sides, x, info)
        raise_for_system(call, a, info, zero_on_diagonal)
        return call.result(x)
