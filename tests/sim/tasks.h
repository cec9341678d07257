/* Deferred work. Tasks form a graph of what must follow what, and none runs until the host waits
 * for it or for one that follows it. So a missing wait leaves work undone, or out of order. */
#pragma once

#include "machine.h"

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace sim
{

enum class Progress {
    finished,
    advanced,
    stalled /* until someone else writes to memory */
};

/* Does some of a task each time that it is called. A copy of unstarted work is the same work. */
using Work = std::function<Progress()>;

template <class Action> Work at_once(Action action)
{
    return [action = std::move(action)] {
        action();
        return Progress::finished;
    };
}

struct Task;
using Tasks = std::vector<std::shared_ptr<Task>>;
using Clock = std::chrono::steady_clock;

struct Task {
    Work work;   /* empty where the task only marks a point, or joins others */
    Tasks after; /* emptied when it is finished */
    const void *stream = nullptr;
    uint64_t serial = 0;
    int polls = 0;
    bool finished = false;
    Clock::time_point finished_at;

    ~Task();
};

/* Makes a task that follows those of `after` that are not null. */
std::shared_ptr<Task> make_task(Work work, const Tasks &after, const void *stream = nullptr);

/* The unfinished tasks that `goal` needs, itself first. */
std::vector<Task *> needed_by(Task &goal);

/* Runs just what the task needs. It gives up the lock while all of that is stalled. */
void wait_for(const std::shared_ptr<Task> &task);

/* Whether the goal is finished. The first few polls run nothing, as if the device were slow; later
 * ones run more and more, so that a loop of them ends. */
bool poll(Task &goal);

} // namespace sim
