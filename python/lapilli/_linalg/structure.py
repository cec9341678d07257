"""SciPy's `assume_a`, and what a factorization's `info` means."""

from typing import NamedTuple

from .._arrays.view import CHECKED, WELL_CONDITIONED
from .options import Structure


class Assumption(NamedTuple):
    """A structure, and the triangle that it uses."""

    structure: Structure
    lower: bool

    @property
    def has_unused_entries(self) -> bool:
        return self.structure != "GENERAL"

    @property
    def is_hermitian(self) -> bool:
        return self.structure in ("HERMITIAN", "POSITIVE_DEFINITE")

    def flags(self, check_finite: bool, wait: bool) -> int:
        """For `a` on the fast path, which has to learn of what deserves a warning."""
        is_checked = check_finite and self.has_unused_entries
        return (CHECKED if is_checked else 0) | (WELL_CONDITIONED if wait else 0)

    def transposed(self) -> "Assumption":
        return self._replace(lower=not self.lower)

    def explain(self, matrix: str, info: int) -> str:
        """The cause of a positive `info`."""
        if self.structure == "POSITIVE_DEFINITE":
            return not_positive_definite(matrix, info)
        if self.structure in ("TRIANGULAR", "DIAGONAL"):
            return zero_on_diagonal(matrix, info)
        return zero_pivot(matrix, info)


_STRUCTURES: dict[str | None, Structure] = {
    **dict.fromkeys((None, "gen", "general", "banded"), "GENERAL"),
    **dict.fromkeys(("sym", "symmetric"), "SYMMETRIC"),
    **dict.fromkeys(("her", "hermitian"), "HERMITIAN"),
    **dict.fromkeys(("pos", "positive definite"), "POSITIVE_DEFINITE"),
    **dict.fromkeys(("upper triangular", "lower triangular"), "TRIANGULAR"),
    "tridiagonal": "TRIDIAGONAL",
    "diagonal": "DIAGONAL",
}


def assumption_named(assume_a: str | None, lower: bool) -> Assumption:
    if assume_a not in _STRUCTURES:
        raise ValueError(f"assume_a={assume_a!r} is not a recognized matrix structure")
    structure = _STRUCTURES[assume_a]
    if structure == "TRIANGULAR":
        lower = assume_a == "lower triangular"
    return Assumption(structure, bool(lower))


def zero_on_diagonal(matrix: str, info: int) -> str:
    return f"{matrix} is singular: its diagonal has a zero at index {info - 1}"


def zero_pivot(matrix: str, info: int) -> str:
    return f"{matrix} is singular: pivot {info} of its LU factorization is exactly zero"


def not_positive_definite(matrix: str, info: int) -> str:
    return f"the leading minor of order {info} of {matrix} is not positive definite"
