/* Coroutines with stacks of their own. swapcontext would serve, at 25 times the cost. */
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define SIM_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SIM_ADDRESS_SANITIZER
#endif
#endif

extern "C" __attribute__((visibility("hidden"))) void sim_switch_stacks(void **leaving,
                                                                        void *entering);

namespace sim
{

class Fiber
{
public:
    /* Stands for the host thread's own stack. */
    Fiber() = default;

    /* Will call `entry`, which calls `arrive` first and never returns. The stack is never freed. */
    explicit Fiber(void (*entry)());

    /* Suspends this fiber, which is the running one, and resumes another. */
    void switch_to(Fiber &next)
    {
        depart(next);
        sim_switch_stacks(&stack_pointer, next.stack_pointer);
        arrive();
    }

    /* These two keep the address sanitizer told which stack is in use. */
#ifdef SIM_ADDRESS_SANITIZER
    void depart(Fiber &next);
    void arrive();
#else
    void depart(Fiber &) {}
    void arrive() {}
#endif

private:
    void *stack_pointer = nullptr;
    const void *stack = nullptr;
    size_t stack_bytes = 0;
#ifdef SIM_ADDRESS_SANITIZER
    void *sanitizer_frames = nullptr;
#endif
};

} // namespace sim
