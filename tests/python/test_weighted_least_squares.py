"""lstsq and pinv where some rows are far heavier than others."""

import numpy as np
import pytest

import lapilli
from support import DEVICE, each_type, needs_simulator, random

M, N = 500, 40  # beyond the simulated device's small problems, and its one launch for Q

# Heavy rows, by their first columns. Those of a pair are in conflict, or agree.
CONSTRAINTS = {
    "repeated": [[3, 1], [1, 2], [5, -7]],
    "more than the unknowns": [[3, 1], [1, 2], [5, -7]] * N,
    "pairs": [[3, -3, 0, 0], [0, 0, 5, 7]],
    "late columns": [[0, 0, 0, 0, 3, 1], [0, 0, 0, 0, 1, 2]],
}


def integers(shape: tuple[int, ...], dtype: str, seed: int) -> np.ndarray:
    return np.round(3 * random(shape, dtype, seed))


def weighted(
    kind: str, dtype: str, conflict: int = 0, shape: tuple[int, int] = (M, N)
) -> tuple[np.ndarray, ...]:
    """A, B, X and the residues, all exact. Rows come in equal pairs, with opposite residuals."""
    heavy, (m, n) = np.array(CONSTRAINTS[kind]), shape
    half = integers((m // 2, n), dtype, 1)
    half[: len(heavy)] = np.pad(heavy, [(0, 0), (0, n - heavy.shape[1])])
    x, r = integers((n, 2), dtype, 2), integers((m // 2, 2), dtype, 3)
    r[: len(heavy)] = conflict
    weights = np.ones((m // 2, 1), dtype)
    weights[: len(heavy)] = 2.0**12 if np.finfo(dtype).bits == 32 else 2.0**38
    a, r = weights * half, weights * r
    a, r = np.repeat(a, 2, axis=0), np.stack([r, -r], axis=1).reshape(m, 2)
    return a, a @ x + r, x, np.sum(np.abs(r) ** 2, axis=0)


def assert_accurate(found: np.ndarray, expected: np.ndarray) -> None:
    tolerance = 30 * np.finfo(found.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@each_type
@pytest.mark.parametrize("kind", CONSTRAINTS)
def test_light_rows_keep_their_digits(kind, dtype):
    a, b, x, _ = weighted(kind, dtype)
    assert_accurate(lapilli.lstsq(a, b)[0], x)


@pytest.mark.parametrize(
    ("rows", "dtype"),
    [(24, "float32"), (24, "complex64"), (24, "float64"), (400, "float64"), (400, "complex128")],
)
@pytest.mark.parametrize("kind", ["pairs", "late columns"])
def test_a_small_weighted_member_is_refined_too(kind, rows, dtype):
    """A GPU takes the taller in pieces."""
    a, b, x, _ = weighted(kind, dtype, shape=(rows, 8))
    plain, sides = random(a.shape, dtype), np.array([b, b])
    mixed = lapilli.lstsq(np.array([plain, a]), sides)[0]
    np.testing.assert_array_equal(mixed[0], lapilli.lstsq(np.array([plain, plain]), sides)[0][0])
    assert_accurate(mixed[1], x)
    assert_accurate(lapilli.lstsq(a[::-1], b[::-1])[0], x)


@pytest.mark.parametrize(("rank", "dtype"), [(N, "complex128"), (N - 1, "float64")])
@pytest.mark.parametrize("kind", ["repeated", "more than the unknowns"])
def test_pinv_inverts_redundant_heavy_rows(kind, rank, dtype):
    a, plain = weighted(kind, dtype)[0], random((M, N), dtype)
    projector = np.eye(N)
    if rank < N:
        a[:, -1], projector[-2:, -2:] = a[:, -2], 0.5
    mixed = lapilli.pinv(np.array([plain, a]))
    np.testing.assert_array_equal(mixed[0], lapilli.pinv(np.array([plain, plain]))[0])
    for x in mixed[1], lapilli.pinv(a), lapilli.pinv(a.T).T:
        assert_accurate(x @ a, projector)


@pytest.mark.parametrize("driver", [None, "gelsy", "gels"])
@pytest.mark.parametrize("cond", [None, 1e-15])
def test_heavy_rows_may_come_last(cond, driver):
    a, b, x, _ = weighted("late columns", "float64")
    assert_accurate(lapilli.lstsq(a[::-1], b[::-1], cond, lapack_driver=driver)[0], x)


@pytest.mark.parametrize("kind", ["repeated", "more than the unknowns"])
def test_heavy_rows_may_be_in_conflict(kind):
    a, b, x, residues = weighted(kind, "float64", conflict=1)
    found = lapilli.lstsq(a, b)
    assert_accurate(found[0], x)
    assert_accurate(found[1], residues)


@pytest.mark.parametrize("wait", [True, False])
def test_merged_reflectors_cost_no_digits(wait):
    a, b, x, residues = weighted("repeated", "float64")
    found = lapilli.lstsq(a, b, wait=wait)
    assert_accurate(found[0], x)
    np.testing.assert_allclose(found[1], residues, rtol=1e-8)


def test_weights_at_lost_rank():
    a, b, x, _ = weighted("late columns", "float64")
    found, _, rank, _ = lapilli.lstsq(np.c_[a, a[:, -1]], b)
    assert rank == N
    assert_accurate(found, np.r_[x[:-1], x[-1:] / 2, x[-1:] / 2])


def test_weighted_members_leave_the_others_their_bits():
    a, b, x, _ = weighted("pairs", "float64")
    plain, sides = random((M, N)), np.array([b, b])
    mixed = lapilli.lstsq(np.array([plain, a]), sides)[0]
    np.testing.assert_array_equal(mixed[0], lapilli.lstsq(np.array([plain, plain]), sides)[0][0])
    assert_accurate(mixed[1], x)


def test_a_weighted_matrix_that_all_members_share():
    a, b, x, _ = weighted("pairs", "float64")
    factors = np.arange(1.0, 18)[:, None, None]
    assert_accurate(lapilli.lstsq(a, factors * b)[0] / factors, np.array([x] * len(factors)))


@needs_simulator
@pytest.mark.parametrize(
    "options",
    [{"memory_limit": M * N * 8}, {"device": f"{DEVICE},{DEVICE}"}],
    ids=["beyond", "list"],
)
def test_a_weighted_matrix_that_streams(options):
    a, b, x, _ = weighted("pairs", "float64")
    assert_accurate(lapilli.lstsq(a, b, lapack_driver="gels", **options)[0], x)
