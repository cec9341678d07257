"""Threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import lapilli
from support import assert_solves, positive_definite, random


def test_threads_make_their_first_call_at_once():
    barrier = threading.Barrier(8)

    def job(n):
        a, b = positive_definite(n), random((n,))
        barrier.wait()
        for _ in range(3):
            assert_solves(a, lapilli.solve(a, b, assume_a="pos"), b)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(job, range(20, 28)))


def test_other_threads_run_during_a_call():
    go, seen = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # the other thread then runs only if the library lets it
    try:
        a = np.eye(100)  # too small for NumPy itself to let go of the GIL in the loop
        go.set()
        calls = 0
        while not seen and calls < 10_000:
            lapilli.cholesky(a, device="cpu", wait=False)
            calls += 1
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_calls_leave_no_references_behind():
    a, b = positive_definite(4), random((4,))
    before = sys.getrefcount(a), sys.getrefcount(b)
    lapilli.solve(a, b, assume_a="pos", wait=False)
    lapilli.solve_triangular(a, b)
    assert (sys.getrefcount(a), sys.getrefcount(b)) == before
