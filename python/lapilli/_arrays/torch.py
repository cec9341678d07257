"""PyTorch tensors."""

import sys
from functools import cache
from typing import Any

from .._runtime.placement import Placed, on_stream
from .._runtime.stream_context import Allocator, StreamContext
from .host import HostArray
from .kind import Kind, Layout
from .operand import ON_HOST, Operand
from .view import INT32, Shape, View, dense_strides

_DTYPE_NAMES = {"f": "float32", "d": "float64", "F": "complex64", "D": "complex128", INT32: "int32"}


def is_followed(torch: Any, a: Any, b: Any = None) -> bool:
    """Whether autograd, torch.func or torch.compile keeps track of either tensor of one type."""
    try:
        # torch.func hides the memory of constants too.
        if torch.compiler.is_dynamo_compiling() or torch._C._are_functorch_transforms_active():
            return True
    except AttributeError as error:
        raise ImportError(f"PyTorch {torch.__version__} is too old: use 2.4 or later") from error
    if (a.requires_grad or (b is not None and b.requires_grad)) and torch.is_grad_enabled():
        return True
    # Asking a tensor takes microseconds, and none has a tangent outside a dual level.
    if torch.autograd.forward_ad._current_level >= 0 and torch._C._is_fwd_grad_enabled():
        duals = (torch.autograd.forward_ad.unpack_dual(x) for x in (a, b) if x is not None)
        if any(dual.tangent is not None for dual in duals):
            return True
    return is_in_graph(torch, a) or torch._C._is_tracing()


def is_in_graph(torch: Any, x: Any) -> bool:
    """Whether a graph is being made: of tensors without memory, or by make_fx, of real ones."""
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return True
    core = torch._C
    has_modes = core._len_torch_dispatch_stack() > 0
    return has_modes and core._get_dispatch_mode(core._TorchDispatchModeKey.PROXY) is not None


def torch_tensor(tensor: Any) -> Operand:
    if is_followed(sys.modules["torch"], tensor):
        raise ValueError("this call has no derivative, and cannot be traced: pass tensor.detach()")
    require_dense(tensor)
    return GpuTensor(tensor) if tensor.is_cuda else HostTensor(tensor)


def require_dense(tensor: Any) -> None:
    if tensor.layout is not sys.modules["torch"].strided:
        raise ValueError(f"expected a dense tensor, not {tensor.layout}: pass its to_dense()")
    if not (tensor.is_cuda or tensor.is_cpu):
        raise ValueError(f"a tensor must be on the CPU or a CUDA device, not on {tensor.device}")


def current_stream_of(tensor: Any) -> int:
    """Triton's way too: torch.cuda.current_stream takes longer than a small factorization."""
    stream: int = sys.modules["torch"]._C._cuda_getCurrentRawStream(tensor.get_device())
    return stream


@cache
def caching_allocator(index: int) -> Allocator:
    torch = sys.modules["torch"]
    device = torch.device("cuda", index)

    def allocate(size: int) -> tuple[int, object] | None:
        try:
            block = torch.empty(size, dtype=torch.uint8, device=device)
        except torch.cuda.OutOfMemoryError:
            return None
        return block.data_ptr(), block

    return allocate


def place_of(tensor: Any) -> Placed:
    """For a tensor on a GPU."""
    index = tensor.get_device()
    return on_stream(index, current_stream_of(tensor), caching_allocator(index))


class GpuTensor(Operand):
    current_stream: int

    def __init__(self, tensor: Any) -> None:
        self._torch = sys.modules["torch"]
        self._device = tensor.device
        self.gpu = f"cuda:{self._device.index}"
        self.allocator = caching_allocator(self._device.index)
        self.current_stream = current_stream_of(tensor)
        self._type, self.integers = classify(tensor.dtype)
        self._tensor = tensor

    def view(self, context: StreamContext) -> View:
        t = self._tensor = _with_type(self._tensor, self._type)
        context.follow(self.current_stream)
        return View(t.data_ptr(), self._type, tuple(t.shape), t.stride(), t.is_conj(), t)

    def empty(self, shape: Shape, type: str, column_major: bool, context: StreamContext) -> View:
        strides = dense_strides(shape, column_major)
        tensor = self._torch.empty_strided(
            shape, strides, dtype=dtype_of(type), device=self._device
        )
        context.follow(self.current_stream)  # its last owner may still be at work there
        return View(tensor.data_ptr(), type, shape, strides, False, tensor)

    def surrender(self) -> bool:
        return _surrender(self._tensor)

    def pivots_from_one(self, context: StreamContext) -> View:
        context.precede(self.current_stream)  # `lu_factor` may still be at work on a named stream
        t = (_with_type(self._tensor, self._type) + 1).to(dtype_of(INT32)).contiguous()
        context.follow(self.current_stream)
        return View(t.data_ptr(), INT32, tuple(t.shape), dense_strides(tuple(t.shape)), False, t)


class HostTensor(HostArray):
    precedence = ON_HOST

    def __init__(self, tensor: Any) -> None:
        type, integers = classify(tensor.dtype)
        self._tensor = _with_type(tensor, type).resolve_conj()
        super().__init__(self._tensor.detach().numpy())
        self.integers = integers

    def surrender(self) -> bool:
        return _surrender(self._tensor)

    def deliver(self, array: Any, context: StreamContext) -> Any:
        return self._tensor if array is self._array else sys.modules["torch"].from_numpy(array)


def torch_kind(torch: Any) -> Kind:
    """For tensors on a GPU, with no operation left pending. `is_followed` has been asked before."""
    dtypes = {type: dtype_of(type) for type in _DTYPE_NAMES}
    letters = {dtype: type for type, dtype in dtypes.items()}

    def read(t: Any) -> Layout | None:
        if type(t) is not torch.Tensor or not t.is_cuda or t.layout is not torch.strided:
            return None
        if t.is_conj() or t.is_neg() or not (letter := letters.get(t.dtype)):
            return None
        return t.data_ptr(), letter, t.shape, t.stride()

    def empty(beside: Any, shape: Shape, type: str, column_major: bool) -> Any:
        if not column_major:
            return beside.new_empty(shape, dtype=dtypes[type])
        strides = dense_strides(shape, column_major)
        return beside.new_empty_strided(shape, strides, dtype=dtypes[type])

    def place(t: Any) -> Placed | None:
        if not t.is_cuda:
            return None
        return place_of(t)

    return Kind(
        read=read,
        empty=empty,
        empty_like=torch.empty_like,
        address_of=torch.Tensor.data_ptr,
        strides_in_bytes=False,
        is_on_host=False,
        place=place,
        to_numpy=lambda tensor: tensor.cpu().numpy(),
    )


@cache
def dtype_of(type: str) -> Any:
    return getattr(sys.modules["torch"], _DTYPE_NAMES[type])


@cache
def classify(dtype: Any) -> tuple[str, bool]:
    """The LAPACK type for a dtype, by the rule for NumPy's, and whether it holds integers."""
    if dtype.is_complex:
        return "F" if dtype.itemsize <= 8 else "D", False
    if dtype.is_floating_point:
        return "f" if dtype.itemsize <= 4 else "d", False
    return "f" if dtype.itemsize <= 2 else "d", True


def _with_type(tensor: Any, type: str) -> Any:
    """The tensor with elements of `type`, and with no negation left pending."""
    if tensor.dtype is not (dtype := dtype_of(type)):
        tensor = tensor.to(dtype)
    return tensor.resolve_neg() if tensor.is_neg() else tensor


def _surrender(tensor: Any) -> bool:
    if tensor.requires_grad:
        return False
    # Autograd must learn of the change, in case it has saved the tensor for a backward pass.
    sys.modules["torch"].autograd.graph.increment_version(tensor)
    return True
