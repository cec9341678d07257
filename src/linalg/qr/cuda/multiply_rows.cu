/* The step of a block reflection that brings in tau. */
#include "device/cuda/primitives/entry_grid.cuh"
#include "linalg/qr/operations.h"

namespace
{

template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    multiply_by_tau(EntryGrid grid, Batch<T> tau, Batch<T> w)
{
    change_entries(grid, w, [&](const Share &share, int64_t, T x) {
        return tau[share.member].load(share.row, 0) * x;
    });
}

lapilli_status multiply_rows(device_stream *stream, matrix tau, matrix w)
{
    return for_type(stream, w.type, [&](auto element) {
        using T = decltype(element);
        return launch_entry_grid(multiply_by_tau<T>, stream, EntryGrid(whole_matrix(), w),
                                 Batch<T>(tau), Batch<T>(w));
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(cuda_backend.qr).multiply_rows = multiply_rows;
}
