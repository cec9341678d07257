"""Leading dimensions."""

import numpy as np
import pytest

import lapilli
from support import assert_factors, assert_solves, positive_definite, random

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
]


@pytest.mark.parametrize(("a_batch", "b_batch"), BROADCASTS, ids=str)
def test_batches_broadcast(a_batch, b_batch):
    a, b = positive_definite(5, batch=a_batch), random((*b_batch, 5, 2))
    assert_solves(a, lapilli.solve(a, b, assume_a="pos"), b)
    assert_solves(a, lapilli.cho_solve(lapilli.cho_factor(a), b), b)
    assert_solves(np.triu(a), lapilli.solve_triangular(a, b), b)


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
