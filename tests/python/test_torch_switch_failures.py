"""Singular matrices and NaN under lapilli.torch.enable, against PyTorch's own kernels."""

import pytest

from support import DEVICE

torch = pytest.importorskip("torch")
linalg = torch.linalg

from torch_calls import CALLS, DTYPES, Draw  # noqa: E402
from torch_switch_support import (  # noqa: E402
    MARKS,
    ON_GPU,
    assert_same_outcome,
    outcome,
    switched,
    with_one_singular_member,
)

pytestmark = MARKS


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_failures_have_pytorchs_info_and_errors(dtype):
    a = with_one_singular_member(dtype)

    def solve_ex(a, **options):
        return linalg.solve_ex(a, a[..., :2], **options)

    for function in linalg.cholesky_ex, linalg.lu_factor_ex, linalg.inv_ex, solve_ex:
        theirs = function(a)
        with switched():
            ours = function(a)
        assert ours.info.tolist() == theirs.info.tolist() == [0, 4, 0]
        torch.testing.assert_close(ours[0][::2], theirs[0][::2])
        assert ours[0][1].isfinite().all() == theirs[0][1].isfinite().all() or ON_GPU
        for given in a, a[1]:
            assert_same_outcome("", lambda f=function, a=given: f(a, check_errors=True), tuple)
    for function in linalg.cholesky, linalg.inv, linalg.det, lambda a: linalg.solve(a, a):
        assert_same_outcome("", function, lambda: [a])


def test_a_failed_cholesky_keeps_its_leading_factor():
    a = with_one_singular_member(torch.double)[1]
    with switched():
        factor = linalg.cholesky_ex(a).L
    torch.testing.assert_close(factor[:3, :3], linalg.cholesky(a[:3, :3]))


def test_singular_triangles_give_no_finite_result():
    a = with_one_singular_member(torch.double)
    with switched():
        results = linalg.solve_triangular(a, a + 1, upper=True), torch.cholesky_inverse(a)
    for x in results:
        assert x.isfinite().all(-1).all(-1).tolist() == [True, False, True]


def test_eigvals_of_nan_are_nan():
    a = with_one_singular_member(torch.double)
    a[0, 0, 0] = torch.nan
    with switched():
        assert linalg.eigvals(a).isnan().any(-1).tolist() == [True, False, False]


@pytest.mark.parametrize("name", sorted(set(CALLS) - {"eigvals"}))
def test_nan_goes_where_it_does_in_pytorch(name):
    """Or raises the same error. Within its member, the two may spread it differently."""
    d = Draw(1, torch.double, DEVICE, sizes=[4])
    d.batch = (3,)
    function, arguments, options = CALLS[name](d)
    first = arguments[0].clone()
    first[(0,) * (first.ndim - 2)] = torch.nan
    theirs, _ = outcome(function, first, *arguments[1:], **options)
    with switched(None):
        ours, _ = outcome(function, first, *arguments[1:], **options)
    if isinstance(theirs, str):
        assert ours == theirs
    elif name == "cholesky":  # cuSOLVER may let NaN pass for positive
        assert "order 1 is not positive" in ours
    elif name == "cholesky_ex":
        assert ours[1].tolist() == [1, 0, 0]
    elif name == "slogdet":  # to PyTorch, the sign of NaN is 0
        assert torch.equal(ours[1].isnan(), theirs[1].isnan())
    else:
        assert [t.isnan().any() for t in ours] == [t.isnan().any() for t in theirs]
        assert not name.endswith("_ex") or torch.equal(ours[-1], theirs[-1])
