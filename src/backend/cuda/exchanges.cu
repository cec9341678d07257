/* Exchanges of rows. A block owns some columns. It takes as many exchanges at a time as it has
 * threads, works out where each of their rows comes from in the end, and moves it just once. */
#include "kernels/typed_view.cuh"

namespace
{

constexpr int most_threads = 256, cols_at_once = 8;

template <class T>
__global__ void __launch_bounds__(most_threads)
    move_rows(exchanges pivots, bool backwards, Batch<T> batch, int blocks_each, const int32_t *veto)
{
    auto &partners = shared_memory<int[most_threads]>();
    const int member = int(blockIdx.x) / blocks_each, thread = int(threadIdx.x);
    if (is_vetoed(veto, member))
        return;
    const View<T> a = batch[member];
    const int32_t *with = pivots.with + member * pivots.batch_stride;
    const int total = int(pivots.end - pivots.first), direction = backwards ? -1 : 1;

    for (int done = 0, count; done < total; done += count) {
        count = min(int(blockDim.x), total - done);
        const int start = int(backwards ? pivots.end - 1 - done : pivots.first + done);
        const bool has_exchange = thread < count;
        int to[2] = {-1, -1};
        if (has_exchange) {
            to[0] = start + direction * thread;
            /* Each partner that is out of range becomes a row of NaN of its own, below 0. */
            const int32_t named = with[to[0]];
            to[1] = partners[thread] = named >= 1 && named <= a.rows ? named - 1 : -1 - thread;
        }
        __syncthreads();
        int from[2] = {to[0], to[1]};
#pragma unroll 8
        for (int step = count - 1; step >= 0; step--) {
            const int row = start + direction * step, partner = partners[step];
            for (int &source : from)
                source = source == row ? partner : source == partner ? row : source;
        }
        /* A partner among these very rows is moved by its own thread. */
        const bool moves[2] = {has_exchange && from[0] != to[0],
                               to[1] >= 0 && from[1] != to[1] &&
                                   unsigned((to[1] - start) * direction) >= unsigned(count)};

        for (int64_t left = blockIdx.x % blocks_each * cols_at_once; left < a.cols;
             left += blocks_each * cols_at_once) {
            T held[2][cols_at_once];
            auto each_move = [&](auto visit) {
#pragma unroll
                for (int k = 0; k < 2 * cols_at_once; k++)
                    if (const int h = k / cols_at_once, c = k % cols_at_once;
                        moves[h] && left + c < a.cols)
                        visit(held[h][c], h, left + c);
            };
            each_move([&](T &x, int h, int64_t j) {
                x = from[h] < 0 ? as<T>(Complex<float>{NAN, NAN}) : *a.at(from[h], j);
            });
            __syncthreads();
            each_move([&](T &x, int h, int64_t j) { *a.at(to[h], j) = x; });
        }
    }
}

} // namespace

lapilli_status exchange_rows(device_stream *stream, exchanges pivots, bool backwards, matrix a,
                             const int32_t *veto)
{
    const int64_t threads = smaller(round_up(pivots.end - pivots.first, 32), most_threads);
    const int64_t enough = pieces_in(4 * int64_t(stream->device->multiprocessors), a.batch);
    const int64_t blocks_each = smaller(pieces_in(a.cols, cols_at_once), enough);
    return for_type(stream, a.type, [&](auto element) {
        using T = decltype(element);
        return launch(move_rows<T>, unsigned(blocks_each * a.batch), unsigned(threads),
                      sizeof(int[most_threads]), stream->native, pivots, backwards, Batch<T>(a),
                      int(blocks_each), veto);
    });
}
