"""lapilli.Pool"""

import ctypes
import gc
import os
import threading
from concurrent.futures import CancelledError, Executor, as_completed
from contextlib import contextmanager
from pathlib import Path

import pytest

import lapilli
from support import (
    DEVICE,
    assert_solves,
    general,
    needs_gpu,
    needs_simulator,
    random,
    run_python,
)


@contextmanager
def a_busy_worker(pool):
    begun, released = threading.Event(), threading.Event()
    future = pool.submit(lambda: (begun.set(), released.wait()))
    begun.wait()
    try:
        yield future
    finally:
        released.set()


def test_it_is_an_executor():
    systems = [(general(n), random((n,))) for n in range(1, 20)]
    with lapilli.Pool(workers_each=3) as pool:
        assert isinstance(pool, Executor)
        assert pool.devices == (DEVICE,) * 3
        solutions = pool.map(lapilli.solve, *zip(*systems, strict=True))
        for (a, b), x in zip(systems, solutions, strict=True):
            assert_solves(a, x, b)
    with pytest.raises(RuntimeError, match="shutdown"):
        pool.submit(int)


def test_a_job_that_fails_leaves_the_pool_working():
    with lapilli.Pool() as pool:
        failed, after = pool.submit(lapilli.cholesky, [[-1.0]]), pool.submit(lapilli.det, [[2.0]])
        assert type(failed.exception()) is lapilli.LinAlgError
        assert after.result() == 2


@needs_gpu
def test_each_worker_keeps_a_queue_of_its_own_for_the_calls_in_its_jobs():
    queues = []
    with lapilli.Pool(None, lambda: queues.append(lapilli.current_queue()), workers_each=2) as pool:
        assert len({queue.stream for queue in queues}) == 2
        futures = [pool.submit(lapilli.current_queue) for _ in range(20)]
        assert {future.result() for future in as_completed(futures)} <= set(queues)

        def has_ended_when_the_future_says_so(out):
            lapilli.inv(lapilli.to_device([[4.0]]), wait=False).to_numpy(out, wait=False)

        out = lapilli.pinned_empty((1, 1))
        pool.submit(has_ended_when_the_future_says_so, out).result()
        assert out == 0.25


@needs_simulator
def test_jobs_run_on_the_device_of_their_worker(monkeypatch):
    monkeypatch.delenv("LAPILLI_DEVICE")
    all_here = threading.Barrier(3)

    def job():
        all_here.wait()
        assert lapilli.Queue().device == lapilli.current_queue().device
        return lapilli.inv(lapilli.to_device([[2.0]])).device

    with lapilli.Pool() as pool:
        devices = [future.result() for future in [pool.submit(job) for _ in range(3)]]
    assert sorted(devices) == ["cuda:0", "cuda:1", "cuda:2"]
    assert lapilli.Pool([2, "cuda:0,cuda:2"]).devices == ("cuda:2", "cuda:0", "cuda:2")


@needs_simulator
def test_a_job_has_ended_on_the_gpus_of_its_arrays_too():
    far, out = lapilli.to_device([[4.0]], device="cuda:2"), lapilli.pinned_empty((10, 1, 1))
    with lapilli.Pool("cuda:1") as pool:
        for x in out:
            pool.submit(lambda x: lapilli.inv(far, wait=False).to_numpy(x, wait=False), x).result()
            assert x == 0.25


def test_a_full_backlog_holds_a_submitter_back_until_a_job_is_cancelled():
    with lapilli.Pool(backlog=1) as pool, a_busy_worker(pool) as running:
        waiting, late = pool.submit(int), []
        submitter = threading.Thread(target=lambda: late.append(pool.submit(int, "7")))
        submitter.start()
        submitter.join(0.05)
        assert not late
        assert (running.cancel(), waiting.cancel()) == (False, True)
        submitter.join()
    assert late[0].result() == 7
    with pytest.raises(CancelledError):
        waiting.result()


def test_a_job_can_submit_past_the_backlog():
    with lapilli.Pool(backlog=1) as pool:
        futures = pool.submit(lambda: [pool.submit(abs, -k) for k in range(5)]).result()
        assert [future.result() for future in futures] == [0, 1, 2, 3, 4]


@needs_simulator
def test_pending_jobs_fail_with_the_cause_of_a_fatal_error():
    folder = Path(os.environ["LAPILLI_GPU_BACKEND"]).parent
    spoil = ctypes.CDLL(folder / "libcuda.sim.so").sim_spoil_contexts
    ran = []
    with lapilli.Pool() as pool:
        try:
            with a_busy_worker(pool):
                culprit, pending = pool.submit(spoil, 1), pool.submit(ran.append, 1)
            cause, consequence = culprit.exception(), pending.exception()
        finally:
            spoil(0)
        assert (type(cause), type(consequence), ran) == (*[lapilli.DeviceError] * 2, [])
        assert str(cause) in str(consequence)
        with pytest.raises(lapilli.DeviceError, match="fatal"):
            pool.submit(int)


@pytest.mark.parametrize("end", [lapilli.Pool.shutdown, lambda pool: None], ids=["shut", "dropped"])
def test_workers_end_with_their_pool(end):
    workers = []
    pool = lapilli.Pool(None, lambda: workers.append(threading.current_thread()), workers_each=2)
    last = pool.submit(lapilli.det, [[3.0]])
    end(pool)
    del pool
    gc.collect()
    for worker in workers:
        worker.join(60)
    assert [worker.is_alive() for worker in workers] == [False, False]
    assert last.result() == 3


def test_the_last_jobs_are_done_at_exit():
    program = """
import lapilli, time
pool = lapilli.Pool()
pool.submit(time.sleep, 0.1)
pool.submit(lambda: print(lapilli.det([[5.0]])))
"""
    done = run_python("-c", program)
    assert (done.returncode, done.stdout, done.stderr) == (0, "5.0\n", "")


def test_a_failing_initializer_fails_the_constructor_and_leaves_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        lapilli.Pool(None, divmod, (1, 0), workers_each=3)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"workers_each": 0}, ValueError, "workers_each is 0"),
        ({"backlog": 0}, ValueError, "backlog is 0"),
        ({"devices": []}, ValueError, "empty"),
        ({"devices": 0}, TypeError, "string or a list"),
        ({"devices": "tpu"}, ValueError, "tpu"),
        ({"devices": [15]}, lapilli.DeviceError, "cuda:15"),
    ],
)
def test_bad_arguments(options, error, cause):
    with pytest.raises(error, match=cause):
        lapilli.Pool(**options)
