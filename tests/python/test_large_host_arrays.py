"""Host arrays that stream: within the device's memory, beyond it, and on several devices."""

import tracemalloc

import numpy as np
import pytest
from scipy.linalg import LinAlgWarning

import lapilli
from lapilli import _core, solve
from support import (
    DEVICE,
    assert_solves,
    each_order,
    each_triangle,
    general,
    needs_gpu,
    positive_definite,
    random,
    spoil_other_triangle,
)

pytestmark = needs_gpu

N = 200  # enough to stream on the simulated device
MATRICES = {"gen": general, "pos": positive_definite}

each_method = pytest.mark.parametrize("assume_a", MATRICES)


@pytest.fixture
def routines(monkeypatch):
    """The routines that are given a matrix of N x N, in order, each with its letters."""
    called = []

    def recording(name, routine):
        def run(queue, letters, *views):
            routine(queue, letters, *views)
            if any(view.shape[-2:] == (N, N) for view in views):
                called.append(f"{name} {letters}".strip())

        return run

    for name, routine in vars(_core).items():
        if getattr(routine, "__self__", _core) is not _core:
            monkeypatch.setattr(_core, name, recording(name, routine))
    return called


def host_bytes_taken(function, *arguments, **options):
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@each_order
@pytest.mark.parametrize(
    ("assume_a", "passes"), [("gen", ["solve"]), ("pos", ["check_finite L", "solve_positive U"])]
)
def test_a_matrix_that_fits_is_read_once_and_not_copied(routines, assume_a, passes, order):
    a, b = MATRICES[assume_a](N).copy(order), random((N,))
    a.flags.writeable = False
    assert_solves(a, solve(a, b, assume_a=assume_a), b)
    assert routines == passes
    assert host_bytes_taken(solve, a, b, assume_a=assume_a) < a.nbytes / 4


@each_method
@pytest.mark.parametrize("place", [(N - 1, 3), (3, N - 1), (N - 1, N - 1)])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_what_is_not_finite_is_found_in_any_part(assume_a, place, value):
    a = MATRICES[assume_a](N)
    a[place] = value
    with pytest.raises(ValueError, match="a must not contain infs or NaNs"):
        solve(a, np.ones(N), assume_a=assume_a)


@each_triangle
def test_the_unused_triangle_is_read_only_to_check_it(lower):
    a, b = positive_definite(N), random((N,))
    spoiled = spoil_other_triangle(a, lower, np.nan)
    assert_solves(a, solve(spoiled, b, lower, check_finite=False, assume_a="pos"), b)


@each_method
@pytest.mark.parametrize("options", [{}, {"device": f"{DEVICE},{DEVICE}"}], ids=["one", "list"])
def test_a_late_failure_is_named(assume_a, options):
    a = np.diag(np.arange(N) != N - 2).astype(float)
    with pytest.raises(lapilli.LinAlgError) as failure:
        solve(a, np.ones(N), assume_a=assume_a, **options)
    assert failure.value.info == N - 1


@each_method
@pytest.mark.parametrize("options", [{}, {"device": f"{DEVICE},{DEVICE}"}], ids=["one", "list"])
def test_ill_conditioning_is_noticed(assume_a, options):
    a = np.diag(np.geomspace(1, 1e-20, N))
    with pytest.warns(LinAlgWarning, match="rcond is 1e-20") as caught:
        solve(a, np.ones(N), assume_a=assume_a, **options)
    assert caught[0].filename == __file__
