"""``lapilli solve``"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from .. import LinAlgError, _core, solve
from .._lanes import lane_for
from .._view import ITEM_SIZE, common_type
from . import checks, files, memory
from .checks import Array
from .files import MatrixFile

_SUPPORTED = "only Hermitian (or symmetric) positive definite systems are supported"


def add_command(commands: Any) -> None:
    summary = "solve A X = B, and print the device, the time and the backward error"
    parser = commands.add_parser("solve", help=summary, description=summary)
    parser.add_argument("A", type=Path, help="a square matrix, as .npy or Matrix Market")
    parser.add_argument(
        "B", type=Path, nargs="?", help="the right-hand sides (default: such that X is all ones)"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="X.npy", help="where to save X")
    parser.add_argument("--assume", choices=["pos"], help="A is Hermitian positive definite")
    parser.add_argument(
        "--device", help="cpu, cuda or cuda:N (default: $LAPILLI_DEVICE, else a GPU, else the CPU)"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    a_file = files.open_matrix(arguments.A)
    b_file = files.open_matrix(arguments.B) if arguments.B else None
    type = common_type(a_file.type, (b_file or a_file).type)
    _check_shapes(a_file, b_file)
    _check_memory(a_file, b_file, type)
    if arguments.output:
        files.check_output(arguments.output)
    device = lane_for(arguments.device).device

    with np.errstate(all="ignore"):  # an overflow is reported once, in our own words
        a = _read_finite(a_file, type)
        _check_hermitian(a, a_file, arguments.assume)
        b = _read_finite(b_file, type) if b_file else a @ np.ones(len(a), type)
        try:
            x, seconds = _timed_solve(a, b, device)
        except LinAlgError as error:
            cause = f"{a_file.path} is not positive definite (leading minor of order {error.info})"
            raise ValueError(cause if arguments.assume else f"{cause}; {_SUPPORTED}") from None
        if checks.first_not_finite(x) is not None:
            raise ValueError(f"the solution overflows {x.dtype}: scale the system")
        backward_error = checks.backward_error(a, x, b)

    if arguments.output:
        files.write_whole(arguments.output, x)
    print(f"matrix          {len(a)} x {len(a)}, {a.dtype}, positive definite")
    print(f"device          {device} ({_core.describe(device)})")
    print(f"time            {1000 * seconds:.2f} ms")
    print(f"backward error  {backward_error:.2e}")
    if not b_file:
        print(f"forward error   {np.abs(x - 1).max():.2e} (the known answer is all ones)")


def _check_shapes(a: MatrixFile, b: MatrixFile | None) -> None:
    if len(a.shape) != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(f"{a.path} is not a square matrix: its shape is {a.shape}")
    if b and (len(b.shape) not in (1, 2) or b.shape[0] != a.shape[0]):
        raise ValueError(
            f"{b.path} does not match {a.path}: its shape is {b.shape}, "
            f"and should be ({a.shape[0]},) or ({a.shape[0]}, K)"
        )
    for file in (a, b):
        if file and 0 in file.shape:
            raise ValueError(f"{file.path} is empty: its shape is {file.shape}")


def _check_memory(a: MatrixFile, b: MatrixFile | None, type: str) -> None:
    """A few lines of a sparse file can stand for more than the machine holds."""

    def bytes_for(file: MatrixFile) -> int:
        copies = 1 if file.is_mapped_as(type) else 2  # the solver's, and ours for the residual
        return copies * math.prod(file.shape) * ITEM_SIZE[type]

    inputs = [a, b] if b else [a]
    needed, available = sum(map(bytes_for, inputs)), memory.available_bytes()
    if needed > available:
        largest = max(inputs, key=bytes_for)
        raise MemoryError(
            f"{largest.path} does not fit in memory: with its dense shape {largest.shape}, solving "
            f"needs {memory.in_words(needed)}, and {memory.in_words(available)} are available"
        )


def _read_finite(file: MatrixFile, type: str) -> Array:
    array = file.read(type)
    if place := checks.first_not_finite(array):
        raise ValueError(f"{file.path} is not finite: {_entry(array, *place)}")
    return array


def _check_hermitian(a: Array, file: MatrixFile, assume: str | None) -> None:
    """Cholesky reads one triangle, and would otherwise solve some other system without a word."""
    if place := checks.first_not_hermitian(a, file.type):
        i, j = place
        evidence = _entry(a, i, j) + ("" if i == j else f", but {_entry(a, j, i)}")
        raise ValueError(
            f"{file.path} is not {'Hermitian' if np.iscomplexobj(a) else 'symmetric'} "
            f"({evidence}); {'--assume pos does not apply' if assume else _SUPPORTED}"
        )


def _entry(array: Array, *index: int) -> str:
    """Counts from 1, as Matrix Market does."""
    place = ", column ".join(str(i + 1) for i in index)
    return f"row {place} holds {array[index]}"


def _timed_solve(a: Array, b: Array, device: str) -> tuple[Array, float]:
    # A small problem goes first, so that starting the device is not counted.
    small = np.eye(min(len(a), 256), dtype=a.dtype)
    solve(small, small[0], assume_a="pos", device=device)

    start = time.perf_counter()
    x = solve(a, b, lower=True, check_finite=False, assume_a="pos", device=device)
    return x, time.perf_counter() - start
