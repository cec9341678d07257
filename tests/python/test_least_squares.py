"""lstsq."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from support import (
    assert_matches,
    each_type,
    general,
    random,
)

each_shape = pytest.mark.parametrize("shape", [(1, 1), (19, 19), (27, 8), (8, 27)], ids=str)


@each_type
@each_shape
@pytest.mark.parametrize("columns", [(), (3,)], ids=["vector", "matrix"])
def test_lstsq_agrees_with_scipy(columns, shape, dtype):
    a, b = general(*shape, dtype), random((shape[0], *columns), dtype)
    before = a.copy(), b.copy()
    x, residues, rank, s = lapilli.lstsq(a, b)
    expected_x, expected_residues, expected_rank, _ = scipy.linalg.lstsq(a, b)
    assert_matches(x, expected_x)
    assert_matches(residues, expected_residues.real[()])  # some versions give an array of shape ()
    assert (rank, s) == (expected_rank, None)
    assert np.array_equal(a, before[0])
    assert np.array_equal(b, before[1])


def test_gelsy_gives_no_residues():
    x, residues, rank, s = lapilli.lstsq([[1], [1]], [1, 3], lapack_driver="gelsy")
    assert (x.tolist(), residues.shape, rank, s) == (pytest.approx([2]), (0,), 1, None)


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)], ids=str)
@pytest.mark.parametrize(
    ("a_batch", "b_batch"),
    [((3,), (3,)), ((), (2, 3)), ((1,), (3,)), ((3,), ()), ((4, 1), (2,)), ((2,), (4, 2))],
)
def test_lstsq_broadcasts(a_batch, b_batch, shape):
    a, b = general(*shape, batch=a_batch), random((*b_batch, shape[0], 2))
    x, residues, rank, _ = lapilli.lstsq(a, b, overwrite_a=True, overwrite_b=True)
    a, b = general(*shape, batch=a_batch), random((*b_batch, shape[0], 2))
    assert_matches(x, np.linalg.pinv(a) @ b)
    assert np.array_equal(rank, np.full(x.shape[:-2], 3))
    if shape[0] > shape[1]:
        assert_matches(residues, ((a @ x - b) ** 2).sum(axis=-2))


@each_type
@pytest.mark.parametrize("wide", [False, True], ids=["tall", "wide"])
def test_lost_rank_is_refused(wide, dtype):
    product = random((40, 5), dtype) @ random((5, 6), dtype)
    constant = np.full((400, 2), [0.1, 0.7], dtype)
    for a in (np.outer([1, 3, 7], [1, 1]).astype(dtype), product, constant):
        a = a.T if wide else a
        with pytest.raises(lapilli.LinAlgError, match=r"a is rank-deficient .* needs full rank"):
            lapilli.lstsq(a, a[:, 0])
        assert np.isnan(lapilli.lstsq(a, a[:, 0], wait=False)[0]).all()


@pytest.mark.parametrize(
    ("small", "cond", "info", "evidence"),
    [(0, 0, 2, "pivot 2 of its QR"), (1e-6, 2e-6, 3, "its rcond is 1e-06 and cond is 2e-06")],
)
def test_the_deficient_member_is_named(small, cond, info, evidence):
    a, b = np.eye(3, 2) * [[[1, 3e-6]], [[1, small]]], np.ones(3)
    with pytest.raises(lapilli.LinAlgError, match=rf"a\[1\] is rank-def.*{evidence}") as caught:
        lapilli.lstsq(a, b, cond)
    assert (caught.value.info, caught.value.index) == (info, (1,))
    x, residues, _, _ = lapilli.lstsq(a, b, cond, wait=False)
    assert [*x[0], residues[0]] == pytest.approx([1, 1 / 3e-6, 1])
    assert np.isnan([*x[1], residues[1]]).all()


def test_cond_can_admit_a_badly_scaled_matrix():
    x = lapilli.lstsq(np.eye(3, 2) * [1, 1e-20], np.ones(3), cond=0)[0]
    assert x == pytest.approx([1, 1e20])


@pytest.mark.parametrize("wait", [True, False])
@pytest.mark.parametrize("cond", [np.finfo("float32").eps, -1, 0], ids=repr)
def test_cond_is_any_real_number(cond, wait):
    x = lapilli.lstsq(np.eye(3, 2), [1, 2, 3], cond, wait=wait)[0]
    assert x == pytest.approx([1, 2])


def test_accuracy_goes_with_the_condition_and_not_its_square():
    u, _, vh = np.linalg.svd(random((500, 40)), full_matrices=False)
    a = (u * np.logspace(0, -10, 40)) @ vh
    np.testing.assert_allclose(lapilli.lstsq(a, a.sum(axis=1))[0], np.ones(40), rtol=1e-4)


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)], ids=str)
def test_a_bad_right_hand_side_spoils_only_its_own_solution(shape):
    a, b = general(*shape), random((3, shape[0], 2))
    b[1, 0, 0] = np.inf
    x = lapilli.lstsq(a, b, wait=False)[0]
    assert np.isnan(x[1]).all()
    assert_matches(x[::2], np.linalg.pinv(a) @ b[::2])


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3)], ids=str)
def test_empty_matrices(shape):
    x, residues, rank, _ = lapilli.lstsq(np.ones(shape), np.ones((shape[0], 2)))
    assert np.array_equal(x, np.zeros((shape[1], 2)))
    assert (residues.tolist(), rank) == (pytest.approx([3, 3] if shape[0] else []), 0)


@pytest.mark.parametrize(("batch", "columns"), [((0,), 1), ((), 0)])
def test_nothing_to_solve(batch, columns):
    x, residues, _, _ = lapilli.lstsq(np.eye(3, 2), np.ones((*batch, 3, columns)))
    assert (x.shape, residues.shape) == ((*batch, 2, columns), (*batch, columns))


def test_options_are_checked():
    a, b = np.eye(2), np.ones(2)
    with pytest.raises(NotImplementedError, match="no singular values"):
        lapilli.lstsq(a, b, lapack_driver="gelsd")
    with pytest.raises(ValueError, match="lapack_driver must be"):
        lapilli.lstsq(a, b, lapack_driver="gels")
    with pytest.raises(ValueError, match="at most 1, not nan"):
        lapilli.lstsq(a, b, cond=np.nan)
    with pytest.raises(ValueError, match="as many rows"):
        lapilli.lstsq(np.ones((3, 2)), b)
    with pytest.raises(ValueError, match="must be a matrix"):
        lapilli.lstsq(b, b)
    with pytest.raises(ValueError, match="b must not contain"):
        lapilli.lstsq(a, [1, np.inf])
