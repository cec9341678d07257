"""PyTorch tensors, on the CPU and on a real GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

import lapilli
from lapilli._arrays import torch as torch_arrays
from support import (
    DEVICE,
    REAL_GPU,
    SIMULATED,
    adjoint,
    assert_eigenpairs,
    assert_eigenvectors,
    assert_factors,
    assert_qr,
    assert_solves,
    assert_svd,
    each_type,
    general,
    positive_definite,
    random,
    unitary,
)
from tour import each_tour

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad

HAS_CUDA = REAL_GPU and torch.cuda.is_available()
needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason="needs PyTorch on a real GPU")
each_place = pytest.mark.parametrize("place", ["cpu", DEVICE] if HAS_CUDA else ["cpu"])

BUSY_CYCLES = 400_000_000  # about a fifth of a second


def tensor(array, place=DEVICE):
    return torch.tensor(array, device=place)


def values(t):
    return t.cpu().numpy()


@each_place
@each_type
@pytest.mark.parametrize("wait", [True, False])
@each_tour
def test_every_function(tour, wait, dtype, place):
    def values_in_place(t):
        assert (type(t), t.device) == (torch.Tensor, torch.device(place))
        return values(t)

    options = {"order": 6} if SIMULATED else {}
    tour(lambda array: tensor(array, place), values_in_place, dtype, wait, **options)


@each_place
def test_pivots_may_be_any_tensor_of_integers(place):
    a, b = general(12), random((12,))
    lu, piv = lapilli.lu_factor(tensor(a, place))
    assert (piv.dtype, piv.device) == (torch.int32, lu.device)
    for form in (piv.long(), piv.repeat_interleave(2)[::2], piv.cpu()):
        assert_solves(a, values(lapilli.lu_solve((lu, form), b)), b)
    with pytest.raises(ValueError, match="piv must hold integers"):
        lapilli.lu_solve((lu, piv.double()), b)


@each_place
def test_lu_and_qr_take_columns_and_lazy_conjugates(place):
    a, b = general(12, dtype="complex128"), random((12, 2), "complex128")
    t, tb = tensor(adjoint(a).copy(), place).mH, tensor(b.conj(), place).conj()
    assert_solves(a, values(lapilli.solve(t, tb, overwrite_a=True, overwrite_b=True)), b)
    assert_solves(a, values(lapilli.inv(t)), np.eye(12))
    assert_solves(a, values(lapilli.lstsq(t, tb)[0]), b)
    assert_qr(a, *map(values, lapilli.qr(t)))
    assert_svd(a, *map(values, lapilli.svd(t)))
    lu, piv = lapilli.lu_factor(t)
    assert_solves(a.conj(), values(lapilli.lu_solve((lu.conj(), piv), tb)), b)


@each_place
def test_strides_and_lazy_bits(place):
    a = positive_definite(12, "complex128")
    t = tensor(a, place)
    c = lapilli.cholesky(t.mT)
    assert c.mT.is_contiguous()
    assert_factors(a.T, values(c), lower=False)
    assert_factors(a[::2, ::2], values(lapilli.cholesky(t[::2, ::2])), lower=False)
    assert_factors(a.conj(), values(lapilli.cholesky(t.conj(), overwrite_a=True)), lower=False)
    assert_solves(np.triu(a).T, values(lapilli.solve_triangular(t.conj(), t, trans="C")), a)

    assert_eigenpairs(a.conj(), *map(values, lapilli.eigh(t.conj(), overwrite_a=True)))

    negated = t.conj().imag
    assert negated.is_neg()
    assert_solves(a, values(lapilli.solve(t, negated, assume_a="pos")), -a.imag)


@each_place
@pytest.mark.parametrize(
    ("given", "computed"),
    [("bool", "float32"), ("int64", "float64"), ("float16", "float32"), ("bfloat16", "float32")],
)
def test_other_types_are_converted(given, computed, place):
    c = lapilli.cholesky(torch.eye(3, device=place).to(getattr(torch, given)))
    assert c.dtype is getattr(torch, computed)
    assert np.array_equal(values(c), np.eye(3))


@each_place
@pytest.mark.parametrize("gradients", [torch.enable_grad, torch.no_grad])
def test_a_tensor_that_needs_gradients_is_not_overwritten(gradients, place):
    a = positive_definite(4)
    t = torch.nn.Parameter(tensor(a, place))
    with gradients():
        assert_factors(a, values(lapilli.cholesky(t, overwrite_a=True).detach()), lower=False)
    assert np.array_equal(values(t.detach()), a)


@each_place
def test_tensors_without_tangents_are_taken_beside_dual_ones(place):
    a = tensor(2 * np.eye(3), place)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(a.clone(), torch.ones_like(a))
        for constant in (a, dual.detach()):
            assert np.array_equal(values(lapilli.inv(constant)), np.eye(3) / 2)


@each_place
def test_a_function_with_its_own_derivative_may_take_dual_tensors(place):
    class Inverse(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a):
            ctx.inverse = lapilli.inv(a)
            return ctx.inverse.clone()

        @staticmethod
        def jvp(ctx, tangent):
            return -ctx.inverse @ tangent @ ctx.inverse

    a = tensor(2 * np.eye(3), place)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(a, torch.ones_like(a))
        assert np.all(values(forward_ad.unpack_dual(Inverse.apply(dual) + dual).tangent) == 0.75)


@each_place
def test_autograd_learns_of_overwriting(place):
    a = positive_definite(4)
    t, weight = tensor(a, place), torch.ones(4, dtype=torch.float64, device=place).requires_grad_()
    loss = (t * weight).sum()
    assert lapilli.cholesky(t, overwrite_a=True) is t
    assert_factors(a, values(t), lower=False)
    with pytest.raises(RuntimeError, match="inplace operation"):
        loss.backward()


@each_place
def test_failures_and_empty_tensors(place):
    bad = -torch.eye(3, device=place)
    with pytest.raises(lapilli.LinAlgError, match="order 1"):
        lapilli.cholesky(bad)
    assert lapilli.cholesky(bad, wait=False).isnan().all()
    assert lapilli.cholesky(torch.empty(0, 3, 3, device=place)).shape == (0, 3, 3)


def test_tensors_without_dense_values_are_refused():
    with pytest.raises(ValueError, match="to_dense"):
        lapilli.cholesky(torch.eye(2).to_sparse())
    with pytest.raises(ValueError, match="meta"):
        lapilli.cholesky(torch.empty(2, 2, device="meta"))


@needs_cuda
@pytest.mark.parametrize("named", [False, True], ids=["current stream", "another stream"])
def test_work_follows_a_busy_stream_without_blocking(named):
    a, b = positive_definite(300), random((300, 2))
    source, tb = tensor(a), tensor(b)
    late, side = torch.zeros_like(source), torch.cuda.Stream()
    options = {"assume_a": "pos", "wait": False, "stream": torch.cuda.Stream() if named else None}
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        lapilli.solve(source, tb, **options)  # a kernel's first load may block
        late.copy_(late * 0)
        torch.cuda.synchronize()
        torch.cuda._sleep(BUSY_CYCLES)
        late.copy_(source)
        x = lapilli.solve(late, tb, **options)
        assert not side.query()
    (options["stream"] or side).synchronize()
    assert_solves(a, values(x), b)


@needs_cuda
@pytest.mark.parametrize("warm", [True, False], ids=["stream used before", "new stream"])
def test_a_graph_replays_on_new_data(warm):
    a, b = positive_definite(200), random((200,))
    ta, tb, stream = tensor(np.eye(200)), tensor(b), torch.cuda.Stream()
    torch.cuda.synchronize()
    lapilli.solve(ta, tb, assume_a="pos", stream=stream if warm else None, wait=False)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        x = lapilli.solve(ta, tb, assume_a="pos", wait=False)

    ta.copy_(tensor(a))
    graph.replay()
    assert_solves(a, values(x), b)
    ta.neg_()
    graph.replay()
    assert x.isnan().all()


@needs_cuda
def test_a_graph_holds_pivots_and_the_test_of_rank():
    a, b = general(100), random((100,))
    ta, tb = tensor(np.eye(100)), tensor(b)

    def solutions():
        by_lu = lapilli.lu_solve(lapilli.lu_factor(ta, wait=False), tb, wait=False)
        return by_lu, lapilli.lstsq(ta, tb, lapack_driver="gels", wait=False)[0]

    solutions()  # loads the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        by_lu, by_qr = solutions()

    ta.copy_(tensor(a))
    graph.replay()
    assert_solves(a, values(by_lu), b)
    assert_solves(a, values(by_qr), b)
    ta[:, 7] *= 1e-20
    graph.replay()
    assert by_qr.isnan().all()


@needs_cuda
def test_a_graph_holds_decompositions_and_a_rank():
    a, ta = positive_definite(100), tensor(np.eye(100))

    def results():
        rank = lapilli.lstsq(ta, ta[0], wait=False)[2]
        return lapilli.eigh(ta, wait=False), lapilli.svd(ta, wait=False), rank

    results()  # loads the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        eigenpairs, factors, rank = results()

    a[7] = a[:, 7] = 0
    ta.copy_(tensor(a))
    graph.replay()
    assert_eigenpairs(a, *map(values, eigenpairs))
    assert_svd(a, *map(values, factors))
    assert rank.item() == 99


@needs_cuda
def test_a_graph_holds_a_sweep_of_general_eigenproblems():
    u, tu = unitary(100, batch=(3,)), tensor(np.zeros((3, 100, 100), complex))

    def results():
        return lapilli.eig(tu, wait=False), lapilli.eig_unitary(tu, wait=False)

    results()  # loads the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        both = results()

    tu.copy_(tensor(u))
    graph.replay()
    for eigenpairs in both:
        assert_eigenvectors(u, *map(values, eigenpairs))


@needs_cuda
def test_pivots_follow_a_named_stream():
    a, b, stream = general(100), random((100,)), torch.cuda.Stream()
    ta, tb = tensor(a), tensor(b)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(BUSY_CYCLES // 4)
    factors = lapilli.lu_factor(ta, stream=stream, wait=False)
    x = lapilli.lu_solve(factors, tb, stream=stream, wait=False)
    stream.synchronize()
    assert_solves(a, values(x), b)


def test_pivots_are_not_read_before_the_wait_for_their_stream(monkeypatch):
    """The test above can pass by luck, since loading a kernel waits for all streams."""
    monkeypatch.setattr(torch_arrays, "current_stream_of", lambda _: 0)
    monkeypatch.setattr(torch_arrays, "caching_allocator", lambda _: None)
    pivots = torch.zeros(3, dtype=torch.int32)
    context = SimpleNamespace(precede=lambda _: pivots.fill_(2), follow=lambda _: None)
    found = torch_arrays.GpuTensor(pivots).pivots_from_one(context)
    assert found.array.tolist() == [3, 3, 3]


@needs_cuda
def test_waiting_under_capture_is_refused():
    a = tensor(np.eye(4))
    lapilli.cholesky(a)
    with (
        torch.cuda.graph(torch.cuda.CUDAGraph()),
        pytest.raises(lapilli.DeviceError, match="wait=False"),
    ):
        lapilli.cholesky(a)


@needs_cuda
def test_a_device_array_is_taken_over():
    class Bare:
        def __init__(self, t):
            self.tensor = t
            self.__cuda_array_interface__ = t.__cuda_array_interface__

    a = positive_definite(300)
    c = torch.from_dlpack(lapilli.cholesky(Bare(tensor(a)), wait=False))
    assert_factors(a, values(c), lower=False)
