#include "binding.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The list of libraries ------------------------------------------------------------------
 * A fork must not find a thread walking it, for glibc would leave it locked in the child. */

static pthread_mutex_t walking = PTHREAD_MUTEX_INITIALIZER;

static void begin_walk(void)
{
    pthread_mutex_lock(&walking);
}

static void end_walk(void)
{
    pthread_mutex_unlock(&walking);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(begin_walk, end_walk, end_walk);
}

static bool walk_libraries(int (*visit)(struct dl_phdr_info *, size_t, void *), void *state)
{
    begin_walk();
    const bool stopped = dl_iterate_phdr(visit, state);
    end_walk();
    return stopped;
}

static bool holds(segment s, const void *address)
{
    return s.begin <= (uintptr_t)address && (uintptr_t)address < s.end;
}

static int widen_to_segment(struct dl_phdr_info *library, size_t size, void *state)
{
    (void)size;
    segment *s = state;
    for (const ElfW(Phdr) *p = library->dlpi_phdr; p < library->dlpi_phdr + library->dlpi_phnum;
         p++) {
        const uintptr_t begin = library->dlpi_addr + p->p_vaddr;
        if (p->p_type == PT_LOAD && s->begin - begin < p->p_memsz) {
            const bool is_lapilli = strcmp(basename(library->dlpi_name), LIBRARY_FILE) == 0;
            *s = (segment){begin, begin + p->p_memsz, is_lapilli};
            return true;
        }
    }
    return false;
}

/* Generated code is in no library, and gets a segment of one byte. */
static segment segment_at(const void *address)
{
    segment s = {(uintptr_t)address, (uintptr_t)address + 1, false};
    walk_libraries(widen_to_segment, &s);
    return s;
}

typedef struct nth_library {
    int to_skip;
    char path[PATH_MAX];
} nth_library;

static int copy_path(struct dl_phdr_info *library, size_t size, void *state)
{
    (void)size;
    nth_library *nth = state;
    if (nth->to_skip-- > 0)
        return false;
    snprintf(nth->path, sizeof nth->path, "%s", library->dlpi_name);
    return true;
}

/* ---- Looking names up ----------------------------------------------------------------------- */

/* "" for the program itself, and for code that it has generated. */
static const char *library_at(const void *address)
{
    Dl_info about;
    struct link_map *library;
    return dladdr1(address, &about, (void **)&library, RTLD_DL_LINKMAP) ? library->l_name : "";
}

/* A process may hold several copies of this library, which would pass a call round for ever. */
static bool is_original(const void *found)
{
    return found && strcmp(basename(library_at(found)), basename(library_at(&walking))) != 0;
}

/* In a library and those that it needs. One that has the name is kept from being unloaded. */
static void *find_in(const char *library, const char *name)
{
    void *handle = *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? dlsym(handle, name) : NULL;
    if (is_original(found))
        return found;
    if (handle)
        dlclose(handle);
    return NULL;
}

/* The walk starts anew for each library, since none may be opened during it. */
static void *find_anywhere(const char *name)
{
    void *found = NULL;
    nth_library nth;
    for (int k = 0; !found && (nth.to_skip = k, walk_libraries(copy_path, &nth)); k++)
        found = find_in(nth.path, name);
    return found;
}

typedef struct spelling {
    char text[32];
} spelling;

static spelling spelled(const family *f, const char *stem)
{
    spelling name;
    snprintf(name.text, sizeof name.text, "%s%s%s", f->prefix, stem, f->suffix);
    return name;
}

/* The loader's own order comes first: global libraries, then the caller's, which is where Python's
 * modules have theirs. After a tail call, though, the caller is not the one that needs LAPACK. */
static void *find_original(spelling name, const char *caller)
{
    void *found = dlsym(RTLD_NEXT, name.text);
    if (is_original(found)) {
        (void)find_in(library_at(found), name.text); /* keeps it loaded */
        return found;
    }
    found = find_in(caller, name.text);
    return found ? found : find_anywhere(name.text);
}

/* A program exports its own xerbla only if a library that it is linked with refers to it. */
extern void xerbla_(void) __attribute__((weak)), xerbla_64_(void) __attribute__((weak));
__attribute__((used)) static void (*const references[])(void) = {xerbla_, xerbla_64_};

static void *find_xerbla(spelling name, const char *caller, const void *original)
{
    void *found = dlsym(RTLD_DEFAULT, name.text);
    found = found ? found : find_in(caller, name.text);
    return found ? found : find_in(library_at(original), name.text);
}

/* ilaver writes three small integers, and so shows their width. */
static bool has_wide_integers(const void *original)
{
    void (*ilaver)(void *, void *, void *) = find_in(library_at(original), "ilaver_");
    int32_t version[3][2] __attribute__((aligned(8))) = {{-1, -1}};
    if (ilaver)
        ilaver(version[0], version[1], version[2]);
    return version[0][1] != -1;
}

/* ---- Bindings ------------------------------------------------------------------------------- */

static binding make_binding(const symbol *s, const void *caller)
{
    const family *f = s->family;
    const char *library = library_at(caller);
    binding b = {.caller = segment_at(caller)};
    b.original = find_original(spelled(f, s->stem), library);
    b.xerbla = find_xerbla(spelled(f, "xerbla"), library, b.original);
    b.is_wide =
        f->integers == AS_THE_ORIGINAL ? has_wide_integers(b.original) : f->integers == WIDE;
    (void)dlerror(); /* the misses are not the program's to hear of */
    return b;
}

binding binding_for(const symbol *s, const void *caller)
{
    for (const binding *b = s->usage->bindings; b; b = b->next)
        if (holds(b->caller, caller))
            return *b;

    const binding made = make_binding(s, caller);
    binding *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = made;
        while (!atomic_compare_exchange_weak(&s->usage->bindings, &kept->next, kept)) {
        }
    }
    return made;
}

/* Lapilli's CPU backend also calls routines that are not taken over, and those call some that are:
 * orghr calls orgqr. Only the stack shows for whom LAPACK is working then. */
bool is_for_lapilli(const binding *b)
{
    if (!holds(b->caller, b->original))
        return b->caller.is_lapilli;
    enum { DEPTH = 32 };
    void *frames[DEPTH];
    const int count = backtrace(frames, DEPTH);
    for (int k = 1; k < count; k++)
        if (holds(b->caller, frames[k - 1]) && !holds(b->caller, frames[k]))
            return segment_at(frames[k]).is_lapilli;
    return false;
}

/* One call serves all signatures, since a function never sees the arguments that it does not take.
 * Those after INFO are the lengths of the letters. */
void call_original(const binding *b, const parameter *signature, void *const *arguments)
{
    typedef void *p;
    typedef void longest(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p,
                         p);
    p a[MOST_ARGUMENTS];
    int k = 0;
    do
        a[k] = arguments[k];
    while (signature[k++] != INFO);
    while (k < MOST_ARGUMENTS)
        a[k++] = (p)1;
    ((longest *)b->original)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                             a[11], a[12], a[13], a[14], a[15], a[16], a[17], a[18], a[19], a[20],
                             a[21], a[22], a[23], a[24], a[25]);
}
