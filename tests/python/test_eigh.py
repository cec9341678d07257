"""eigh and eigvalsh."""

import numpy as np
import pytest
import scipy.linalg

import lapilli
from lapilli import _core
from support import (
    REAL_GPU,
    SIMULATED,
    THRESHOLD,
    assert_eigenpairs,
    assert_matches,
    each_order,
    each_triangle,
    each_type,
    hermitian,
    min_matrix,
    min_matrix_spectrum,
    needs_gpu,
    positive_definite,
    random,
    spoil_other_triangle,
)


@each_type
@each_triangle
def test_eigh_agrees_with_scipy(lower, dtype):
    a = hermitian(11, dtype)
    given = spoil_other_triangle(a, lower, 7)
    w, v = lapilli.eigh(given, lower=lower)
    assert_matches(w, scipy.linalg.eigvalsh(a))
    assert v.dtype == dtype
    assert_eigenpairs(a, w, v)
    assert_matches(lapilli.eigvalsh(given, lower=lower), w)
    assert np.array_equal(given, spoil_other_triangle(a, lower, 7))


def test_the_lower_triangle_is_the_default():
    a = [[1, 100], [0, 2]]
    assert_matches(lapilli.eigh(a, eigvals_only=True), np.array([1.0, 2]))
    assert_matches(lapilli.eigvalsh(a, a), np.ones(2))


@pytest.mark.parametrize(("dtype", "lower"), [("float32", True), ("complex128", False)])
@pytest.mark.parametrize("type", [1, 2, 3])
def test_generalized_problems(type, dtype, lower):
    a, b = hermitian(9, dtype), positive_definite(9, dtype)
    given = [spoil_other_triangle(matrix, lower, 7) for matrix in (a, b)]
    expected = scipy.linalg.eigvalsh(a, b, type=type)
    for subset, part in [(None, slice(None)), ((2, 4), slice(2, 5))]:
        w, v = lapilli.eigh(*given, lower=lower, type=type, subset_by_index=subset)
        assert_matches(w, expected[part])
        assert_eigenpairs(a, w, v, b, type)
    assert_matches(lapilli.eigvalsh(*given, lower=lower, type=type), expected)


def test_types_are_promoted():
    a, b = hermitian(5, "float32"), positive_definite(5, "complex128")
    w, v = lapilli.eigh(a, b, overwrite_a=True)
    assert (w.dtype, v.dtype) == ("float64", "complex128")
    assert_eigenpairs(a, w, v, b)
    assert lapilli.eigvalsh(np.eye(2, dtype="int16")).dtype == "float32"


@pytest.mark.parametrize(
    "subset",
    [
        {"subset_by_index": [0, 0]},
        {"subset_by_index": np.array([3, 9])},
        {"subset_by_index": (0, 9)},
        {"subset_by_value": [-1, 2.5]},
        {"subset_by_value": (-np.inf, np.inf)},
        {"subset_by_value": (100, 200)},
    ],
    ids=str,
)
def test_subsets(subset):
    a = hermitian(10, "complex128")
    w, v = lapilli.eigh(a, **subset)
    assert_matches(w, scipy.linalg.eigvalsh(a, **{key: list(subset[key]) for key in subset}))
    assert_eigenpairs(a, w, v)
    assert v.base is None or v.base.size == v.size
    assert_matches(lapilli.eigvalsh(a, **subset), w)


def test_an_interval_is_open_below_and_closed_above():
    a = np.diag([4.0, 1, 3, 2])
    assert lapilli.eigvalsh(a, subset_by_value=(1, 3)).tolist() == [2, 3]
    assert lapilli.eigvalsh(a, 4 * np.eye(4), subset_by_value=(0.5, 1)).tolist() == [0.75, 1]


def test_a_batch_must_have_equally_many_values_in_an_interval():
    a = np.eye(3) * [[[1, 2, 9]], [[9, 3, 2]], [[1, 2, 3]]]
    w, v = lapilli.eigh(a[:2], subset_by_value=(0, 5))
    assert w.tolist() == [[1, 2], [2, 3]]
    assert_eigenpairs(a[:2], w, v)
    with pytest.raises(ValueError, match=r"finds 2 eigenvalues for a\[0\] but 3 for a\[2\]"):
        lapilli.eigh(a, subset_by_value=(0, 5))


@pytest.mark.parametrize(
    ("a_batch", "b_batch"), [((2, 3), None), ((), (2,)), ((2,), ()), ((3, 1), (2,))], ids=str
)
@pytest.mark.parametrize("subset", [None, (1, 2)])
def test_batches_broadcast(a_batch, b_batch, subset):
    a = hermitian(4, batch=a_batch)
    b = None if b_batch is None else positive_definite(4, batch=b_batch)
    w, v = lapilli.eigh(a.copy(), b, overwrite_a=True, subset_by_index=subset)
    assert w.shape == (*np.broadcast_shapes(a_batch, b_batch or ()), 2 if subset else 4)
    assert_eigenpairs(a, w, v, b)
    assert_matches(lapilli.eigvalsh(a, b, subset_by_index=subset), w)


@each_order
@pytest.mark.parametrize("b", [None, positive_definite(6)], ids=["standard", "generalized"])
def test_the_vectors_keep_the_order_of_a_and_may_take_its_place(b, order):
    a = hermitian(6, "complex128").copy(order)
    assert lapilli.eigh(a, b)[1].flags[order]
    w, v = lapilli.eigh(a, b, overwrite_a=True, overwrite_b=True)
    assert v is a
    assert_eigenpairs(hermitian(6, "complex128"), w, v, b)


def test_a_matrix_that_is_also_b_is_not_overwritten():
    a = positive_definite(4)
    assert_matches(lapilli.eigh(a, a, overwrite_a=True)[0], np.ones(4))
    assert np.array_equal(a, positive_definite(4))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)], ids=str)
def test_empty_arrays(shape):
    a = np.ones(shape, "complex64")
    for w, v in (lapilli.eigh(a), lapilli.eigh(a, a)):
        assert (w.shape, w.dtype, v.shape) == (shape[:-1], "float32", shape)
    assert lapilli.eigh(a, subset_by_value=(0, 1))[1].shape == (*shape[:-1], 0)


def test_an_indefinite_b_is_named_with_its_minor():
    a, b = hermitian(5, batch=(3, 1)), np.tile(min_matrix(5), (2, 1, 1))
    b[1, 3, 3] -= 1
    with pytest.raises(lapilli.LinAlgError, match=r"order 4 of b\[1\] is not .*3 of 6") as caught:
        lapilli.eigh(a, b)
    assert (caught.value.info, caught.value.index) == (5 + 4, (0, 1))
    with pytest.raises(lapilli.LinAlgError, match="order 4 of b is not positive definite"):
        lapilli.eigvalsh(a, b[1], subset_by_value=(0, 1))


@pytest.mark.parametrize("options", [{}, {"overwrite_a": True}, {"subset_by_index": (1, 2)}])
def test_without_waiting_a_failed_member_is_nan(options):
    a, b = hermitian(4, batch=(3,)), positive_definite(4, batch=(3,))
    a[0, 2, 1], b[2, 3, 3] = np.inf, -1
    w, v = lapilli.eigh(a.copy(), b, wait=False, **options)
    assert np.isnan(w[::2]).all()
    assert np.isnan(v[::2]).all()
    assert_eigenpairs(a[1], w[1], v[1], b[1])


def test_check_finite_covers_both_triangles_and_b():
    a = np.array([[1, np.nan], [0, 2]])
    with pytest.raises(ValueError, match=r"^a must not contain"):
        lapilli.eigh(a)
    with pytest.raises(ValueError, match=r"^b must not contain"):
        lapilli.eigh(np.eye(2), a)
    assert lapilli.eigvalsh(a, check_finite=False).tolist() == [1, 2]
    with pytest.raises(lapilli.LinAlgError, match=r"a or b holds NaN|of b is not positive"):
        lapilli.eigh(np.eye(2), a.T, check_finite=False)


@pytest.mark.usefixtures("without_fast_path")
def test_an_iteration_that_gives_up_is_named(monkeypatch):
    def give_up(*arguments):
        arguments[-1].array[:, 0, 0] = [0, -103]

    monkeypatch.setattr(_core, "heev", give_up)
    with pytest.raises(lapilli.LinAlgError, match=r"did not converge for a\[1\]") as caught:
        lapilli.eigh(hermitian(2, batch=(2,)))
    assert (caught.value.info, caught.value.index) == (-103, (1,))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"a": np.ones((2, 3))}, "a must be a square matrix"),
        ({"a": 1}, "a must be a matrix"),
        ({"b": np.eye(2)}, r"same order as a, but a has shape \(3, 3\) and b has shape \(2, 2\)"),
        ({"a": np.ones((2, 3, 3)), "b": np.ones((4, 3, 3))}, "must broadcast"),
        ({"b": np.eye(3), "type": 4}, "type must be 1, 2 or 3"),
        ({"driver": "qr"}, "driver must be one of"),
        ({"subset_by_index": (0, 1), "subset_by_value": (0, 1)}, "not both"),
        ({"subset_by_index": (0, 3)}, r"first <= last < 3, but is \[0, 3\]"),
        ({"subset_by_index": (-1, 1)}, "0 <= first"),
        ({"subset_by_index": (2, 1)}, "first <= last"),
        ({"subset_by_index": (0, np.inf)}, "last < 3"),
        ({"subset_by_index": 2}, "two numbers"),
        ({"subset_by_value": (1, 1)}, "low < high"),
        ({"subset_by_value": (np.nan, 1)}, "low < high"),
        ({"subset_by_value": (0, 1), "wait": False}, "needs wait=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arguments_are_checked(options, message):
    with pytest.raises(ValueError, match=message):
        lapilli.eigh(**{"a": np.eye(3)} | options)


def test_scipys_drivers_are_accepted():
    for driver in ("ev", "evd", "evr", "evx"):
        assert lapilli.eigvalsh([[2]], driver=driver).tolist() == [2]
    for driver in ("gv", "gvd", "gvx"):
        assert lapilli.eigvalsh([[2]], [[4]], driver=driver).tolist() == [0.5]


@needs_gpu
def test_too_little_memory_changes_nothing():
    a = hermitian(30)
    for limit in (a.nbytes // 2, a.nbytes + 1):
        with pytest.raises(MemoryError, match="limit"):
            lapilli.eigh(a, overwrite_a=True, memory_limit=limit)
    assert np.array_equal(a, hermitian(30))


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    "options", [{}, {"eigvals_only": True}, {"subset_by_value": (0, 1)}, {"b": np.eye(4)}]
)
def test_what_is_not_finite_fails_at_once(options, value):
    a = min_matrix(4)
    a[2, 1] = value
    with pytest.raises(lapilli.LinAlgError, match="holds NaN or Inf") as caught:
        lapilli.eigh(a, check_finite=False, **options)
    assert caught.value.info == -100


@pytest.mark.parametrize("exponents", [[941, 187, 34], [993, 996, 956], [994, 1000, 900]], ids=str)
def test_a_huge_graded_matrix_with_zeros_on_its_diagonal(exponents):
    beside = np.ldexp(1.0, exponents)
    a = np.diag(beside, 1) + np.diag(beside, -1)
    large = np.hypot(beside[0], beside[1])  # the last entry is too small to change it
    small = beside[0] / large * beside[2]
    exact = [-large, -small, small, large]
    np.testing.assert_allclose(lapilli.eigvalsh(a), exact, rtol=1e-13)
    w, v = lapilli.eigh(a)
    np.testing.assert_allclose(w, exact, rtol=1e-13)
    np.testing.assert_allclose(a / w[-1] @ v, v * (w / w[-1]), rtol=0, atol=1e-14)


def test_a_graded_matrix_of_rank_one():
    n = 48 if SIMULATED else 512
    u = np.where(np.arange(1, n + 1) % 3, 2.0 ** -(np.arange(1, n + 1) % 40), 0)
    a = np.outer(u, u).astype("float32")
    w, v = lapilli.eigh(a)
    assert_matches(w, np.append(np.zeros(n - 1), u @ u).astype("float32"))
    assert_eigenpairs(a, w, v)


def test_an_easy_member_does_not_end_the_others_iteration():
    laplacian = 2 * np.eye(3) - np.eye(3, k=1) - np.eye(3, k=-1)
    a = np.array([np.diag([3, 1, 2]), laplacian, np.zeros((3, 3))])
    w, v = lapilli.eigh(a)
    assert_matches(w, np.array([[1, 2, 3], [2 - 2**0.5, 2, 2 + 2**0.5], [0, 0, 0]]))
    assert_eigenpairs(a, w, v)


def test_known_eigenvalues():
    n = 70 if SIMULATED else 1000
    assert_matches(lapilli.eigvalsh(min_matrix(n)), min_matrix_spectrum(n)[::-1])


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_entries_may_have_any_magnitude(scale):
    a = hermitian(6)
    w, v = lapilli.eigh(a * scale)
    assert_eigenpairs(a, w / scale, v)


@pytest.mark.parametrize(("dtype", "size"), [("f", 1e23), ("d", 1e200)])
def test_a_and_b_may_be_graded_alike(dtype, size):
    b = np.diag([1 / size, size]).astype(dtype)
    np.testing.assert_allclose(lapilli.eigvalsh(1.25 * b, b), 1.25, rtol=1e-6)


def test_a_modulus_may_overflow():
    corner = 1.5e308 + 1.5e308j
    w = lapilli.eigvalsh([[0, 0], [corner, 0]], 4 * np.eye(2))
    np.testing.assert_allclose(w, np.array([-1, 1]) * abs(corner / 4))


def test_many_small_matrices_take_scratch_like_their_size():
    g = random((3_000_000 if REAL_GPU else 300 if SIMULATED else 30_000, 3, 3))
    a = g + g.swapaxes(1, 2)
    w, v = lapilli.eigh(a, memory_limit=8 * a.nbytes + 20_000)
    assert np.abs(a @ v - v * w[:, None]).max() < THRESHOLD * np.finfo(float).eps * np.abs(w).max()
    assert_matches(w, np.linalg.eigvalsh(a))


def test_vectors_are_orthonormal_where_a_refitted_weight_is_below_every_double():
    # The third and fourth rows are singular to the last bit, beside a row that is 1e-224 of them.
    diagonal, beside = np.full(35, 8.3e208), np.full(34, 3.9e208)
    diagonal[:3] = -1.8452204775463801e235, 0, -4.3941678651215639e224
    diagonal[3:5] = -1.3982503758246399e225, -3.9670598032974658e208
    beside[:3] = -1.9, -3.3, 7.8384608622119073e224
    beside[3:5] = -2.6715640488833967e209, -7.1598644154890186e208
    _, v = lapilli.eigh(np.diag(diagonal) + np.diag(beside, -1))
    np.testing.assert_allclose(v.T @ v, np.eye(35), rtol=0, atol=1e-14)


@each_type
@pytest.mark.parametrize("n", [2, 3, 4, 5, 40])
@pytest.mark.parametrize("kind", ["clustered", "singular", "hollow", "graded", "huge", "tiny"])
def test_hard_batches_on_the_cpu(kind, n, dtype):
    limits, half = np.finfo(dtype), random((20, n, n), dtype)
    units = limits.eps ** np.random.default_rng(n).random((20, n, 1))
    a = {
        "clustered": np.eye(n) + limits.eps * half,
        "singular": half[..., : n // 2] @ half[..., : n // 2].conj().swapaxes(1, 2),
        "hollow": half * (1 - np.eye(n)),
        "graded": half * units * units.swapaxes(1, 2),
    }.get(kind, half)
    a = (a + a.conj().swapaxes(1, 2)).astype(dtype)
    unit = 2.0 ** {"huge": limits.maxexp - 10, "tiny": limits.minexp + 10}.get(kind, 0)
    w, z = lapilli.eigh(a * unit, device="cpu")
    alone = lapilli.eigvalsh(a * unit, device="cpu")
    tolerance, a = (8 + n) * limits.eps, a.astype(complex)
    expected = np.linalg.eigvalsh(a)
    norms = np.abs(expected).max(axis=1, keepdims=True)
    for values in w, alone:
        assert (np.abs(values / unit - expected) <= tolerance * norms).all()
    assert (np.abs(a @ z - z * (w / unit)[:, None]) <= tolerance * norms[:, None]).all()
    assert np.abs(z.conj().swapaxes(1, 2) @ z - np.eye(n)).max() <= tolerance


@pytest.mark.parametrize(
    ("a", "small"),
    [
        ([[1e20, 1e5], [1e5, 0]], -1e-10),
        ([[0, 1e20, 1e20], [1e20, 0, 0], [1e20, 0, 3]], 1.5),
        ([[1e20, 1e10, 0], [1e10, 2, 1e-10], [0, 1e-10, 4e-20]], 3e-20),
    ],
)
def test_tiny_matrices_keep_their_small_values_on_the_cpu(a, small):
    for w in lapilli.eigvalsh(a), lapilli.eigh(a)[0]:
        assert min(w, key=abs) == pytest.approx(small, rel=1e-14, abs=0)


@each_type
@pytest.mark.parametrize("n", [5, 20, 100])
@pytest.mark.parametrize("small", [0, 1e-6])
def test_penalties_leave_a_row_with_a_small_diagonal_entry_its_digits(small, n, dtype):
    a, is_free = hermitian(n, dtype), np.ones(n, bool)
    penalised = [0, 2, n - 1]
    a[penalised, penalised], a[1, 1], is_free[penalised] = [1e20, 3e20, 2e20], small, False
    expected = np.linalg.eigvalsh(a[np.ix_(is_free, is_free)].astype(complex))
    tolerance = 50 * np.finfo(dtype).eps * np.abs(expected).max()
    for w in lapilli.eigvalsh(a), lapilli.eigh(a)[0]:
        np.testing.assert_allclose(w[:-3], expected, rtol=0, atol=tolerance)


@each_type
@pytest.mark.parametrize("n", [5, 20, 100])
def test_a_light_row_lets_no_penalties_mix(n, dtype):
    """Only the penalties hold the last row, so their Schur complement is its eigenvalue."""
    a, penalties = hermitian(n, dtype), np.array([1e20, -3e20])
    a[-1, 2:] = a[2:, -1] = 0
    a[[0, 1], [0, 1]] = penalties
    light = -np.sum(np.abs(a[-1, :2]) ** 2 / penalties)
    expected = np.sort([light, *np.linalg.eigvalsh(a[2:-1, 2:-1].astype(complex))])
    tolerance = 50 * float(np.finfo(dtype).eps)
    for w in lapilli.eigvalsh(a), lapilli.eigh(a)[0]:
        np.testing.assert_allclose(w[1:-1], expected, rtol=0, atol=tolerance * abs(expected).max())
        assert min(w, key=abs) == pytest.approx(light, rel=tolerance, abs=0)


@pytest.mark.parametrize("n", [4, 40, 270])
def test_eliminated_penalties_leave_other_members_their_bits(n):
    """Order 4 shares a warp, and order 270 takes several thread groups."""
    units = np.logspace(0, -4, n)
    graded, a = hermitian(n, "float64") * units * units[:, None], hermitian(n, "float64")
    a[-1, 2:] = a[2:, -1] = 0
    a[0, 0] = a[1, 1] = 1e20
    w = lapilli.eigvalsh(np.array([graded, a]))
    np.testing.assert_array_equal(w[0], lapilli.eigvalsh(np.array([graded, graded]))[0])
    assert min(w[1], key=abs) == pytest.approx(-a[-1] @ a[-1] / 1e20, rel=1e-14, abs=0)


@pytest.mark.parametrize("diagonal", [[1e20, 0], [1e20, 0, 3e20], [1e20, 0, 0, 3e20]], ids=str)
@pytest.mark.parametrize("n", [7, 70])
def test_penalties_in_a_tridiagonal_matrix(n, diagonal):
    a = np.triu(np.tril(hermitian(n, "float64"), 1), -1)
    rows = 2 + np.arange(len(diagonal))
    a[rows, rows] = diagonal
    free = np.diag(a) < 1e20
    rest = a[free][:, free]
    w, v = lapilli.eigh(a)
    w, v = w[: len(rest)], v[free, : len(rest)]
    tolerance = 50 * np.finfo(float).eps * np.abs(rest).max()
    np.testing.assert_allclose(w, np.linalg.eigvalsh(rest), rtol=0, atol=tolerance)
    np.testing.assert_allclose(rest @ v, v * w, rtol=0, atol=tolerance)


def test_a_weak_coupling_beside_strong_ones_counts():
    a = np.array([[1e20, 5e9, 10], [5e9, 1, 0.5], [10, 0.5, 1]])
    expected = np.linalg.eigvalsh(a[1:, 1:] - np.outer(a[0, 1:], a[0, 1:]) / a[0, 0])
    np.testing.assert_allclose(lapilli.eigvalsh(a)[:2], expected, rtol=1e-14)
