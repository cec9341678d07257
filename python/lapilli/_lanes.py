"""The queues that calls run on: one for each thread, device and stream, made on first use."""

from __future__ import annotations

import os
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from . import _progress
from ._core import Event, Memory, Queue
from ._errors import DeviceError

DEFAULT_STREAM = 0
LEGACY_STREAM = 1  # the same stream, as DLPack and the CUDA array interface spell it

# A program may make streams without end. This many is more than PyTorch's pool of them.
_MOST_LANES = 64


class Lane:
    """A queue, and what has to stay alive for its unfinished work.

    A signal handler may call Lapilli in the middle of a call, even of a routine. So a call marks
    its lane as `busy`, and `lane_for` then makes another.
    """

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.device = queue.device()
        self.is_list = "," in self.device
        self.stream = queue.stream()
        self.busy = False
        self._held: deque[tuple[Event, object]] = deque()
        self._scratch: dict[int, tuple[Memory, int]] = {}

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

    def scratch(self, slot: int, size: int) -> Memory:
        """Memory that the next call may use again, since freeing it would wait for the device."""
        if slot not in self._scratch or self._scratch[slot][1] < size:
            self._scratch.pop(slot, None)
            self._scratch[slot] = Memory(self.queue, size), size
        return self._scratch[slot][0]

    def finish(self) -> None:
        """Waits for the work, and lets go of all that was kept for it."""
        self.queue.sync()
        self._held.clear()
        self._scratch.clear()


class _ThreadLanes(threading.local):
    def __init__(self) -> None:
        self.lanes: dict[tuple[str | None, int | None], Lane] = {}


_thread = _ThreadLanes()


def lane_for(device: str | None, stream: int | None = None) -> Lane:
    """This thread's lane on `stream`, or else on a stream of our own."""
    stream = _canonical(stream)
    if device is None:
        # Neither answer is cached: the variable can change, and a stream's address be used again.
        device = os.getenv("LAPILLI_DEVICE") if stream is None else Queue(None, stream).device()
    lanes = _thread.lanes
    lane = lanes.pop((device, stream), None)
    if not lane or lane.busy:
        # No other thread runs signal handlers, so the others need never stop for the GIL.
        is_main = threading.current_thread() is threading.main_thread()
        lane = Lane(Queue(device or None, stream, _progress.report if is_main else None))
    lanes[device, stream] = lane
    if len(lanes) > _MOST_LANES:
        del lanes[next(iter(lanes))]  # the one that has gone unused longest
    return lane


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
