"""solve and solve_triangular, and what inv shares with solve."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from support import (
    DEVICE,
    REAL_GPU,
    adjoint,
    assert_matches,
    assert_solves,
    each_order,
    each_triangle,
    each_type,
    general,
    min_matrix,
    positive_definite,
    random,
    spoil_other_triangle,
    triangle,
)


def symmetric(a, lower):
    half = triangle(a, lower)
    return half + half.swapaxes(-1, -2) - np.triu(np.tril(a))


def hermitian(a, lower):
    half = triangle(a, lower)
    return half + adjoint(half) - np.triu(np.tril(a)).real


# The matrix that an array stands for under each assumption.
IMPLIED = {
    "gen": lambda a, lower: a,
    "banded": lambda a, lower: a,
    "sym": symmetric,
    "her": hermitian,
    "upper triangular": lambda a, lower: np.triu(a),
    "lower triangular": lambda a, lower: np.tril(a),
    "diagonal": lambda a, lower: np.triu(np.tril(a)),
    "tridiagonal": lambda a, lower: np.triu(np.tril(a, 1), -1),
}


@each_type
@each_triangle
@each_order
@pytest.mark.parametrize("b_shape", [(1,), (41,), (41, 6)])
def test_solve_agrees_with_scipy(b_shape, order, lower, dtype):
    a = positive_definite(b_shape[0], dtype)
    stored = np.asarray(spoil_other_triangle(a, lower, 99), order=order)
    b = np.asarray(random(b_shape, dtype), order=order)
    before = stored.copy(), b.copy()
    x = lapilli.solve(stored, b, lower, assume_a="pos")
    assert_solves(a, x, b)
    assert_matches(x, scipy.linalg.solve(a, b, assume_a="pos"))
    assert x.flags[order]
    assert np.array_equal(stored, before[0])
    assert np.array_equal(b, before[1])


def test_solve_finds_an_exact_answer():
    x = lapilli.solve(min_matrix(130), np.arange(1, 131), assume_a="positive definite")
    assert np.array_equal(x, np.eye(130)[-1])


@each_triangle
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_solve_transposed(dtype, lower):
    a, b = positive_definite(8, dtype), random((8, 2), dtype)
    x = lapilli.solve(triangle(a, lower), b, lower, assume_a="pos", transposed=True)
    assert_solves(a.T, x, b)


@each_type
@each_order
@pytest.mark.parametrize("b_shape", [(1,), (41,), (41, 6)])
def test_a_general_matrix_is_the_default(b_shape, order, dtype):
    a = np.array(general(b_shape[0], dtype=dtype), order=order)
    b = np.array(random(b_shape, dtype), order=order)
    before = a.copy(), b.copy()
    x = lapilli.solve(a, b)
    assert_solves(a, x, b)
    assert_matches(x, scipy.linalg.solve(a, b))
    assert np.array_equal(a, before[0])
    assert np.array_equal(b, before[1])


@each_triangle
@pytest.mark.parametrize("n", [1, 2, 9])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("assume_a", IMPLIED)
def test_a_structure_reads_only_its_entries(assume_a, dtype, n, lower):
    a = (random((2, n, n), dtype) + np.diag(np.resize([9, -9], n))).astype(dtype)
    b, before = random((n, 2), dtype), a.copy()
    meant = IMPLIED[assume_a](a, lower)
    assert_solves(meant, lapilli.solve(a, b, lower, assume_a=assume_a), b)
    x = lapilli.solve(a, b, lower, assume_a=assume_a, transposed=True)
    assert_solves(meant.swapaxes(-1, -2), x, b)
    assert_solves(meant, lapilli.inv(a, assume_a=assume_a, lower=lower), np.eye(n))
    assert np.array_equal(a, before)


@each_triangle
@pytest.mark.parametrize("assume_a", ["sym", "symmetric", "her", "hermitian"])
def test_the_triangle_is_the_one_that_scipy_reads(assume_a, lower):
    a, b = random((6, 6), "complex128") + np.diag([9, -9] * 3), random((6,), "complex128")
    x = lapilli.solve(a, b, lower, assume_a=assume_a)
    assert_matches(x, scipy.linalg.solve(a, b, lower, assume_a=assume_a[:3]))  # for SciPy 1.12


@pytest.mark.parametrize(
    ("a_batch", "b_batch"), [((), (3,)), ((3,), ()), ((4, 1), (2,)), ((2,), (4, 2)), ((0,), ())]
)
def test_general_batches_broadcast(a_batch, b_batch):
    a, b = general(5, batch=a_batch), random((*b_batch, 5, 2))
    assert_solves(a, lapilli.solve(a, b), b)
    assert_solves(a, lapilli.lu_solve(lapilli.lu_factor(a), b), b)


def test_a_general_system_may_be_overwritten():
    a, b = general(130), random((130,))
    assert lapilli.solve(a, b, overwrite_a=True, overwrite_b=True) is b
    assert_solves(general(130), b, random((130,)))
    assert not np.array_equal(a, general(130)) or DEVICE != "cpu"  # a GPU works on its own copy


@pytest.mark.parametrize("assume_a", [*IMPLIED, "pos"])
def test_an_empty_system(assume_a):
    assert lapilli.solve(np.eye(0), np.ones((0, 2)), assume_a=assume_a).shape == (0, 2)
    assert lapilli.solve(np.eye(2), np.ones((2, 0)), assume_a=assume_a).shape == (2, 0)
    assert lapilli.inv(np.eye(0), assume_a=assume_a).shape == (0, 0)


each_inverter = pytest.mark.parametrize(
    "invert",
    [lapilli.inv, lambda a, **options: lapilli.solve(a, np.eye(3, dtype=a.dtype), **options)],
    ids=["inv", "solve"],
)


@each_inverter
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("assume_a", [None, "pos", "her", "lower triangular", "diagonal"])
def test_an_ill_conditioned_matrix_is_warned_of(assume_a, dtype, invert):
    eps = np.finfo(dtype).eps
    a = np.array([np.diag([1, small, 1]) for small in (4 * eps, eps / 4, eps / 16)], dtype) * 1024
    invert(a[0], assume_a=assume_a)
    invert(a, assume_a=assume_a, wait=False)
    message = rf"a\[1\] is ill-conditioned \(2 of 3 .* rcond is {eps / 4:.3g}"
    with pytest.warns(scipy.linalg.LinAlgWarning, match=message) as caught:
        inverse = invert(a, assume_a=assume_a)
    assert [warning.filename for warning in caught] == [__file__]
    assert np.allclose(inverse @ a, np.eye(3))


def test_the_estimate_finds_a_dense_column_among_sparse_ones():
    """Hager's method, from its usual start, is 20 times too hopeful here."""
    n = 120
    inverse = np.diag([1.0, *[1e15] * (n - 1)])
    inverse[2:, 1] = -1e15 * 19 / (n - 2) * (-1.0) ** (np.arange(n - 2) // 2)
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"rcond is 5e-17"):
        lapilli.solve(np.linalg.inv(inverse), np.ones(n))


@pytest.mark.filterwarnings("error")
def test_estimates_keep_their_place_in_a_batch_with_gaps():
    a = np.tile(np.eye(2), (5, 3, 1, 1))[:, :2]
    a[3, 0, 1, 1] = 1e-20
    with pytest.raises(scipy.linalg.LinAlgWarning, match=r"^a\[3, 0\] is ill-conditioned:"):
        lapilli.solve(a, np.ones(2), assume_a="upper triangular")


@each_inverter
@pytest.mark.parametrize(
    ("assume_a", "cause"),
    [(None, "pivot 2 of its LU"), ("sym", "pivot 2 of its LU"), ("diagonal", "zero at index 1")],
)
def test_a_singular_matrix_is_named(assume_a, cause, invert):
    a = np.array([np.eye(3), np.diag([1, 0, 1])])
    with pytest.raises(lapilli.LinAlgError, match=rf"a\[1\] is singular: .*{cause}") as caught:
        invert(a, assume_a=assume_a)
    assert (caught.value.info, caught.value.index) == (2, (1,))
    inverse = invert(a, assume_a=assume_a, wait=False)
    assert np.array_equal(inverse[0], np.eye(3))
    assert np.isnan(inverse[1]).all()


def test_a_singular_matrix_spoils_all_that_share_it():
    a, b = np.ones((2, 2)), np.zeros((3, 2, 1))
    with pytest.raises(lapilli.LinAlgError, match="a is singular: pivot 2"):
        lapilli.solve(a, b)
    assert np.isnan(lapilli.solve(a, b, wait=False)).all()


def test_unknown_options_are_refused():
    with pytest.raises(ValueError, match="'spd' is not a recognized"):
        lapilli.solve(np.eye(2), np.ones(2), assume_a="spd")
    with pytest.raises(ValueError, match=r"trans must be .* not 3"):
        lapilli.solve_triangular(np.eye(2), np.ones(2), trans=3)


@each_type
@each_triangle
@pytest.mark.parametrize("unit_diagonal", [False, True])
@pytest.mark.parametrize("trans", [0, 1, 2, "N", "T", "C"])
def test_solve_triangular_agrees_with_scipy(trans, unit_diagonal, lower, dtype):
    a, b = positive_definite(19, dtype) + random((19, 19), dtype) / 20, random((19, 3), dtype)
    x = lapilli.solve_triangular(a, b, trans, lower, unit_diagonal)
    assert_matches(x, scipy.linalg.solve_triangular(a, b, trans, lower, unit_diagonal))

    t = triangle(a, lower)
    if unit_diagonal:
        np.fill_diagonal(t, 1)
    assert_solves({0: t, "N": t, 1: t.T, "T": t.T}.get(trans, adjoint(t)), x, b)


@each_triangle
@each_order
@pytest.mark.parametrize(("dtype", "n", "sides"), [("float32", 33, 1), ("complex128", 38, 9)])
def test_members_that_share_a_multiprocessor_are_solved_and_checked(dtype, n, sides, order, lower):
    """Only the triangle in use is then kept in shared memory."""
    members = 140 if REAL_GPU else 12
    a = np.array([positive_definite(n, dtype) + k * np.eye(n, dtype=dtype) for k in range(members)])
    a = a if order == "C" else np.ascontiguousarray(a.swapaxes(1, 2)).swapaxes(1, 2)
    b = random((members, n, sides), dtype)
    assert_solves(triangle(a, lower), lapilli.solve_triangular(a, b, lower=lower), b)
    assert_solves(a, lapilli.cho_solve((lapilli.cholesky(a, lower), lower), b), b)
    for place in (0, n - 1), (n - 1, 0), (n - 1, n - 2), (n - 2, n - 1):
        spoiled = a.copy("K")
        spoiled[(7, *place)] = np.inf
        with pytest.raises(ValueError, match="infs or NaNs"):
            lapilli.solve_triangular(spoiled, b, lower=lower)
