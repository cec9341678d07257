"""The queues that calls run on: one for each thread, device and stream, made on first use."""

from __future__ import annotations

import itertools
import os
import threading
from collections import deque
from contextlib import suppress
from functools import cache
from typing import Any

from . import _progress
from ._core import Event, Queue
from ._errors import DeviceError

DEFAULT_STREAM = 0
LEGACY_STREAM = 1  # the same stream, as DLPack and the CUDA array interface spell it

# A program may make streams without end. This many is more than PyTorch's pool of them.
_MOST_LANES = 64

_serial_numbers = itertools.count()


class Lane:
    """A queue, and what has to stay alive for its unfinished work.

    A signal handler may call Lapilli in the middle of a call, even of a routine. So a call marks
    its lane as `busy`, and `lane_for` then makes another.

    `owner` is the queue that made the stream, if Lapilli did.
    """

    def __init__(self, queue: Queue, owner: Queue | None = None) -> None:
        self.queue, self.owner = queue, owner
        self.serial = next(_serial_numbers)
        self.device = queue.device()
        self.is_list = "," in self.device
        self.stream = queue.stream()
        self.busy = False
        self._held: deque[tuple[Event, object]] = deque()

    def __del__(self) -> None:
        if self._held:
            with suppress(DeviceError):  # as in a forked child
                self._held[-1][0].sync()

    def mark(self) -> Event:
        """An event at the present end of the work."""
        event = Event(self.queue)
        self.queue.record(event)
        return event

    def follow(self, stream: int) -> None:
        """Holds later work until `stream` has done what it has now."""
        if stream != self.stream and _canonical(stream) != self.stream:
            self.queue.wait(lane_for(self.device, stream).mark())

    def precede(self, stream: int) -> None:
        """Holds the later work of `stream` until this lane has done what it has now."""
        if _canonical(stream) != self.stream:
            lane_for(self.device, stream).queue.wait(self.mark())

    def hold(self, arrays: object) -> None:
        """Keeps `arrays` alive until the work so far has ended."""
        self._held.append((self.mark(), arrays))

    def drop_finished(self) -> None:
        """Lets go of what ended work held. Freeing may wait for the device, so enqueue after it."""
        while self._held and self._held[0][0].reached():
            self._held.popleft()

    def home(self) -> Queue:
        """A queue to free this lane's memory on, at any later time: a user's stream may be gone."""
        return self.owner or lane_for(self.device).queue

    def finish(self) -> None:
        """Waits for the work, and lets go of all that was kept for it."""
        self.queue.sync()
        self._held.clear()


class _ThreadLanes(threading.local):
    def __init__(self) -> None:
        self.lanes: dict[tuple[str | None, int | None], Lane] = {}


_thread = _ThreadLanes()


def lane_for(device: str | None, stream: int | None = None) -> Lane:
    """This thread's lane on `stream`, or else on a stream of our own."""
    stream = _canonical(stream)
    if stream is None:
        device = _full_name(device or os.getenv("LAPILLI_DEVICE"))
    elif device is None:  # not cached, since a stream's address can be used again
        device = Queue(None, stream).device()
    lanes = _thread.lanes
    lane = lanes.pop((device, stream), None)
    if not lane or lane.busy:
        # No other thread runs signal handlers, so the others need never stop for the GIL.
        is_main = threading.current_thread() is threading.main_thread()
        queue = Queue(device, stream, _progress.report if is_main else None)
        lane = Lane(queue, queue if stream is None else None)
    lanes[device, stream] = lane
    if len(lanes) > _MOST_LANES:
        del lanes[next(iter(lanes))]  # the one that has gone unused longest
    return lane


@cache
def _full_name(device: str | None) -> str:
    """So that each way to name a device leads to the same lane."""
    return Queue(device or None).device()


def _canonical(stream: int | None) -> int | None:
    return DEFAULT_STREAM if stream == LEGACY_STREAM else stream


def first_device(names: str) -> str:
    return names.partition(",")[0]


def stream_handle(stream: Any) -> int:
    """The cudaStream_t of an address, or of any library's stream object."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr", "handle"):  # PyTorch, CuPy, PyCUDA
        if hasattr(stream, name):
            return int(getattr(stream, name))
    if type(stream) is int and stream >= 0:
        return stream
    raise TypeError(f"stream must be a CUDA stream or its address, not {stream!r}")


def available_memory(device: object = None) -> int:
    """The bytes that a call may take by default: what is free or idle scratch, less a margin.

    Parameters
    ----------
    device : str, optional
        By default, the device that host arrays are sent to.
    """
    queue = lane_for(None if device is None else str(device)).queue
    queue.set_memory_limit(0)
    return queue.memory_limit()


def release_scratch(device: object = None) -> None:
    """Gives a device's idle scratch memory back to the system.

    Lapilli keeps the scratch of one call for the next. Call this to make room for another library.

    Parameters
    ----------
    device : str, optional
        By default, the device that host arrays are sent to.
    """
    own = lane_for(None if device is None else str(device))
    for key, lane in list(_thread.lanes.items()):
        if lane.device == own.device and lane is not own:
            del _thread.lanes[key]  # a caller's stream may be gone, so it cannot be waited for
    own.finish()
    own.queue.release_scratch()
