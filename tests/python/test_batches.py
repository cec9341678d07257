"""Leading dimensions."""

import ctypes
import os
import re
import tracemalloc

import numpy as np
import pytest

import lapilli
from support import (
    assert_factors,
    assert_solves,
    general,
    needs_simulator,
    positive_definite,
    random,
)

BROADCASTS = [
    ((3,), (3,)),
    ((2, 3), (2, 3)),
    ((), (3,)),
    ((3,), ()),
    ((1,), (3,)),
    ((2, 1), (3,)),
    ((4, 1, 2), (3, 1)),
    ((5, 2), (5, 1)),
    ((1, 1), ()),
    ((2,), (5, 2)),
    ((5, 1), (5, 2)),
]


@pytest.mark.parametrize(("a_batch", "b_batch"), BROADCASTS, ids=str)
def test_batches_broadcast(a_batch, b_batch):
    a, b = positive_definite(5, batch=a_batch), random((*b_batch, 5, 2))
    assert_solves(a, lapilli.solve(a, b, assume_a="pos"), b)
    assert_solves(a, lapilli.cho_solve(lapilli.cho_factor(a), b), b)
    assert_solves(np.triu(a), lapilli.solve_triangular(a, b), b)


@pytest.mark.parametrize(("a_batch", "b_batch"), BROADCASTS, ids=str)
def test_each_member_keeps_its_own_pivots(a_batch, b_batch):
    a, b = general(5, batch=a_batch), random((*b_batch, 5, 2))
    assert_solves(a, lapilli.solve(a, b), b)
    assert_solves(a, lapilli.lu_solve(lapilli.lu_factor(a), b), b)


class Traffic(ctypes.Structure):
    _fields_ = (("sent", ctypes.c_size_t), ("got", ctypes.c_size_t))


@needs_simulator
def test_factors_are_sent_once_though_the_last_batch_dimension_is_the_short_one():
    a, b = general(12, batch=(2,)), random((20, 2, 12, 1))
    factors = lapilli.lu_factor(a)
    take_traffic = ctypes.CDLL(os.environ["LAPILLI_GPU_BACKEND"]).sim_take_traffic
    take_traffic.restype = Traffic
    take_traffic(0)
    assert_solves(a, lapilli.lu_solve(factors, b, device="cuda:0"), b)
    assert 1 <= take_traffic(0).sent / (a.nbytes + b.nbytes) < 2


# Each takes an upper triangle, and gives the solution.
SOLVERS = {
    "solve": lapilli.solve,
    "solve, triangular": lambda a, b: lapilli.solve(a, b, assume_a="upper triangular"),
    "solve_triangular": lapilli.solve_triangular,
    "lstsq": lambda a, b: lapilli.lstsq(a, b)[0],
    "lstsq, gels": lambda a, b: lapilli.lstsq(a, b, lapack_driver="gels")[0],
}
FROM_FACTORS = {
    "cho_solve": lambda a, b: lapilli.cho_solve((a, False), b),
    "lu_solve": lambda a, b: lapilli.lu_solve(lapilli.lu_factor(a), b),
}


def each_of(functions):
    return pytest.mark.parametrize("function", functions.values(), ids=functions.keys())


@each_of(SOLVERS | {"cho_solve": FROM_FACTORS["cho_solve"]})
@pytest.mark.parametrize("batch", [(), (400,)], ids=["implicitly", "by broadcast_to"])
def test_a_shared_matrix_is_not_copied_for_each_member(function, batch, monkeypatch):
    one = np.triu(positive_definite(48, "float32"))  # it has to be converted, too
    a, b = np.broadcast_to(one, (*batch, 48, 48)), random((400, 48, 1))
    monkeypatch.setenv("LAPILLI_DEVICE", "cpu")  # where tracemalloc sees every copy
    expected = function(one, b[-1])
    tracemalloc.start()
    x = function(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert b.nbytes <= peak < 8 * b.nbytes
    np.testing.assert_allclose(x[-1], expected, atol=1e-12)


NAMED_MEMBERS = pytest.mark.parametrize(
    ("batch", "index", "name"),
    [((), (), ""), ((3,), (2,), "[2]"), ((2, 1), (1, 0), "[1, 0]"), ((2, 3), (1, 2), "[1, 2]")],
    ids=str,
)


@each_of({name: function for name, function in SOLVERS.items() if name != "lstsq"})
@NAMED_MEMBERS
def test_an_error_names_the_member_of_a_broadcast_a(function, batch, index, name):
    a = np.triu(positive_definite(4, batch=batch))
    a[index][:, 1] = 0
    with pytest.raises(lapilli.LinAlgError, match=re.escape(f"a{name} is ")):
        function(a, random((2, 3, 4, 1)))


@each_of(SOLVERS | FROM_FACTORS)
@NAMED_MEMBERS
def test_an_error_names_the_member_of_a_broadcast_b(function, batch, index, name):
    b = random((*batch, 4, 1))
    b[index][2] = np.nan
    with pytest.raises(ValueError, match=re.escape(f"b{name} must not contain")):
        function(np.triu(positive_definite(4, batch=(2, 3))), b)


def eigenvalues(a):
    return np.sort(lapilli.eigvals(a).real)


@each_of(
    {
        "cholesky": lapilli.cholesky,
        "lu": lambda a: lapilli.lu(a)[2],
        "inv": lapilli.inv,
        "det": lapilli.det,
        "slogdet": lambda a: lapilli.slogdet(a)[1],
        "qr": lambda a: lapilli.qr(a)[1],
        "eigvalsh": lapilli.eigvalsh,
        "svdvals": lapilli.svdvals,
        "pinv": lapilli.pinv,
        "eigvals": eigenvalues,
        "hessenberg": lapilli.hessenberg,
    }
)
def test_dimensions_that_are_cut_or_repeated_give_the_results_of_each_member(function):
    a = np.broadcast_to(positive_definite(3, batch=(3, 1, 3))[:, :, :2], (3, 2, 2, 3, 3))
    results = function(a)
    for index in np.ndindex(a.shape[:-2]):
        np.testing.assert_allclose(results[index], function(a[index]), atol=1e-13)


def test_outcomes_keep_their_places_when_runs_go_along_an_earlier_dimension():
    a = positive_definite(3, batch=(7, 3))[:, :2]
    a[4, 1, 2] = a[4, 1, :, 2] = 0
    ranks = np.full((7, 2), 3)
    ranks[4, 1] = 2
    assert np.array_equal(lapilli.pinv(a, return_rank=True)[1], ranks)
    with pytest.raises(lapilli.LinAlgError, match=re.escape("a[4, 1] is ")):
        lapilli.solve(a, random((7, 2, 3, 1)))
    expected = np.linalg.slogdet(a)[1]
    np.testing.assert_allclose(lapilli.slogdet(a, overwrite_a=True)[1], expected)


def test_a_member_of_low_rank_changes_no_bit_of_the_residues_of_others():
    a, b = random((3, 9, 4)), random((3, 9, 2))
    before = lapilli.lstsq(a, b)[1]
    a[0, :, 1] = 0
    assert np.array_equal(lapilli.lstsq(a, b)[1][1:], before[1:])


def test_only_one_dimension_makes_a_vector():
    a = positive_definite(3, batch=(3,))
    for b, shape in [(random((3,)), (3, 3)), (random((3, 3)), (3, 3, 3))]:
        x = lapilli.solve(a, b, assume_a="pos")
        assert x.shape == shape
        assert_solves(a, x, b)


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda a: a,
        lambda a: a[:, :2],
        lambda a: a[::-1, ::2],
        lambda a: a.swapaxes(0, 1),
        np.asfortranarray,
        lambda a: np.broadcast_to(a[:, :1], a.shape),
    ],
    ids=["dense", "cut", "reversed", "swapped", "interleaved", "repeated"],
)
@pytest.mark.parametrize("overwrite", [False, True])
def test_batches_take_any_strides(rearrange, overwrite):
    a = rearrange(positive_definite(4, batch=(5, 3)))
    before = a.copy()
    assert_factors(before, lapilli.cholesky(a, overwrite_a=overwrite), lower=False)


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "x_shape"),
    [
        ((0, 0), (0,), (0,)),
        ((0, 0), (0, 3), (0, 3)),
        ((2, 2), (2, 0), (2, 0)),
        ((0, 2, 2), (2,), (0, 2)),
        ((2, 2), (0, 2, 1), (0, 2, 1)),
        ((3, 0, 0), (0, 1), (3, 0, 1)),
        ((0, 3, 2, 2), (3, 2, 1), (0, 3, 2, 1)),
    ],
    ids=str,
)
def test_empty_arrays(a_shape, b_shape, x_shape):
    a = np.broadcast_to(np.eye(a_shape[-1], dtype="float32"), a_shape)
    b = np.ones(b_shape, "float32")
    factor = lapilli.cholesky(a)
    assert (factor.shape, factor.dtype) == (a_shape, "float32")
    for x in (
        lapilli.solve(a, b, assume_a="pos"),
        lapilli.cho_solve((factor, False), b),
        lapilli.solve_triangular(a, b),
    ):
        assert (x.shape, x.dtype) == (x_shape, "float32")
