"""Queue, Event and DeviceArray.

The simulated device runs work in any order that its streams allow, so a missing wait shows there.
"""

import asyncio
import copy
import gc
import threading

import numpy as np
import pytest

import lapilli
from support import (
    DEVICE,
    assert_factors,
    assert_solves,
    each_type,
    general,
    needs_gpu,
    needs_simulator,
    positive_definite,
    random,
)
from tour import tour_of_cholesky, tour_of_lu_and_qr, tour_of_spectra


def pinned(array):
    twin = lapilli.pinned_empty(array.shape, array.dtype)
    twin[...] = array
    return twin


def test_queues_nest_and_belong_to_their_thread():
    outer, inner, seen = lapilli.Queue(), lapilli.Queue(), []
    with outer:
        with inner:
            assert lapilli.current_queue() is inner
            assert lapilli.det([[2.0]]) == 2
        other = threading.Thread(target=lambda: seen.append(lapilli.current_queue()))
        other.start()
        other.join()
        assert lapilli.current_queue() is outer
    assert seen[0] not in (outer, inner)
    assert (seen[0].device, lapilli.current_queue().device) == (DEVICE, DEVICE)


def test_each_asyncio_task_keeps_the_queue_that_it_entered():
    async def task():
        with lapilli.Queue() as queue:
            await asyncio.sleep(0)
            return lapilli.current_queue() is queue

    async def both():
        return await asyncio.gather(task(), task())

    assert asyncio.run(both()) == [True, True]


def test_events_are_reached_in_order():
    queue = lapilli.Queue()
    start = queue.record()
    lapilli.inv(general(30), stream=queue)
    end = lapilli.Event(queue)
    assert end.seconds_since(start) >= 0
    assert (start.reached(), end.reached()) == (True, True)
    with pytest.raises(TypeError, match="event"):
        queue.wait(queue)


def test_what_the_cpu_lacks_is_named():
    with pytest.raises(lapilli.DeviceError, match="DeviceArray needs a GPU"):
        lapilli.to_device([1.0], device="cpu")
    with pytest.raises(ValueError, match="no CUDA stream"):
        lapilli.Queue("cpu").__cuda_stream__()
    assert lapilli.pinned_empty((2, 0, 3), "int8", device="cpu").shape == (2, 0, 3)


@needs_gpu
class TestOnAGpu:
    @pytest.mark.parametrize("wait", [True, False])
    def test_every_function(self, wait):
        with lapilli.Queue():
            tour_of_cholesky(lapilli.to_device, lapilli.DeviceArray.to_numpy, "float32", wait, 21)
            tour_of_lu_and_qr(lapilli.to_device, lapilli.DeviceArray.to_numpy, "complex64", wait)
            tour_of_spectra(lapilli.to_device, lapilli.DeviceArray.to_numpy, "float64", wait)

    @pytest.mark.parametrize("dtype", ["int32", "uint64", ">f4", "complex128"])
    @pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 3, 4)])
    def test_copies_keep_every_bit(self, shape, dtype):
        size = np.dtype(dtype).itemsize * int(np.prod(shape))
        a = np.frombuffer(np.random.default_rng(0).bytes(size), dtype).reshape(shape).T
        second = lapilli.DeviceArray(a.shape, a.dtype.newbyteorder("="))
        assert (second.ndim, second.size, second.nbytes) == (a.ndim, a.size, a.nbytes)
        second.copy_from(lapilli.to_device(a))
        assert second.to_numpy().tobytes() == a.astype(second.dtype).tobytes()

    @each_type
    def test_copies_and_solves_overlap_on_three_queues(self, dtype):
        send, work, fetch = (lapilli.Queue() for _ in range(3))
        a, b = pinned(general(24, dtype=dtype, batch=(6,))), pinned(random((6, 24, 2), dtype))
        x = pinned(np.zeros_like(b))
        da, db = lapilli.DeviceArray(a.shape[1:], dtype), lapilli.DeviceArray(b.shape[1:], dtype)
        for k in range(6):
            da.copy_from(a[k], stream=send, wait=False)
            db.copy_from(b[k], stream=send, wait=False)
            dx = lapilli.solve(da, db, overwrite_a=True, stream=work, wait=False)
            dx.to_numpy(x[k], stream=fetch, wait=False)
        fetch.sync()
        assert_solves(a, x, b)

    def test_an_event_orders_two_queues_that_share_host_memory(self):
        first, second = lapilli.Queue(), lapilli.Queue()
        a, between = positive_definite(20), pinned(np.zeros((20, 20)))
        c = lapilli.cholesky(lapilli.to_device(a), stream=first, wait=False)
        c.to_numpy(between, stream=first, wait=False)
        second.wait(first.record())
        assert_factors(a, lapilli.to_device(between, stream=second).to_numpy(), lower=False)

    def test_arrays_outlive_their_queue_and_their_thread(self):
        a, made = positive_definite(20), []

        def make():
            with lapilli.Queue():
                made.append(lapilli.cholesky(lapilli.to_device(a), wait=False))

        thread = threading.Thread(target=make)
        thread.start()
        thread.join()
        gc.collect()
        assert_factors(a, made.pop().to_numpy(), lower=False)

    def test_a_queue_can_wrap_a_stream(self):
        owner = lapilli.Queue()
        assert lapilli.Queue(stream=owner).stream == owner.stream == owner.__cuda_stream__()[1]
        assert lapilli.Queue(stream=owner.stream).device == DEVICE

    def test_overwriting_is_only_on_request(self):
        a = positive_definite(9)
        there = lapilli.to_device(a)
        assert lapilli.cholesky(there) is not there
        assert np.array_equal(there.to_numpy(), a)
        assert lapilli.cholesky(there, overwrite_a=True) is there
        assert_factors(a, there.to_numpy(), lower=False)

    def test_a_copy_has_memory_of_its_own(self):
        array = lapilli.to_device([1.0])
        copies = copy.copy(array), copy.deepcopy(array)
        array.copy_from([2.0])
        assert [each.to_numpy().item() for each in copies] == [1, 1]

    def test_bad_arguments(self):
        array = lapilli.DeviceArray((2, 2))
        for error, cause, step in [
            (ValueError, "not int8", lambda: lapilli.DeviceArray(3, "int8")),
            (ValueError, "negative", lambda: lapilli.DeviceArray((2, -1))),
            (MemoryError, "cannot allocate", lambda: lapilli.DeviceArray(2**50)),
            (ValueError, r"source is \(3,\)", lambda: array.copy_from([1, 2, 3])),
            (TypeError, "complex", lambda: array.copy_from(np.eye(2, dtype=complex))),
            (ValueError, "C-contiguous", lambda: array.to_numpy(np.empty((2, 4))[:, ::2])),
            (ValueError, "float32", lambda: array.to_numpy(np.empty((2, 2), "float32"))),
            (AttributeError, None, lambda: setattr(array, "shape", (3, 3))),
            (TypeError, "to_numpy", lambda: np.asarray(array)),
            (ValueError, "must hold float32", lambda: lapilli.inv(lapilli.to_device([[1]]))),
            (ValueError, "move it first", lambda: lapilli.inv(array, device="cpu")),
            (ValueError, "objects", lambda: lapilli.pinned_empty(1, object)),
        ]:
            with pytest.raises(error, match=cause):
                step()


@needs_simulator
def test_arrays_stay_on_their_gpu_whatever_queue_is_entered():
    far = lapilli.to_device([[4.0]], device="cuda:2")
    with lapilli.Queue("cuda:1") as queue:
        assert lapilli.DeviceArray(1).device == "cuda:1"
        assert lapilli.inv(far).device == "cuda:2"
        with pytest.raises(ValueError, match="cuda:2 cannot be used on cuda:1"):
            lapilli.inv(far, stream=queue)
    assert lapilli.DeviceArray(1, device="cuda:2,cuda:0").device == "cuda:2"


@needs_simulator
@pytest.mark.parametrize("devices", ["cuda:0", "cuda:1,cuda:0"])
def test_the_default_queue_is_where_calls_go_however_many_others_come(devices, monkeypatch):
    monkeypatch.setenv("LAPILLI_DEVICE", devices)
    queue, out = lapilli.current_queue(), pinned(np.zeros((1, 1)))
    for other in [lapilli.Queue() for _ in range(70)]:
        other.sync()
    lapilli.inv(lapilli.to_device([[4.0]]), wait=False).to_numpy(out, wait=False)
    queue.sync()
    assert out == 0.25


@needs_simulator
def test_a_dropped_array_gives_its_memory_back():
    lapilli.release_scratch()
    before = lapilli.available_memory()
    array = lapilli.DeviceArray(1 << 20)
    assert before - lapilli.available_memory() >= 7 << 20
    del array
    lapilli.release_scratch()
    assert lapilli.available_memory() == before
