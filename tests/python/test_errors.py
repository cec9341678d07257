"""Failures: what is raised, and what wait=False gives in its place."""

import pickle
import re

import numpy as np
import pytest

import lapilli
from support import (
    DEVICE,
    assert_solves,
    each_triangle,
    min_matrix,
    needs_gpu,
    positive_definite,
    random,
)


def solve(a, b, **options):
    return lapilli.solve(a, b, assume_a="pos", **options)


def cho_solve(c, b, **options):
    return lapilli.cho_solve((c, False), b, **options)


each_solver = pytest.mark.parametrize("solver", [solve, cho_solve, lapilli.solve_triangular])
each_general_function = pytest.mark.parametrize(
    "results",
    [
        lambda a, **options: [lapilli.solve(a, np.ones((3, 2)), **options)],
        lambda a, **options: [lapilli.inv(a, **options)],
        lambda a, **options: [lapilli.inv(a, assume_a="pos", **options)],
        lambda a, **options: [lapilli.det(a, **options)],
        lambda a, **options: lapilli.lu_factor(a, **options)[:1],
        lambda a, **options: lapilli.lu(a, **options),
        lambda a, **options: lapilli.qr(a, **options),
        lambda a, **options: lapilli.qr(a, mode="r", **options),
        lambda a, **options: lapilli.qr(a, mode="raw", **options)[0],
        lambda a, **options: lapilli.lstsq(a[..., :2], np.ones(3), **options)[:2],
        lambda a, **options: lapilli.lstsq(a, np.ones(3), **options)[::3],
        lambda a, **options: lapilli.lstsq(a, np.ones(3), lapack_driver="gelsy", **options)[:1],
        lambda a, **options: lapilli.lstsq(a, np.ones(3), lapack_driver="gels", **options)[:1],
        lambda a, **options: lapilli.eigh(a, **options),
        lambda a, **options: lapilli.svd(a, **options),
        lambda a, **options: [lapilli.pinv(a, **options)],
        lambda a, **options: lapilli.eig(a, left=True, **options),
        lambda a, **options: [lapilli.eigvals(a, homogeneous_eigvals=True, **options)],
        lambda a, **options: lapilli.schur(a, **options),
        lambda a, **options: lapilli.hessenberg(a, calc_q=True, **options),
    ],
    ids=[
        *("solve", "inv", "inv pos", "det", "lu_factor", "lu", "qr", "r", "raw"),
        *("residues", "lstsq", "gelsy", "gels", "eigh", "svd", "pinv"),
        *("eig", "eigvals", "schur", "hessenberg"),
    ],
)
each_factorization = pytest.mark.parametrize(
    "factor",
    [
        lapilli.cholesky,
        lapilli.cho_factor,
        lambda a, **options: solve(a, a[..., 0, :, None], **options),
    ],
    ids=["cholesky", "cho_factor", "solve"],
)


@each_factorization
@each_triangle
def test_a_last_pivot_of_zero_is_named(factor, lower):
    a = min_matrix(65)
    a[-1, -1] -= 1
    with pytest.raises(np.linalg.LinAlgError, match="order 65 of a is not positive") as caught:
        factor(a, lower=lower)
    assert (type(caught.value), caught.value.info, caught.value.index) == (
        lapilli.LinAlgError,
        65,
        (),
    )


@each_factorization
def test_the_first_failed_member_is_named(factor):
    a = np.tile(min_matrix(5), (2, 3, 1, 1))
    a[1, 0, 3, 3] = a[1, 2, 0, 0] = 0
    with pytest.raises(lapilli.LinAlgError, match=r"order 4 of a\[1, 0\] .*2 of 6") as caught:
        factor(a)
    assert (caught.value.info, caught.value.index) == (4, (1, 0))


@each_factorization
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_not_finite_is_never_a_success(factor, value):
    a = min_matrix(5)
    a[2, 2] = value
    with pytest.raises(ValueError, match="a must not contain infs or NaNs"):
        factor(a)
    with pytest.raises(lapilli.LinAlgError) as caught:
        factor(a, check_finite=False)
    assert caught.value.info == 3


@each_general_function
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_not_finite_fails_every_decomposition(results, value):
    a = positive_definite(3, batch=(2,))
    a[1, 1, 1] = value
    with pytest.raises(ValueError, match=r"a\[1\] must not contain infs or NaNs"):
        results(a)
    with pytest.raises(lapilli.LinAlgError, match=r"a\[1\]") as caught:
        results(a, check_finite=False)
    assert caught.value.index == (1,)
    for result in results(a, wait=False):
        assert np.isfinite(result[0]).all()
        assert np.isnan(result[1]).all()


@each_solver
def test_check_finite_covers_both_triangles_and_b(solver):
    a, b = np.eye(3), np.ones((2, 3, 1))
    a[2, 0] = np.nan
    with pytest.raises(ValueError, match=r"^[ac] must not contain"):
        solver(a, b)
    assert np.array_equal(solver(a, b, check_finite=False), b)
    b[1, 2] = -np.inf
    with pytest.raises(ValueError, match=r"^b\[1\] must not contain"):
        solver(np.eye(3), b)


@pytest.mark.parametrize("factors", [np.eye(2), np.eye(3), np.ones((2, 2, 2)), (np.eye(2),) * 3])
def test_factors_must_come_in_their_pair(factors):
    with pytest.raises(ValueError, match="c_and_lower must be a pair, as cho_factor gives"):
        lapilli.cho_solve(factors, np.ones(2))
    with pytest.raises(ValueError, match="lu_and_piv must be a pair, as lu_factor gives"):
        lapilli.lu_solve(factors, np.ones(2))


def test_a_singular_triangle_is_named():
    a = np.diag([1.0, 2, 0, 0])
    with pytest.raises(lapilli.LinAlgError, match=r"singular.*index 2") as caught:
        lapilli.solve_triangular(a, np.ones(4))
    assert caught.value.info == 3
    assert np.array_equal(lapilli.solve_triangular(a, np.ones(4), unit_diagonal=True), np.ones(4))


@each_solver
@pytest.mark.parametrize(
    ("a_shape", "b_shape", "message"),
    [
        ((2, 3), (2,), r"must be a square matrix, but has shape \(2, 3\)"),
        ((3,), (3,), "must be a square matrix"),
        ((3, 3), (2,), r"as many rows as a, but a has shape \(3, 3\) and b has shape \(2,\)"),
        ((3, 3), (1, 3), "as many rows"),
        ((2, 3, 3), (4, 3, 1), "batch dimensions must broadcast"),
    ],
)
def test_shapes_are_checked(solver, a_shape, b_shape, message):
    with pytest.raises(ValueError, match=message):
        solver(np.ones(a_shape), np.ones(b_shape))


@pytest.mark.parametrize("b_batch", [(3,), (2, 1)])
def test_without_waiting_a_failed_member_is_nan(b_batch):
    a, b = positive_definite(4, batch=(3,)), np.zeros((*b_batch, 4, 2))
    a[1, 3, 3] = 0
    for result in (
        lapilli.cholesky(a, wait=False),
        lapilli.cho_factor(a, wait=False)[0],
        solve(a, b, wait=False),
        lapilli.solve_triangular(a, b, wait=False),
    ):
        assert np.isnan(result[..., 1, :, :]).all()
        assert np.isfinite(result[..., ::2, :, :]).all()


@each_solver
def test_without_waiting_a_member_that_is_not_finite_is_nan(solver):
    a, b = np.tile(np.eye(3), (3, 1, 1)), np.ones((3, 3, 2))
    a[0, 1, 1] = b[2, 0, 0] = np.inf
    x = solver(a, b, wait=False)
    assert np.isnan(x[::2]).all()
    assert np.array_equal(x[1], b[1])


def test_errors_survive_pickling():
    with pytest.raises(lapilli.LinAlgError) as numerical:
        lapilli.cholesky([np.eye(2), -np.eye(2)])
    with pytest.raises(lapilli.DeviceError) as device:
        lapilli.cholesky(np.eye(2), device="cuda:99")
    for error in (numerical.value, device.value):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"device": "cuda:99"}, lapilli.DeviceError, "cuda:99"),
        ({"device": "gpu"}, ValueError, '"gpu"; use'),
        ({"device": "cpu", "stream": 0}, ValueError, "no streams"),
        ({"stream": "default"}, TypeError, "CUDA stream"),
        ({"memory_limit": 0}, ValueError, "positive number of bytes"),
    ],
)
def test_keywords_are_checked(options, error, message):
    with pytest.raises(error, match=message):
        lapilli.cholesky(np.eye(2), **options)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("solve", lambda device: lapilli.solve([[1]], [1], device=device)),
        ("eigvalsh", lambda device: lapilli.eigvalsh([[1]], device=device)),  # which calls eigh
        ("to_device", lambda device: lapilli.to_device([1], device=device)),
        ("Pool", lapilli.Pool),
        ("Kernel", lambda device: lapilli.Kernel("", "f")(1, 1, device=device)),
        ("Kernel.compile", lambda device: lapilli.Kernel("", "f").compile(device)),
    ],
)
@pytest.mark.parametrize(
    ("device", "kind"), [("gpu", ValueError), ("cuda:99", lapilli.DeviceError)]
)
def test_a_message_names_what_was_called_and_nothing_within(name, call, device, kind):
    with pytest.raises(kind, match=f"^lapilli.{name}: .*{device}") as caught:
        call(device)
    assert not re.search(r"lapilli[_.][\w.]+: ", str(caught.value)[1:])


@needs_gpu
def test_a_routines_message_names_the_function_that_ran_it():
    with pytest.raises(MemoryError, match=r"^lapilli\.cho_factor: needs .* memory limit"):
        lapilli.cho_factor(positive_definite(60), memory_limit=100)


def test_a_call_within_a_call_or_a_job_has_its_own_name():
    class Lazy:
        def __array__(self, *_, **__):
            return lapilli.inv([[1]], device="gpu")

    with pytest.raises(ValueError, match=r"^lapilli\.inv: "):
        lapilli.det(Lazy())
    with lapilli.Pool() as pool, pytest.raises(ValueError, match=r"^lapilli\.inv: "):
        pool.submit(lapilli.inv, [[1]], device="gpu").result()


def test_the_device_variable_is_read_at_each_call(monkeypatch):
    lapilli.cholesky(np.eye(2))
    monkeypatch.setenv("LAPILLI_DEVICE", "cuda:99")
    with pytest.raises(lapilli.DeviceError, match="cuda:99"):
        lapilli.cholesky(np.eye(2))
    assert np.array_equal(lapilli.cholesky(np.eye(2), device=DEVICE), np.eye(2))


@needs_gpu
def test_a_memory_limit_holds_for_one_call_and_changes_nothing():
    a, b = positive_definite(60), random((60,))
    with pytest.raises(MemoryError, match="limit"):
        solve(a, b, overwrite_a=True, overwrite_b=True, memory_limit=1000)
    assert np.array_equal(a, positive_definite(60))
    assert_solves(a, solve(a, b), random((60,)))
    assert_solves(a, solve(a, b, memory_limit=1e8), b)
