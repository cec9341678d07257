"""The choice of the lane that a call runs on, by its keywords and by where its arrays are."""

from __future__ import annotations

from collections.abc import Sequence

from ._caller import named_for_caller, without_name
from ._errors import DeviceError
from ._lanes import Lane, first_device, lane_for, stream_handle
from ._queue import Queue, entered_queue


class Placed:
    """An argument, as far as it bears on the choice of a lane."""

    on_gpu = True
    gpu: str | None = None  # "cuda:N", if the array tells
    current_stream: int | None = None  # if its library has one


class OnGpu(Placed):
    def __init__(self, gpu: str) -> None:
        self.gpu = gpu


class Unplaced(Placed):
    """Leads a call that has no array on a GPU."""

    on_gpu = False


def choose_lane(arrays: Sequence[Placed], lead: Placed, device: object, stream: object) -> Lane:
    """By the keywords, else the queue that was entered, else the stream of `lead`'s library."""
    if device is None and isinstance(stream, Queue):
        device = stream.device
    name = None if device is None else str(device)
    if name and lead.on_gpu:
        name = first_device(name)
    for array in arrays:
        if array.on_gpu:
            if name not in (None, "cuda", array.gpu) and (array.gpu or name == "cpu"):
                raise ValueError(
                    f"an array on {array.gpu or 'a GPU'} cannot be used on {name}: "
                    "GPU arrays are used where they are, so move it first"
                )
            name = array.gpu or name

    if stream is not None:
        lane = _lane_on(stream, name, lead) if isinstance(stream, Queue) else None
        return lane or lane_for(name, stream_handle(stream))
    if (entered := entered_queue()) and (lane := _lane_on(entered, name, lead)):
        return lane
    lane = lane_for(name, lead.current_stream)
    if lead.on_gpu and lane.is_list:
        return lane_for(first_device(lane.device))
    return lane_for("cuda") if lead.on_gpu and lane.device == "cpu" else lane


def gpu_lane(subject: str, arrays: tuple[Placed, ...], device: object, stream: object) -> Lane:
    """As `choose_lane`, for what the CPU cannot do."""
    lead = next((array for array in arrays if array.on_gpu), Unplaced())
    try:
        lane = choose_lane(arrays, lead, device, stream)
    except DeviceError as error:
        message = f"{subject} needs a GPU: {without_name(error)}"
        raise DeviceError(named_for_caller(message)) from None
    if lane.device == "cpu":
        raise DeviceError(named_for_caller(f"{subject} needs a GPU, but the device is cpu"))
    return choose_lane(arrays, lead, first_device(lane.device), stream) if lane.is_list else lane


def _lane_on(queue: Queue, name: str | None, lead: Placed) -> Lane | None:
    """None if the work belongs on another device."""
    if queue.device == "cpu":
        return queue._lane() if name in (None, "cpu") and not lead.on_gpu else None
    first = first_device(queue.device)
    if name in (None, "cuda"):
        return queue._lane(first if name or lead.on_gpu else None)
    return queue._lane(name) if first_device(name) == first else None
