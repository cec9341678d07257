"""libmagma when an allocation fails: it says so and leaks nothing, or else is right."""

import ctypes
import gc
import itertools
import os

import pytest

import magma_binding as magma
import test_magma_routines as checks
from support import needs_simulator

pytestmark = needs_simulator

ON_HOST, ON_DEVICE = ("", False, ()), ("_gpu", True, ())
CHECKS = {
    "potrf_m": lambda: checks.test_potrf("float64", True, "_m", False, (2,)),
    "posv": lambda: checks.test_posv_and_potrs("float64", True, *ON_HOST),
    "getrf_gpu": lambda: checks.test_getrf("float64", *ON_DEVICE),
    "gesv": lambda: checks.test_gesv_and_getrs("float64", *ON_HOST),
    "geqrf": lambda: checks.test_geqrf_leaves_what_lapack_takes("float64", *ON_HOST),
    "gels_gpu": lambda: checks.test_gels("float64", *ON_DEVICE),
    "syevd_gpu": lambda: checks.test_heevd("float64", True, *ON_DEVICE),
    "geev": lambda: checks.test_geev("float64"),
    "gesvd": lambda: checks.test_gesvd_and_gesdd("float64", checks.N + 4, checks.N),
    "getrf_mgpu": lambda: checks.test_getrf_mgpu("float64", 2, 70, 70),
}


@pytest.mark.parametrize("name", CHECKS)
def test_each_allocation_may_fail(name, monkeypatch, capfd):
    simulator, plain_call = ctypes.CDLL(os.environ["LAPILLI_GPU_BACKEND"]), magma.call

    def starved_call(called, *arguments):
        simulator.sim_fail_allocation(kth if called == f"d{name}" else 0)
        result = plain_call(called, *arguments)
        simulator.sim_fail_allocation(0)
        if called == f"d{name}" and result == magma.DEVICE_ALLOC:
            refused.add(kth)
        return result

    def live_allocations():
        gc.collect()
        return simulator.sim_live_allocations()

    CHECKS[name]()  # which opens the streams that are kept
    before, refused = live_allocations(), set()
    monkeypatch.setattr(magma, "call", starved_call)
    for kth in itertools.count(1):
        try:
            CHECKS[name]()
            break
        except AssertionError:
            assert kth in refused
            assert f"magma_d{name}: " in capfd.readouterr().err
    assert kth > 1
    assert kth not in refused
    assert live_allocations() == before
