/* The entries of host arrays of any type, as double complex numbers. */
#ifndef BENCH_ENTRIES_H
#define BENCH_ENTRIES_H

#include <complex.h>
#include <lapilli.h>

static inline void store(lapilli_type type, void *array, int64_t i, double complex value)
{
    if (type == LAPILLI_FLOAT)
        ((float *)array)[i] = (float)creal(value);
    else if (type == LAPILLI_DOUBLE)
        ((double *)array)[i] = creal(value);
    else if (type == LAPILLI_COMPLEX_FLOAT)
        ((float complex *)array)[i] = (float complex)value;
    else
        ((double complex *)array)[i] = value;
}

static inline double complex load(lapilli_type type, const void *array, int64_t i)
{
    if (type == LAPILLI_FLOAT)
        return ((const float *)array)[i];
    if (type == LAPILLI_DOUBLE)
        return ((const double *)array)[i];
    if (type == LAPILLI_COMPLEX_FLOAT)
        return ((const float complex *)array)[i];
    return ((const double complex *)array)[i];
}

static inline double complex entry_at(lapilli_matrix a, int64_t row, int64_t col)
{
    return load(a.type, a.data, row * a.row_stride + col * a.col_stride);
}

#endif
