"""Measuring matrices, and judging the measures with or without waiting."""

import sys
from contextlib import AbstractContextManager, nullcontext

from . import _core
from ._call import Call
from ._structure import set_diagonal
from ._view import View


def beside(call: Call, a: View, result: View) -> AbstractContextManager[Call]:
    """Where to measure `a`. The host reads its own sooner than it sends them, and at any size."""
    if call.travels(a) and result.on_host:
        return Call((result.array,), "cpu", None, None, True)
    return nullcontext(call)


def largest_in_columns(call: Call, a: View) -> View:
    """A column of doubles for each matrix, with an entry for each of its columns."""
    columns = a.transposed().as_column()
    sizes = call.info(columns, "d")
    with beside(call, a, sizes) as near:
        _core.lange(near.queue, "M", columns, sizes)
    return sizes._replace(shape=sizes.shape[:-1], strides=sizes.strides[:-1])


def void_below(call: Call, values: View, least: float, result: View, *, zeros: bool) -> None:
    """Voids the members that have a value below `least`. `zeros` is whether 0 counts as one.

    It compares on the device: the largest double times least / value overflows if value < least.
    """
    each = values._replace(shape=(*values.shape, 1), strides=(*values.strides, 1))
    quotients, info = call.info(each, "d"), call.info(each)
    set_diagonal(call, quotients, least * sys.float_info.max)
    _core.trtrs(call.queue, "UN", each, quotients, info)
    if zeros:
        call.void_failed(info, quotients)
    columns = quotients._replace(shape=values.shape, strides=quotients.strides[:-1])
    call.require_finite("", columns, result)
