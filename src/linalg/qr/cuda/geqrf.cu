/* Householder QR of a narrow panel, in one launch and with one round for each column. The round
 * sums the products of that column with itself and with all that follow, from which come both the
 * reflector and its effect on them.
 *
 * Each column is first scaled to about 1 by a power of two, which changes no reflector and keeps
 * those sums in range. */
#include "device/cuda/primitives/group_reflector.cuh"
#include "linalg/panel/cuda/panel_tile.cuh"
#include "linalg/qr/operations.h"

namespace
{

template <class S> struct Sums {
    FlaggedWord<typename S::T> sums[S::width], diagonal_row[S::width];
};

/* So many threads share the reading of a column's sums. */
template <class S> constexpr int readers = panel_tile_threads / S::width;

template <class S> struct QrMemory {
    using T = typename S::T;
    Sums<S> mailboxes[2];
    /* Two sets of each serve in turn, so one barrier does for a round. */
    T parts[2][readers<S>][S::width];
    T columns[2][2][S::height]; /* the current one and the next */
    /* A warp's part of a row, and the entry in the next column. */
    struct alignas(16) {
        T own[S::cols], of_next;
    } rows[panel_tile_warps];
    T taus[S::width];
    RealOf<T> scales[S::width], inverse_scales[S::width];
};

/* Where the sums of a warp's column number c lie. */
template <class S> INLINE int slot_of(int warp, int c)
{
    return warp % panel_tile_warps * S::cols + c;
}

struct Plus {
    template <class T> INLINE T operator()(T x, T y) const { return x + y; }
};

template <int count, class T, class Combine> INLINE T combine_all(const T *x, Combine combine)
{
    if constexpr (count == 1)
        return *x;
    else
        return combine(combine_all<count / 2>(x, combine),
                       combine_all<count / 2>(x + count / 2, combine));
}

/* Combines each column's values over the block, and posts them. */
template <class S, class T, class Combine>
INLINE void post_sums(const BlockGroup<Sums<S>> &group, T (&x)[S::cols], Combine combine)
{
    const T sum = columns_among_lanes(x, combine);
    if (lane_index() < S::cols)
        group.mailbox().sums[slot_of<S>(warp_index(), lane_index())].post(sum, group.round);
    group.deliver();
}

/* A reader's part of a sum, `at_once` blocks in a look. A load under a condition would be waited
 * for before the next one starts, so a reader with no block left repeats the last. */
template <int at_once, class S, class Combine, class Peek>
INLINE typename S::T read_part(const BlockGroup<Sums<S>> &group, int reader, int slot,
                               Combine combine, Peek peek_too)
{
    using T = typename S::T;
    if constexpr (at_once < (sizeof(T) == 16 ? 4 : 8))
        if (group.size > at_once * readers<S>)
            return read_part<2 * at_once>(group, reader, slot, combine, peek_too);
    T part = {};
#pragma unroll 1
    for (int first = 0; first < group.size; first += at_once * readers<S>) {
        auto rank = [&](int k) { return first + k * readers<S> + reader; };
        T terms[at_once];
        await_words([&] {
            uint32_t wrong = peek_too();
#pragma unroll
            for (int k = 0; k < at_once; k++)
                wrong |= group.mailbox_of(min(rank(k), group.size - 1))
                             .sums[slot]
                             .peek(terms[k], group.round);
            return wrong;
        });
#pragma unroll
        for (int k = 0; k < at_once; k++)
            terms[k] = either(rank(k) < group.size, terms[k], T{});
        part = combine(part, combine_all<at_once>(terms, combine));
    }
    return part;
}

/* The group's sum in the slot that is `wanted`. All blocks combine in one order, so they agree to
 * the last bit. It also waits until peek_too() gives 0, and contains a barrier. */
template <class S, class Combine, class Peek>
INLINE typename S::T collect_sums(const BlockGroup<Sums<S>> &group, const S &tile,
                                  QrMemory<S> &shared, int wanted, Combine combine, Peek peek_too)
{
    auto &parts = shared.parts[group.round % 2];
    const int reader = threadIdx.x / S::width, slot = threadIdx.x % S::width, c = slot % S::cols;
    parts[reader][slot] =
        read_part<2>(group, reader, tile.is_in_use(c) ? slot : slot - c, combine, peek_too);
    __syncthreads();
    typename S::T terms[readers<S>];
#pragma unroll
    for (int k = 0; k < readers<S>; k++)
        terms[k] = parts[k][wanted];
    return combine_all<readers<S>>(terms, combine);
}

/* The upper 32 bits of the larger part of x. They hold its exponent, and are quicker to compare. */
template <class T> INLINE uint32_t exponent_bits(T x)
{
    constexpr int count = sizeof(T) / 4, each = sizeof(RealOf<T>) / 4;
    uint32_t words[count];
    memcpy(words, &x, sizeof x);
    return max(words[each - 1] & INT32_MAX, words[count - 1] & INT32_MAX);
}

template <class Real> INLINE Real with_exponent_bits(uint32_t bits)
{
    const uint32_t words[] = {in_single<Real> ? bits : 0, bits};
    Real x;
    memcpy(&x, words, sizeof x);
    return x;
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
            uint32_t bits = 0;
            S::each_row([&](int r) { bits = max(bits, exponent_bits(tile.at[c][r])); });
            largest[c] = larger_part(as<T>(with_exponent_bits<Real>(bits)), largest[c]);
        });
    });
    group.round++;
    post_sums(group, largest, larger);
    const int slot = slot_of<S>(tile.warp, lane_index() % S::cols);
    const T of_group = collect_sums(group, tile, shared, slot, larger, [] { return 0u; });
    const Real size = power_of_two_near(real_part(of_group));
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

/* The steps for column j. While its sums travel, two warps hand round that column and the next.
 * Every warp then reflects the next for itself, and so goes on to its products without waiting. */
template <class S> class PanelQr
{
    using T = typename S::T;
    using H = Reflector<T>;
    enum { CURRENT, NEXT };
    /* A lane stands for the warp's column with its number, and two more for the next column and
     * the current one. */
    static constexpr int next_lane = S::cols, current_lane = S::cols + 1;

    BlockGroup<Sums<S>> &group;
    S &tile;
    QrMemory<S> &shared;
    const int &j = tile.finished;
    const int lane = lane_index();
    T x[S::rows]; /* the current column */

public:
    INLINE PanelQr(BlockGroup<Sums<S>> &group, S &tile, QrMemory<S> &shared)
        : group(group), tile(tile), shared(shared)
    {
    }

    /* Starts a round, and posts x^H A below row j, and that row. `reflect` has left x, unless the
     * column is the first or has been lifted since. */
    INLINE void post_products(bool has_x)
    {
        auto &row = shared.rows[tile.warp].own;
        T products[S::cols] = {};
        group.round++;
        tile.read([&] {
            if (S::reloads || !has_x)
                fetch_current();
            clear_to_diagonal();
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
        if (group.rank == 0 && lane < S::cols)
            group.mailbox().diagonal_row[slot_of<S>(tile.warp, lane)].post(row[lane], group.round);
        post_sums(group, products, Plus());
        if (!S::reloads && has_x)
            hand_round();
    }

    /* Ends the round with the reflector, and leaves conj(tau) v^H A in the warp's row. */
    INLINE H find_reflector()
    {
        const int slot =
            lane < S::cols ? slot_of<S>(tile.warp, lane) : slot_of<S>(j + (lane == next_lane), 0);
        T in_row;
        const T product = collect_sums(group, tile, shared, slot, Plus(), [&] {
            return group.mailbox_of(0).diagonal_row[slot].peek(in_row, group.round);
        });

        const T alpha = from_lane(in_row, current_lane);
        const RealOf<T> squares_below = from_lane(real_part(product), current_lane);
        H h = reflector_in_range(alpha, squares_below);
        h.too_small = squared_magnitude(alpha) + squares_below < H::least_square;
        auto &y = shared.rows[tile.warp];
        if (lane <= next_lane)
            (lane < S::cols ? y.own[lane] : y.of_next) =
                conjugate(h.tau) * add_product(in_row, conjugate(h.v_scale), product);
        __syncwarp();
        return h;
    }

    INLINE void lift_column()
    {
        tile.update([&] {
            S::each_row([&](int r) {
                if (tile.has_current() && is_below(r, j - 1))
                    tile.at[0][r] = tile.at[0][r] * H::lift;
            });
        });
    }

    /* A -= v (conj(tau) v^H A), and x becomes the next column. */
    INLINE void reflect(const H &h)
    {
        const auto &y = shared.rows[tile.warp];
        tile.read([&] {
            if (S::reloads) {
                fetch_current();
                clear_to_diagonal();
            }
            T v[S::rows];
            S::each_row([&](int r) {
                v[r] = either(is_below(r, j - 1) && !is_below(r, j), as<T>(1), x[r] * h.v_scale);
            });
            /* The next column loads during the update, if the registers have room. */
            constexpr bool has_room = sizeof x <= 128;
            if (has_room)
                take(NEXT);
            tile.subtract_and_finish(v, y.own);
            if (!has_room)
                take(NEXT);
            S::each_row([&](int r) { x[r] = add_product(x[r], v[r], -y.of_next); });
            store_column(h);
        });
        __syncwarp();
    }

private:
    /* For an i in the top square. */
    INLINE bool is_below(int r, int i) const
    {
        return warp_size * r >= S::width || tile.row(r) > i;
    }

    INLINE auto &handed() const { return shared.columns[group.round % 2]; }

    INLINE void hand_round() const
    {
        if (const int k = tile.turns_to_wait(); k <= NEXT)
            tile.copy_column(handed()[k]);
    }

    INLINE void take(int k)
    {
        S::each_row([&](int r) { x[r] = handed()[k][warp_size * r + lane]; });
    }

    INLINE void fetch_current()
    {
        hand_round();
        __syncthreads();
        take(CURRENT);
    }

    INLINE void clear_to_diagonal()
    {
        S::each_row([&](int r) { x[r] = either(is_below(r, j), x[r], T{}); });
    }

    /* All threads share this. They compute first, so that only the stores have a condition. */
    INLINE void store_column(const H &h) const
    {
        constexpr int each = (S::height + panel_tile_threads - 1) / panel_tile_threads;
        auto in_tile = [](int k) { return k * panel_tile_threads + int(threadIdx.x); };
        T *to = tile.panel.at(tile.top + in_tile(0), j);
        T results[each];
#pragma unroll
        for (int k = 0; k < each; k++)
            results[k] = handed()[CURRENT][in_tile(k) % S::height];
        const int depth = tile.top + in_tile(0) - j;
        const T in_r = either(depth == 0, as<T>(h.beta), results[0]) * shared.inverse_scales[j];
#pragma unroll
        for (int k = 0; k < each; k++)
            results[k] = either(k == 0 && depth <= 0, in_r, results[k] * h.v_scale);
#pragma unroll
        for (int k = 0; k < each; k++)
            if (in_tile(k) < min(S::height, tile.panel.rows - tile.top))
                to[k * panel_tile_threads * tile.panel.row_stride] = results[k];
    }
};

template <class S>
__global__ void __launch_bounds__(panel_tile_threads, 1)
    qr_panel(BlockGroups groups, Batch<typename S::T> panels, Batch<typename S::T> taus,
             const int32_t *veto)
{
    if (is_vetoed(veto, groups.member()))
        return;
    auto &shared = shared_memory_at_hand<QrMemory<S>>();
    S tile(panels, groups);
    BlockGroup<Sums<S>> group(groups, shared.mailboxes);
    scale_columns(group, tile, shared);

    PanelQr<S> qr(group, tile, shared);
    int &j = tile.finished;
#pragma unroll 1
    for (bool lifted = false; j < panels.cols;) {
        qr.post_products(j > 0 && !lifted);
        auto h = qr.find_reflector();
        if (h.too_small && !lifted) {
            qr.lift_column();
            lifted = true;
            continue;
        }
        h.beta *= lifted ? 1 / h.lift : 1;
        qr.reflect(h);
        if (threadIdx.x == 0)
            shared.taus[j] = h.tau;
        lifted = false;
        j++;
    }
    __syncthreads();
    if (const int k = int(threadIdx.x); group.rank == 0 && k < panels.cols)
        taus[group.member].store(k, 0, shared.taus[k]);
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
