/* LU with partial pivoting of a narrow panel, in one launch and with one round for each column:
 * every block offers its best row, and all take the same winner.
 *
 * Rows do not move here. Each keeps track of the position that LAPACK's exchanges would have given
 * it, and exchange_rows then moves them together with the rest of the matrix. */
#include "kernels/sheet.cuh"

namespace
{

template <class T> struct Candidate {
    T value = {};
    int position = INT32_MAX;

    /* Ordered as |re| + |im| is, with NaN on top. */
    INLINE uint64_t size() const
    {
        RealOf<T> sum = real_part(value);
        if constexpr (has_imaginary_part<T>)
            sum = std::fabs(sum) + std::fabs(value.im);
        uint64_t bits = 0;
        memcpy(&bits, &sum, sizeof sum);
        return bits << (65 - 8 * sizeof sum);
    }

    INLINE bool beats(Candidate other) const
    {
        return (size() > other.size()) | ((size() == other.size()) & (position < other.position));
    }

    /* The lane whose candidate beats all others. */
    INLINE int best_lane() const
    {
        const auto high = uint32_t(size() >> 32), low = uint32_t(size());
        uint32_t rivals = lanes_where(high == warp_max(high));
        for (const uint32_t next : {low, ~uint32_t(position)})
            if (rivals & (rivals - 1)) {
                const bool in = rivals >> lane_index() & 1;
                rivals &= lanes_where(next == warp_max(in ? next : 0));
            }
        return __ffs(int(rivals)) - 1;
    }
};

template <class S> struct Offer {
    Letter<Candidate<typename S::T>> candidate;
    Letter<typename S::T> row[S::width];
};

template <class S> struct LuMemory {
    using T = typename S::T;
    Offer<S> outboxes[2];
    alignas(16) T offered_row[sheet_warps][S::cols], pivot_row[sheet_warps][S::cols];
    T column[S::rows][32];
    Divisor<T> divisor;
    int offered, pivots[S::width];
};

/* Where a row stands after rows j and `pivot` are exchanged. */
INLINE int moved(int position, int j, int pivot)
{
    return position == pivot ? j : position == j ? pivot : position;
}

/* A row beyond the panel counts as one that has been a pivot. */
template <class S> INLINE void find_positions(int (&position)[S::rows], const S &sheet, const int *pivots)
{
    S::each_row([&](int r) { position[r] = sheet.row(r) < sheet.panel.rows ? sheet.row(r) : -1; });
    for (int j = 0; j < sheet.finished; j++)
        S::each_row([&](int r) { position[r] = moved(position[r], j, pivots[j]); });
}

/* One warp reads all offers, and leaves the winner's in shared memory. */
template <class S>
INLINE Candidate<typename S::T> elect(const Team<Offer<S>> &team, LuMemory<S> &shared, int j)
{
    using T = typename S::T;
    constexpr int at_once = 4;
    Candidate<T> best;
    int winner = lane_index();
    if (team.size <= 32) {
        if (winner < team.size)
            best = team.outbox_of(winner).candidate.collect(team.round);
    } else {
        for (int first = lane_index(); first < team.size; first += 32 * at_once) {
            Candidate<T> offers[at_once];
            collect_all(offers, team.round, [&](int k) {
                const int rank = first + 32 * k;
                return rank < team.size ? &team.outbox_of(rank).candidate : nullptr;
            });
#pragma unroll
            for (int k = 0; k < at_once; k++)
                if (offers[k].beats(best))
                    best = offers[k], winner = first + 32 * k;
        }
    }
    const int lane = best.best_lane();
    const Offer<S> &offer = team.outbox_of(from_lane(winner, lane));
    best = from_lane(best, lane);

    /* The first look at the row is under way while the pivot is inverted. */
    constexpr int each = (S::width + 31) / 32;
    auto slot = [](int k) { return (32 * k + lane_index()) % S::width; };
    T row[each];
    bool arrived = true;
#pragma unroll
    for (int k = 0; k < each; k++)
        arrived &= offer.row[slot(k)].peek(row[k], team.round);
    const auto divisor = Divisor<T>::of(is_zero(best.value) ? as<T>(1) : best.value);
    if (!arrived)
        collect_all(row, team.round, [&](int k) { return offer.row + slot(k); });
#pragma unroll
    for (int k = 0; k < each; k++)
        if (lane_index() < S::width)
            shared.pivot_row[slot(k) / S::cols][slot(k) % S::cols] = row[k];
    if (lane_index() == 0) {
        shared.divisor = divisor;
        shared.pivots[j] = best.position;
    }
    return best;
}

/* The panels start at row pivots.first of their matrices. */
template <class S>
__global__ void __launch_bounds__(sheet_threads, 1)
    lu_panel(Teams teams, Batch<typename S::T> panels, exchanges pivots, int32_t *info)
{
    using T = typename S::T;
    auto &shared = shared_memory<LuMemory<S>>();
    S sheet(panels[blockIdx.x / teams.size], int(blockIdx.x) % teams.size, teams.size);
    Team<Offer<S>> team(teams, shared.outboxes);
    auto &offered_row = shared.offered_row[warp_index()];
    int position[S::rows];
    T x[S::rows];
    find_positions(position, sheet, shared.pivots);

#pragma unroll 1
    for (int &j = sheet.finished; j < panels.cols; j++) {
        team.round++;
        Candidate<T> best;
        sheet.read([&] {
            if (S::paged)
                find_positions(position, sheet, shared.pivots);
            if (sheet.has_current()) {
                S::each_row([&](int r) {
                    const Candidate<T> next = {sheet.at[0][r], position[r]};
                    best = either((next.position >= j) & next.beats(best), next, best);
                });
                if (best.best_lane() == lane_index()) {
                    if (sheet.on_last_page())
                        team.outbox().candidate.post(best, team.round);
                    shared.offered = best.position;
                }
            }
            sheet.share_current(x, shared.column);
            const int offered = shared.offered;
            sheet.copy_row(offered_row, [&](int r) { return position[r] == offered; });
        });
        if (const int c = lane_index(); c < S::cols)
            team.outbox().row[warp_index() * S::cols + c].post(offered_row[c], team.round);

        if (sheet.has_current()) {
            const Candidate<T> pivot = elect(team, shared, j);
            if (team.rank == 0 && lane_index() == 0 && is_zero(pivot.value))
                atomicCAS(info + team.member, 0, int32_t(pivots.first + j + 1));
        }
        __syncthreads();

        sheet.update([&] {
            if (S::paged) {
                find_positions(position, sheet, shared.pivots);
                sheet.share_current(x, shared.column);
            }
            const Divisor<T> divisor = shared.divisor;
            const int pivot = shared.pivots[j];
            T l[S::rows];
            S::each_row([&](int r) {
                position[r] = moved(position[r], j, pivot);
                l[r] = either(position[r] > j, divisor.divide(x[r]), T{});
            });
            sheet.subtract_and_finish(l, shared.pivot_row[warp_index()], [&](int r) {
                return either(position[r] > j, l[r], sheet.at[0][r]);
            });
        });
    }
    if (const int j = int(threadIdx.x); team.rank == 0 && j < panels.cols)
        pivots.with[team.member * pivots.batch_stride + pivots.first + j] =
            int32_t(pivots.first + shared.pivots[j] + 1);
    team.disband();
}

matrix panel_of(matrix a, int64_t col, exchanges pivots)
{
    return block(a, pivots.first, col, a.rows - pivots.first, pivots.end - pivots.first);
}

size_t getrf_work_bytes(device_stream *stream, matrix panel)
{
    return with_sheet(stream, panel, [](auto type, TeamPlan plan) {
        return plan.work_bytes(sizeof(Offer<typename decltype(type)::Sheet>));
    });
}

lapilli_status getrf(device_stream *stream, matrix a, int64_t col, exchanges pivots, int32_t *info,
                     void *work)
{
    const matrix panel = panel_of(a, col, pivots);
    TRY(within(stream, [&] {
        return with_sheet(stream, panel, [&](auto type, TeamPlan plan) {
            using S = typename decltype(type)::Sheet;
            return launch_teams<LuMemory<S>>(lu_panel<S>, plan, sheet_threads, stream, work,
                                             Batch<typename S::T>(panel), pivots, info);
        });
    }));
    return exchange_rows(stream, pivots, false, a, nullptr);
}

} // namespace

void add_lu(backend &table)
{
    table.getrf_work_bytes = getrf_work_bytes;
    table.getrf = getrf;
    table.exchange_rows = exchange_rows;
}
