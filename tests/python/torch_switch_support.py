"""What the tests of lapilli.torch.enable share. On the CPU, a private switch stands in."""

import warnings
from contextlib import contextmanager

import pytest
import torch

from lapilli.torch import _overrides, _switch
from lapilli.torch._switch import Switched
from support import DEVICE, SIMULATED
from torch_calls import CALLS, DTYPES, Draw, invariants

ON_GPU = DEVICE != "cpu"
KEY = "CUDA" if ON_GPU else "CPU"
MARKS = [
    pytest.mark.skipif(
        SIMULATED or (ON_GPU and not torch.cuda.is_available()), reason="PyTorch lacks the device"
    ),
    pytest.mark.filterwarnings("ignore:.*(triangular_solve|torch.jit.script).* deprecated"),
]
needs_cuda = pytest.mark.skipif(not ON_GPU, reason="needs a real GPU")
DOUBLES = [torch.double, torch.cdouble]
each_call = pytest.mark.parametrize("name", CALLS)


@contextmanager
def switched(is_taken=True):
    """At every size. Also checks that a kernel of Lapilli's has run, unless `is_taken` is None."""
    attempt, taken = _overrides._attempt, []

    def noting(*arguments):
        results = attempt(*arguments)
        taken.append(results is not None)
        return results

    with pytest.MonkeyPatch.context() as patch, Switched(KEY, True):
        patch.setattr(_overrides, "_attempt", noting)
        patch.setattr(_overrides, "is_among", lambda *_: False)
        yield
    assert is_taken is None or set(taken) == {is_taken}


def as_tuple(results):
    return tuple(results) if isinstance(results, tuple) else (results,)


def layout(t):
    strides = [stride for stride, length in zip(t.stride(), t.shape, strict=True) if length > 1]
    return t.shape, t.dtype, t.device, strides


def assert_agree(name, ours, theirs):
    ours, theirs = as_tuple(ours), as_tuple(theirs)
    assert list(map(layout, ours)) == list(map(layout, theirs))
    for x, y in zip(invariants(name, ours), invariants(name, theirs), strict=True):
        if y.numel() and y.dtype in DTYPES:
            assert (x - y).abs().max() <= 2000 * torch.finfo(y.dtype).eps * (1 + y.abs().max())
        else:
            assert torch.equal(x, y)


def outcome(function, *arguments, **options):
    """Its results, or its exception; and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        # PyTorch gives these only once.
        warnings.filterwarnings("ignore", ".*(triangular_solve is deprecated|is experimental)")
        try:
            results = as_tuple(function(*arguments, **options))
        except (RuntimeError, IndexError, ValueError) as error:
            results = f"{type(error)}: {error}"
    return results, [str(warning.message) for warning in caught]


def assert_same_outcome(name, function, make_arguments):
    theirs, their_warnings = outcome(function, *make_arguments())
    arguments = make_arguments()
    with switched(None):
        ours, our_warnings = outcome(function, *arguments)
    assert our_warnings == their_warnings
    if isinstance(theirs, str) or isinstance(ours, str):
        assert ours == theirs or "INTERNAL ASSERT" in str(theirs)
    else:
        assert_agree(name, ours, theirs)


def sparing_its_input(function):
    """PyTorch 2.11's own `eig` overwrites a column-major matrix on a GPU."""

    def spared(a, **options):
        is_ours = _switch._libraries and "out" not in options  # some of which go back to PyTorch
        return function(a if is_ours else a.clone(), **options)

    return spared


def drawn(name, count, dtypes=DTYPES, **sizes):
    for seed in range(count):
        function, arguments, options = CALLS[name](
            Draw(seed, dtypes[seed % len(dtypes)], DEVICE, **sizes)
        )
        function = sparing_its_input(function) if name in ("eig", "eigvals") else function
        print(seed, [(a.shape, a.stride(), a.dtype) for a in arguments], options)
        yield function, arguments, options


def with_one_singular_member(dtype):
    a = (torch.eye(5, dtype=dtype, device=DEVICE) * 4 + 1).repeat(3, 1, 1)
    a[1, 3] = a[1, :, 3] = 0
    return a
