#include "runtime/device.h"

#include "backend/cpu/cpu.h"
#include "runtime/error.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const backend *_Atomic gpu_backend;
static pthread_once_t gpu_backend_loading = PTHREAD_ONCE_INIT;
static char module_beside_library[PATH_MAX], why_no_backend[512];

/* ---- Forks ----------------------------------------------------------------------------------
 * A child must not meet what a thread that it lacks has left half done: the loader's list of
 * libraries, which glibc leaves locked, or a module whose constructors have only begun. */

static pthread_mutex_t listing_libraries = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_loading, forked_while_loading;

static void lock_listing(void)
{
    pthread_mutex_lock(&listing_libraries);
}

static void unlock_listing(void)
{
    pthread_mutex_unlock(&listing_libraries);
}

static void in_child(void)
{
    forked_while_loading = is_loading;
    unlock_listing();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(lock_listing, unlock_listing, in_child);
}

/* ---- The GPU backend ------------------------------------------------------------------------ */

/* The library's own path may be relative, so this cannot wait until after a chdir. */
__attribute__((constructor)) static void find_module_beside_library(void)
{
    Dl_info self;
    const char *library = dladdr(why_no_backend, &self) ? self.dli_fname : "";
    const char *slash = strrchr(library, '/');
    char *start = library[0] == '/' ? NULL : getcwd(NULL, 0);
    snprintf(module_beside_library, sizeof module_beside_library, "%s%s%.*sliblapilli_cuda.so",
             start ? start : "", start ? "/" : "", slash ? (int)(slash + 1 - library) : 0, library);
    free(start);
}

static void open_module(void)
{
    const char *named = secure_getenv("LAPILLI_GPU_BACKEND");
    const char *path = named && *named ? named : module_beside_library;
    if (access(path, F_OK) != 0) {
        snprintf(why_no_backend, sizeof why_no_backend,
                 "this build has no CUDA backend (no %.256s); build again on a machine with a GPU "
                 "and nvcc, or set LAPILLI_CUDA_ARCHITECTURES",
                 path);
        return;
    }
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    backend_entry *entry = module ? (backend_entry *)dlsym(module, BACKEND_ENTRY) : NULL;
    if (!entry)
        snprintf(why_no_backend, sizeof why_no_backend,
                 "the CUDA backend needs NVIDIA's driver and cuBLAS, and did not load: %s",
                 dlerror());
    else if (strcmp(entry()->version, LAPILLI_VERSION) != 0)
        snprintf(why_no_backend, sizeof why_no_backend,
                 "%.256s belongs to version %s, not " LAPILLI_VERSION "; install Lapilli again",
                 path, entry()->version);
    else
        gpu_backend = entry();
}

static void load_gpu_backend(void)
{
    if (forked_while_loading)
        return;
    is_loading = true;
    open_module();
    is_loading = false;
}

/* Leaves the message alone, because a default may still fall back to the CPU. */
static lapilli_status count_gpus(int *count, const char **why_none)
{
    pthread_once(&gpu_backend_loading, load_gpu_backend);
    *count = 0;
    if (forked_while_loading) {
        *why_none = FORKED_CHILD;
        return LAPILLI_FORKED;
    }
    lapilli_status status = gpu_backend ? gpu_backend->count_devices(count) : LAPILLI_NO_DEVICE;
    *why_none = gpu_backend ? gpu_backend->error() : why_no_backend;
    return status;
}

/* ---- Names ---------------------------------------------------------------------------------- */

/* The N of "cuda:N", or -1 for any other text. */
static long gpu_index(const char *name)
{
    if (strcasecmp(name, "cuda") == 0)
        return 0;
    const size_t prefix = strlen("cuda:");
    if (strncasecmp(name, "cuda:", prefix) != 0 || !isdigit((unsigned char)name[prefix]))
        return -1;
    char *end;
    long index = strtol(name + prefix, &end, 10);
    return *end ? -1 : index;
}

/* `source` says where the name came from. */
static lapilli_status find_device(const char *function, const char *source, const char *name,
                                  device *found)
{
    *found = (device){&cpu_backend, 0};
    if (name && strcasecmp(name, "cpu") == 0)
        return LAPILLI_SUCCESS;

    long index = name ? gpu_index(name) : 0;
    if (index < 0)
        return report(LAPILLI_INVALID_ARGUMENT, function,
                      "%s is \"%.64s\"; use \"cpu\", \"cuda\" or \"cuda:N\"", source, name);
    int count;
    const char *why_none;
    lapilli_status status = count_gpus(&count, &why_none);
    if (status == LAPILLI_NO_DEVICE && !name)
        return LAPILLI_SUCCESS;
    if (status == LAPILLI_NO_DEVICE)
        return report(status, function, "%s is \"%s\", but %s", source, name, why_none);
    if (status)
        return report(status, function, "%s", why_none);
    while (!name && !gpu_backend->is_supported((int)index))
        if (++index == count)
            return LAPILLI_SUCCESS;
    if (index >= count)
        return report(LAPILLI_NO_DEVICE, function, "%s is \"%.64s\", but the last GPU is cuda:%d",
                      source, name, count - 1);
    *found = (device){gpu_backend, (int)index};
    return LAPILLI_SUCCESS;
}

static const char *names_in_environment(void)
{
    const char *names = getenv("LAPILLI_DEVICE");
    return names && *names ? names : NULL;
}

lapilli_status find_devices(const char *function, const char *names, device_list *found)
{
    const char *source = names ? "device" : "$LAPILLI_DEVICE";
    names = names ? names : names_in_environment();
    *found = (device_list){1, {{&cpu_backend, 0}}};
    if (!names || !strchr(names, ','))
        return find_device(function, source, names, found->at);

    found->count = 0;
    for (const char *rest = names;; rest += 1 + strspn(rest + 1, " ")) {
        char name[32];
        const size_t length = strcspn(rest, ",");
        snprintf(name, sizeof name, "%.*s", (int)smaller((int64_t)length, sizeof name), rest);
        if (found->count == MOST_SITES || length >= sizeof name || gpu_index(name) < 0)
            return report(LAPILLI_INVALID_ARGUMENT, function,
                          "%s is \"%.128s\"; a list has up to %d GPUs, as in \"cuda:0,cuda:1\"",
                          source, names, MOST_SITES);
        lapilli_status status = find_device(function, source, name, found->at + found->count++);
        rest += length;
        if (status || !*rest)
            return status;
    }
}

lapilli_status find_all_devices(const char *function, const char *names, device_list *found)
{
    const lapilli_status status = find_devices(function, names, found);
    if (status || names || names_in_environment() || is_cpu(*found->at))
        return status;
    int count;
    const char *why_none;
    (void)count_gpus(&count, &why_none);
    for (int index = found->at->index + 1; index < count && found->count < MOST_SITES; index++)
        if (gpu_backend->is_supported(index))
            found->at[found->count++] = (device){gpu_backend, index};
    return LAPILLI_SUCCESS;
}

bool is_cpu(device d)
{
    return d.backend == &cpu_backend;
}

/* ---- Places --------------------------------------------------------------------------------- */

typedef struct driver_search {
    unsigned long long loads, loads_at_last_search;
    bool found;
} driver_search;

static int stop_at_driver(struct dl_phdr_info *library, size_t size, void *state)
{
    (void)size;
    driver_search *search = state;
    search->loads = library->dlpi_adds;
    search->found = strstr(library->dlpi_name, "libcuda.") != NULL;
    return search->found || search->loads == search->loads_at_last_search;
}

/* Every operand comes this way, so the list of libraries is searched only once it has grown. */
static bool driver_is_loaded(void)
{
    static _Atomic unsigned long long loads_without_driver;
    driver_search search = {.loads_at_last_search = loads_without_driver};
    lock_listing();
    dl_iterate_phdr(stop_at_driver, &search);
    unlock_listing();
    if (!search.found)
        loads_without_driver = search.loads;
    return search.found;
}

place locate(const void *data)
{
    if (!gpu_backend && !forked_while_loading && driver_is_loaded())
        pthread_once(&gpu_backend_loading, load_gpu_backend);
    const backend *gpu = gpu_backend;
    return (gpu ? gpu : &cpu_backend)->locate(data);
}

/* ---- Questions ------------------------------------------------------------------------------ */

const char *lapilli_version(void)
{
    return LAPILLI_VERSION;
}

lapilli_status lapilli_gpu_count(int *count)
{
    if (!count)
        return report_null(__func__, "count");
    const char *why_none;
    lapilli_status status = count_gpus(count, &why_none);
    return status ? report(status, __func__, "%s", why_none) : LAPILLI_SUCCESS;
}

lapilli_status lapilli_device_describe(const char *name, char *text, size_t size)
{
    if (!text)
        return report_null(__func__, "text");
    device_list list;
    lapilli_status status = find_devices(__func__, name, &list);
    const device *d = list.at;
    return status ? status
                  : relay(d->backend, __func__, d->backend->describe(d->index, text, size));
}
