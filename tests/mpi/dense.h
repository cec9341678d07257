/* Whole matrices, the same on every rank of a grid, and the plain loops that check results. */
#ifndef LAPILLI_TEST_MPI_DENSE_H
#define LAPILLI_TEST_MPI_DENSE_H

#include <complex.h>
#include <lapilli.h>
#include <stdbool.h>

/* The entries are exact in `type`. They last until `forget_matrices`. */
typedef struct dense {
    double complex *entries;
    int64_t rows, cols;
    lapilli_type type;
} dense;

#define AT(a, i, j) ((a).entries[(i) + (j) * (a).rows])

#define FOR_EACH_ENTRY(a, i, j)                                                                    \
    for (int64_t j = 0; (j) < (a).cols; (j)++)                                                     \
        for (int64_t i = 0; (i) < (a).rows; (i)++)

static inline bool is_real(lapilli_type type)
{
    return type == LAPILLI_FLOAT || type == LAPILLI_DOUBLE;
}

void forget_matrices(void);

/* All ranks draw the same sequence. */
void set_seed(uint64_t seed);
int64_t draw_below(int64_t end);

#define DRAW(...)                                                                                  \
    ((const int64_t[]){__VA_ARGS__})[draw_below(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))]

typedef enum scaling { BALANCED, GRADED, NEAR_UNDERFLOW, NEAR_OVERFLOW, SCALINGS } scaling;

dense filled(lapilli_type type, int64_t rows, int64_t cols, double value);
dense general(lapilli_type type, int64_t rows, int64_t cols, scaling how);
dense positive_definite(lapilli_type type, int64_t n, scaling how);

dense operated(lapilli_op op, dense a);

/* The entries outside the triangle become `other`. */
dense triangle_of(lapilli_uplo uplo, dense a, double other);

/* alpha A B + beta C, where zero scalars act as in gemm. */
dense multiply_add(double complex alpha, dense a, dense b, double complex beta, dense c);

double one_norm(dense a);
bool are_identical(dense a, dense b);

/* |A B - C| / (n scale epsilon), which LAPACK's tests want below 30. */
double residual_ratio(dense a, dense b, dense c, double scale);

#endif
