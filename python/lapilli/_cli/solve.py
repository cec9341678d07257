"""``lapilli solve``"""

import argparse
import math
import re
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .. import LinAlgError, _core, lstsq, solve
from .._lanes import lane_for
from .._view import ITEM_SIZE, common_type
from . import checks, files, memory
from .checks import Array
from .files import MatrixFile

_NOT_APPLICABLE = "--assume pos does not apply"


def add_command(commands: Any) -> None:
    summary = "solve A X = B, and print the device, the time and the backward error"
    parser = commands.add_parser("solve", help=summary, description=summary)
    parser.add_argument(
        "A", type=Path, help="a matrix, as .npy or Matrix Market; least squares if not square"
    )
    parser.add_argument(
        "B", type=Path, nargs="?", help="the right-hand sides (default: the row sums of A)"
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
    _check_shapes(a_file, b_file, arguments.assume)
    _check_memory(a_file, b_file, type)
    if arguments.output:
        files.check_output(arguments.output)
    device = lane_for(arguments.device).device

    with np.errstate(all="ignore"):  # an overflow is reported once, in our own words
        a = _read_finite(a_file, type)
        if arguments.assume:
            _check_hermitian(a, a_file)
        b = _read_finite(b_file, type) if b_file else a @ np.ones(a.shape[1], type)
        try:
            with warnings.catch_warnings(record=True) as doubts:
                warnings.simplefilter("always")
                x, seconds = _timed_solve(a, b, arguments.assume, device)
        except LinAlgError as error:
            cause = _cause(error.info, a, arguments.assume)
            raise ValueError(f"{a_file.path} {cause}") from None
        if checks.first_not_finite(x) is not None:
            raise ValueError(f"the solution overflows {x.dtype}: scale the system")
        errors = _errors(a, x, b, b_is_row_sums=not b_file)

    if arguments.output:
        files.write_whole(arguments.output, x)
    lines = {
        "matrix": f"{a.shape[0]} x {a.shape[1]}, {a.dtype}, {_method(a, arguments.assume)}",
        "device": f"{device} ({_core.describe(device)})",
        "time": f"{1000 * seconds:.2f} ms",
    }
    for label, text in (lines | errors).items():
        print(f"{label:16}{text}")
    for doubt in doubts:
        message = re.sub("^a ", "A ", str(doubt.message))
        print(f"lapilli: warning: {message}", file=sys.stderr)


def _method(a: Array, assume: str | None) -> str:
    rows, cols = a.shape
    if rows == cols:
        return "positive definite, by Cholesky" if assume else "general, by LU"
    return "least squares, by QR" if rows > cols else "least norm, by QR"


def _cause(info: int, a: Array, assume: str | None) -> str:
    if info < 0:
        return f"has factors that overflow {a.dtype}: scale the system"
    if assume:
        return f"is not positive definite (leading minor of order {info})"
    if a.shape[0] == a.shape[1]:
        return f"is singular (pivot {info} is exactly zero)"
    evidence = "to working precision" if info > min(a.shape) else f"(pivot {info} is exactly zero)"
    return f"is rank-deficient {evidence}; a rectangular matrix must have full rank"


def _errors(a: Array, x: Array, b: Array, b_is_row_sums: bool) -> dict[str, str]:
    rows, cols = a.shape
    if rows > cols and not b_is_row_sums:  # no X need solve such a system
        error, residual = checks.least_squares_errors(a, x, b)
        return {
            "backward error": f"{error:.2e} (in the normal equations)",
            "residual": f"{residual:.2e} (relative to B)",
        }
    errors = {"backward error": f"{checks.backward_error(a, x, b):.2e}"}
    if b_is_row_sums and rows >= cols:  # a wide system has a shorter solution than all ones
        errors["forward error"] = f"{np.abs(x - 1).max():.2e} (the known answer is all ones)"
    return errors


def _check_shapes(a: MatrixFile, b: MatrixFile | None, assume: str | None) -> None:
    if len(a.shape) != 2:
        raise ValueError(f"{a.path} is not a matrix: its shape is {a.shape}")
    if assume and a.shape[0] != a.shape[1]:
        raise ValueError(f"{a.path} is not square (its shape is {a.shape}); {_NOT_APPLICABLE}")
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
    if b and a.shape[0] != a.shape[1]:  # X, which for a wide A can be far larger than B
        needed += a.shape[1] * math.prod(b.shape[1:]) * ITEM_SIZE[type] * 2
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


def _check_hermitian(a: Array, file: MatrixFile) -> None:
    """Cholesky reads one triangle, and would otherwise solve some other system without a word."""
    if place := checks.first_not_hermitian(a, file.type):
        i, j = place
        evidence = _entry(a, i, j) + ("" if i == j else f", but {_entry(a, j, i)}")
        raise ValueError(
            f"{file.path} is not {'Hermitian' if np.iscomplexobj(a) else 'symmetric'} "
            f"({evidence}); {_NOT_APPLICABLE}"
        )


def _entry(array: Array, *index: int) -> str:
    """Counts from 1, as Matrix Market does."""
    place = ", column ".join(str(i + 1) for i in index)
    return f"row {place} holds {array[index]}"


def _timed_solve(a: Array, b: Array, assume: str | None, device: str) -> tuple[Array, float]:
    def solution(matrix: Array, sides: Array) -> Any:
        if a.shape[0] != a.shape[1]:
            return lstsq(matrix, sides, check_finite=False, device=device)[0]
        return solve(matrix, sides, True, check_finite=False, assume_a=assume, device=device)

    # A small problem goes first, so that starting the device is not counted.
    small = np.eye(min(a.shape[0], 256), min(a.shape[1], 256), dtype=a.dtype)
    solution(small, small[:, 0])

    start = time.perf_counter()
    x = solution(a, b)
    return x, time.perf_counter() - start
