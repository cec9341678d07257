"""Reads Matrix Market through SciPy, after refusing what SciPy would misread.

Its parser stops at the first character that it does not expect, and goes on to the next line: it
takes 2,5 for 2 and 1D+05 for 1, crashes if there is no next line, and mirrors whatever it is given.
It also refuses a leading plus.
"""

import bz2
import gzip
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

_DECOMPRESSORS = {".gz": gzip.decompress, ".bz2": bz2.decompress}

_INTEGER = rb"[-+]?\d+"
_REAL = rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?|nan))"
_VALUE = {"pattern": [], "integer": [_INTEGER], "complex": [_REAL, _REAL]}
_HEADER = re.compile(rb"(?:\s*%.*)*\s*.*")  # the banner, comments and the line of sizes


def read_header(path: Path) -> tuple[tuple[int, int], bool]:
    """The shape, and whether the entries are complex."""
    rows, cols, _, _, field, symmetry = scipy.io.mminfo(path)
    if symmetry != "general" and rows != cols:
        raise ValueError(f"it is {rows} x {cols}, but a {symmetry} matrix is square")
    return (rows, cols), field == "complex"


def read_dense(path: Path, type: str) -> NDArray[Any]:
    rows, _, _, layout, field, symmetry = scipy.io.mminfo(path)
    text = _DECOMPRESSORS.get(path.suffix, bytes)(path.read_bytes()) + b"\n"
    header = _HEADER.match(text)
    assert header
    _check_lines(text, header.end(), layout, field)
    unsigned = text[: header.end()] + text[header.end() :].replace(b"+", b"")
    matrix = scipy.io.mmread(io.BytesIO(unsigned)).astype(type, copy=False)

    if layout == "array":
        if symmetry != "general":
            _check_whole_triangle(text, header.end(), rows - (symmetry == "skew-symmetric"))
        return np.asarray(matrix)
    if symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise ValueError(f"it gives an entry twice, but a {symmetry} file holds one triangle")
    return np.asarray(matrix.toarray())


def _check_lines(text: bytes, start: int, layout: str, field: str) -> None:
    numbers = [_INTEGER] * (2 if layout == "coordinate" else 0) + _VALUE.get(field, [_REAL])
    entry = rb"[ \t]+".join(numbers)
    if other := re.compile(rb"\n(?![ \t]*(?:%b)?[ \t\r]*\n)(.+)" % entry).search(text, start):
        line = text.count(b"\n", 0, other.end()) + 1
        raise ValueError(
            f"line {line} is {other[1][:60].decode(errors='replace').strip()!r}, not an entry of "
            f"type {field} in {layout} format, with numbers written like -1.5e+02"
        )


def _check_whole_triangle(text: bytes, start: int, order: int) -> None:
    """SciPy takes the missing end of a triangle for zeros."""
    found = sum(1 for _ in re.compile(rb"\n[ \t]*\S").finditer(text, start))
    if found != (expected := order * (order + 1) // 2):
        raise ValueError(f"it has {found} entries, not {expected}")
