"""Inverting a matrix."""

from typing import Any

from .. import _core
from .._arrays.view import CHECKED
from .._runtime.crossovers import INVERSE
from .._traced import is_traced, traced
from .call import Call
from .fast_path import fast_path
from .options import triangle
from .structure import assumption_named
from .systems import matrices, square, warn_if_ill_conditioned, with_any_warning


def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    device: object = None,
    stream: object = None,
    memory_limit: float | str | None = None,
    wait: bool = True,
) -> Any:
    """Inverts a matrix.

    Parameters
    ----------
    a : (..., N, N) array
    overwrite_a : bool
        Allows the inverse to take the place of `a`.
    check_finite : bool
        Whether to raise ValueError for NaN or Inf anywhere in `a`.
    assume_a, lower
        As in `solve`.
    device, stream, memory_limit, wait
        See ``help(lapilli)``.

    Returns
    -------
    inverse : (..., N, N) array

    Raises
    ------
    LinAlgError
        As in `solve`.

    Warns
    -----
    scipy.linalg.LinAlgWarning
        If `a` is singular to working precision, and the call waits.
    """
    assumed = assumption_named(assume_a, lower)
    keywords = device, stream, memory_limit, wait
    if is_traced(a):
        return traced("inv", (a,), keywords, check_finite, assume_a=assume_a, lower=lower)
    if not overwrite_a:
        options = (assumed.structure, triangle(assumed.lower))
        flags = (assumed.flags(check_finite, wait),)
        if found := fast_path(
            "inv", options, (a,), ("inverse", "rcond"), keywords, flags=flags, crossover=INVERSE
        ):
            return with_any_warning(a, *found)
    with Call((a,), *keywords, crossover=INVERSE) as call:
        a = square(matrices(call.views[0]))
        call.require_room("the inverse", a.shape)
        inverse = call.output_for(a, overwrite_a)
        if check_finite:
            call.expect_finite("a", a, given_up=inverse is a)
        matrix = a.flagged(CHECKED, check_finite and assumed.has_unused_entries)
        rcond, info = call.info(a, "d") if wait else None, call.info(a)
        uplo = triangle(assumed.lower)
        _core.inv(call.queue, assumed.structure, uplo, matrix, inverse, rcond, info)
        call.raise_explained(info, assumed.explain)
        if rcond:
            warn_if_ill_conditioned(a, rcond, call.type)
        return call.result(inverse)
