"""solve and solve_triangular."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from support import (
    adjoint,
    assert_matches,
    assert_solves,
    each_order,
    each_triangle,
    each_type,
    min_matrix,
    positive_definite,
    random,
    spoil_other_triangle,
    triangle,
)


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


@pytest.mark.parametrize("assume_a", [None, "gen", "sym", "hermitian", "upper triangular"])
def test_solve_lacks_other_structures(assume_a):
    with pytest.raises(NotImplementedError, match="assume_a='pos'"):
        lapilli.solve(np.eye(2), np.ones(2), assume_a=assume_a)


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
