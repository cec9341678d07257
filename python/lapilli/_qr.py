"""The QR factorization."""

from typing import Any

from . import _core
from ._call import Call, breakdown
from ._structure import copy_of_upper
from ._systems import matrices, working_copy


def qr(
    a: Any,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
    *,
    device: object = None,
    stream: object = None,
    memory_limit: float | None = None,
    wait: bool = True,
) -> tuple[Any, ...]:
    """Factors a matrix as ``q @ r``, where `q` has orthonormal columns and `r` is upper triangular.

    Parameters
    ----------
    a : (..., M, N) array
    overwrite_a : bool
        Allows a result to take the place of `a`.
    lwork : int, optional
        Ignored: a call finds its own scratch.
    mode : {"full", "economic", "r", "raw"}
        What to return.
    pivoting : bool
        True raises NotImplementedError.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf in `a`.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    tuple
        With K = min(M, N), it holds:

        - ``"full"``: `q` of M x M and `r` of M x N;
        - ``"economic"``: `q` of M x K and `r` of K x N;
        - ``"r"``: `r` of M x N alone;
        - ``"raw"``: ``(reflectors, tau)`` as LAPACK's geqrf leaves them, and `r` of K x N.
    """
    if mode not in ("full", "qr", "economic", "r", "raw"):  # "qr" is SciPy's old name for "full"
        raise ValueError(f"mode must be 'full', 'economic', 'r' or 'raw', not {mode!r}")
    if pivoting:
        raise NotImplementedError("pivoting=True is not supported: qr keeps the order of columns")

    with Call((a,), device, stream, memory_limit, wait) as call:
        a = matrices(call.views[0])
        m, n = a.shape[-2:]
        k = min(m, n)
        if mode not in ("r", "raw"):
            call.require_room("q", (*a.batch, m, k if mode == "economic" else m))
        c = working_copy(call, a, overwrite_a, check_finite, returned=True)
        tau = call.empty((*a.batch, k), call.type, False, returned=mode == "raw").as_column()
        info = call.info(c)
        _core.geqrf(call.queue, "", c, tau, info)
        call.settle(info, c, breakdown)

        if mode == "raw":
            r = copy_of_upper(call, c, a.column_major)
            call.void_failed(info, tau, r)
            return (call.result(c), call.result(tau)), call.result(r)
        if mode == "r":
            _core.keep_triangle(call.queue, "U", c)
            call.void_failed(info, c)
            return (call.result(c),)

        # Of Q and R, one has the shape of A, and takes its place.
        if m == n or (m > n and mode == "economic"):
            q, r = c, copy_of_upper(call, c, a.column_major)
        else:
            q, r = call.empty((*a.batch, m, m), call.type, a.column_major, returned=True), c
            _core.copy(call.queue, "", c.block(m, k), q.block(m, k))
            _core.keep_triangle(call.queue, "U", r)
        _core.ungqr(call.queue, "", q, tau)
        call.void_failed(info, q, r)
        return call.result(q), call.result(r)
