/* The driver, its devices, and their contexts. */
#include "context.cuh"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>

/* ---- The driver ----------------------------------------------------------------------------- */

static Device devices[MOST_GPUS];
static std::atomic<bool> uses_driver, forked;

bool was_forked()
{
    return forked;
}

static lapilli_status refuse_forked_child()
{
    return fail(LAPILLI_FORKED, FORKED_CHILD);
}

struct Driver {
    CUresult result;
    int version, count;
};

static Driver driver;

static void start_driver()
{
    /* Another thread may fork while this one holds the driver's locks. */
    if (forked)
        return;
    pthread_atfork(nullptr, nullptr, [] { forked = forked || uses_driver; });
    uses_driver = true;
    driver.result = cuInit(0);
    if (driver.result == CUDA_SUCCESS)
        driver.result = cuDriverGetVersion(&driver.version);
    if (driver.result == CUDA_SUCCESS)
        driver.result = cuDeviceGetCount(&driver.count);
    uses_driver = driver.result == CUDA_SUCCESS;
    /* This is how the driver answers a child whose parent used CUDA through another library. */
    if (driver.result == CUDA_ERROR_NOT_INITIALIZED)
        forked = true;
}

lapilli_status count_devices(int *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    if (forked)
        return refuse_forked_child();
    if (driver.result != CUDA_SUCCESS || driver.count == 0)
        return fail(LAPILLI_NO_DEVICE, "NVIDIA's driver finds no GPU: %s",
                    driver_error(driver.result ? driver.result : CUDA_ERROR_NO_DEVICE));
    if (driver.version / 1000 < CUDA_VERSION / 1000)
        return fail(LAPILLI_NO_DEVICE,
                    "NVIDIA's driver supports CUDA %d, and this build needs %d; update the driver",
                    driver.version / 1000, CUDA_VERSION / 1000);
    *count = int(smaller(driver.count, MOST_GPUS));
    return LAPILLI_SUCCESS;
}

/* ---- Devices -------------------------------------------------------------------------------- */

struct Card {
    CUdevice handle;
    int major, minor;
};

static lapilli_status find_card(int index, Card *card)
{
    TRY(cuDeviceGet(&card->handle, index));
    TRY(cuDeviceGetAttribute(&card->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                             card->handle));
    TRY(cuDeviceGetAttribute(&card->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                             card->handle));
    return LAPILLI_SUCCESS;
}

static bool is_too_old(Card card)
{
    return card.major * 10 + card.minor < 75;
}

bool is_supported(int index)
{
    Card card;
    return find_card(index, &card) == LAPILLI_SUCCESS && !is_too_old(card);
}

static __global__ void probe() {}

/* Hopper also runs code that was built for an older card, but that has no matrix instructions. */
static lapilli_status choose_kernels(Device *device)
{
    Card card;
    TRY(find_card(device->index, &card));
    const char *forced = getenv("LAPILLI_PORTABLE_KERNELS");
    cudaFuncAttributes built = {};
    if (card.major == 9 && !(forced && *forced && strcmp(forced, "0") != 0))
        TRY(cudaFuncGetAttributes(&built, reinterpret_cast<const void *>(probe)));
    device->kernels = built.ptxVersion >= 90 ? Kernels::matrix_units : Kernels::portable;
    return LAPILLI_SUCCESS;
}

lapilli_status describe_device(int index, char *text, size_t size)
{
    Card card;
    Device *device;
    char name[128];
    size_t memory;
    TRY(open_device(index, &device));
    TRY(find_card(index, &card));
    TRY(cuDeviceGetName(name, sizeof name, card.handle));
    TRY(cuDeviceTotalMem(&memory, card.handle));
    snprintf(text, size,
             "%s, %.1f GiB, compute capability %d.%d, %s kernels, driver for CUDA %d.%d", name,
             double(memory) / (1 << 30), card.major, card.minor,
             device->kernels == Kernels::portable ? "portable" : "Hopper", driver.version / 1000,
             driver.version % 1000 / 10);
    return LAPILLI_SUCCESS;
}

/* Scratch stays in the pool between calls, since mapping memory anew is slow. */
static lapilli_status create_scratch_pool(Device *device)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device->index;
    cudaMemPool_t pool;
    uint64_t keep_everything = UINT64_MAX;
    TRY(cudaMemPoolCreate(&pool, &properties));
    TRY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
    device->scratch = pool;
    return LAPILLI_SUCCESS;
}

lapilli_status open_device(int index, Device **opened)
{
    Device *device = *opened = &devices[index];
    if (forked)
        return refuse_forked_child();
    std::lock_guard<std::mutex> lock(device->mutex);
    if (!device->context) {
        Card card;
        TRY(find_card(index, &card));
        if (is_too_old(card))
            return fail(LAPILLI_NO_DEVICE, "cuda:%d has compute capability %d.%d; the least is 7.5",
                        index, card.major, card.minor);
        device->index = index;
        TRY(cuDeviceGetAttribute(&device->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                 card.handle));
        device->architecture = card.major * 10 + card.minor;
        CUcontext primary;
        TRY(cuDevicePrimaryCtxRetain(&primary, card.handle));
        device->context = primary;
    }
    if (device->scratch)
        return LAPILLI_SUCCESS;
    return within(device, [&] {
        TRY(choose_kernels(device));
        return create_scratch_pool(device);
    });
}

/* ---- Contexts ------------------------------------------------------------------------------- */

CUcontext primary_context(int index)
{
    return index < MOST_GPUS ? devices[index].context.load() : nullptr;
}

static lapilli_status device_of_context(CUcontext context, int *index)
{
    CUdevice handle = 0;
    TRY(cuCtxPushCurrent(context));
    CUresult found = cuCtxGetDevice(&handle);
    TRY(cuCtxPopCurrent(&context));
    *index = int(handle);
    return status_of(found, "cuCtxGetDevice");
}

lapilli_status device_of_stream(cudaStream_t native, int index, Device **device)
{
    bool is_default = !native || native == cudaStreamLegacy || native == cudaStreamPerThread;
    CUcontext context = nullptr;
    if (!is_default)
        TRY(cuStreamGetCtx(native, &context));
    else if (index < 0)
        TRY(cuCtxGetCurrent(&context));

    int found = int(larger(index, 0));
    if (context)
        TRY(device_of_context(context, &found));
    if (index >= 0 && found != index)
        return fail(LAPILLI_INVALID_ARGUMENT, "stream is on cuda:%d, but device is cuda:%d", found,
                    index);
    TRY(open_device(found, device));
    if (context && context != (*device)->context)
        return fail(LAPILLI_INVALID_ARGUMENT,
                    "stream is not in the primary context of cuda:%d; make it with the CUDA "
                    "runtime, or under cuDevicePrimaryCtxRetain (with PyCUDA, import "
                    "pycuda.autoprimaryctx in place of pycuda.autoinit)",
                    found);
    return LAPILLI_SUCCESS;
}

/* The relaxed mode lets us create handles and wait for other streams during someone's capture. */
lapilli_status enter(const Device *device, cudaStreamCaptureMode *callers_mode)
{
    if (forked)
        return refuse_forked_child();
    TRY(cuCtxPushCurrent(device->context));
    *callers_mode = cudaStreamCaptureModeRelaxed;
    cudaError_t result = cudaThreadExchangeStreamCaptureMode(callers_mode);
    CUcontext ours;
    if (result != cudaSuccess)
        TRY(cuCtxPopCurrent(&ours));
    return status_of(result, "cudaThreadExchangeStreamCaptureMode");
}

lapilli_status leave(cudaStreamCaptureMode callers_mode)
{
    cudaError_t result = cudaThreadExchangeStreamCaptureMode(&callers_mode);
    CUcontext ours;
    TRY(cuCtxPopCurrent(&ours));
    return status_of(result, "cudaThreadExchangeStreamCaptureMode");
}
