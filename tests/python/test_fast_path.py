"""The usual call is made whole in the extension, and gives just what any other call would."""

import sys
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import scipy.linalg

import cupy_stand_in
import lapilli
from lapilli import _core
from lapilli._linalg import least_squares
from lapilli._runtime import host_memory
from support import (
    DEVICE,
    REAL_GPU,
    SIMULATED,
    assert_solves,
    each_type,
    general,
    needs_simulator,
    positive_definite,
    random,
    run_python,
    unitary,
)

N = 5
OF_SQUARE = [
    *["inv", "det", "slogdet", "eig", "eigvals", "schur", "hessenberg"],
    partial(lapilli.eig, left=True),
    partial(lapilli.hessenberg, calc_q=True),
]
OF_DEFINITE = [
    *["cholesky", "cho_factor", "eigh", "eigvalsh"],
    partial(lapilli.cholesky, lower=True),
    partial(lapilli.inv, assume_a="pos"),
    lambda a, **options: lapilli.eigh(a, a, type=2, **options),
]
OF_ANY_SHAPE = [
    *["lu_factor", "lu", "qr", "svd", "svdvals", "pinv"],
    partial(lapilli.lu, permute_l=True),
    partial(lapilli.lu, p_indices=True),
    partial(lapilli.qr, mode="economic"),
    partial(lapilli.qr, mode="r"),
    partial(lapilli.svd, full_matrices=False),
]
OF_SYSTEM = [
    lapilli.solve,
    partial(lapilli.solve, assume_a="pos"),
    partial(lapilli.solve, assume_a="lower triangular"),
    partial(lapilli.solve_triangular, lower=True, unit_diagonal=True),
    lambda a, b, **options: lapilli.cho_solve((a, False), b, **options),
    lambda a, b, **options: lapilli.lu_solve(lapilli.lu_factor(a), b, trans="C", **options),
]


def usual_calls(dtype, batch):
    definite = positive_definite(N, dtype, batch)
    yield "eig_unitary", [unitary(N, dtype, batch)]
    yield from ((each, [general(N, N, dtype, batch)]) for each in OF_SQUARE)
    yield from ((each, [definite]) for each in OF_DEFINITE)
    for shape in (N, 3), (3, N):
        yield from ((each, [general(*shape, dtype, batch)]) for each in OF_ANY_SHAPE)
    for shape in [(*batch, N, 2)] + [(N,)] * (not batch):
        yield from ((each, [definite, random(shape, dtype)]) for each in OF_SYSTEM)


@pytest.fixture(params=["numpy", "cupy", "torch"])
def library(request, monkeypatch):
    """Two functions: one makes an array of its kind from NumPy's, and one does the opposite."""
    if request.param == "numpy":
        return np.asarray, np.asarray
    if request.param == "cupy" and SIMULATED:
        monkeypatch.setitem(sys.modules, "cupy", cupy_stand_in)
    elif not REAL_GPU:
        pytest.skip("needs a GPU")
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        return module.asarray, lambda a: a.get()
    return lambda a: module.from_numpy(a).cuda(), lambda a: a.cpu().numpy()


@pytest.fixture
def outcomes(monkeypatch):
    """For each try of the fast path, whether it made the call."""
    taken, try_fast = [], _core.try_fast

    def recording(*arguments):
        taken.append((found := try_fast(*arguments)) is not None)
        return found

    monkeypatch.setattr(_core, "try_fast", recording)
    return taken


def by_columns(a):
    return np.ascontiguousarray(a.swapaxes(-1, -2)).swapaxes(-1, -2) if a.ndim > 1 else a


def described(results, get):
    def describe(result):
        is_flag = isinstance(result, bool) or getattr(result, "dtype", None) == np.bool_
        array = np.asarray(result) if is_flag else get(result)
        steps = [step for step, size in zip(array.strides, array.shape, strict=True) if size > 1]
        return type(result), array.dtype, array.shape, np.argsort(steps).tolist(), array.tobytes()

    return [describe(each) for each in (results if isinstance(results, tuple) else [results])]


@pytest.mark.parametrize(
    ("dtype", "batch", "arrange", "wait"),
    [
        ("float64", (), np.asarray, True),
        ("float32", (2, 1, 3), by_columns, True),
        ("complex64", (), by_columns, False),
        ("complex128", (3,), np.asarray, False),
    ],
)
def test_it_gives_what_the_general_path_gives(
    library, outcomes, monkeypatch, dtype, batch, arrange, wait
):
    put, get = library
    for function, arrays in usual_calls(dtype, batch):
        call = getattr(lapilli, function) if isinstance(function, str) else function
        given = [put(arrange(array)) for array in arrays]
        outcomes.clear()
        fast = call(*given, wait=wait)
        assert outcomes, function
        assert all(outcomes), function
        with monkeypatch.context() as patch:
            patch.setattr(_core, "try_fast", lambda *_: None)
            assert described(fast, get) == described(call(*given, wait=wait), get), function


@each_type
@pytest.mark.parametrize("driver", [None, "gelsy"])
@pytest.mark.parametrize("shape", [(N, 3), (3, N), (N, N)])
def test_lstsq_of_numpy_arrays_takes_it(outcomes, monkeypatch, dtype, driver, shape):
    a, b = general(*shape, dtype, (3,)), random((3, shape[0], 2), dtype)
    a[1, :, 1] = 0
    for given in (a, b), (a[0], b[0]), (a[0], b[0, :, 0]), (a[1], b[1]), (a[1], b[1, :, 0]):
        outcomes.clear()
        fast = lapilli.lstsq(*given, lapack_driver=driver)
        assert outcomes == [True]
        with monkeypatch.context() as patch:
            patch.setattr(_core, "try_fast", lambda *_: None)
            slow = lapilli.lstsq(*given, lapack_driver=driver)
        assert (fast[3] is None) == (slow[3] is None) == (driver == "gelsy")
        count = 3 if driver else 4
        assert described(fast[:count], np.asarray) == described(slow[:count], np.asarray)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_a_larger_matrix_is_warned_of_without_a_second_call(library, batch, monkeypatch):
    put, get = library
    n = 130
    a, b = general(n, n, "float32", batch), random((*batch, n, 1), "float32")
    for name in "solve_as", "inv":
        monkeypatch.delattr(_core, name)
    assert_solves(a, get(lapilli.solve(put(a), put(b))), b)
    a.reshape(-1, n, n)[-1, :, 1] *= 2.0**-40
    words = r"^a\[1\] is ill-conditioned" if batch else "^a is ill-conditioned"
    with pytest.warns(scipy.linalg.LinAlgWarning, match=words) as caught:
        assert_solves(a, get(lapilli.solve(put(a), put(b))), b)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(scipy.linalg.LinAlgWarning, match=words):
        assert np.isfinite(get(lapilli.inv(put(a)))).all()


@each_type
def test_failures_and_warnings_keep_their_words(library, dtype):
    put, get = library
    a, b = general(N, N, dtype, (3,)), random((3, N, 1), dtype)
    a[2, :, 1] *= 2.0**-60
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"a\[2\] is ill-conditioned"):
        assert_solves(a, get(lapilli.solve(put(a), put(b))), b)
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"a\[2\] is ill-conditioned"):
        assert np.isfinite(get(lapilli.inv(put(a)))).all()
    a[1, :, 3] = 0
    with pytest.raises(lapilli.LinAlgError, match=r"a\[1\] is singular: pivot 4"):
        lapilli.solve(put(a), put(b))
    x = get(lapilli.solve(put(a), put(b), wait=False))
    assert np.isnan(x).all(axis=(1, 2)).tolist() == [False, True, False]
    b[0, 0] = np.inf
    with pytest.raises(ValueError, match=r"b\[0\] must not contain"):
        lapilli.solve(put(a), put(b))


def unaligned(a):
    moved = np.empty(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    moved[...] = a
    return moved


A, B = general(N, N, batch=(2, 3)), random((2, 3, N, 2))
UNUSUAL = {
    "another type": (A, B.astype("float32")),
    "integers": (A, np.ones(B.shape, "int32")),
    "another byte order": (A, B.astype(">f8")),
    "unaligned": (unaligned(A), B),
    "a list": (A, B.tolist()),
    "a shared b": (A, B[0, 0]),
    "a repeated a": (np.broadcast_to(A[0, 0], A.shape), B),
    "axes that do not join": (A.swapaxes(0, 1), B.swapaxes(0, 1)),
    "no columns": (A, B[..., :0]),
}


@pytest.mark.parametrize(("a", "b"), UNUSUAL.values(), ids=UNUSUAL)
def test_it_leaves_other_calls_alone(outcomes, a, b):
    assert np.allclose(a @ lapilli.solve(a, b), np.asarray(b))
    assert outcomes == [False]


def test_it_leaves_large_results_on_the_host_to_be_checked_for_room(monkeypatch):
    monkeypatch.setattr(host_memory, "available_bytes", lambda: 50 << 20)
    with pytest.raises(MemoryError, match="a result needs"):
        lapilli.qr(np.ones((12, 1000, 1)))


def test_it_takes_any_even_strides(outcomes):
    a, b = A[::-1, 1, ::-1, ::-1], B[:, 2, :, ::-2]
    assert_solves(a, lapilli.solve(a, b), b)
    assert outcomes == [True]


def test_it_does_not_inherit_the_limit_of_an_earlier_call():
    with pytest.raises(MemoryError):
        lapilli.eig(A, memory_limit=1, device=DEVICE)
    assert lapilli.eigvals(A, device=DEVICE).shape == A.shape[:-1]


@needs_simulator
@pytest.mark.parametrize(
    ("call", "starts"),
    [
        ("solve(eye(64), eye(64))", False),
        ("solve(eye(100, dtype=complex), eye(100))", True),
        ("solve_triangular(eye(300), eye(300))", True),
        ("eigvalsh(eye(75))", False),
        ("eigh(eye(75))", True),
        ("solve([[2]], [4])", False),
        ("solve_triangular(eye(300), zeros(300))", False),
        ("eigh(stack([eye(3)] * 10))", False),
        ("solve(eye(2), eye(2), device='cuda')", True),
        ("det(stack([eye(2)] * 1000))", True),
        ("solve(eye(2), zeros((2, 100000)))", True),
        ("cholesky(eye(300))", True),
    ],
)
def test_a_small_host_problem_does_not_start_cuda(call, starts):
    script = "from numpy import eye, stack, zeros; import lapilli;"
    script += f"lapilli.{call}; print('liblapilli_sim' in open('/proc/self/maps').read())"
    assert run_python("-c", script, LAPILLI_DEVICE="").stdout == f"{starts}\n"


@pytest.mark.parametrize("last", [1, 0, 1e-30])
def test_lstsq_of_many_members_gives_their_ranks_and_notes(library, monkeypatch, last):
    monkeypatch.setattr(least_squares, "_MANY_MEMBERS", 2)
    a = np.stack([np.eye(3, 2), np.eye(3, 2) * [1, last]])
    put, get = library
    operands = put(a), put(np.ones((2, 3, 1)))
    with (
        pytest.warns(scipy.linalg.LinAlgWarning, match=r"a\[1\]") if 0 < last < 1 else nullcontext()
    ):
        x, _, rank, _ = lapilli.lstsq(*operands, lapack_driver="gelsy")
    assert rank.dtype == int
    assert rank.tolist() == [2, 1 + (last == 1)]
    assert get(x).ravel().tolist() == [1, 1, 1, last == 1]
