/* How to call OpenBLAS's Fortran, which takes everything by address. */
#ifndef BENCH_FORTRAN_H
#define BENCH_FORTRAN_H

#include "openblas.h"
#include "peer.h"

#define INT(value) (&(const int){(int)(value)})
#define LETTER(value) (&(const char){(char)(value)})
#define MATRIX(a) (a).data, INT(leading_dimension(a))
#define JOB(p) LETTER((p)->values_only ? 'N' : 'V')

#define CALL(type, real_name, complex_name, ...)                                                   \
    OPENBLAS_FOR(type, real_name, complex_name)(__VA_ARGS__)
#define REAL_CALL(type, name, ...)                                                                 \
    (is_single(type) ? OPENBLAS(s##name) : OPENBLAS(d##name))(__VA_ARGS__)
#define COMPLEX_CALL(type, name, ...)                                                              \
    (is_single(type) ? OPENBLAS(c##name) : OPENBLAS(z##name))(__VA_ARGS__)

/* The answer to a query for the size of a workspace. A float may have rounded it down. */
static inline double elements_wanted(lapilli_type type, const void *answer)
{
    return is_single(type) ? 1.000001 * *(const float *)answer : *(const double *)answer;
}

#endif
