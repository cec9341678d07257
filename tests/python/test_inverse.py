"""inv. Its structures, warnings and singular matrices are tested with those of solve."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from support import (
    adjoint,
    assert_matches,
    each_order,
    each_triangle,
    each_type,
    general,
    min_matrix,
    positive_definite,
    spoil_other_triangle,
)


@each_type
@each_order
@pytest.mark.parametrize("n", [1, 37])
def test_inv_agrees_with_scipy(n, order, dtype):
    a = np.array(general(n, dtype=dtype), order=order)
    inverse = lapilli.inv(a)
    assert_matches(inverse, scipy.linalg.inv(a))
    assert inverse.flags[order]


@each_type
@each_triangle
def test_a_positive_definite_inverse_is_whole(lower, dtype):
    a = positive_definite(21, dtype, batch=(2,))
    inverse = lapilli.inv(spoil_other_triangle(a, lower, 99), assume_a="pos", lower=lower)
    assert_matches(inverse, np.linalg.inv(a))
    assert np.array_equal(inverse, adjoint(inverse))
    with pytest.raises(lapilli.LinAlgError, match="order 1 of a is not positive definite"):
        lapilli.inv(-a[0], assume_a="pos", lower=lower)


def test_an_inverse_that_overflows_is_a_failure():
    with pytest.raises(lapilli.LinAlgError, match="overflows"):
        lapilli.inv([[1e-200, 1], [0, 1e-200]])


def test_a_known_inverse():
    expected = 2 * np.eye(70) - np.eye(70, k=1) - np.eye(70, k=-1)
    expected[-1, -1] = 1
    for assume_a in ("gen", "pos"):
        np.testing.assert_allclose(
            lapilli.inv(min_matrix(70), assume_a=assume_a), expected, atol=1e-12
        )


@each_order
@pytest.mark.parametrize("assume_a", ["gen", "pos", "her", "upper triangular"])
def test_only_overwrite_a_lets_the_argument_change(assume_a, order):
    before = positive_definite(6, "complex128", batch=(2,))
    a = np.array(before, order=order)
    inverse = lapilli.inv(a, assume_a=assume_a)
    assert np.array_equal(a, before)
    assert lapilli.inv(a, overwrite_a=True, assume_a=assume_a) is a
    assert_matches(a, inverse)


def test_a_batch_may_have_gaps_and_repeats():
    a = np.broadcast_to(general(5, batch=(4, 1))[::-2], (2, 3, 5, 5))
    assert_matches(lapilli.inv(a, overwrite_a=True), np.linalg.inv(a))


def test_integers_are_converted_and_kept():
    a = np.array([[0, 2], [4, 0]])
    assert_matches(lapilli.inv(a, overwrite_a=True), np.array([[0, 0.25], [0.5, 0]]))
    assert a.tolist() == [[0, 2], [4, 0]]


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)], ids=str)
def test_empty_batches(shape):
    assert_matches(lapilli.inv(np.ones(shape, "float32")), np.ones(shape, "float32"))


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 3)], ids=str)
def test_only_square_matrices_are_taken(shape):
    with pytest.raises(ValueError, match=r"a must be a (square )?matrix, but has shape"):
        lapilli.inv(np.ones(shape))
