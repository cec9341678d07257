/* Householder QR of a narrow panel, in one launch and with one round for each column. The round
 * sums the products of that column with itself and with all that follow, from which come both the
 * reflector and its effect on them.
 *
 * Each column is first scaled to about 1 by a power of two, which changes no reflector and keeps
 * those sums in range. */
#include "device/cuda/primitives/reflector.cuh"
#include "device/cuda/primitives/registers.cuh"
#include "linalg/panel/cuda/panel_tile.cuh"
#include "linalg/qr/operations.h"

namespace
{

template <class S> struct Sums {
    FlaggedWord<typename S::T> sums[S::width], diagonal_row[S::width];
};

template <class S> struct QrMemory {
    using T = typename S::T;
    Sums<S> mailboxes[2];
    alignas(16) T row[panel_tile_warps][S::cols];
    T column[S::rows][warp_size];
    Reflector<T> reflector;
    RealOf<T> scales[S::width], inverse_scales[S::width];
};

/* A lane's column in the functions below, where each has one. */
template <class S> INLINE int own_col()
{
    return lane_index() % S::cols;
}

template <class S> INLINE int own_slot()
{
    return warp_index() * S::cols + own_col<S>();
}

/* Combines each column's values over the block, and posts them. */
template <class S, class T, class Combine>
INLINE void post_sums(const BlockGroup<Sums<S>> &group, T (&x)[S::cols], Combine combine)
{
    const T sum = columns_among_lanes(x, combine);
    if (lane_index() < S::cols)
        group.mailbox().sums[own_slot<S>()].post(sum, group.round);
    group.deliver();
}

/* All blocks combine in one order, so they agree to the last bit. */
template <class S, class Combine>
INLINE typename S::T collect_sums(const BlockGroup<Sums<S>> &group, const S &tile, Combine combine)
{
    using T = typename S::T;
    constexpr int at_once = 4, peers = warp_size / S::cols;
    const int peer = lane_index() / S::cols;
    const bool in_use = tile.is_in_use(own_col<S>());
    T sum = {};
    for (int first = 0; first < group.size; first += at_once * peers) {
        T parts[at_once] = {};
        await_words([&] {
            uint32_t wrong = 0;
#pragma unroll
            for (int k = 0; k < at_once; k++)
                if (const int rank = first + peer + k * peers; in_use && rank < group.size)
                    wrong |= group.mailbox_of(rank).sums[own_slot<S>()].peek(parts[k], group.round);
            return wrong;
        });
        sum = combine(sum, combine(combine(parts[0], parts[1]), combine(parts[2], parts[3])));
    }
    return among_peers<S::cols>(sum, combine);
}

template <class S>
INLINE void scale_columns(BlockGroup<Sums<S>> &group, S &tile, QrMemory<S> &shared)
{
    using T = typename S::T;
    using Real = RealOf<T>;
    auto larger = [](T x, T y) { return larger_part(x, y); };
    T largest[S::cols] = {};
    tile.read([&] {
        tile.each_col([&](int c) {
            S::each_row([&](int r) { largest[c] = larger_part(tile.at[c][r], largest[c]); });
        });
    });
    group.round++;
    post_sums(group, largest, larger);
    const Real size = power_of_two_near(real_part(collect_sums(group, tile, larger)));
    if (lane_index() < S::cols) {
        shared.scales[tile.col(lane_index())] = 1 / size;
        shared.inverse_scales[tile.col(lane_index())] = size;
    }
    __syncwarp();
    tile.update([&] {
        tile.each_col([&](int c) {
            S::each_row([&](int r) { tile.at[c][r] = tile.at[c][r] * shared.scales[tile.col(c)]; });
        });
    });
}

template <class S>
__global__ void __launch_bounds__(panel_tile_threads, 1)
    qr_panel(BlockGroups groups, Batch<typename S::T> panels, Batch<typename S::T> taus,
             const int32_t *veto)
{
    using T = typename S::T;
    if (is_vetoed(veto, groups.member()))
        return;
    auto &shared = shared_memory_at_hand<QrMemory<S>>();
    S tile(panels, groups);
    BlockGroup<Sums<S>> group(groups, shared.mailboxes);
    scale_columns(group, tile, shared);

    auto plus = [](T x, T y) { return x + y; };
    auto &row = shared.row[tile.warp];
    int &j = tile.finished;
    T x[S::rows];
    auto share_below_diagonal = [&] {
        tile.share_current(x, shared.column);
        S::each_row([&](int r) {
            if (warp_size * r < S::width)
                x[r] = either(tile.row(r) > j, x[r], T{});
        });
    };

#pragma unroll 1
    for (bool lifted = false; j < panels.cols;) {
        group.round++;
        T products[S::cols] = {};
        tile.read([&] {
            share_below_diagonal();
            if (tile.top == 0)
                tile.template copy_row<(S::width + warp_size - 1) / warp_size>(row, j);
            tile.each_col([&](int c) {
                S::each_row([&](int r) {
                    products[c] = add_product(products[c], conjugate(x[r]), tile.at[c][r]);
                });
            });
            if (tile.has_current() && is_zero(products[0]))
                S::each_row(
                    [&](int r) { products[0] = products[0] + as<T>(nonzero_square(x[r])); });
        });
        __syncwarp();
        if (group.rank == 0 && lane_index() < S::cols)
            group.mailbox().diagonal_row[own_slot<S>()].post(row[lane_index()], group.round);
        post_sums(group, products, plus);
        T on_diagonal_row;
        auto peek_at_row = [&] {
            return group.mailbox_of(0).diagonal_row[own_slot<S>()].peek(on_diagonal_row,
                                                                        group.round);
        };
        const uint32_t wrong = peek_at_row();
        const T product = collect_sums(group, tile, plus);
        if (lanes_where(wrong))
            await_words(peek_at_row);
        if (tile.has_current() && lane_index() == 0)
            shared.reflector = Reflector<T>::of(on_diagonal_row, real_part(product));
        __syncthreads();

        const Reflector<T> h = shared.reflector;
        if (h.too_small && !lifted) {
            tile.update([&] {
                S::each_row([&](int r) {
                    if (tile.has_current() && tile.row(r) >= j)
                        tile.at[0][r] = tile.at[0][r] * h.lift;
                });
            });
            lifted = true;
            continue;
        }

        /* A -= v (conj(tau) v^H A) */
        if (lane_index() < S::cols)
            row[lane_index()] =
                conjugate(h.tau) * add_product(on_diagonal_row, conjugate(h.v_scale), product);
        __syncwarp();
        tile.update([&] {
            if (S::reloads)
                share_below_diagonal();
            T v[S::rows];
            S::each_row([&](int r) {
                v[r] = either(warp_size * r < S::width && tile.row(r) == j, as<T>(1),
                              x[r] * h.v_scale);
            });
            const T beta = as<T>(lifted ? h.beta * (1 / h.lift) : h.beta);
            tile.subtract_and_finish(
                v, row,
                [&](int r) {
                    const T in_r =
                        either(tile.row(r) == j, beta, tile.at[0][r]) * shared.inverse_scales[j];
                    return either(warp_size * r < S::width && tile.row(r) <= j, in_r, v[r]);
                },
                [] {});
        });
        if (group.rank == 0 && tile.has_current() && lane_index() == 0)
            taus[group.member].store(j, 0, h.tau);
        lifted = false;
        j++;
    }
    group.finish();
}

lapilli_status geqrf(device_stream *stream, matrix a, matrix tau, const int32_t *veto,
                     panel_work work)
{
    return with_panel_tile(stream, a, work, [&](auto type, BlockGroups groups) {
        using S = typename decltype(type)::PanelTile;
        using Operand = Batch<typename S::T>;
        static_assert(sizeof(Sums<S>) <= mailbox_bytes);
        return launch_block_groups(qr_panel<S>, groups, a.batch, panel_tile_threads,
                                   sizeof(QrMemory<S>), stream->native, Operand(a), Operand(tau),
                                   veto);
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.qr);
    table.geqrf = geqrf;
}
