#include "support.h"

#include <float.h>
#include <math.h>

bool is_cpu(void)
{
    const char *device = getenv("LAPILLI_DEVICE");
    int count;
    return (device && strcmp(device, "cpu") == 0) || lapilli_gpu_count(&count);
}

bool is_simulated(void)
{
    return !is_cpu() && getenv("LAPILLI_GPU_BACKEND");
}

int device_count(void)
{
    magma_device_t devices[MagmaMaxGPUs];
    int count;
    magma_getdevices(devices, MagmaMaxGPUs, &count);
    return count;
}

double *on_device(size_t count)
{
    double *data;
    assert_int_equal(magma_dmalloc(&data, count), MAGMA_SUCCESS);
    return data;
}

double *pinned(size_t count)
{
    double *data;
    assert_int_equal(magma_dmalloc_pinned(&data, count), MAGMA_SUCCESS);
    return data;
}

void fill_randomly(double *a, size_t count, unsigned seed)
{
    unsigned short state[3] = {1, 2, (unsigned short)seed};
    for (size_t k = 0; k < count; k++)
        a[k] = 2 * erand48(state) - 1;
}

void fill_definite(double *a, int n, unsigned seed)
{
    fill_randomly(a, (size_t)n * n, seed);
    for (size_t j = 0; j < (size_t)n; j++) {
        a[j + j * n] += 4 * sqrt(n);
        for (size_t i = 0; i < j; i++)
            a[i + j * n] = a[j + i * n];
    }
}

void multiply(magma_uplo_t part, magma_trans_t trans, magma_diag_t diag, int n, const double *a,
              const double *x, double *y)
{
    memset(y, 0, n * sizeof *y);
    for (int j = 0; j < n; j++)
        for (int i = part == MagmaLower ? j : 0; i < (part == MagmaUpper ? j + 1 : n); i++) {
            const double entry = i == j && diag == MagmaUnit ? 1 : a[i + (size_t)j * n];
            if (trans == MagmaNoTrans)
                y[i] += entry * x[j];
            else
                y[j] += entry * x[i];
        }
}

void assert_near(int n, const double *x, const double *y)
{
    double largest = 0;
    for (int i = 0; i < n; i++)
        largest = fmax(largest, fabs(y[i]));
    assert_true(largest > 0 && isfinite(largest));
    for (int i = 0; i < n; i++)
        if (!(fabs(x[i] - y[i]) <= 30 * n * DBL_EPSILON * largest))
            fail_msg("entry %d is %.17g, and should be %.17g", i, x[i], y[i]);
}
