/* The header serves C++: types follow from pointers, and std::complex passes as a scalar. */
#include <lapilli.h>

#include <cstdio>

static_assert(lapilli_type_of(static_cast<float *>(nullptr)) == LAPILLI_FLOAT);
static_assert(lapilli_type_of(static_cast<const double *>(nullptr)) == LAPILLI_DOUBLE);
static_assert(lapilli_type_of(static_cast<std::complex<float> *>(nullptr)) ==
              LAPILLI_COMPLEX_FLOAT);

/* Programs pass these by value, so their sizes can never change. */
static_assert(sizeof(lapilli_matrix) == 88 && sizeof(lapilli_range) == 32);
static_assert(sizeof(lapilli_grid) == 72 && sizeof(lapilli_argument) == 24);

int main()
{
    using number = std::complex<double>;
    const number a(1, 2), b(3, -1), alpha(2, 5), beta(-1, 3), start(4, 7);
    number c = start;
    lapilli_queue *queue;
    if (lapilli_queue_create(&queue, "cpu") ||
        lapilli_gemm(queue, alpha, lapilli_matrix_of(&a, 1, 1, 1),
                     lapilli_row_major_of(&b, 1, 1, 1), beta, lapilli_matrix_of(&c, 1, 1, 1)) ||
        lapilli_queue_destroy(queue)) {
        std::puts(lapilli_last_error());
        return 1;
    }
    return c != alpha * a * b + beta * start;
}
