"""Derivatives, vmap and compiling under lapilli.torch.enable."""

import pytest

from support import DEVICE

torch = pytest.importorskip("torch")
linalg = torch.linalg
gradcheck, gradgradcheck = torch.autograd.gradcheck, torch.autograd.gradgradcheck

from lapilli._traced import cholesky_gradient  # noqa: E402
from lapilli.torch import _cholesky_gradient  # noqa: E402
from torch_calls import CALLS, DTYPES, Draw, invariants, rounded_products  # noqa: E402
from torch_switch_support import (  # noqa: E402
    DOUBLES,
    MARKS,
    as_tuple,
    drawn,
    switched,
    with_one_singular_member,
)

pytestmark = MARKS

DIFFERENTIABLE = sorted(set(CALLS) - {"geqrf"})


def smooth_form(name, dtype):
    """A function whose results have derivatives with respect to all of its floating arguments."""
    d = Draw(3, dtype, DEVICE, sizes=[3])
    d.batch, d.k = (2,), 2
    d.sides = lambda rows, left=True, _=None: Draw.sides(d, rows, left, [d.batch])
    function, arguments, options = CALLS[name](d)
    options |= {"mode": "reduced"} if name == "qr" else {}

    def smooth(a, *others):
        if name in ("cholesky", "cholesky_ex", "eigh", "eigvalsh"):
            a = a + a.mH
        elif name in ("cholesky_inverse", "cholesky_solve"):
            cut = torch.triu if options["upper"] else torch.tril
            a, others = (a, [cut(others[0])]) if others else (cut(a), others)
        results = invariants(name, as_tuple(function(a, *others, **options)))
        results = results[1:] if name == "lu" else results  # P has no derivative
        return tuple(t for t in results if t.dtype in DTYPES and t.numel())

    return smooth, [a.resolve_conj().resolve_neg().contiguous() for a in arguments]


@pytest.mark.parametrize("dtype", DOUBLES, ids=str)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives_to_second_order(name, dtype):
    function, arguments = smooth_form(name, dtype)
    arguments = [a.requires_grad_(a.dtype in DTYPES) for a in arguments]

    def passes(check, **options):
        try:
            return check(function, arguments, fast_mode=True, raise_exception=False, **options)
        except NotImplementedError:
            return False

    with switched():
        assert passes(gradcheck)
        forward, second = passes(gradcheck, check_forward_ad=True), passes(gradgradcheck)
    # A few of PyTorch's own rules are missing or wrong, by its version.
    assert forward or not passes(gradcheck, check_forward_ad=True)
    assert second or not passes(gradgradcheck)


@pytest.mark.parametrize("function", [linalg.det, linalg.slogdet, lambda a: linalg.solve(a, a + 1)])
def test_derivatives_get_the_factors_that_they_expect_in_any_layout(function):
    def gradient(a):
        return torch.func.grad(lambda a: as_tuple(function(a))[-1].abs().sum())(a)

    for _, (a,), _ in drawn("det", 24, DOUBLES, sizes=[3]):
        theirs = gradient(a)
        with switched():
            torch.testing.assert_close(gradient(a), theirs)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("shape", [(2, 2), (7, 7), (2, 3, 13, 13)], ids=str)
def test_the_gradient_of_a_large_cholesky_is_pytorchs(shape, upper, monkeypatch):
    monkeypatch.setattr(cholesky_gradient, "HALVES_FROM", 2 if shape[0] == 2 else 3)
    x, weights, others = torch.randn(3, *shape, dtype=torch.double, device=DEVICE)
    a = (x @ x.mT + torch.eye(shape[-1], device=DEVICE)).requires_grad_()

    def factorization(a):
        return linalg.cholesky(a, upper=upper)

    def derivatives():
        factor, both = factorization(a), torch.stack([weights, others])
        (first,) = torch.autograd.grad(factor, a, weights, create_graph=True)
        (second,) = torch.autograd.grad(first, a, others + others.mT, retain_graph=True)
        batched = torch.autograd.grad(factor, a, both, is_grads_batched=True)
        transformed = torch.func.vjp(factorization, a)[1](weights)
        return factor.grad_fn, (factor, first, second, batched, transformed)

    _, theirs = derivatives()
    with switched():
        node, ours = derivatives()
    assert isinstance(node, _cholesky_gradient.Cholesky._backward_cls)
    torch.testing.assert_close(ours, theirs)


def test_the_gradient_of_a_large_cholesky_keeps_its_digits(monkeypatch):
    monkeypatch.setattr(cholesky_gradient, "HALVES_FROM", 20)
    x, weights = torch.randn(2, 64, 64, dtype=torch.double, device=DEVICE)
    a = (x @ x.mT + 64 * torch.eye(64, device=DEVICE)).requires_grad_()
    (expected,) = torch.autograd.grad(linalg.cholesky(a), a, weights)
    with switched(), rounded_products(DEVICE):
        (found,) = torch.autograd.grad(linalg.cholesky(a.float()), a, weights.float())
    assert (found - expected).norm() <= 2e-6 * expected.norm()


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize("name", sorted(set(CALLS) - {"lstsq"}))
def test_vmap(name):
    function, arguments = smooth_form(name, torch.double)
    theirs = function(*arguments)
    with switched():
        ours = torch.vmap(function)(*arguments)
    torch.testing.assert_close(ours, theirs)


def test_a_compiled_program_runs_the_kernels_and_does_not_trace_them():
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    def program(a):
        factor = linalg.cholesky(a)
        return linalg.lstsq(factor, a, driver="gels").solution, linalg.eigvalsh(a), linalg.inv(a)

    a = with_one_singular_member(torch.double)[0]
    theirs = torch.compile(program, backend=backend)(a)
    count, frames = len(graphs), torch._dynamo.utils.counters["frames"]["total"]
    torch._dynamo.reset()
    with switched():
        ours = torch.compile(program, backend=backend)(a)
    assert (len(graphs), torch._dynamo.utils.counters["frames"]["total"]) == (2 * count, 2 * frames)
    torch.testing.assert_close(ours, theirs)
