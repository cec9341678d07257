#include "spectrum/scaling.h"

#include "norm/norm.h"

exponents carve_exponents(lane q, matrix a, bool by_column)
{
    const size_t bytes = (size_t)(a.batch * (by_column ? a.cols : 1)) * sizeof(int32_t);
    const exponents zeros = {carve(q, bytes), by_column};
    if (bytes)
        ENQUEUE(q, clear, zeros.of, bytes);
    return zeros;
}

void normalize(lane q, matrix a, exponents removed, int32_t *info)
{
    if (is_empty(a))
        return;
    const size_t mark = scratch_mark(q);
    const int64_t each = removed.by_column ? a.cols : 1;
    double *largest = carve(q, (size_t)(a.batch * each) * sizeof(double));
    if (removed.by_column)
        norms_of_columns(q, LARGEST_MAGNITUDE, whole_matrix(), a,
                         lapilli_batch(lapilli_matrix_of(largest, 1, each, 1), a.batch, each));
    else
        triangular_norm(q, LAPILLI_MAX_NORM, LAPILLI_FULL, LAPILLI_NON_UNIT, a, largest);
    ENQUEUE(q, normalize, a, largest, removed, info);
    release_scratch(q, mark);
}

void scale(lane q, matrix a, exponents up, const int32_t *down)
{
    if (!is_empty(a))
        ENQUEUE(q, scale, a, up, down);
}
