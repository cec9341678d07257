"""Least squares for matrices of full rank, by QR."""

import math
import sys
from contextlib import nullcontext
from typing import Any

import numpy as np

from . import _core
from ._call import Call
from ._condition import estimate_triangle
from ._structure import set_diagonal
from ._systems import empty_solution, match, matrices, working_copy
from ._view import Shape, View


def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
    *,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> tuple[Any, Any, Any, None]:
    """Finds the `x` of least norm that minimises ``|b - a @ x|``, for an `a` of full rank.

    Parameters
    ----------
    a : (..., M, N) array
    b : (M,) or (..., M, K) array
    cond : float, optional
        `a` counts as rank-deficient if the estimated reciprocal condition number of its triangular
        factor, in the one-norm, is below this. The default is the machine epsilon times
        ``3 * sqrt(max(M, N) / min(M, N))``.
    overwrite_a, overwrite_b : bool
        Allow that argument to be overwritten. For `a`, that saves a copy.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf in `a` or `b`.
    lapack_driver : {None, "gelsy"}
        The others, which give singular values, raise NotImplementedError.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    x : (..., N) or (..., N, K) array
    residues : (...) or (..., K) real array
        The squared norm of each column of ``b - a @ x``. As in SciPy it has shape (..., 0) if
        M <= N, or with ``"gelsy"``.
    rank : int, or NumPy array for a batch
        min(M, N).
    s : None

    Raises
    ------
    LinAlgError
        If `a` is rank-deficient. ``info`` is the place, from 1, of the first zero on the diagonal
        of its triangular factor, or min(M, N) + 1 if it only falls below `cond`.
    """
    if lapack_driver in ("gelsd", "gelss"):
        raise NotImplementedError(
            f"lapack_driver={lapack_driver!r} is not supported, since lstsq computes no singular "
            "values: leave it out"
        )
    if lapack_driver not in (None, "gelsy"):
        raise ValueError(f"lapack_driver must be None or 'gelsy', not {lapack_driver!r}")
    if cond is not None and not cond <= 1:
        raise ValueError(f"cond is a ratio that must be at most 1, not {cond!r}")

    with Call((a, b), device, stream, memory_limit, wait) as call:
        a, b = call.views
        m, n = matrices(a).shape[-2:]
        columns, batch = match(a, b)
        if cond is None or cond < 0:  # LAPACK's way to ask for the default
            cond = _default_cond(m, n, call.type)

        work = call.empty((*batch, max(m, n), columns.shape[-1]), call.type, True, returned=False)
        if m < n:
            set_diagonal(call, work, 0)
        _core.copy(call.queue, "", columns, work.block(m, work.shape[-1]))
        if check_finite:
            call.require_finite("b", work, work)
        if m and n and 0 not in batch:
            c, sides = _pair_up(call, a, work, overwrite_a, check_finite)
            _solve(call, c, sides, float(cond))  # a float32 would overflow in _void_below

        x = empty_solution(call, b, batch, n)
        _core.copy(call.queue, "", work.block(n, work.shape[-1]), x)
        if m > n and lapack_driver is None:
            residues = _squared_norms(call, work.block(m - n, work.shape[-1], top=n), b.shape)
        else:
            residues = call.empty((*batch, 0), call.type.lower(), False, returned=True)
        rank = np.full(batch, min(m, n)) if batch else min(m, n)
        return call.result(x), call.result(residues), rank, None


def _default_cond(m: int, n: int, type: str) -> float:
    """Above the rcond that rounding leaves to dependent columns: about one epsilon, but tens for
    long constant columns. NumPy's max(m, n) epsilons would refuse most large float32 problems."""
    return 3 * math.sqrt(max(m, n) / max(min(m, n), 1)) * float(np.finfo(type).eps)


def _pair_up(
    call: Call, a: View, work: View, overwrite_a: bool, check_finite: bool
) -> tuple[View, View]:
    """A working copy of `a`, and `work` with a member for each of the copy's, as gels needs."""
    if math.prod(a.batch) == 1:  # it takes the columns of all members at once
        rows, count = work.shape[-2], math.prod(work.batch) * work.shape[-1]
        work = work._replace(shape=(*a.batch, rows, count), strides=(*a.batch, 1, rows))
    elif a.batch != work.batch:
        missing = len(work.shape) - len(a.shape)
        steps = [
            step if length > 1 else 0 for step, length in zip(a.strides, a.batch, strict=False)
        ]
        a = a._replace(
            shape=(*work.batch, *a.shape[-2:]), strides=(*[0] * missing, *steps, *a.strides[-2:])
        )
    is_tall = a.shape[-2] >= a.shape[-1]
    c = working_copy(call, a, overwrite_a, check_finite, returned=False, column_major=is_tall)
    return c, work


def _solve(call: Call, c: View, sides: View, cond: float) -> None:
    m, n = c.shape[-2:]
    k = min(m, n)
    info, rcond = call.info(c), call.info(c, "d")
    _core.gels(call.queue, "", c, sides, info)
    estimate_triangle(call, (c if m >= n else c.transposed()).block(k, k), False, rcond)
    if call.wait:
        info.array[(info.array == 0) & ~(rcond.array >= cond)] = k + 1
    else:
        _void_below(call, rcond, cond, sides)

    def rank_deficient(matrix: str, info_value: int) -> str:
        if info_value <= k:
            evidence = f"pivot {info_value} of its QR factorization is exactly zero"
        else:
            evidence = f"its rcond is {rcond.array[info.array != 0][0]:.3g} and cond is {cond:.3g}"
        return f"{matrix} is rank-deficient ({evidence}), and lstsq needs full rank"

    call.settle(info, sides, rank_deficient)


def _void_below(call: Call, rcond: View, cond: float, result: View) -> None:
    """Compares on the device: the largest double times cond / rcond overflows if rcond < cond."""
    quotient, info = call.info(rcond, "d"), call.info(rcond)
    set_diagonal(call, quotient, cond * sys.float_info.max)
    _core.trtrs(call.queue, "UN", rcond, quotient, info)
    call.void_failed(info, quotient)
    call.require_finite("rcond", quotient, result)


def _squared_norms(call: Call, a: View, b_shape: Shape) -> View:
    """Those of the columns of `a`, without a dimension for them if `b` is a vector."""
    columns = a.transposed().as_column()
    norms = call.empty(columns.batch, "d", False, returned=False).as_matrices()
    squares = call.empty(columns.batch, "d", False, returned=False).as_matrices()
    # Host columns may be more than the device holds, and are read sooner than they are sent.
    on_cpu = Call((norms.array,), "cpu", None, None, True) if call.travels(a) else None
    with on_cpu or nullcontext(call) as near:
        _core.lange(near.queue, "F", columns, norms)
        _core.gemm(near.queue, "", norms, norms, squares)
    shape = columns.batch if len(b_shape) > 1 else a.batch
    result = call.empty(shape, call.type.lower(), False, returned=True)
    _core.copy(call.queue, "", squares, result._replace(shape=norms.shape, strides=norms.strides))
    return result
