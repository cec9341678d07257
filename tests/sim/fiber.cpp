#include "fiber.h"
#include "machine.h"

#include <sys/mman.h>
#include <unistd.h>

/* The switch pushes the registers that a callee must keep, trades stacks and pops them again. A
 * new stack starts with such a frame, all zero but for the return address. */
#if defined(__x86_64__)
constexpr int frame_words = 8, return_word = 6; /* the last word aligns the stack as a call would */
asm(R"(
    .pushsection .text
    .globl sim_switch_stacks
    .hidden sim_switch_stacks
sim_switch_stacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");
#elif defined(__aarch64__)
constexpr int frame_words = 20, return_word = 11;
asm(R"(
    .pushsection .text
    .globl sim_switch_stacks
    .hidden sim_switch_stacks
    .balign 4
sim_switch_stacks:
    sub sp, sp, 160
    stp x19, x20, [sp, 0];   stp x21, x22, [sp, 16];  stp x23, x24, [sp, 32]
    stp x25, x26, [sp, 48];  stp x27, x28, [sp, 64];  stp x29, x30, [sp, 80]
    stp d8, d9, [sp, 96];    stp d10, d11, [sp, 112]
    stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x19, x20, [sp, 0];   ldp x21, x22, [sp, 16];  ldp x23, x24, [sp, 32]
    ldp x25, x26, [sp, 48];  ldp x27, x28, [sp, 64];  ldp x29, x30, [sp, 80]
    ldp d8, d9, [sp, 96];    ldp d10, d11, [sp, 112]
    ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
    add sp, sp, 160
    ret
    .popsection
)");
#else
#error "The simulated device runs on x86-64 and AArch64."
#endif

namespace sim
{

Fiber::Fiber(void (*entry)())
{
    constexpr size_t mapped_bytes = 256 << 10, cache_line = 64;
    size_t guard_bytes = sysconf(_SC_PAGESIZE);
    void *mapping = mmap(nullptr, guard_bytes + mapped_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, guard_bytes, PROT_NONE) != 0)
        fault("the host has no memory for a thread's stack");

    /* The lanes of a warp run the same code, so level stacks would fight for one cache set. */
    static unsigned count;
    char *bottom = static_cast<char *>(mapping) + guard_bytes;
    stack = bottom;
    stack_bytes = mapped_bytes - count++ * 11 % 64 * cache_line;

    void **frame = reinterpret_cast<void **>(bottom + stack_bytes) - frame_words;
    frame[return_word] = reinterpret_cast<void *>(entry);
    stack_pointer = frame;
}

#ifdef SIM_ADDRESS_SANITIZER
extern "C" {
void __sanitizer_start_switch_fiber(void **frames, const void *next_stack, size_t next_bytes);
void __sanitizer_finish_switch_fiber(void *frames, const void **last_stack, size_t *last_bytes);
}

static Fiber *departed;

void Fiber::depart(Fiber &next)
{
    departed = this;
    __sanitizer_start_switch_fiber(&sanitizer_frames, next.stack, next.stack_bytes);
}

/* This is also how we learn where the host thread's stack lies. */
void Fiber::arrive()
{
    __sanitizer_finish_switch_fiber(sanitizer_frames, &departed->stack, &departed->stack_bytes);
}
#endif

} // namespace sim
