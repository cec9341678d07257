"""lu_factor, lu_solve and lu."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from support import (
    adjoint,
    assert_matches,
    assert_product,
    assert_solves,
    each_order,
    each_type,
    general,
    random,
)

each_shape = pytest.mark.parametrize("shape", [(1, 1), (23, 23), (23, 7), (7, 23)], ids=str)


@each_type
@each_order
@each_shape
def test_lu_factor_agrees_with_scipy(shape, order, dtype):
    a = np.array(general(*shape, dtype), order=order)
    before = a.copy()
    (lu, piv), (expected_lu, expected_piv) = lapilli.lu_factor(a), scipy.linalg.lu_factor(a)
    assert_matches(lu, expected_lu)
    assert (piv.dtype, piv.tolist()) == (expected_piv.dtype, expected_piv.tolist())
    assert lu.flags[order]
    assert np.array_equal(a, before)


@each_type
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_factors_pass_to_and_from_scipy(trans, dtype):
    a, b = general(23, dtype=dtype), random((23, 2), dtype)
    meant = (a, a.T, adjoint(a))[trans]
    theirs = scipy.linalg.lu_factor(a)
    before = theirs[1].copy()
    assert_solves(meant, lapilli.lu_solve(theirs, b, trans), b)
    assert_solves(meant, scipy.linalg.lu_solve(lapilli.lu_factor(a), b, trans), b)
    assert np.array_equal(theirs[1], before)


def test_pivots_are_any_integers_and_leave_the_type_alone():
    a, b = general(4, dtype="float32"), random((4,), "float32")
    lu, piv = lapilli.lu_factor(a)
    for form in (piv.tolist(), piv.astype("uint8"), np.repeat(piv, 2)[::2]):
        assert_matches(lapilli.lu_solve((lu, form), b), scipy.linalg.solve(a, b))


@pytest.mark.parametrize(
    ("piv", "message"),
    [
        ([1, 2, 3], "between 0 and 2, but it runs from 1 to 3"),
        ([0, -1, 2], "runs from -1 to 2"),
        ([0.0, 1.0, 2.0], "must hold integers"),
        ([0, 1], r"lu has shape \(3, 3\) and piv has shape \(2,\)"),
        ([[0, 1, 2]] * 2, "an entry for each row"),
        (0, "an entry for each row"),
    ],
)
def test_wrong_pivots_are_refused(piv, message):
    with pytest.raises(ValueError, match=message):
        lapilli.lu_solve((np.eye(3), piv), np.ones(3))


def test_overwriting():
    a, b = general(6), random((6,))
    factors = lapilli.lu_factor(a, overwrite_a=True)
    assert factors[0] is a
    assert lapilli.lu_solve(factors, b, overwrite_b=True) is b
    assert_solves(general(6), b, random((6,)))
    assert_product(general(6), *lapilli.lu(general(6), overwrite_a=True))


@pytest.mark.filterwarnings("error")
def test_a_singular_matrix_has_factors():
    a = np.array([np.eye(3), [[1, 2, 3], [2, 4, 7], [4, 8, 1]]])
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"a\[1\] is singular: pivot 2") as caught:
        lu, _ = lapilli.lu_factor(a)
    assert caught[0].filename == __file__
    assert np.array_equal(lapilli.lu_factor(a, wait=False)[0], lu)
    for wait in (True, False):
        assert_product(a, *lapilli.lu(a, wait=wait))


@each_shape
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("options", [{}, {"permute_l": True}, {"p_indices": True}], ids=str)
def test_lu_agrees_with_scipy(options, dtype, shape):
    a = general(*shape, dtype, batch=(2,))
    *ours, lower, upper = lapilli.lu(a, **options)
    *theirs, expected_lower, expected_upper = scipy.linalg.lu(a, **options)
    assert_matches(lower, expected_lower)
    assert_matches(upper, expected_upper)
    assert np.array_equal(ours, theirs)
    real = np.finfo(dtype).dtype
    assert all(p.dtype == ("int32" if options else real) for p in ours)


def test_empty_matrices():
    assert lapilli.lu_solve(lapilli.lu_factor(np.eye(0)), np.ones(0)).shape == (0,)
    p, lower, upper = lapilli.lu(np.ones((3, 0)))
    assert (p.tolist(), lower.shape, upper.shape) == (np.eye(3).tolist(), (3, 0), (0, 0))


@pytest.mark.parametrize("function", [lapilli.lu, lapilli.lu_factor])
def test_a_vector_is_refused(function):
    with pytest.raises(ValueError, match=r"must be a matrix, but has shape \(3,\)"):
        function(np.ones(3))


def test_repeated_factors_may_have_pivots_of_their_own():
    c, b = general(3), random((3, 2))
    pivots = np.array([[2, 2, 2], [1, 2, 2]])
    x = lapilli.lu_solve((np.broadcast_to(c, (2, 3, 3)), pivots), b)
    assert np.allclose(x, [scipy.linalg.lu_solve((c, piv), b) for piv in pivots])


@pytest.mark.parametrize("shape", [(6, 1), (20, 1), (310, 4), (9, 20, 2), (9, 100, 30)], ids=str)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_inf_is_found_below_a_pivot_whose_size_overflows(dtype, shape):
    a = np.broadcast_to(np.eye(*shape[-2:], dtype=dtype), shape).copy()
    a[..., shape[-1] - 1, -1] = 0.75 * np.finfo(dtype).max * (1 + 1j)
    a[..., -1, -1] = np.inf
    with pytest.raises(ValueError, match="infs or NaNs"):
        lapilli.lu_factor(a)
