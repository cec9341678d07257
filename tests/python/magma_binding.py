"""libmagma through ctypes, as a script would bind it. Importing this does not touch CUDA."""

import ctypes
import weakref
from pathlib import Path

import numpy as np

import lapilli

PACKAGE = Path(lapilli.__file__).parent
FOLDER = (PACKAGE if (PACKAGE / "lib").is_dir() else PACKAGE.parents[1]) / "lib" / "magma"
LIBRARY = FOLDER / "lib" / "libmagma.so"
library = ctypes.CDLL(str(LIBRARY))

# MAGMA's numbers.
PLAIN, TRANSPOSE, ADJOINT = 111, 112, 113
UPPER, LOWER = 121, 122
NON_UNIT, UNIT = 131, 132
LEFT, RIGHT = 141, 142
NO_VEC, VEC, ALL_VEC, SOME_VEC, OVERWRITE_VEC = 301, 302, 304, 305, 306
NOT_INITIALIZED, ILLEGAL_VALUE, DEVICE_ALLOC, NAN = -101, -104, -113, -118

LETTERS = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
PLACE = (None, None, 0)
PADDING = 99


class FloatComplex(ctypes.Structure):
    _fields_ = (("x", ctypes.c_float), ("y", ctypes.c_float))


class DoubleComplex(ctypes.Structure):
    _fields_ = (("x", ctypes.c_double), ("y", ctypes.c_double))


def converted(argument):
    """A matrix stands for two arguments: its address and its leading dimension."""
    if isinstance(argument, Matrix):
        return [argument.address, argument.ld]
    if isinstance(argument, np.ndarray):
        return [ctypes.c_void_p(argument.ctypes.data)]
    if isinstance(argument, np.complexfloating):
        kind = FloatComplex if argument.itemsize == 8 else DoubleComplex
        return [kind(argument.real, argument.imag)]
    if isinstance(argument, np.floating):
        return [np.ctypeslib.as_ctypes_type(argument.dtype)(argument)]
    return [getattr(argument, "address", argument)]


def call(name, *arguments):
    return getattr(library, f"magma_{name}")(*[c for a in arguments for c in converted(a)])


def typed(dtype, name, *arguments):
    if np.dtype(dtype).kind != "c":
        name = name.replace("herk", "syrk").replace("heevd", "syevd")
    return call(LETTERS[np.dtype(dtype).name] + name, *arguments)


def info_of(dtype, name, *arguments):
    """For a routine whose last argument is `info`, which it also returns."""
    info = np.array([12345], "int32")
    assert typed(dtype, name, *arguments, info) == info[0]
    return info[0]


def create_queue(device=0):
    queue = ctypes.c_void_p()
    call("queue_create_internal", device, ctypes.byref(queue), *PLACE)
    assert queue
    return queue


class DeviceArray:
    """A copy of an array's bytes on the current device."""

    def __init__(self, array):
        self.host, self.address = np.array(array, order="C"), ctypes.c_void_p()
        assert call("malloc", ctypes.byref(self.address), ctypes.c_size_t(self.host.nbytes)) == 0
        weakref.finalize(self, call, "free_internal", self.address, *PLACE)
        self.copy("set", self.host, self.address)

    def copy(self, way, source, target):
        size = self.host.size, self.host.itemsize
        call(f"{way}vector_internal", *size, source, 1, target, 1, None, *PLACE)

    def get(self):
        self.copy("get", self.address, self.host)
        return self.host.copy()


class Matrix:
    """A column-major copy, with spare rows that must stay as they are. A batch is on the device."""

    def __init__(self, a, on_device=False):
        self.rows, self.ld = a.shape[-2], a.shape[-2] + 3
        self.columns = np.full((*a.shape[:-2], a.shape[-1], self.ld), PADDING, a.dtype)
        self.columns[..., : self.rows] = a.swapaxes(-1, -2)
        self.device = DeviceArray(self.columns) if on_device else None
        self.address = converted(self.device or self.columns)[0]
        if a.ndim == 3:
            self.pointers = pointers_to(self.device)
            self.address = self.pointers.address

    def get(self):
        columns = self.device.get() if self.device else self.columns
        assert np.all(columns[..., self.rows :] == PADDING)
        return columns[..., : self.rows].swapaxes(-1, -2).copy()


def pointers_to(batch):
    count, stride = len(batch.host), int(np.prod(batch.host.shape[1:]))
    pointers = DeviceArray(np.zeros(count, "uintp"))
    letter = LETTERS.get(batch.host.dtype.name, "i")
    call(f"{letter}set_pointer", pointers, batch, 1, 0, 0, stride, count, None)
    return pointers


def queried(dtype, name, before, after=()):
    """Asks for the size of the workspace, which stands between the others, and then calls."""
    work = np.zeros(1, dtype)
    assert info_of(dtype, name, *before, work, -1, *after) == 0
    work = np.zeros(int(work[0].real), dtype)
    assert work.size > 0
    return info_of(dtype, name, *before, work, work.size, *after)


def rwork(dtype):
    return (np.zeros(1, np.finfo(dtype).dtype),) if np.dtype(dtype).kind == "c" else ()


def geev(a, left=False, right=True, name="geev"):
    """Gives info, w, vl and vr, with the pairs of a real matrix unpacked."""
    n, is_real = len(a), a.dtype.kind != "c"
    values = [np.zeros(n, a.dtype) for _ in range(1 + is_real)]
    vectors = [Matrix(np.zeros_like(a)) if wanted else None for wanted in (left, right)]
    arguments = [VEC if left else NO_VEC, VEC if right else NO_VEC, n, Matrix(a), *values]
    for v in vectors:
        arguments += [v] if v else [None, 1]
    info = queried(a.dtype, name, arguments, rwork(a.dtype))
    w = values[0] + np.complex64(1j) * values[1] if is_real else values[0]
    vectors = [v and v.get().astype(w.dtype) for v in vectors]
    for v in vectors:
        for j in np.flatnonzero(w.imag > 0) if is_real and v is not None else ():
            v[:, j] += 1j * v[:, j + 1]
            v[:, j + 1] = v[:, j].conj()
    return info, w, *vectors
