"""Reads and writes the command's files. Whatever goes wrong is a ValueError that names the file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._view import Shape, lapack_type
from . import matrix_market


class NpyFile:
    """A .npy file. It is mapped, so that its values take no memory of their own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path, "a .npy file"):
            self._array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
        if self._array.dtype.kind not in "biufc":
            raise ValueError(f"{path} holds {self._array.dtype}, not numbers")
        self.shape: Shape = self._array.shape
        self.type = lapack_type(self._array.dtype) if self._array.dtype.kind in "fc" else "d"

    def is_mapped_as(self, type: str) -> bool:
        return self._array.dtype == type

    def read(self, type: str) -> NDArray[Any]:
        return np.asarray(self._array, type)


class MatrixMarketFile:
    """A Matrix Market file, plain or compressed. Only its header is read at first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path, "a Matrix Market file"):
            shape, is_complex = matrix_market.read_header(path)
        self.shape: Shape = shape
        self.type = "D" if is_complex else "d"

    def is_mapped_as(self, type: str) -> bool:
        return False

    def read(self, type: str) -> NDArray[Any]:
        with _reading(self.path, "a Matrix Market file"):
            return matrix_market.read_dense(self.path, type)


MatrixFile = NpyFile | MatrixMarketFile


def open_matrix(path: Path) -> MatrixFile:
    return NpyFile(path) if path.suffix.lower() == ".npy" else MatrixMarketFile(path)


@contextmanager
def _reading(path: Path, format: str) -> Iterator[None]:
    try:
        path.open("rb").close()  # SciPy blames the contents for a file that it cannot open
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"{path} does not fit in memory: {error}") from None
    except Exception as error:  # the readers and their decompressors share no narrower class
        raise ValueError(f"{path} is cut off, damaged or not {format}: {error}") from None


def check_output(path: Path, suffix: str) -> None:
    """Refuses, before the work is done, a place where its result could not be written."""
    folder = path.resolve().parent
    if path.suffix.lower() != suffix:
        raise ValueError(f"cannot write {path}: the result is a {suffix} file, so name it that way")
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write {path}: no permission to write in {folder}")


def write_array(path: Path, array: NDArray[Any]) -> None:
    _write_whole(path, lambda file: np.save(file, array))


def write_archive(path: Path, arrays: dict[str, Any]) -> None:
    _write_whole(path, lambda file: np.savez(file, **arrays))


def _write_whole(path: Path, save: Callable[[BinaryIO], None]) -> None:
    """Replaces `path` in one step, so that it never holds part of a result."""
    target = path.resolve()
    draft = target.with_name(f".lapilli-{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            save(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)
