"""Turning lapilli.torch.enable on and off, and the sizes that it leaves to PyTorch."""

import warnings

import pytest

from support import DEVICE, run_python

torch = pytest.importorskip("torch")
linalg = torch.linalg

import lapilli  # noqa: E402
from lapilli._runtime.problems import Problems  # noqa: E402
from lapilli.torch import _overrides, _tuning  # noqa: E402
from lapilli.torch._kernels import KERNELS  # noqa: E402
from lapilli.torch._switch import Switched  # noqa: E402
from torch_switch_support import (  # noqa: E402
    KEY,
    MARKS,
)

pytestmark = MARKS


def test_sizes_in_the_table_stay_with_pytorch(monkeypatch):
    assert set(_tuning.PYTORCH_IS_FASTER) <= {kernel.__name__ for kernel in KERNELS.values()}
    problems = [Problems("f", (4, 5), members=(1, 2), sides=(3, 3), rows=(4, 4))]
    monkeypatch.setitem(_tuning.PYTORCH_IS_FASTER, "solve_triangular", problems)
    attempts = []
    monkeypatch.setattr(_overrides, "_attempt", lambda *arguments: attempts.append(arguments))

    def stays(n, b, left=True, dtype=torch.float):
        attempts.clear()
        a, b = (torch.ones(shape, dtype=dtype, device=DEVICE) for shape in ((n, n), b))
        linalg.solve_triangular(a, b, upper=True, left=left)
        return not attempts

    with Switched(KEY, True):
        assert stays(4, (2, 4, 3))
        assert stays(4, (3, 4), left=False)
        assert not stays(4, (4, 3), dtype=torch.double)
        beyond = (3, (3, 3)), (5, (5, 3)), (4, (4, 2)), (4, (3, 4, 3))
        assert not any(stays(n, b) for n, b in beyond)


def test_the_switch_nests_and_leaves_nothing_behind():
    def kernels():
        return torch._C._dispatch_dump("aten::linalg_cholesky_ex")

    before, switch = kernels(), lapilli.torch
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with switch.enable():
            with switch.enable(), switch.disable():
                assert (switch.is_enabled(), kernels()) == (False, before)
            assert switch.is_enabled()
            assert (kernels() != before) == (torch.version.cuda is not None)
    assert (switch.is_enabled(), kernels()) == (False, before)


def test_an_old_pytorch_gets_a_clear_error(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    with pytest.raises(RuntimeError, match=r"needs PyTorch 2\.9 or later"):
        lapilli.torch.enable()
    assert not lapilli.torch.is_enabled()


def test_one_line_switches_and_starts_no_cuda():
    ended = run_python(
        "-c",
        "import sys, lapilli; assert not {'torch', 'jax'} & set(sys.modules)\n"
        "lapilli.torch.enable(); import torch\n"
        "assert lapilli.torch.is_enabled() and not torch.cuda.is_initialized()",
    )
    assert (ended.returncode, ended.stderr) == (0, "")
