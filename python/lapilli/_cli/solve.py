"""``lapilli solve``"""

import argparse
import math
import re
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .. import LinAlgError, _core, _memory, lstsq, solve
from .._lanes import Lane, lane_for
from .._view import ITEM_SIZE, common_type
from . import checks, files
from .checks import Array
from .files import MatrixFile
from .progress_bar import progress_bar
from .sizes import parse_size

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
        "--device",
        help="cpu, cuda, cuda:N or a list such as cuda:0,cuda:1 "
        "(default: $LAPILLI_DEVICE, else a GPU, else the CPU)",
    )
    parser.add_argument(
        "--memory-limit",
        metavar="SIZE",
        help="the most to take on each device, such as 5GiB (default: what is free)",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    limit = (
        None
        if arguments.memory_limit is None
        else parse_size(arguments.memory_limit, "--memory-limit")
    )
    a_file = files.open_matrix(arguments.A)
    b_file = files.open_matrix(arguments.B) if arguments.B else None
    type = common_type(a_file.type, (b_file or a_file).type)
    _check_shapes(a_file, b_file, arguments.assume)
    lane = lane_for(arguments.device)
    device = lane.device
    _check_memory(a_file, b_file, type, _needs_host_copy(a_file, type, lane, limit))
    if arguments.output:
        files.check_output(arguments.output)

    with np.errstate(all="ignore"):  # an overflow is reported once, in our own words
        a = _read_finite(a_file, type)
        if arguments.assume:
            _check_hermitian(a, a_file)
        b = _read_finite(b_file, type) if b_file else a @ np.ones(a.shape[1], type)
        try:
            with warnings.catch_warnings(record=True) as doubts, progress_bar():
                warnings.simplefilter("always")
                x, seconds = _timed_solve(a, b, arguments.assume, device, limit)
        except LinAlgError as error:
            cause = _cause(error.info, a, arguments.assume)
            raise ValueError(f"{a_file.path} {cause}") from None
        except MemoryError as error:  # its advice on overwrite_a is for Python's users
            raise MemoryError(str(error).partition("; pass overwrite_a")[0]) from None
        if checks.first_not_finite(x) is not None:
            raise ValueError(f"the solution overflows {x.dtype}: scale the system")
        errors = _errors(a, x, b, b_is_row_sums=not b_file)

    if arguments.output:
        files.write_whole(arguments.output, x)
    lines = {
        "matrix": f"{a.shape[0]} x {a.shape[1]}, {a.dtype}, {_method(a, arguments.assume)}",
        "device": ", ".join(f"{name} ({_core.describe(name)})" for name in device.split(",")),
        "time": f"{1000 * seconds:.2f} ms",
    }
    print("\n".join(f"{label:16}{text}" for label, text in (lines | errors).items()))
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


def _needs_host_copy(a: MatrixFile, type: str, lane: Lane, limit: int | None) -> bool:
    """Whether A is factored in a copy on the host, in place of one on a GPU."""
    if a.shape[0] != a.shape[1] or lane.device == "cpu" or lane.is_list:
        return True
    lane.queue.set_memory_limit(limit or 0)
    return math.prod(a.shape) * ITEM_SIZE[type] >= lane.queue.memory_limit()


def _check_memory(a: MatrixFile, b: MatrixFile | None, type: str, copies_a: bool) -> None:
    """A few lines of a sparse file can stand for more than the machine holds."""

    def bytes_for(file: MatrixFile) -> int:
        copies = (file is b or copies_a) + (not file.is_mapped_as(type))  # the solver's, and ours
        return copies * math.prod(file.shape) * ITEM_SIZE[type]

    inputs = [a, b] if b else [a]
    needed, available = sum(map(bytes_for, inputs)), _memory.available_bytes()
    if b and a.shape[0] != a.shape[1]:  # X, which for a wide A can be far larger than B
        needed += a.shape[1] * math.prod(b.shape[1:]) * ITEM_SIZE[type] * 2
    if needed > available:
        largest = max(inputs, key=bytes_for)
        raise MemoryError(
            f"{largest.path} does not fit in memory: with its dense shape {largest.shape}, solving "
            f"needs {_memory.in_words(needed)}, and {_memory.in_words(available)} are available"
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


def _timed_solve(
    a: Array, b: Array, assume: str | None, device: str, limit: int | None
) -> tuple[Array, float]:
    options: dict[str, Any] = {"check_finite": False, "device": device, "memory_limit": limit}

    def solution(matrix: Array, sides: Array) -> Any:
        if a.shape[0] != a.shape[1]:
            return lstsq(matrix, sides, **options)[0]
        return solve(matrix, sides, True, assume_a=assume, **options)

    # A small problem goes first, so that starting the device is not counted.
    small = np.eye(min(a.shape[0], 256), min(a.shape[1], 256), dtype=a.dtype)
    with suppress(MemoryError):  # the least limit that would do is the real problem's to name
        solution(small, small[:, 0])

    start = time.perf_counter()
    x = solution(a, b)
    return x, time.perf_counter() - start
