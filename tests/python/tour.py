"""Calls each function that rests on LU or QR, for the tests of the several kinds of array."""

import numpy as np

import lapilli
from support import assert_matches, assert_product, assert_qr, assert_solves, general, random


def tour_of_lu_and_qr(put, get, dtype, wait, order=40):
    """`put` makes an array of the kind from NumPy's, and `get` turns a result into NumPy's."""
    a, b = general(order, dtype=dtype, batch=(2,)), random((order,), dtype)
    given_a, given_b = put(a.copy()), put(b.copy())
    tolerance = 30 * order * np.finfo(dtype).eps

    assert_solves(a, get(lapilli.solve(given_a, given_b, wait=wait)), b)
    assert_solves(a, get(lapilli.inv(given_a, wait=wait)), np.eye(order))
    factors = lapilli.lu_factor(given_a, wait=wait)
    assert get(factors[1]).dtype == "int32"
    assert_solves(a, get(lapilli.lu_solve(factors, given_b, wait=wait)), b)
    assert_solves(a, get(lapilli.lu_solve((factors[0], get(factors[1])), b, wait=wait)), b)

    assert_product(a, *map(get, lapilli.lu(given_a, wait=wait)))
    p, lower, upper = map(get, lapilli.lu(given_a, p_indices=True, wait=wait))
    assert_product(a, np.take_along_axis(lower, p[..., None], -2), upper)

    determinants = np.linalg.det(a.astype(complex))
    single = get(lapilli.det(put(a[0].copy()), wait=wait))
    assert single.shape == ()
    np.testing.assert_allclose(single, determinants[0], rtol=tolerance)
    sign, logarithm = map(get, lapilli.slogdet(given_a, wait=wait))
    np.testing.assert_allclose(sign * np.exp(logarithm), determinants, rtol=tolerance)

    tall = a[..., :5].copy()
    for mode in ("full", "economic"):
        assert_qr(tall, *map(get, lapilli.qr(put(tall.copy()), mode=mode, wait=wait)))
    x, residues, rank, _ = lapilli.lstsq(put(tall.copy()), given_b, wait=wait)
    expected = np.linalg.pinv(tall) @ b
    assert_matches(get(x), expected)
    assert_matches(get(residues), (np.abs((tall @ expected[..., None])[..., 0] - b) ** 2).sum(-1))
    assert rank.tolist() == [5, 5]

    x, residues, _, _ = lapilli.lstsq(given_a, given_b, wait=wait)
    assert_solves(a, get(x), b)
    assert get(residues).shape == (2, 0)
