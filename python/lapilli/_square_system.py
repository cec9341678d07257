"""The ways to solve A X = B, and the choice among them."""

from dataclasses import dataclass

from . import _core
from ._call import Call
from ._cholesky import not_positive_definite
from ._condition import Condition, run_if_it_fits
from ._lu import empty_pivots, zero_pivot
from ._structure import Structure, complete, zero_on_diagonal
from ._systems import settle_broadcast, triangle, working_copy
from ._view import View


@dataclass
class SquareSystem:
    """The arguments of `solve`, with B already in `x`."""

    call: Call
    a: View
    x: View
    structure: Structure
    lower: bool
    transposed: bool
    overwrite_a: bool
    check_finite: bool

    def solve(self) -> View | None:
        """Replaces B by X. If the call waits, gives the reciprocal condition numbers."""
        call, a = self.call, self.a
        if self.structure.is_triangular:
            return self._by_substitution()
        # A matrix that several members share is factored once, so its factors have to be kept.
        if call.is_shared_out(a) or not call.travels(a) or a.batch != self.x.batch:
            return self._in_place(self._working_copy(), from_diagonal=call.is_shared_out(a))

        is_usable = a.type == call.type and (self.structure is Structure.GENERAL or self._positive)
        copy = None if is_usable else self._working_copy()
        if rcond := self._in_scratch(copy or a, scan=self.check_finite and not copy):
            return rcond if call.wait else None
        return self._in_place(copy or self._working_copy(), from_diagonal=True)

    @property
    def _positive(self) -> bool:
        return self.structure is Structure.POSITIVE_DEFINITE

    def _oriented(self, a: View, lower: bool) -> tuple[View, bool]:
        return (a.transposed(), not lower) if self.transposed else (a, lower)

    def _working_copy(self) -> View:
        order = None if self._positive else not self.transposed
        c = working_copy(
            self.call,
            self.a,
            self.overwrite_a,
            self.check_finite,
            returned=False,
            column_major=order,
        )
        complete(self.call, c, self.structure, self.lower)
        return c

    def _by_substitution(self) -> View | None:
        call, a = self.call, self.a
        if self.check_finite:
            call.require_finite("a", a, self.x)
        if self.structure is Structure.DIAGONAL:
            a = call.writable(a, self.overwrite_a, returned=False)
            complete(call, a, self.structure, self.lower)
        a, lower = self._oriented(call.readable(a), self.structure is Structure.LOWER)
        condition = Condition(call, a)
        substitute(call, a, self.x, triangle(lower) + "N")
        condition.of_triangle(lower)
        return condition.rcond

    def _in_scratch(self, a: View, *, scan: bool) -> View | None:
        """Sends `a` once and never fetches its factors. Gives None if the device has no room."""
        call, x = self.call, self.x
        a, lower = self._oriented(a, self.lower)
        routine, part = (
            (_core.solve_positive, triangle(lower)) if self._positive else (_core.solve, "")
        )
        rcond, info = call.info(a, "d"), call.info(a)
        if not run_if_it_fits(call, routine, part, a, x, rcond, info):
            return None
        # NaN or Inf in the part that is used fails the factorization, which saves a pass over it.
        # The rest is read only now, so that a matrix which is too large is refused unread.
        scan = scan and call.wait
        if scan and self._positive:
            call.require_finite("a", a, x, triangle(not lower))
        if scan and info.array.any():
            call.require_finite("a", a, x, part or "A")
        call.settle(info, x, not_positive_definite if self._positive else zero_pivot)
        return rcond

    def _in_place(self, c: View, *, from_diagonal: bool) -> View | None:
        c, lower = self._oriented(c, self.lower)
        condition = Condition(self.call, c, from_diagonal=from_diagonal)
        if self._positive:
            with condition.through_cholesky(lower):
                _solve_by_cholesky(self.call, c, self.x, triangle(lower))
        else:
            with condition.through_lu():
                _solve_by_lu(self.call, c, self.x)
        return condition.rcond


def substitute(call: Call, a: View, x: View, letters: str) -> None:
    info = call.info(x)
    _core.trtrs(call.queue, letters, a, x, info)
    settle_broadcast(call, a, info, x, zero_on_diagonal)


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
