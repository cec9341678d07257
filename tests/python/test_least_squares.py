"""lstsq."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
from scipy.linalg import LinAlgWarning

import lapilli
from lapilli import _core
from support import (
    REAL_GPU,
    assert_matches,
    each_type,
    general,
    random,
)

each_shape = pytest.mark.parametrize("shape", [(1, 1), (11, 11), (27, 8), (8, 27)], ids=str)
each_method = pytest.mark.parametrize("driver", [None, "gelsy", "gels"])
at_any_rank = pytest.mark.parametrize("driver", [None, "gelsy"])
each_wait = pytest.mark.parametrize("wait", [True, False])


def by_qr(*arguments, **options):
    return lapilli.lstsq(*arguments, lapack_driver="gels", **options)


@each_type
@each_shape
@pytest.mark.parametrize("columns", [(), (3,)], ids=["vector", "matrix"])
def test_lstsq_agrees_with_scipy(columns, shape, dtype):
    a, b = general(*shape, dtype), random((shape[0], *columns), dtype)
    before = a.copy(), b.copy()
    expected_x, expected_residues, expected_rank, expected_s = scipy.linalg.lstsq(a, b)
    by_svd = lapilli.lstsq(a, b)
    for x, residues, rank, _ in (by_svd, by_qr(a, b)):
        assert_matches(x, expected_x)
        assert_matches(residues, expected_residues.real[()])  # some versions give a shape of ()
        assert (type(rank), rank) == (int, expected_rank)
    assert_matches(by_svd[3], expected_s)
    assert np.array_equal(a, before[0])
    assert np.array_equal(b, before[1])


@pytest.mark.parametrize(
    ("driver", "residues", "s"),
    [("gelsd", 2, [2**0.5]), ("gelss", 2, [2**0.5]), ("gelsy", [], None), ("gels", 2, None)],
)
def test_what_each_driver_gives(driver, residues, s):
    results = lapilli.lstsq([[1], [1]], [1, 3], lapack_driver=driver)
    assert results == tuple(map(pytest.approx, ([2], residues, 1, s)))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: lapilli.lstsq(a, a[:, 0]),
        lambda a: lapilli.lstsq(a[:, [0, 0]], a, lapack_driver="gelsy"),
        lambda a: by_qr(a, a[:, 0].copy(), overwrite_a=True, check_finite=False),
        lapilli.pinv,
        lapilli.svd,
        lapilli.svdvals,
    ],
)
@pytest.mark.usefixtures("without_fast_path")
def test_each_function_is_one_call(monkeypatch, function):
    called = []
    for name, routine in vars(_core).items():
        if getattr(routine, "__self__", _core) is not _core:
            monkeypatch.setattr(_core, name, lambda *x, run=routine: called.append(run(*x)))
    function(general(27, 8))
    assert len(called) == 1


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)], ids=str)
@pytest.mark.parametrize(
    ("a_batch", "b_batch"),
    [((3,), (3,)), ((), (2, 3)), ((1,), (3,)), ((3,), ()), ((4, 1), (2,)), ((2,), (4, 2))],
)
@pytest.mark.parametrize("options", [{}, {"wait": False}, {"lapack_driver": "gels"}], ids=str)
def test_lstsq_broadcasts(a_batch, b_batch, shape, options):
    a, b = general(*shape, batch=a_batch), random((*b_batch, shape[0], 2))
    x, residues, rank, s = lapilli.lstsq(a, b, overwrite_a=True, overwrite_b=True, **options)
    a, b = general(*shape, batch=a_batch), random((*b_batch, shape[0], 2))
    assert_matches(x, np.linalg.pinv(a) @ b)
    assert np.array_equal(rank, np.full(x.shape[:-2], 3))
    if shape[0] > shape[1]:
        assert_matches(residues, ((a @ x - b) ** 2).sum(axis=-2))
    if "lapack_driver" not in options:
        assert_matches(s, np.broadcast_to([2, 1.5, 1], (*x.shape[:-2], 3)))


@each_type
@at_any_rank
def test_two_equal_columns(driver, dtype):
    v = np.array([1, 3, 7], dtype)
    a = np.column_stack([v, v])
    x, residues, rank, s = lapilli.lstsq(a, 2 * v, overwrite_a=True, lapack_driver=driver)
    assert_matches(x, np.ones(2, dtype))
    assert rank == 1
    assert np.isnan(residues).tolist() == ([] if driver == "gelsy" else True)
    if not driver:
        assert_matches(s, np.array([118**0.5, 0], v.real.dtype))


@each_type
@at_any_rank
@pytest.mark.parametrize("wide", [False, True], ids=["tall", "wide"])
def test_rounding_errors_are_not_taken_for_rank(wide, driver, dtype):
    product = random((40, 5), dtype) @ random((5, 6), dtype)
    for a, expected_rank in [(product, 5), (np.full((400, 2), [0.1, 0.7], dtype), 1)]:
        a = a.T if wide else a
        b = random((len(a),), dtype)
        x, _, rank, _ = lapilli.lstsq(a, b, lapack_driver=driver)
        assert rank == expected_rank
        expected = np.linalg.pinv(a.astype(complex), 1e-4) @ b
        assert np.abs(x - expected).max() < 1000 * np.finfo(dtype).eps * np.abs(expected).max()


@at_any_rank
@each_wait
@pytest.mark.parametrize(("cond", "ranks"), [(1e-16, [3, 2]), (0, [3, 3]), (1e-3, [2, 2])])
def test_cond_sets_the_rank(cond, ranks, wait, driver):
    diagonals = np.array([[4, 1, 2e-3], [1, 1, 1e-20]])
    a = np.eye(4, 3) * diagonals[:, None]
    x, residues, rank, _ = lapilli.lstsq(a, np.ones(4), cond, lapack_driver=driver, wait=wait)
    assert rank.tolist() == ranks
    assert x == pytest.approx((np.arange(3) < np.c_[ranks]) / diagonals)
    norms = [np.nan if wait and each < 3 else 4 - each for each in ranks]
    assert residues == pytest.approx(np.empty((2, 0)) if driver else norms, nan_ok=True)


def test_without_waiting_a_lost_rank_keeps_its_residues():
    x, residues, rank, _ = lapilli.lstsq(np.ones((2, 1)) * 0, [3, 4], wait=False)
    assert (x.tolist(), residues, rank) == ([0], pytest.approx(25), 0)


@each_type
@pytest.mark.parametrize("wide", [False, True], ids=["tall", "wide"])
def test_qr_alone_refuses_a_lost_rank(wide, dtype):
    product = random((40, 5), dtype) @ random((5, 6), dtype)
    constant = np.full((400, 2), [0.1, 0.7], dtype)
    for a in (np.outer([1, 3, 7], [1, 1]).astype(dtype), product, constant):
        a = a.T if wide else a
        with pytest.raises(lapilli.LinAlgError, match=r"a is rank-deficient .* needs full rank"):
            by_qr(a, a[:, 0])
        assert np.isnan(by_qr(a, a[:, 0], wait=False)[0]).all()


@pytest.mark.parametrize(
    ("small", "cond", "info", "evidence"),
    [(0, 0, 2, "pivot 2 of its QR"), (1e-6, 2e-6, 3, "it falls below cond")],
)
def test_the_deficient_member_is_named(small, cond, info, evidence):
    a, b = np.eye(3, 2) * [[[1, 3e-6]], [[1, small]]], np.ones(3)
    with pytest.raises(lapilli.LinAlgError, match=rf"a\[1\] is rank-def.*{evidence}") as caught:
        by_qr(a, b, cond)
    assert (caught.value.info, caught.value.index) == (info, (1,))
    x, residues, _, _ = by_qr(a, b, cond, wait=False)
    assert [*x[0], residues[0]] == pytest.approx([1, 1 / 3e-6, 1])
    assert np.isnan([*x[1], residues[1]]).all()


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("n", [200, 500] if REAL_GPU else [200])
def test_a_constant_matrix_has_rank_one(dtype, n):
    """Its rounding errors all have one sign."""
    x, _, rank, _ = lapilli.lstsq(np.full((n, n), 0.7, dtype), np.full(n, 0.7 * n, dtype))
    assert rank == 1
    np.testing.assert_allclose(x, 1, rtol=1e-4)


def test_cond_can_admit_a_badly_scaled_matrix():
    x = by_qr(np.eye(3, 2) * [1, 1e-20], np.ones(3), cond=0)[0]
    assert x == pytest.approx([1, 1e20])


@pytest.mark.parametrize("wait", [True, False])
@pytest.mark.parametrize("cond", [np.finfo("float32").eps, -1, 0], ids=repr)
@each_method
def test_cond_is_any_real_number(driver, cond, wait):
    x = lapilli.lstsq(np.eye(3, 2), [1, 2, 3], cond, lapack_driver=driver, wait=wait)[0]
    assert x == pytest.approx([1, 2])


@at_any_rank
def test_accuracy_goes_with_the_condition_and_not_its_square(driver):
    u, _, vh = np.linalg.svd(random((500, 40)), full_matrices=False)
    a = (u * np.logspace(0, -10, 40)) @ vh
    x = lapilli.lstsq(a, a.sum(axis=1), lapack_driver=driver)[0]
    np.testing.assert_allclose(x, np.ones(40), rtol=1e-4)


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)], ids=str)
@each_method
def test_a_bad_right_hand_side_spoils_only_its_own_solution(driver, shape):
    a, b = general(*shape), random((3, shape[0], 2))
    b[1, 0, 0] = np.inf
    x = lapilli.lstsq(a, b, lapack_driver=driver, wait=False)[0]
    assert np.isnan(x[1]).all()
    assert_matches(x[::2], np.linalg.pinv(a) @ b[::2])


def at_the_ends(ends, wide, dtype):
    """A and B of small integers, which stay exact when scaled, and their X."""
    limits = np.finfo(dtype)
    low, high = limits.minexp - limits.nmant + 4, limits.maxexp - 3
    exponents = {"low": low, "half": low // 2, "mid": 8, "high": high}
    a_unit, b_unit = (2.0 ** exponents[end] for end in ends.split())
    a = np.array([[7, 7, 6, 5, 7, 6], [3, -7, 5, 1, -2, 6]], dtype)
    a = a if wide else a.T
    b = np.array([[7, 6, 7, 5, 7, 7], [0] * 6], dtype).T[: len(a)]
    return a * a_unit, b * b_unit, np.linalg.pinv(a) @ b * (b_unit / a_unit)


each_end = pytest.mark.parametrize(
    ("ends", "wide"),
    [
        *((ends, wide) for ends in ("low low", "low half", "half low") for wide in (False, True)),
        ("high high", False),
        ("high high", True),
        ("mid high", False),
    ],
)


@each_end
@each_wait
@pytest.mark.parametrize("driver", ["gelsy", "gels"])
@pytest.mark.parametrize("dtype", "dF")
def test_qr_takes_any_magnitude(dtype, driver, wait, ends, wide):
    a, b, expected = at_the_ends(ends, wide, dtype)
    x = lapilli.lstsq(a, b, lapack_driver=driver, wait=wait)[0]
    np.testing.assert_allclose(x, expected, rtol=200 * np.finfo(dtype).eps)


@each_method
def test_a_solution_that_overflows_is_a_failure(driver):
    with pytest.raises(lapilli.LinAlgError, match="overflows"):
        lapilli.lstsq(np.eye(3, 2) * 1e-200, np.full(3, 1e200), lapack_driver=driver)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3)], ids=str)
@pytest.mark.parametrize("driver", [None, "gels"])
def test_empty_matrices(driver, shape):
    a, b = np.ones(shape), np.ones((shape[0], 2))
    x, residues, rank, _ = lapilli.lstsq(a, b, lapack_driver=driver)
    assert np.array_equal(x, np.zeros((shape[1], 2)))
    assert (residues.tolist(), rank) == (pytest.approx([3, 3] if shape[0] else []), 0)


@pytest.mark.parametrize(("batch", "columns"), [((0,), 1), ((), 0)])
@pytest.mark.parametrize("driver", [None, "gels"])
def test_nothing_to_solve(driver, batch, columns):
    b = np.ones((*batch, 3, columns))
    x, residues, rank, _ = lapilli.lstsq(np.eye(3, 2), b, lapack_driver=driver)
    assert (x.shape, residues.shape) == ((*batch, 2, columns), (*batch, columns))
    assert np.array_equal(rank, np.full(batch, 2))


def test_options_are_checked():
    a, b = np.eye(2), np.ones(2)
    with pytest.raises(ValueError, match="lapack_driver must be"):
        lapilli.lstsq(a, b, lapack_driver="svd")
    with pytest.raises(ValueError, match="at most 1, not nan"):
        lapilli.lstsq(a, b, cond=np.nan)
    with pytest.raises(ValueError, match="as many rows"):
        lapilli.lstsq(np.ones((3, 2)), b)
    with pytest.raises(ValueError, match="must be a matrix"):
        lapilli.lstsq(b, b)
    with pytest.raises(ValueError, match="b must not contain"):
        lapilli.lstsq(a, [1, np.inf])


@pytest.mark.parametrize("name", "ab")
def test_nan_is_blamed_where_a_is_overwritten(name):
    given = {"a": general(5, 3), "b": random((5,))}
    given[name][2] = np.nan
    with pytest.raises(ValueError, match=f"^{name} must not contain"):
        by_qr(**given, overwrite_a=True)


@at_any_rank
def test_a_column_below_epsilon_is_dropped_with_a_warning(driver):
    a = np.eye(3, 2) * [[[1, 0]], [[1, 1e-20]]]
    with pytest.warns(LinAlgWarning, match=r"a\[1\] has a column below") as caught:
        x, _, rank, s = lapilli.lstsq(a, np.ones(3), lapack_driver=driver)
    assert caught[0].filename == __file__
    assert (x.tolist(), rank.tolist()) == ([[1, 0], [1, 0]], [1, 1])
    assert driver or s[1] == pytest.approx([1, 1e-20], abs=0)


def test_a_given_cond_is_for_the_columns_as_they_are():
    a = np.eye(3, 2) * [1, 1e-6]
    assert [lapilli.lstsq(a, np.ones(3), cond)[2] for cond in (None, 1e-5, 1e-7)] == [2, 1, 2]


def echelon(rows):
    """The nonzero rows of the reduced form, and their pivots' columns."""
    rows, pivots = rows.copy(), []
    for j in range(rows.shape[1]):
        r = len(pivots)
        if len(found := np.flatnonzero(rows[r:, j])):
            rows[[r, r + found[0]]] = rows[[r + found[0], r]]
            top = rows[r] / rows[r, j]
            rows -= np.outer(rows[:, j], top)
            rows[r] = top
            pivots.append(j)
    return rows[: len(pivots)], pivots


def exactly(a, b):
    """The solution and the rank, from A = C R in rational arithmetic."""
    a, b = (np.frompyfunc(Fraction, 1, 1)(x.astype(float)) for x in (a, b))
    r, pivots = echelon(a)
    c = a[:, pivots]
    y = echelon(np.c_[c.T @ c, c.T @ b])[0][:, -1]
    return (r.T @ echelon(np.c_[r @ r.T, y])[0][:, -1]).astype(float), len(pivots)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("dependence", ["none", "all", "groups"])
@pytest.mark.parametrize("units", ["tall columns", "wide columns", "wide rows", "wide both"])
def test_units_change_neither_the_rank_nor_the_accuracy(units, dependence, dtype):
    rng, reach = np.random.default_rng(5), np.finfo(dtype).nmant // 3
    for wait in (True, False, True):
        a = rng.integers(-9, 10, (14, 7)).astype(float)
        if dependence == "all":
            a = a[:, :3] @ rng.integers(-5, 6, (3, 7))
        elif dependence == "groups":
            a[:, 1], a[:, 4] = 3 * a[:, 0], a[:, 2] - a[:, 3]
        a = a.T if "wide" in units else a
        rows, columns = (2.0 ** rng.integers(-reach, reach + 1, n) for n in a.shape)
        rows, columns = rows ** ("columns" not in units), columns ** ("rows" not in units)
        a, b = (a * columns * rows[:, None]).astype(dtype), rng.standard_normal(len(a)) * rows
        expected, expected_rank = exactly(a, b.astype(dtype))
        x, _, rank, _ = lapilli.lstsq(a, b.astype(dtype), wait=wait)
        assert rank == expected_rank
        weights = columns if "tall" in units else 1
        error, size = (np.linalg.norm(v * weights) for v in (x - expected, expected))
        assert error < 500 * np.finfo(dtype).eps * size


def on_cpu(a, b, **options):
    return lapilli.lstsq(a, b, device="cpu", **options)


@each_type
@pytest.mark.parametrize(("m", "n"), [(3, 3), (30, 12), (12, 30), (70, 70)])
def test_the_cpu_finds_dependent_columns_anywhere(m, n, dtype):
    rng, eps = np.random.default_rng(6), np.finfo(dtype).eps
    for rank in 1, min(m, n) // 2, min(m, n) - 1:
        left, right = general(m, rank, dtype), general(rank, n, dtype)
        places = rng.permutation(np.r_[:n, 0, 0])  # with one column three times, and one of zeros
        right = np.c_[right[:, places], np.zeros(rank, dtype)]
        a, b = left @ right, random((m, 20), dtype)
        x, _, found, s = on_cpu(a, b)
        inverse = np.linalg.pinv(right.astype(complex)) @ np.linalg.pinv(left.astype(complex))
        assert found == rank
        assert not x[-1].any()
        assert np.linalg.norm(x - inverse @ b) < 100 * eps * np.linalg.norm(inverse @ b)
        assert np.abs(s - scipy.linalg.svdvals(a)).max() < 30 * eps * s[0]
        error = lapilli.pinv(a, device="cpu") - inverse
        assert np.linalg.norm(error) < 100 * eps * np.linalg.norm(inverse)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("shape", [(9, 4), (4, 9)], ids=str)
def test_a_small_column_that_is_nearly_dependent_counts(shape, dtype):
    """Its own part is far below epsilon times the other columns."""
    a = np.ones(shape, dtype)
    a[0, -1] += 1024 * np.finfo(dtype).eps
    a[:, -1] /= 2**14
    assert on_cpu(a, a[:, 0])[2] == 2


def test_a_lost_rank_that_pivoting_misses():
    """Kahan's matrix has no small pivot."""
    n, c = 100, 0.45
    a = (np.eye(n) - c * np.tri(n, k=-1).T) * np.c_[(1 - c * c) ** (np.arange(n) / 2)]
    assert on_cpu(a * 0.999 ** np.arange(n), np.ones(n))[2] == n - 1


@at_any_rank
@pytest.mark.parametrize("shape", [(6, 3), (3, 6)], ids=str)
def test_members_that_need_scaling_leave_the_others_their_bits(shape, driver):
    a, b = general(*shape, batch=(60,)), random((60, shape[0], 2))
    a[::3, 1] = a[::3, 0]
    a[::3, :, 1] = a[::3, :, 0]
    for run in np.s_[:1], np.s_[4:7], np.s_[10:45], np.s_[59:]:
        a[run] *= 1e-200
    together = on_cpu(a, b, lapack_driver=driver)
    inverses = lapilli.pinv(a, device="cpu")
    for k in range(len(a)):
        for alone, found in zip(on_cpu(a[k], b[k], lapack_driver=driver), together, strict=True):
            np.testing.assert_array_equal(alone, found if found is None else found[k])
        np.testing.assert_array_equal(lapilli.pinv(a[k], device="cpu"), inverses[k])
    assert together[2].tolist() == [2, 3, 3] * 20


@pytest.mark.parametrize(("dtype", "unit"), [("f", 2.0**-15), ("d", 2.0**-43)])
def test_a_block_in_small_units_keeps_its_digits(dtype, unit):
    block, x = np.array([[3, 1], [1, 2]]), np.array([1, -2, 3, 5]) / 7
    for a in np.diag([unit, unit, 1, 1]), scipy.linalg.block_diag(unit * block, block):
        a, b = a.astype(dtype), (a @ x).astype(dtype)
        for found in lapilli.lstsq(a, b)[0], lapilli.pinv(a) @ b:
            np.testing.assert_allclose(found, x, rtol=50 * np.finfo(dtype).eps)


@each_type
@pytest.mark.parametrize("rows", [12, 30])
@pytest.mark.parametrize("power", [0.7, 1.5])
def test_a_bidiagonal_matrix_keeps_its_small_singular_values(power, rows, dtype):
    """Their product is that of the diagonal."""
    n, eps = 12, float(np.finfo(dtype).eps)
    diagonal = (np.linspace(1, 1.5, n) * eps ** (power / n)).astype(dtype)
    a = (np.eye(rows, n) * diagonal + np.eye(rows, n, 1)).astype(dtype)
    s = lapilli.lstsq(a, np.ones(rows, dtype))[3]
    assert np.prod(s.astype(float) / np.abs(diagonal)) == pytest.approx(1, rel=4 * n * eps)


@pytest.mark.parametrize("shape", [(300, 260), (260, 300)], ids=str)
def test_large_members_on_the_cpu_each_take_their_own_method(shape):
    """QR, QR with pivoting, and the SVD for the member that needs scaling."""
    (m, n), ranks = shape, [20, 260, 20, 20]
    low = random((m, 20)) @ random((20, n), seed=1)
    a, b = np.array([low, general(m, n), low * 2.0**500, low]), random((m, 1))
    inverses = np.linalg.pinv(a, 1e-12)
    x, _, rank, s = lapilli.lstsq(a, b, device="cpu")
    found, rank_of_pinv = lapilli.pinv(a, return_rank=True, device="cpu")
    assert rank.tolist() == rank_of_pinv.tolist() == ranks
    for k in range(len(a)):
        for ours, theirs in (
            (x[k], inverses[k] @ b),
            (found[k], inverses[k]),
            (s[k], scipy.linalg.svdvals(a[k])),
        ):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-13 * abs(theirs).max())
