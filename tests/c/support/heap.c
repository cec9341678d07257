#include "heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The allocator that these stand in front of is a sanitizer's, where there is one. */
void *plain_malloc(size_t) __asm__("__libc_malloc");
void *plain_calloc(size_t, size_t) __asm__("__libc_calloc");
void *plain_memalign(size_t, size_t) __asm__("__libc_memalign");
__attribute__((weak)) void *watched_malloc(size_t) __asm__("__interceptor_malloc");
__attribute__((weak)) void *watched_calloc(size_t, size_t) __asm__("__interceptor_calloc");
__attribute__((weak)) void *watched_memalign(size_t, size_t) __asm__("__interceptor_memalign");

/* The loader allocates before a sanitizer is ready. */
#define UNWATCHED __attribute__((no_sanitize("address", "undefined", "thread")))

static atomic_int calls_left;

void fail_on_heap(int kth)
{
    calls_left = kth;
}

bool heap_has_failed(void)
{
    return atomic_exchange(&calls_left, 0) <= 0;
}

UNWATCHED static bool is_doomed(const void *caller)
{
    Dl_info found;
    return calls_left > 0 && dladdr(caller, &found) && strstr(found.dli_fname, "liblapilli.so") &&
           --calls_left == 0;
}

UNWATCHED void *malloc(size_t size)
{
    if (is_doomed(__builtin_return_address(0)))
        return NULL;
    return (watched_malloc ? watched_malloc : plain_malloc)(size);
}

UNWATCHED void *calloc(size_t nmemb, size_t size)
{
    if (is_doomed(__builtin_return_address(0)))
        return NULL;
    return (watched_calloc ? watched_calloc : plain_calloc)(nmemb, size);
}

UNWATCHED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (is_doomed(__builtin_return_address(0)))
        return ENOMEM;
    *memptr = (watched_memalign ? watched_memalign : plain_memalign)(alignment, size);
    return *memptr ? 0 : ENOMEM;
}
