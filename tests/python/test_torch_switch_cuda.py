"""Streams, graphs and memory under lapilli.torch.enable."""

import pytest

from support import DEVICE

torch = pytest.importorskip("torch")
linalg = torch.linalg

import lapilli  # noqa: E402
from lapilli._traced import cholesky_gradient  # noqa: E402
from torch_calls import CALLS, Draw  # noqa: E402
from torch_switch_support import (  # noqa: E402
    DOUBLES,
    MARKS,
    assert_agree,
    drawn,
    each_call,
    needs_cuda,
    switched,
)

pytestmark = MARKS

WAITING = {"cholesky", "solve", "eigh", "eigvalsh", "svd", "svdvals", "pinv", "eig", "eigvals"}


@needs_cuda
@pytest.mark.parametrize(("batch", "size"), [((), 6), ((2, 3), 40), ((), 400)])
@pytest.mark.parametrize("name", sorted(set(CALLS) - WAITING - {"lstsq"}))
def test_what_does_not_wait_in_pytorch_is_captured(name, batch, size):
    d = Draw(5, torch.double, DEVICE, sizes=[size])
    d.batch = batch
    function, arguments, options = CALLS[name](d)
    first, graph = torch.zeros_like(arguments[0]), torch.cuda.CUDAGraph()
    with switched():
        expected = function(*arguments, **options)
        with torch.cuda.graph(graph):
            captured = function(first, *arguments[1:], **options)
    first.copy_(arguments[0])
    graph.replay()
    torch.testing.assert_close(captured, expected)


@needs_cuda
@each_call
def test_kernels_run_on_the_current_stream(name):
    ((function, (a, *others), options),) = drawn(name, 1, DOUBLES, sizes=[200])
    first, stream = torch.zeros_like(a), torch.cuda.Stream()
    with switched():
        expected = function(a, *others, **options)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50_000_000)
            found = function(first.copy_(a), *others, **options)
            assert_agree(name, found, expected)


@needs_cuda
@pytest.mark.parametrize("capture", ["graphed callable", "compile"])
def test_a_training_step_is_captured(capture, monkeypatch):
    def loss(x):
        factor = linalg.cholesky_ex(x @ x.mT).L
        return torch.cholesky_solve(x, factor).square().sum() + linalg.slogdet(x).logabsdet

    monkeypatch.setattr(cholesky_gradient, "HALVES_FROM", 200)
    d = Draw(0, torch.double, DEVICE, sizes=[300])
    samples = [d.plain(300, 300).to(DEVICE).requires_grad_() for _ in range(4)]
    expected = [torch.autograd.grad(loss(x).sum(), x) for x in samples]
    with switched():
        if capture == "compile":
            step = torch.compile(loss, mode="reduce-overhead", fullgraph=True)
        else:
            step = torch.cuda.make_graphed_callables(
                loss, (samples[0].detach().clone().requires_grad_(),)
            )
        for x, gradient in zip(samples, expected, strict=True):
            torch.testing.assert_close(torch.autograd.grad(step(x).sum(), x), gradient)


@needs_cuda
def test_scratch_comes_from_pytorch_and_goes_back():
    a = torch.eye(1000, dtype=torch.double, device=DEVICE)
    for call in linalg.eigvalsh, lapilli.eigvalsh:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        with switched(None):
            call(a)
        assert torch.cuda.max_memory_allocated() >= before + a.nbytes
        assert torch.cuda.memory_allocated() == before
