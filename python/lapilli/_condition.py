"""SciPy's warning for a matrix that is singular to working precision."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from . import _core
from ._call import Call, member_name
from ._systems import triangle
from ._view import View

Routine = Callable[..., None]


class Condition:
    """Estimates the condition of `a`, but only if the call waits: no other could warn."""

    def __init__(self, call: Call, a: View) -> None:
        self._call, self._a = call, a
        self._rcond = call.info(a, "d") if call.wait else None

    def of_triangle(self, lower: bool) -> None:
        if self._rcond:
            _core.trcon(self._call.queue, f"1{triangle(lower)}N", self._a, self._rcond)

    def through_cholesky(self, lower: bool) -> AbstractContextManager[None]:
        """A context in which `a` is replaced by its Cholesky factor."""
        return self._through(_core.lanhe, "1" + triangle(lower), _core.pocon, triangle(lower))

    def through_lu(self) -> AbstractContextManager[None]:
        """A context in which `a` is replaced by its LU factors."""
        return self._through(_core.lange, "1", _core.gecon, "1")

    @contextmanager
    def _through(
        self, norm: Routine, norm_letters: str, estimate: Routine, letters: str
    ) -> Iterator[None]:
        if not self._rcond:
            yield
            return
        a_norm = self._call.info(self._a, "d")
        norm(self._call.queue, norm_letters, self._a, a_norm)
        yield
        estimate(self._call.queue, letters, self._a, a_norm, self._rcond)

    def warn_if_poor(self) -> None:
        if not self._rcond:
            return
        rcond = self._rcond.array[..., 0, 0]
        poor = ~(rcond >= np.finfo(self._a.type).eps)
        if count := np.count_nonzero(poor):
            index = tuple(np.argwhere(poor)[0].tolist())
            tally = f" ({count} of {poor.size} matrices are)" if count > 1 else ""
            warn(
                f"{member_name('a', index)} is ill-conditioned{tally}: its rcond is "
                f"{rcond[index]:.3g}, so the result may not be accurate",
                stacklevel=3,
            )


def warn(message: str, stacklevel: int) -> None:
    from scipy.linalg import LinAlgWarning  # late, since it is slow to import

    warnings.warn(message, LinAlgWarning, stacklevel=stacklevel + 1)
