#include "tasks.h"

#include <algorithm>
#include <thread>
#include <unordered_map>
#include <unordered_set>

namespace sim
{
namespace
{

/* Ranks the tasks that are free to run. Each wait draws one of three habits. */
class Preference
{
public:
    uint64_t rank(const Task &task)
    {
        if (habit == interleave)
            return random_below(UINT32_MAX);
        if (habit == latest_first)
            return task.serial;
        return stream_ranks.try_emplace(task.stream, random_below(UINT32_MAX)).first->second;
    }

private:
    /* The third lets one stream run as far ahead of another as their events allow. */
    enum Habit { interleave, latest_first, favour_streams };
    Habit habit = Habit(min(random_below(4), 2u));
    std::unordered_map<const void *, unsigned> stream_ranks;
};

bool is_ready(const Task &task)
{
    return std::all_of(task.after.begin(), task.after.end(),
                       [](auto &earlier) { return earlier->finished; });
}

void finish(Task &task)
{
    task.finished = true;
    task.finished_at = Clock::now();
    task.work = nullptr;
    task.after.clear();
}

Task *take_best(std::vector<Task *> &ready, Preference &preference)
{
    size_t best = 0;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < ready.size(); i++)
        if (uint64_t rank = preference.rank(*ready[i]); rank >= best_rank)
            best = i, best_rank = rank;
    Task *task = ready[best];
    ready.erase(ready.begin() + best);
    return task;
}

/* Takes up to `steps` steps towards the goal, and tells whether any of them did something. */
bool advance(Task &goal, int64_t steps)
{
    std::vector<Task *> ready;
    std::unordered_map<Task *, std::vector<Task *>> followers;
    for (Task *task : needed_by(goal)) {
        if (is_ready(*task))
            ready.push_back(task);
        for (auto &earlier : task->after)
            followers[earlier.get()].push_back(task);
    }

    Preference preference;
    bool moved = false;
    for (; steps > 0 && !ready.empty(); steps--) {
        Task *task = take_best(ready, preference);
        Progress progress = task->work ? task->work() : Progress::finished;
        moved |= progress != Progress::stalled;
        if (progress == Progress::advanced)
            ready.push_back(task);
        if (progress != Progress::finished)
            continue;
        finish(*task);
        for (Task *follower : followers[task])
            if (is_ready(*follower))
                ready.push_back(follower);
    }
    return moved;
}

} // namespace

/* A long chain is taken apart in a loop, where recursion would overflow the stack. */
Task::~Task()
{
    while (!after.empty()) {
        std::shared_ptr<Task> earlier = std::move(after.back());
        after.pop_back();
        if (earlier.use_count() == 1) {
            after.insert(after.end(), earlier->after.begin(), earlier->after.end());
            earlier->after.clear();
        }
    }
}

std::shared_ptr<Task> make_task(Work work, const Tasks &after, const void *stream)
{
    static uint64_t count;
    auto task = std::make_shared<Task>();
    task->work = std::move(work);
    task->stream = stream;
    task->serial = count++;
    for (auto &earlier : after)
        if (earlier && !earlier->finished &&
            std::find(task->after.begin(), task->after.end(), earlier) == task->after.end())
            task->after.push_back(earlier);
    if (!task->work && task->after.empty())
        finish(*task);
    return task;
}

std::vector<Task *> needed_by(Task &goal)
{
    if (goal.finished)
        return {};
    std::vector<Task *> needed = {&goal};
    std::unordered_set<Task *> seen;
    for (size_t i = 0; i < needed.size(); i++)
        for (auto &earlier : needed[i]->after)
            if (!earlier->finished && seen.insert(earlier.get()).second)
                needed.push_back(earlier.get());
    return needed;
}

void wait_for(const std::shared_ptr<Task> &task)
{
    /* A copy, since another thread may change the original while we are without the lock. */
    std::shared_ptr<Task> goal = task; // NOLINT(performance-unnecessary-copy-initialization)

    /* Only another host thread can end a stall, and it gets this long to do so. */
    constexpr std::chrono::seconds patience(10);
    auto last_moved = Clock::now();
    while (goal && !goal->finished) {
        if (advance(*goal, INT64_MAX))
            last_moved = Clock::now();
        else if (Clock::now() - last_moved > patience)
            fault("deadlock: the host waits for a kernel in which every resident block spins");
        if (!goal->finished) {
            mutex.unlock();
            std::this_thread::sleep_for(std::chrono::microseconds(50));
            mutex.lock();
        }
    }
}

bool poll(Task &goal)
{
    constexpr int idle_polls = 4, max_doublings = 12;
    if (!goal.finished) {
        goal.polls = min(goal.polls + 1, idle_polls + max_doublings);
        if (goal.polls > idle_polls)
            advance(goal, 1 << (goal.polls - idle_polls));
    }
    return goal.finished;
}

} // namespace sim
