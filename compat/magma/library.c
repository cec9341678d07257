/* What needs no device: the count of users, the version, the clock and the names of errors. */
#include <magma_v2.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int users;

magma_int_t magma_init(void)
{
    users++;
    return MAGMA_SUCCESS;
}

magma_int_t magma_finalize(void)
{
    for (int seen = users; seen > 0;)
        if (atomic_compare_exchange_weak(&users, &seen, seen - 1))
            return MAGMA_SUCCESS;
    return MAGMA_ERR_NOT_INITIALIZED;
}

void magma_version(magma_int_t *major, magma_int_t *minor, magma_int_t *micro)
{
    if (major)
        *major = MAGMA_VERSION_MAJOR;
    if (minor)
        *minor = MAGMA_VERSION_MINOR;
    if (micro)
        *micro = MAGMA_VERSION_MICRO;
}

real_Double_t magma_wtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *magma_strerror(magma_int_t error)
{
    if (error > 0)
        return "the matrix is singular or not positive definite, or an iteration did not converge";
    if (error < 0 && error > MAGMA_ERR)
        return "an argument is invalid";
    switch (error) {
    case MAGMA_SUCCESS:
        return "success";
    case MAGMA_ERR:
    case MAGMA_ERR_NAN:
        return "the matrix holds NaN or Inf, or a result overflowed";
    case MAGMA_ERR_NOT_INITIALIZED:
        return "the process was forked after CUDA was used, or magma_finalize had no magma_init";
    case MAGMA_ERR_NOT_SUPPORTED:
        return "there is no usable GPU, or the call is not possible here";
    case MAGMA_ERR_ILLEGAL_VALUE:
        return "an argument or an environment variable has an invalid value";
    case MAGMA_ERR_HOST_ALLOC:
        return "the host is out of memory";
    case MAGMA_ERR_DEVICE_ALLOC:
        return "the device is out of memory";
    case MAGMA_ERR_INVALID_PTR:
        return "the pointer is not of this kind of memory, or is already free";
    case MAGMA_ERR_UNKNOWN:
        return "CUDA or cuBLAS failed";
    default:
        return "not an error that this library gives";
    }
}
