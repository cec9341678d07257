#include "streams.h"

#include <set>

using namespace sim;

struct CUevent_st {
    int device;
    bool timed;
    std::shared_ptr<Task> point = nullptr; /* null until it is recorded */

    bool captured = false;               /* whether it was last recorded in a capture... */
    std::weak_ptr<Capture> capture = {}; /* ...which may have ended since */
};

namespace
{

auto &events = lasting<std::set<cudaEvent_t>>();

/* The host can ask only about a point in real work. */
cudaError_t check_observable(cudaEvent_t event)
{
    REQUIRE(events.count(event), cudaErrorInvalidResourceHandle);
    if (auto capture = event->capture.lock())
        return spoil(*capture, cudaErrorCapturedEvent);
    REQUIRE(!event->captured, cudaErrorInvalidValue);
    return cudaSuccess;
}

} // namespace

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    ENTER_RUNTIME();
    *event = new CUevent_st{current_device(), !(flags & cudaEventDisableTiming)};
    events.insert(*event);
    live_objects++;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    ENTER_RUNTIME();
    REQUIRE(events.erase(event), cudaErrorInvalidResourceHandle);
    delete event;
    live_objects--;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    ENTER_RUNTIME();
    TRY(resolve(stream));
    REQUIRE(events.count(event) && event->device == stream->device, cudaErrorInvalidResourceHandle);
    TRY(enqueue(stream, nullptr));
    event->captured = bool(stream->capture);
    event->capture = stream->capture;
    event->point = event->captured ? stream->last_captured : stream->last;
    return cudaSuccess;
}

/* Waiting for a captured event draws the stream into that capture. */
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    ENTER_RUNTIME();
    bool legacy = !stream || stream == cudaStreamLegacy;
    TRY(resolve(stream));
    REQUIRE(events.count(event), cudaErrorInvalidResourceHandle);
    if (!event->point)
        return cudaSuccess;

    auto capture = event->capture.lock();
    REQUIRE(capture || !event->captured, cudaErrorInvalidValue);
    if (stream->capture && stream->capture != capture)
        return spoil(*stream->capture,
                     capture ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureIsolation);
    if (capture && legacy)
        return spoil(*capture, cudaErrorStreamCaptureImplicit);
    stream->capture = capture;
    return enqueue(stream, nullptr, event->point);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    ENTER_RUNTIME();
    TRY(check_observable(event));
    TRY(check_capture_mode());
    return !event->point || poll(*event->point) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    ENTER_RUNTIME();
    TRY(check_observable(event));
    TRY(check_capture_mode());
    wait_for(event->point);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    ENTER_RUNTIME();
    for (cudaEvent_t event : {start, end}) {
        TRY(check_observable(event));
        REQUIRE(event->timed && event->point && event->device == start->device,
                cudaErrorInvalidResourceHandle);
    }
    if (!start->point->finished || !end->point->finished)
        return cudaErrorNotReady;
    auto elapsed = end->point->finished_at - start->point->finished_at;
    *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
    return cudaSuccess;
}
