"""The ways to minimise |A X - B|, and the choice among them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call, breakdown, broadcast_member_name
from ._condition import estimate_triangle, run_if_it_fits
from ._errors import NOT_FINITE, LinAlgError
from ._magnitudes import largest_in_columns, void_below
from ._structure import set_diagonal
from ._systems import empty_values, require_finite_sides, settle_broadcast, working_copy
from ._view import INT32, Shape, View, empty_on_host, scalars

_SPARE_THE_COPY = "pass overwrite_a=True and lapack_driver='gels', with a writable array"

# A condition estimate is seldom further off than this factor.
_ESTIMATE_ERROR = 3


class Solution(NamedTuple):
    """`work` has X in its first N rows. At rank N, the others have the norms of the residual.

    The batch of `rank` and `s` broadcasts to that of `work`. A rank of None is min(M, N).
    """

    work: View
    rank: View | None = None
    s: View | None = None


class _Factored(NamedTuple):
    """What gels leaves. `sides` is `work` with a member for each of the factors'."""

    factors: View
    work: View
    sides: View
    info: View

    @property
    def triangle(self) -> View:
        """R, or for a wide matrix the transpose of L, which has the same singular values."""
        m, n = self.factors.shape[-2:]
        return (self.factors if m >= n else self.factors.transposed()).block(min(m, n), min(m, n))


def default_cond(shape: Shape, type: str) -> float:
    """What lapilli_gelsd takes a negative rtol for."""
    return (math.sqrt(sum(shape[-2:])) + min(shape[-2:]) / 2) * float(np.finfo(type).eps)


@dataclass
class RectangularSystem:
    """The arguments of `lstsq`, with `b` as matrices. `batch` is the one that they form."""

    call: Call
    a: View
    b: View
    batch: Shape
    cond: float | None
    check_finite: bool

    def solve_at_full_rank(self, overwrite_a: bool) -> Solution:
        """By QR alone, which neither waits nor needs room for `a` on the device."""
        call, work = self.call, self._loaded()
        if 0 not in (*self.a.shape, *self.batch):
            a, sides = _pair_up(self.a, work)
            c = working_copy(
                call, a, overwrite_a, self.check_finite, returned=False, column_major=self._is_tall
            )
            qr = _Factored(c, work, sides, call.info(c))
            _core.gels(call.queue, "", c, sides, qr.info)
            self._require_normal(qr, "lapack_driver='gels' does not scale it")
            self._require_full_rank(qr, "lapack_driver='gels' needs full rank")
            self._require_finite_solution(work)
        return Solution(work)

    def solve(self, *, wants_values: bool) -> Solution:
        """At any rank. Without singular values QR may do, but only a call that waits can tell."""
        call = self.call
        if self.check_finite and call.wait:
            call.require_finite("a", self.a, self.a)
        if wants_values or not call.wait or 0 in (*self.a.shape, *self.batch):
            return self._by_svd(wants_values) or self._through_triangle(self._by_qr(), wants_values)
        qr = self._by_qr()
        if self._has_full_rank_beyond_doubt(qr) and self._needed_no_scaling(qr):
            return Solution(qr.work)
        return self._by_svd(wants_values) or self._through_triangle(qr, wants_values)

    def load(self, target: View) -> None:
        """Copies B to the top of `target`."""
        _core.copy(self.call.queue, "", self.b, target.block(*self.b.shape[-2:]))

    @property
    def _is_tall(self) -> bool:
        return self.a.shape[-2] >= self.a.shape[-1]

    @property
    def _cutoff(self) -> float:
        return default_cond(self.a.shape, self.call.type) if self.cond is None else self.cond

    def _loaded(self) -> View:
        """B for each member, with room for X."""
        call, shape = self.call, (*self.batch, max(self.a.shape[-2:]), self.b.shape[-1])
        work = call.empty(shape, call.type, True, returned=False)
        if not self._is_tall:
            set_diagonal(call, work, 0)
        self.load(work)
        if self.check_finite:
            require_finite_sides(call, self.b, work)
        return work

    def _by_svd(self, wants_values: bool) -> Solution | None:
        """Gives None if the device has no room for a host matrix."""
        call, work, a = self.call, self._loaded(), self.call.readable(self.a)
        # Right-hand sides that are joined fail together, which only an exception may hide.
        a, sides = _pair_up(a, work) if call.wait else (_broadcast(a, work.batch), work)
        # Values that are not wanted could overflow where X does not.
        s = empty_values(call, a.batch, min(a.shape[-2:]), returned=False) if wants_values else None
        rank, info = call.info(a), call.info(a)
        cond = scalars(-1 if self.cond is None else self.cond)
        if not run_if_it_fits(call, _core.gelsd, "", a, sides, cond, s, rank, info):
            return None
        call.raise_failure(info, self._breakdown)
        call.void_failed(info, sides)
        return Solution(work, rank, s)

    def _breakdown(self, index: Shape, info: int) -> str:
        return breakdown(f"{broadcast_member_name('a', self.a, index)} or its b", info)

    def _by_qr(self) -> _Factored:
        """Keeps `a`, which a lost rank would call for again. It waits, and judges nothing yet."""
        call, work = self.call, self._loaded()
        a, sides = _pair_up(self.a, work)
        c = call.writable(
            a, False, returned=False, column_major=self._is_tall, cure=_SPARE_THE_COPY
        )
        info = empty_on_host((*c.batch, 1, 1), INT32)
        _core.gels(call.queue, "", c, sides, info)
        return _Factored(c, work, sides, info)

    def _has_full_rank_beyond_doubt(self, qr: _Factored) -> bool:
        """The geometric mean of rcond in the one- and infinity-norm is at most that in the two."""
        if qr.info.array.any():
            return False
        by_columns, by_rows = self.call.info(qr.factors, "d"), self.call.info(qr.factors, "d")
        estimate_triangle(self.call, qr.triangle, False, by_columns)
        estimate_triangle(self.call, qr.triangle.transposed(), True, by_rows)
        least = np.sqrt(by_columns.array * by_rows.array) / _ESTIMATE_ERROR
        return bool(np.all(least > self._cutoff))

    def _magnitudes(self, qr: _Factored) -> tuple[View, View]:
        """Those of A and of B's columns. R's diagonal stands for A, which may be gone or huge."""
        diagonal = qr.triangle.diagonal().as_column()
        return largest_in_columns(self.call, diagonal), largest_in_columns(self.call, self.b)

    def _needed_no_scaling(self, qr: _Factored) -> bool:
        """Unlike the SVD, QR loses digits among subnormal numbers, and may overflow on the way."""
        if any(_are_subnormal(sizes, self.call.type).any() for sizes in self._magnitudes(qr)):
            return False
        info = self.call.info(qr.work)
        _core.check_finite(self.call.queue, "A", qr.work, info)
        return not info.array.any()

    def _require_normal(self, qr: _Factored, reason: str) -> None:
        call, (of_a, of_b) = self.call, self._magnitudes(qr)
        if not call.wait:
            for sizes, result in (of_a, qr.sides), (of_b, qr.work):
                void_below(call, sizes, float(np.finfo(call.type).tiny), result, zeros=False)
            return
        for name, given, sizes in ("a", self.a, of_a), ("a column of b", self.b, of_b):
            if len(places := np.argwhere(_are_subnormal(sizes, call.type))):
                index = tuple(places[0, :-3].tolist())
                member = broadcast_member_name(name, given, index)
                message = f"{member} has only subnormal numbers, and {reason}"
                raise LinAlgError(message, NOT_FINITE, index)

    def _require_finite_solution(self, work: View) -> None:
        info = self.call.info(work)
        _core.check_finite(self.call.queue, "A", work, info)
        self.call.raise_failure(info, self._breakdown)
        self.call.void_failed(info, work)

    def _through_triangle(self, qr: _Factored, wants_values: bool) -> Solution:
        """For a host matrix without room on the device. Its triangle has its singular values."""
        call, r, batch = self.call, qr.triangle, qr.factors.batch
        k = r.shape[-1]
        self._require_normal(qr, "the device has no room to scale it")
        _core.keep_triangle(call.queue, "U", r)
        s = empty_on_host((*batch, k, 1), call.type.lower())
        rank, info = (empty_on_host((*batch, 1, 1), INT32) for _ in range(2))
        for i in np.ndindex(batch):
            operands = r.member(i), s.member(i), None, None, info.member(i)
            if not run_if_it_fits(call, _core.gesvd, "", *operands):
                self._require_full_rank(qr, "the device has no room for the SVD that this needs")
                self._require_finite_solution(qr.work)
                rank.array[...] = k
                return Solution(qr.work, self._unless_voided(rank, qr.work))
        np.copyto(info.array, qr.info.array, where=qr.info.array < 0)
        values = s.array.astype(np.float64)
        rank.array[...] = np.sum(values > self._cutoff * values[..., :1, :], -2, keepdims=True)

        if np.any((info.array == 0) & ((rank.array < k) | (qr.info.array > 0))):
            self.load(qr.work)
            a = _pair_up(call.readable(self.a), qr.work)[0]
            for i in np.ndindex(batch):
                if not info.array[i].any():
                    members = (view.member(i) for view in (a, qr.factors, qr.sides))
                    info.array[i] = _solve_in_subspace(call, rank.array[i].item(), *members)
        settle_broadcast(
            call, self.a, info, qr.sides, lambda matrix, _: f"cond is too small for {matrix}"
        )
        self._require_finite_solution(qr.work)
        return Solution(qr.work, self._unless_voided(rank, qr.work), s if wants_values else None)

    def _unless_voided(self, rank: View, work: View) -> View:
        """The ranks on the host, with 0 for the members that have failed without an exception."""
        if self.call.wait:
            return rank
        outcome = empty_on_host((*work.batch, 1, 1), INT32)
        _core.check_finite(self.call.queue, "A", work, outcome)
        outcome.array[...] = np.where(outcome.array, 0, rank.array)
        return outcome

    def _require_full_rank(self, qr: _Factored, reason: str) -> None:
        call, info, k = self.call, qr.info, qr.triangle.shape[-1]
        cond = _default_for_estimates(self.a.shape, call.type) if self.cond is None else self.cond
        rcond = call.info(qr.factors, "d")
        estimate_triangle(call, qr.triangle, False, rcond)
        if call.wait:
            info.array[(info.array == 0) & ~(rcond.array >= cond)] = k + 1
        else:
            void_below(call, rcond, cond, qr.sides, zeros=True)

        def rank_deficient(matrix: str, info_value: int) -> str:
            if info_value <= k:
                evidence = f"pivot {info_value} of its QR factorization is exactly zero"
            else:
                found = rcond.array[info.array != 0][0]
                evidence = f"its rcond is {found:.3g} and cond is {cond:.3g}"
            return f"{matrix} is rank-deficient ({evidence}), and {reason}"

        settle_broadcast(call, self.a, info, qr.sides, rank_deficient)


def _are_subnormal(sizes: View, type: str) -> NDArray[np.bool_]:
    values: NDArray[np.float64] = sizes.array
    return (values > 0) & (values < np.finfo(type).tiny)


def _default_for_estimates(shape: Shape, type: str) -> float:
    """Above the rcond that rounding leaves to dependent columns: about one epsilon, but tens for
    long constant columns. The one-norm makes rcond too small for the default of the SVD."""
    return 3 * math.sqrt(max(shape[-2:]) / min(shape[-2:])) * float(np.finfo(type).eps)


def _pair_up(a: View, work: View) -> tuple[View, View]:
    """The two with one batch, as the routines need. A single `a` takes all columns at once."""
    if math.prod(a.batch) != 1:
        return _broadcast(a, work.batch), work
    rows, count = work.shape[-2], math.prod(work.batch) * work.shape[-1]
    return a, work._replace(shape=(*a.batch, rows, count), strides=(*a.batch, 1, rows))


def _broadcast(a: View, batch: Shape) -> View:
    if a.batch == batch:
        return a  # only the argument itself can be claimed for overwriting
    missing = [0] * (len(batch) - len(a.batch))
    steps = [step if length > 1 else 0 for step, length in zip(a.strides, a.batch, strict=False)]
    return a._replace(shape=(*batch, *a.shape[-2:]), strides=(*missing, *steps, *a.strides[-2:]))


def _solve_in_subspace(call: Call, rank: int, a: View, factors: View, sides: View) -> int:
    """On its first `rank` singular vectors, one matrix has full rank, so that gels can stream it.

    The vectors come from the triangle in `factors`, whose memory is then used again. Gives `info`.
    """
    (m, n), count, queue = a.shape, sides.shape[-1], call.queue
    k, info = min(m, n), empty_on_host((1, 1), INT32)
    if rank == 0:
        set_diagonal(call, sides.block(n, count), 0)
        return 0
    s, vectors = empty_on_host((k, 1), call.type.lower()), empty_on_host((k, k), call.type)
    u, vh = (None, vectors) if m >= n else (vectors, None)
    _core.gesvd(queue, "", factors.block(k, k), s, u, vh, info)
    if info.array.any():
        return int(info.array.item())

    y, top = empty_on_host((rank, count), call.type), sides.block(rank, count)
    if m >= n:  # X = V Y, where Y minimises |A V Y - B|
        basis, reduced = vectors.block(rank, k).adjoint(), factors.block(m, rank)
        _core.gemm(queue, "", a, basis, reduced)
        _core.gels(queue, "", reduced, sides, info)
        _core.copy(queue, "", top, y)
        _core.gemm(queue, "", basis, y, sides.block(n, count))
    else:  # X is the shortest solution of U^H A X = U^H B
        basis, reduced = vectors.block(k, rank).adjoint(), factors.block(rank, n)
        _core.gemm(queue, "", basis, a, reduced)
        _core.gemm(queue, "", basis, sides.block(m, count), y)
        _core.copy(queue, "", y, top)
        _core.gels(queue, "", reduced, sides, info)
    return int(info.array.item())
