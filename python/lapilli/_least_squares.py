"""Least squares."""

from typing import Any

from . import _core
from ._call import Call, plain_integers
from ._magnitudes import beside
from ._rectangular_system import RectangularSystem, Solution
from ._systems import empty_solution, empty_values, match, matrices
from ._view import Shape, View

_DRIVERS = (None, "gelsd", "gelss", "gelsy", "gels")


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
) -> tuple[Any, Any, Any, Any]:
    """Finds the `x` of least norm that minimises ``|b - a @ x|``, for an `a` of any rank.

    Parameters
    ----------
    a : (..., M, N) array
    b : (M,) or (..., M, K) array
    cond : float, optional
        Singular values up to this times the largest count as zero. The default is
        ``sqrt(M + N) + min(M, N) / 2`` times the machine epsilon, since SciPy's single epsilon
        takes rounding errors for rank.
    overwrite_a : bool
        With ``"gels"``, allows `a` to be overwritten, which saves a copy.
    overwrite_b : bool
        Has no effect: `b` is only read.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf in `a` or `b`.
    lapack_driver : {None, "gelsd", "gelss", "gelsy", "gels"}
        The first three use the SVD. ``"gelsy"`` tries QR first, which is faster, and turns to the
        SVD if the rank is in doubt or the call does not wait. ``"gels"`` uses QR alone, and fails
        if the estimated reciprocal condition number of R, in the one-norm, is below `cond`, whose
        default is then ``3 * sqrt(max(M, N) / min(M, N))`` times the machine epsilon.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    x : (..., N) or (..., N, K) array
    residues : (...) or (..., K) real array
        The squared norm of each column of ``b - a @ x``. As in SciPy it has shape (..., 0) if
        M <= N, with ``"gelsy"``, or if the rank is below N. The last does not hold for a batch or
        with ``wait=False``, where the shape cannot depend on the data.
    rank : int, or NumPy array for a batch
        With ``wait=False`` it is an array of int32, of the same kind as `x`, except for ``"gels"``.
    s : (..., min(M, N)) real array, or None
        The singular values, in descending order. None with ``"gelsy"`` and ``"gels"``, and if the
        device has no room for the SVD of a square matrix of order min(M, N).

    Raises
    ------
    LinAlgError
        If `a` is rank-deficient, with ``"gels"`` or where there is no room for that SVD. ``info``
        is the place, from 1, of the first zero on the diagonal of its triangular factor, or
        min(M, N) + 1 if it only falls below `cond`. In the same two cases nothing is scaled, so it
        is also raised if `a`, or a column of `b`, has only subnormal numbers. With any driver, it
        is raised if a result overflows.
    """
    if lapack_driver not in _DRIVERS:
        raise ValueError(f"lapack_driver must be one of {_DRIVERS}, not {lapack_driver!r}")
    if cond is not None and not cond <= 1:
        raise ValueError(f"cond is a ratio that must be at most 1, not {cond!r}")
    cond = None if cond is None or cond < 0 else float(cond)  # LAPACK's way to ask for the default
    wants_values = lapack_driver not in ("gelsy", "gels")

    with Call((a, b), device, stream, memory_limit, wait) as call:
        a, b = call.views
        m, n = matrices(a).shape[-2:]
        columns, batch = match(a, b)
        system = RectangularSystem(call, a.distinct_members(), columns, batch, cond, check_finite)
        if lapack_driver == "gels":
            solution = system.solve_at_full_rank(overwrite_a)
        else:
            solution = system.solve(wants_values=wants_values)

        x = empty_solution(call, b, batch, n)
        _core.copy(call.queue, "", solution.work.block(*x.shape[-2:]), x)
        if m > n and lapack_driver != "gelsy" and (rest := _residual(system, solution)):
            residues = _squared_norms(call, rest, b.shape)
        else:
            residues = call.empty((*batch, 0), call.type.lower(), False, returned=True)
        s = None
        if solution.s:
            s = empty_values(call, batch, min(m, n))
            _core.copy(call.queue, "", solution.s, s)
        if solution.rank:
            rank = call.ranks(solution.rank, batch)
        else:
            rank = plain_integers(min(m, n), batch)
        return call.result(x), call.result(residues), rank, call.result(s) if s else None


def _residual(system: RectangularSystem, solution: Solution) -> View | None:
    """Columns as long as those of B - A X, for a tall A. None where SciPy has no residues."""
    call, (work, rank, _) = system.call, solution
    (m, n), count = system.a.shape[-2:], work.shape[-1]
    if not rank:
        return work.block(m - n, count, top=n)
    if call.wait and not system.batch:
        return work.block(m - n, count, top=n) if rank.array.item() == n else None
    residual = call.empty(work.shape, call.type, True, returned=False)
    system.load(residual)
    _core.subtract_product(call.queue, "", call.readable(system.a), work.block(n, count), residual)
    return residual


def _squared_norms(call: Call, a: View, b_shape: Shape) -> View:
    """Those of the columns of `a`, without a dimension for them if `b` is a vector."""
    columns = a.transposed().as_column()
    norms = call.empty(columns.batch, "d", False, returned=False).as_matrices()
    squares = call.empty(columns.batch, "d", False, returned=False).as_matrices()
    with beside(call, a, norms) as near:
        _core.lange(near.queue, "F", columns, norms)
        _core.gemm(near.queue, "", norms, norms, squares)
    shape = columns.batch if len(b_shape) > 1 else a.batch
    result = call.empty(shape, call.type.lower(), False, returned=True)
    _core.copy(call.queue, "", squares, result._replace(shape=norms.shape, strides=norms.strides))
    return result
