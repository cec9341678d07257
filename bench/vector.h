/* Arithmetic on vectors in host memory, for checks. Nothing here allocates. */
#ifndef BENCH_VECTOR_H
#define BENCH_VECTOR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct vector {
    double _Complex *entries;
    int64_t length;
} vector;

/* As fmax, but NaN wins. */
double worse(double a, double b);

bool is_real(vector x);

/* Some of x's own entries. */
vector part_of(vector x, int64_t first, int64_t length);

double two_norm(vector x);

/* The largest magnitude in x - y. */
double distance(vector x, vector y);

/* x - y, in x's place. */
vector minus(vector x, vector y);

/* x + y, in x's place. */
vector plus(vector x, vector y);

/* x + scale y, in x's place. */
vector plus_multiple(vector x, double scale, vector y);

/* diag(d) x, in x's place. */
vector times_diagonal(vector d, vector x);

/* The real part of x^H y. */
double real_dot(vector x, vector y);

#endif
