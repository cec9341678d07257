#include "linalg/spectral/ordering.h"

#include "linalg/blas/blas.h"
#include "linalg/blas/small_batch.h"
#include "linalg/elementwise/out_of_core.h"
#include "linalg/norm/norm.h"
#include "linalg/spectral/tuning.h"

static pivot_range pivots_of(ordering o, int32_t *pivots)
{
    return (pivot_range){pivots, o.order, 0, o.order};
}

static const double *sizes_of_columns(stream_context q, matrix a)
{
    double *sizes = carve(q, (size_t)(a.batch * a.cols) * sizeof(double));
    norms_of_columns(q, LARGEST_PART, whole_matrix(), a,
                     lapilli_batch(lapilli_matrix_of(sizes, 1, a.cols, 1), a.batch, a.cols));
    return sizes;
}

static ordering carve_ordering(stream_context q, matrix a, bool hermitian)
{
    const size_t one_each = (size_t)a.batch * sizeof(int32_t);
    ordering o = {.order = a.cols, .hermitian = hermitian};
    o.may_take_jacobi = a.cols <= spectral_tuning_for(q).lone_leaf;
    o.spread = carve(q, one_each);
    o.is_even = carve(q, one_each);
    o.columns = carve(q, one_each * (size_t)a.cols);
    o.rows = hermitian ? o.columns : carve(q, one_each * (size_t)a.cols);
    return o;
}

ordering normalize_and_sort(stream_context q, matrix a, bool hermitian, exponents removed,
                            int32_t *info)
{
    ordering o = carve_ordering(q, a, hermitian);
    const size_t mark = scratch_mark(q);
    o.largest = carve(q, (size_t)a.batch * sizeof(double));
    o.column_sizes = sizes_of_columns(q, a);
    o.row_sizes = hermitian ? o.column_sizes : sizes_of_columns(q, transposed(a));
    void *work = borrow(q, q.call->backend->spectral->order_work_bytes(a));
    ENQUEUE(q, spectral->find_order, a, o, work);
    ENQUEUE(q, spectral->normalize, a, o.largest, removed, info);
    release_scratch(q, mark);

    swap_rows(unless(o.is_even, q), pivots_of(o, o.rows), a);
    swap_rows(unless(o.is_even, q), pivots_of(o, o.columns), transposed(a));
    return o;
}

ordering copy_sorted(stream_context q, matrix given, bool hermitian, matrix a, int32_t *removed,
                     int32_t *info)
{
    if (on_gpu(q) && (int64_t)q.call->backend->spectral->gpu->sorting_bytes(a) <=
                         batch_tuning_for(q).shared_bytes) {
        const ordering o = carve_ordering(q, a, hermitian);
        ENQUEUE(q, spectral->gpu->copy_sorted, given, a, o, removed, info);
        return o;
    }
    ENQUEUE(q, clear, removed, (size_t)a.batch * sizeof *removed);
    if (hermitian)
        copy_hermitian(q, given, a);
    else
        copy(q, whole_matrix(), given, a);
    return normalize_and_sort(q, a, hermitian, (exponents){.of = removed}, info);
}

void unsort(stream_context q, ordering o, int32_t *pivots, matrix vectors)
{
    swap_rows_back(unless(o.is_even, q), pivots_of(o, pivots), vectors);
}
