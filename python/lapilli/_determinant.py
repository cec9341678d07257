"""Determinants, from the LU factorization."""

from typing import Any, NamedTuple

from . import _core
from ._call import Call
from ._lu import factor
from ._systems import matrices, square
from ._view import View, common_type


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


def det(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> Any:
    """Computes a determinant.

    Parameters
    ----------
    a : (..., N, N) array
    overwrite_a : bool
        Allows `a` to be overwritten, which saves a copy of it.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf in `a`.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    det : (...) array of float64 or complex128
        As in SciPy, it has the range of double precision even if `a` is factored in single.
    """
    with Call((a,), device, stream, memory_limit, wait) as call:
        a = square(matrices(call.views[0]))
        factors = factor(call, a, overwrite_a, check_finite, returned=False)
        wide = _diagonal_in_double(call, factors.lu)
        result = call.empty(a.batch, wide.type, False, returned=True).as_matrices()
        _core.det(call.queue, "", wide, factors.pivots.as_column(), result)
        call.void_failed(factors.not_finite, result)
        return call.result(result)


def slogdet(
    a: Any,
    *,
    overwrite_a: bool = False,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> SlogdetResult:
    """Computes a determinant as ``sign * exp(logabsdet)``, which cannot overflow.

    Parameters
    ----------
    a : (..., N, N) array
    overwrite_a : bool
        Allows `a` to be overwritten, which saves a copy of it.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    sign : (...) array
        Of magnitude 1, or 0 if `a` is singular.
    logabsdet : (...) real array
        -Inf if `a` is singular.

    Raises
    ------
    ValueError
        If `a` holds NaN or Inf.
    """
    with Call((a,), device, stream, memory_limit, wait) as call:
        call.widen_integers()
        a = square(matrices(call.views[0]))
        factors = factor(call, a, overwrite_a, check_finite=True, returned=False)
        sign = call.empty(a.batch, call.type, False, returned=True).as_matrices()
        logarithm = call.empty(a.batch, call.type.lower(), False, returned=True).as_matrices()
        in_double = call.empty(a.batch, "d", False, returned=False).as_matrices()
        _core.slogdet(call.queue, "", factors.lu, factors.pivots.as_column(), sign, in_double)
        _core.copy(call.queue, "", in_double, logarithm)
        call.void_failed(factors.not_finite, sign, logarithm)
        return SlogdetResult(call.result(sign), call.result(logarithm))


def _diagonal_in_double(call: Call, factors: View) -> View:
    """Matrices of double precision with the diagonal of `factors`, which is all that det reads."""
    type = common_type(factors.type, "d")
    if type == factors.type:
        return factors
    column = call.empty(factors.shape[:-1], type, False, returned=False).as_column()
    _core.copy(call.queue, "", factors.diagonal().as_column(), column)
    return column._replace(shape=factors.shape, strides=(*column.strides[:-1], 0))
