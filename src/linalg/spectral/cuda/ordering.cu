/* The order of a member in global memory. A small one has one thread group for all steps, in one
 * launch. A large one has a launch for each, so that those which pass over its rows can have many.
 */
#include "linalg/spectral/cuda/ordering.cuh"

namespace
{

template <class T, bool hermitian>
__global__ void __launch_bounds__(largest_thread_group, 3)
    order_members(ThreadGroups groups, OrderPlan plan, OrderArrays all, Batch<T> a)
{
    ThreadGroup group(groups);
    group.for_each_job([&](int64_t job, bool exists) {
        const int64_t k = job / plan.groups_each, m = a.rows, n = a.cols;
        const OrderArrays own = {all.row_sizes + k * m, all.column_sizes + k * n,
                                 all.row_keys + k * m, all.column_keys + k * n,
                                 all.nodes + k * (n + 1)};
        Sorter<T, hermitian>(group, plan, a[k], own, k, int(job % plan.groups_each))
            .take_steps(exists);
    });
}

size_t order_work_bytes(matrix a)
{
    return a.batch * order_bytes_each(a);
}

lapilli_status find_order(device_stream *stream, matrix a, ordering result, void *work)
{
    auto *row_keys = static_cast<sort_key *>(work), *column_keys = row_keys + a.batch * a.rows;
    const OrderArrays arrays = {result.row_sizes, result.column_sizes, row_keys, column_keys,
                                reinterpret_cast<column_node *>(column_keys + a.batch * a.cols)};
    const int64_t filling = pieces_in(8 * int64_t(stream->device->multiprocessors), a.batch);
    const int for_rows = int(smaller(pieces_in(a.rows, largest_thread_group), filling));
    const int at_once = for_rows == 1 ? STEPS : 1;
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        const auto kernel = result.hermitian ? order_members<T, true> : order_members<T, false>;
        for (int step = 0; step < STEPS; step += at_once) {
            const int each =
                step == JUDGE || step == GATHER_BLOCKS || step == SELECT ? 1 : for_rows;
            const ThreadGroups groups(smaller(a.rows, largest_thread_group), a.batch * each,
                                      largest_thread_group);
            TRY(launch_thread_groups(kernel, stream, groups, sizeof(OrderReductions),
                                     OrderPlan(a, result, step, step + at_once, each), arrays,
                                     Batch<T>(a)));
        }
        return LAPILLI_SUCCESS;
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.spectral);
    table.order_work_bytes = order_work_bytes;
    table.find_order = find_order;
}
