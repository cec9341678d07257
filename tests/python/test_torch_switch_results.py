"""The results of lapilli.torch.enable, against those of PyTorch's own kernels."""

import pytest

from support import DEVICE

torch = pytest.importorskip("torch")
linalg = torch.linalg

from lapilli.torch import _tuning  # noqa: E402
from torch_calls import DTYPES, Draw  # noqa: E402
from torch_switch_support import (  # noqa: E402
    DOUBLES,
    MARKS,
    as_tuple,
    assert_agree,
    assert_same_outcome,
    drawn,
    each_call,
    needs_cuda,
    outcome,
    switched,
    with_one_singular_member,
)

pytestmark = MARKS


def with_outs(function, arguments, options):
    return lambda *outs: function(*arguments, **options, out=outs if len(outs) > 1 else outs[0])


def check_call(name, function, arguments, options):
    before = [a.clone() for a in arguments]
    with switched():
        ours = function(*arguments, **options)
    assert all(map(torch.equal, arguments, before))
    assert_agree(name, ours, function(*arguments, **options))


@each_call
def test_results_agree_on_drawn_shapes_and_strides(name):
    for function, arguments, options in drawn(name, 40):
        check_call(name, function, arguments, options)


@pytest.mark.parametrize("name", ["inv_ex", "cholesky_inverse"])
def test_inverses_agree_by_the_method_for_large_ones(name, monkeypatch):
    monkeypatch.setattr(_tuning, "GETRI_FROM", 1)
    monkeypatch.setattr(_tuning, "POTRI_FROM", 1)
    for function, arguments, options in drawn(name, 20):
        check_call(name, function, arguments, options)
    with switched():
        inverse = as_tuple(function(with_one_singular_member(torch.double)))[0]
    assert inverse.isfinite().all(-1).all(-1).tolist() == [True, False, True]


@needs_cuda
@each_call
def test_results_agree_beyond_the_small_kernels(name):
    for function, arguments, options in drawn(name, 2, DOUBLES, sizes=[150]):
        check_call(name, function, arguments, options)


OUTS = {
    "empty": lambda t: t.new_empty(0),
    "alike": lambda t: torch.empty_like(t.resolve_conj()),
    "by rows": lambda t: t.new_empty(t.shape),
    "with gaps": lambda t: t.new_empty(*t.shape, 2)[..., 0],
    "too large": lambda t: t.new_empty(t.numel() + 1),
    "complex": lambda t: t.new_empty(0, dtype=torch.cdouble),
    "boolean": lambda t: t.new_empty(t.shape, dtype=torch.bool),
}


@each_call
def test_out_forms_agree(name):
    for function, arguments, options in drawn(name, 4, DOUBLES, sizes=(2, 3, 5)):
        results = as_tuple(function(*arguments, **options))
        call = with_outs(function, arguments, options)
        for kind, make in OUTS.items():
            print(kind)

            # PyTorch asserts that an `info` has no gaps.
            def outs(make=make, results=results):
                return [make(t) if t.dtype in DTYPES else torch.empty_like(t) for t in results]

            assert_same_outcome(name, call, outs)
        outs = [torch.empty_like(t.resolve_conj()) for t in results]
        with switched():
            call(*outs)
        assert_agree(name, tuple(outs), tuple(t.clone() for t in results))


def test_an_out_may_be_an_input():
    d = Draw(0, torch.cdouble, DEVICE, sizes=[5])
    a, b = d.positive().resolve_conj().resolve_neg(), d.entries(*d.batch, 5, 5).to(DEVICE)
    factor, x = linalg.cholesky(a), linalg.solve_triangular(a, b, upper=True)
    c = a.mT.clone(memory_format=torch.contiguous_format).mT
    too_long = a.new_empty(9, dtype=torch.int32)
    with switched():
        linalg.solve_triangular(a, b, upper=True, out=b)
        linalg.cholesky(a, out=a)
        with pytest.warns(UserWarning, match="resized"):  # by PyTorch, which then takes the call
            linalg.cholesky_ex(c, out=(c, too_long))
    torch.testing.assert_close((a, b, c), (factor, x, factor))


@each_call
def test_empty_and_wrong_arguments_have_pytorchs_outcome(name):
    spoilers = [
        *(lambda t: t[..., :0], lambda t: t[..., :-1], lambda t: t[:0], lambda t: t[:-1]),
        *(lambda t: t[..., :-1, :] if t.ndim > 1 else t[0], lambda t: t.flatten()),
        *(lambda t: t.flatten()[0], lambda t: t.long(), lambda t: t.bfloat16(), lambda t: t.cpu()),
        lambda t: t.float() if t.dtype is torch.double else t.short(),
    ]
    for function, arguments, options in drawn(name, 3, [torch.double], sizes=[4]):
        for place in range(len(arguments)):
            for number, spoil in enumerate(spoilers):
                print(place, number)
                spoiled = [spoil(a) if k == place else a for k, a in enumerate(arguments)]
                assert_same_outcome(
                    name, lambda f=function, a=spoiled, o=options: f(*a, **o), tuple
                )


def test_options_that_lapilli_lacks_stay_with_pytorch():
    a = 2 * torch.eye(3, device=DEVICE)
    for call in (
        lambda: linalg.lu_factor(a, pivot=False),
        lambda: linalg.svd(a, driver="gesvd"),
        lambda: linalg.lstsq(a, a, driver="gelsd"),
        lambda: linalg.qr(a, mode="economic"),
        lambda: linalg.eigh(a, UPLO="X"),
    ):
        assert_same_outcome("", call, tuple)
        with switched(False):
            outcome(call)
