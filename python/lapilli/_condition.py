"""SciPy's warning for a matrix that is singular to working precision."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from . import _core
from ._call import Call, member_name
from ._systems import triangle
from ._view import View, empty_on_host

Routine = Callable[..., None]


class Condition:
    """Estimates the condition of `a`, but only if the call waits: no other could warn.

    The estimators need a whole matrix on one device. Where it does not fit, or `from_diagonal`
    says so, the diagonal of the factor stands in.
    """

    def __init__(self, call: Call, a: View, *, from_diagonal: bool = False) -> None:
        self._call, self._a, self._from_diagonal = call, a, from_diagonal
        self.rcond = call.info(a, "d") if call.wait else None

    def of_triangle(self, lower: bool) -> None:
        if self.rcond:
            estimate_triangle(self._call, self._a, lower, self.rcond)

    def through_cholesky(self, lower: bool) -> AbstractContextManager[None]:
        """A context in which `a` is replaced by its Cholesky factor."""
        uplo = triangle(lower)
        return self._through(_core.lanhe, "1" + uplo, _core.pocon, uplo, power=2)

    def through_lu(self) -> AbstractContextManager[None]:
        """A context in which `a` is replaced by its LU factors."""
        return self._through(_core.lange, "1", _core.gecon, "1", power=1)

    @contextmanager
    def _through(
        self, norm: Routine, norm_letters: str, estimate: Routine, letters: str, power: int
    ) -> Iterator[None]:
        if not self.rcond:
            yield
            return
        call, a = self._call, self._a
        a_norm = call.info(a, "d")
        has_norm = not self._from_diagonal and run_if_it_fits(call, norm, norm_letters, a, a_norm)
        yield
        if not (has_norm and run_if_it_fits(call, estimate, letters, a, a_norm, self.rcond)):
            _judge_by_diagonal(call, a, self.rcond, power)


def estimate_triangle(call: Call, a: View, lower: bool, rcond: View) -> None:
    if not run_if_it_fits(call, _core.trcon, f"1{triangle(lower)}N", a, rcond):
        _judge_by_diagonal(call, a, rcond, power=1)


def run_if_it_fits(
    call: Call, routine: Routine, letters: str, a: View, *others: View | None
) -> bool:
    """False, with nothing changed, if `a` is in host memory and the device has no room for it."""
    try:
        routine(call.queue, letters, a, *others)
    except MemoryError:
        if not (a.on_host and call.queue.refused()):  # a signal handler may raise it too
            raise
        return False
    return True


def _judge_by_diagonal(call: Call, factor: View, rcond: View, power: int) -> None:
    """A triangle's diagonal holds its eigenvalues, whose spread bounds its rcond from above."""
    column = factor.diagonal().as_column()
    diagonal, ratio = empty_on_host(column.shape, column.type), empty_on_host(rcond.shape, "d")
    _core.copy(call.queue, "", column, diagonal)
    with np.errstate(all="ignore"):  # a member that failed may hold anything
        sizes = np.abs(diagonal.array).astype(np.float64)
        spread = sizes.min(-2, initial=np.inf) / sizes.max(-2, initial=0)
        ratio.array[..., 0] = np.minimum(spread, 1) ** power
    _core.copy(call.queue, "", ratio, rcond)


def warn_if_poor(rcond: View | None, type: str) -> None:
    """For a public function to call, so that the warning names its caller."""
    if not rcond:
        return
    values = rcond.array[..., 0, 0]
    poor = ~(values >= np.finfo(type).eps)
    if count := np.count_nonzero(poor):
        index = tuple(np.argwhere(poor)[0].tolist())
        tally = f" ({count} of {poor.size} matrices are)" if count > 1 else ""
        warn(
            f"{member_name('a', index)} is ill-conditioned{tally}: its rcond is "
            f"{values[index]:.3g}, so the result may not be accurate",
            stacklevel=3,
        )


def warn(message: str, stacklevel: int) -> None:
    from scipy.linalg import LinAlgWarning  # late, since it is slow to import

    warnings.warn(message, LinAlgWarning, stacklevel=stacklevel + 1)
