"""SciPy's `assume_a`, and writing the entries that a structure implies."""

from enum import Enum

from . import _core
from ._call import Call
from ._view import View, scalars


class Structure(Enum):
    """The values are SciPy's names. Each goes to LU, Cholesky or substitution."""

    GENERAL = (None, "gen", "general", "banded")
    TRIDIAGONAL = ("tridiagonal",)
    SYMMETRIC = ("sym", "symmetric")
    HERMITIAN = ("her", "hermitian")
    POSITIVE_DEFINITE = ("pos", "positive definite")
    UPPER = ("upper triangular",)
    LOWER = ("lower triangular",)
    DIAGONAL = ("diagonal",)

    @property
    def is_triangular(self) -> bool:
        return self in (Structure.UPPER, Structure.LOWER, Structure.DIAGONAL)


_BY_NAME: dict[str | None, Structure] = {name: each for each in Structure for name in each.value}


def structure_named(assume_a: str | None) -> Structure:
    if assume_a not in _BY_NAME:
        raise ValueError(f"assume_a={assume_a!r} is not a recognized matrix structure")
    return _BY_NAME[assume_a]


def complete(call: Call, a: View, structure: Structure, lower: bool) -> None:
    """Writes the entries that `structure` implies, where its routine would read them."""
    n = a.shape[-1]
    if structure in (Structure.DIAGONAL, Structure.TRIDIAGONAL):
        width = int(structure is Structure.TRIDIAGONAL)
        if n > width:
            for side in (a, a.transposed()):
                _core.keep_triangle(call.queue, "L", side.block(n, n - width, left=width))
    elif structure in (Structure.SYMMETRIC, Structure.HERMITIAN):
        is_hermitian = structure is Structure.HERMITIAN and a.type in "FD"
        mirror(call, a, lower, conjugate=is_hermitian)
        if is_hermitian and n:
            set_diagonal(call, a.diagonal().imaginary_parts().as_column(), 0)


def mirror(call: Call, a: View, lower: bool, *, conjugate: bool) -> None:
    """Copies one triangle over the other."""
    a, order = a if lower else a.transposed(), a.shape[-1] - 1
    if order > 0:
        below, above = a.block(order, order, top=1), a.block(order, order, left=1)
        _core.lacpy(call.queue, "U", below.adjoint() if conjugate else below.transposed(), above)


def set_diagonal(call: Call, a: View, value: float, zeroed: str = "A") -> None:
    """Sets the diagonal to `value`, and the rest of a triangle, or of all, to zero."""
    _core.laset(call.queue, zeroed, a, scalars(value))


def copy_of_upper(call: Call, factors: View, column_major: bool) -> View:
    """A new result that holds U or R: the upper triangle, without the rows that lie below it."""
    top = factors.block(min(factors.shape[-2:]), factors.shape[-1])
    upper = call.empty(top.shape, top.type, column_major, returned=True)
    _core.copy(call.queue, "", top, upper)
    _core.keep_triangle(call.queue, "U", upper)
    return upper


def zero_on_diagonal(matrix: str, info: int) -> str:
    return f"{matrix} is singular: its diagonal has a zero at index {info - 1}"
