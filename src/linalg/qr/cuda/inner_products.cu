/* The last step of inner products that are summed in pieces. */
#include "device/cuda/primitives/segments.cuh"
#include "linalg/qr/operations.h"

namespace
{

/* A segment for each entry of C. Its terms are the pieces, and then one for each row of X. */
template <class T>
__global__ void __launch_bounds__(Segments::threads)
    add_entries(Segments segments, Batch<T> pieces, Batch<T> x, Batch<T> v, Batch<T> c,
                const int32_t *veto)
{
    if (is_vetoed(veto, 0))
        return;
    segments.for_each_vector([&](int64_t entry, bool exists) {
        const int i = int(entry) % c.rows, j = int(entry) / c.rows;
        auto term = [&](int64_t k) {
            const int64_t row = k - pieces.count;
            return row < 0 ? *pieces[k].at(i, j) : conjugate(x[0].load(row, i)) * v[0].load(row, j);
        };
        T sum = {};
        segments.for_each_entry(0, exists ? pieces.count + x.rows : 0, term,
                                [&](int64_t, T found) { sum = sum + found; });
        sum = segments.reduce(sum, [](T a, T b) { return a + b; });
        if (exists && segments.rank() == 0)
            c[0].store(i, j, sum);
    });
}

lapilli_status add_pieces(device_stream *stream, matrix pieces, matrix x, matrix v, matrix c,
                          const int32_t *veto)
{
    return for_type(stream, c.type, [&](auto element) {
        using T = decltype(element);
        const Segments segments(c.rows * c.cols, pieces.batch + x.rows, 16);
        return launch_segments<T>(add_entries<T>, stream, segments, Batch<T>(pieces), Batch<T>(x),
                                  Batch<T>(v), Batch<T>(c), veto);
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.qr).gpu);
    gpu.add_pieces = add_pieces;
}
