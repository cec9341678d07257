/* Stream capture, and the replay of what was captured. */
#include "streams.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

using namespace sim;

/* The tasks hold the graph's allocations, which so last until its last copy is gone. */
struct CUgraph_st {
    Tasks tasks;
};

struct CUgraphExec_st {
    Tasks tasks;
    std::shared_ptr<Task> last_launch = nullptr; /* launches of one graph never overlap */
};

namespace
{

auto &captures = lasting<std::vector<std::shared_ptr<Capture>>>();
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

bool forbids_this_thread(const Capture &capture)
{
    if (thread_mode == cudaStreamCaptureModeRelaxed)
        return false;
    if (capture.thread == std::this_thread::get_id())
        return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && thread_mode == capture.mode;
}

/* Whether all the work of a capture comes before the end of the stream that began it. */
bool is_joined(const Capture &capture)
{
    std::unordered_set<Task *> joined;
    if (auto end = capture.origin->last_captured)
        for (Task *task : needed_by(*end))
            joined.insert(task);
    return std::all_of(capture.tasks.begin(), capture.tasks.end(),
                       [&](auto &task) { return !task->work || joined.count(task.get()); });
}

} // namespace

cudaError_t sim::spoil(Capture &capture, cudaError_t error)
{
    capture.spoilt = true;
    return refuse(error);
}

cudaError_t sim::check_capture_mode()
{
    for (auto &capture : captures)
        if (forbids_this_thread(*capture))
            return spoil(*capture, cudaErrorStreamCaptureUnsupported);
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode)
{
    ENTER_RUNTIME();
    std::swap(*mode, thread_mode);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode)
{
    ENTER_RUNTIME();
    REQUIRE(stream && stream != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
    TRY(resolve(stream));
    REQUIRE(!stream->capture, cudaErrorIllegalState);
    stream->capture =
        captures.emplace_back(new Capture{stream, mode, std::this_thread::get_id(), {}});
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status)
{
    ENTER_RUNTIME();
    TRY(resolve(stream));
    *status = !stream->capture          ? cudaStreamCaptureStatusNone
              : stream->capture->spoilt ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    ENTER_RUNTIME();
    *graph = nullptr;
    TRY(resolve(stream));
    std::shared_ptr<Capture> capture = stream->capture;
    REQUIRE(capture, cudaErrorIllegalState);
    REQUIRE(capture->origin == stream, cudaErrorStreamCaptureUnmatched);

    bool joined = is_joined(*capture);
    release_streams(*capture);
    captures.erase(std::find(captures.begin(), captures.end(), capture));
    REQUIRE(!capture->spoilt, cudaErrorStreamCaptureInvalidated);
    REQUIRE(joined, cudaErrorStreamCaptureUnjoined);
    *graph = new CUgraph_st{std::move(capture->tasks)};
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long)
{
    ENTER_RUNTIME();
    REQUIRE(graph, cudaErrorInvalidValue);
    *executable = new CUgraphExec_st{graph->tasks};
    return cudaSuccess;
}

/* Copies of the captured tasks go between two marks in the stream, ordered only among themselves.
 */
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    ENTER_RUNTIME();
    TRY(resolve(stream));
    REQUIRE(executable, cudaErrorInvalidValue);
    if (stream->capture)
        return spoil(*stream->capture, cudaErrorStreamCaptureUnsupported);
    TRY(enqueue(stream, nullptr, executable->last_launch));

    std::unordered_map<Task *, std::shared_ptr<Task>> copies;
    std::shared_ptr<Task> end;
    for (auto &task : executable->tasks) {
        Tasks after = {stream->last};
        for (auto &earlier : task->after)
            after.push_back(copies[earlier.get()]);
        copies[task.get()] = make_task(task->work, after, task->stream);
        end = make_task(nullptr, {end, copies[task.get()]}, stream);
    }
    TRY(enqueue(stream, nullptr, end));
    executable->last_launch = stream->last;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *, size_t *count)
{
    ENTER_RUNTIME();
    *count = graph->tasks.size();
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    ENTER_RUNTIME();
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    ENTER_RUNTIME();
    delete executable;
    return cudaSuccess;
}
