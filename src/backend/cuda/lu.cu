/* LU with partial pivoting of a narrow panel, in one launch and with one round for each column:
 * every block offers its best row, and all take the same winner.
 *
 * Rows do not move here. Each keeps track of the position that LAPACK's exchanges would have given
 * it, and exchange_rows then moves them together with the rest of the matrix. */
#include "kernels/sheet.cuh"

namespace
{

/* One with a negative position is out of the running. */
template <class T> struct Candidate {
    T value = {};
    int position = -1;
};

/* The best candidate is candidates[index / 32] of lane index % 32, and only there `candidate` is
 * that one. The index is negative if there is none. */
template <class T> struct Best {
    int index;
    Candidate<T> candidate;
};

/* The largest of the warp's candidates, and among equals the first in position. */
template <class T, int count> INLINE Best<T> best_of(const Candidate<T> (&candidates)[count])
{
    bool in[count] = {};
    auto each = [](auto visit) {
#pragma unroll
        for (int k = 0; k < count; k++)
            visit(k);
    };
    auto keep_largest = [&](auto key_of) {
        uint32_t largest = 0;
        each([&](int k) { largest = max(largest, in[k] ? key_of(candidates[k]) : 0); });
        largest = warp_max(largest);
        each([&](int k) { in[k] &= key_of(candidates[k]) == largest; });
    };
    /* One sum counts those that are left, and gives the index if there is just one. */
    constexpr uint32_t one = 1 << 20;
    Candidate<T> chosen;
    auto tally = [&] {
        uint32_t sum = 0;
        chosen = {};
        each([&](int k) {
            sum += in[k] ? one + 32 * k + lane_index() : 0;
            chosen = either(in[k], candidates[k], chosen);
        });
        return warp_sum(sum);
    };

    each([&](int k) { in[k] = candidates[k].position >= 0; });
    keep_largest([](Candidate<T> c) { return uint32_t(size_bits(c.value) >> 32); });
    uint32_t left = tally();
    if (left >= 2 * one) {
        keep_largest([](Candidate<T> c) { return uint32_t(size_bits(c.value)); });
        keep_largest([](Candidate<T> c) { return ~uint32_t(c.position); });
        left = tally();
    }
    return {int(left - one), chosen};
}

template <class S> struct Offer {
    Letter<typename S::T> row[S::width];
    Letter<Candidate<typename S::T>> candidate;
};

template <class S> struct LuMemory {
    using T = typename S::T;
    Offer<S> outboxes[2];
    alignas(16) T offered_row[sheet_warps][S::cols], pivot_row[sheet_warps][S::cols];
    T column[S::rows][32];
    Divisor<T> divisor;
    int offered, pivots[S::width];
    bool is_zero[S::width];
};

/* Where a row stands after rows j and `pivot` are exchanged; -1 once it has been a pivot. */
INLINE int moved(int position, int j, int pivot)
{
    return position == pivot ? -1 : position == j ? pivot : position;
}

template <class S>
INLINE void find_positions(int (&position)[S::rows], const S &sheet, const int *pivots)
{
    S::each_row([&](int r) { position[r] = sheet.row(r) < sheet.panel.rows ? sheet.row(r) : -1; });
    for (int j = 0; j < sheet.finished; j++)
        S::each_row([&](int r) { position[r] = moved(position[r], j, pivots[j]); });
}

/* The best of all offers, where each lane reads `count` of them. Its index is the rank. */
template <int count, class S> INLINE Best<typename S::T> best_offer(const Team<Offer<S>> &team)
{
    Candidate<typename S::T> offers[count];
    await_letters([&] {
        uint32_t wrong = 0;
#pragma unroll
        for (int k = 0; k < count; k++)
            wrong |= team.outbox_of(min(32 * k + lane_index(), team.size - 1))
                         .candidate.peek(offers[k], team.round);
        return wrong;
    });
#pragma unroll
    for (int k = 0; k < count; k++)
        offers[k].position = 32 * k + lane_index() < team.size ? offers[k].position : -1;
    return best_of(offers);
}

/* One warp reads the offers, and leaves the winner's in shared memory. */
template <class S> INLINE void elect(const Team<Offer<S>> &team, LuMemory<S> &shared, int j)
{
    using T = typename S::T;
    const Best<T> best =
        team.size <= 32 ? best_offer<1>(team) : best_offer<largest_team / 32>(team);
    const Letter<T> *letters = team.outbox_of(best.index).row + lane_index() % S::width;
    constexpr int each = (S::width + 31) / 32;
    T row[each];
    auto peek_at_row = [&] {
        uint32_t wrong = 0;
#pragma unroll
        for (int k = 0; k < each; k++)
            wrong |= letters[32 * k].peek(row[k], team.round);
        return wrong;
    };

    /* The first look at the row is under way while the pivot is inverted. */
    const uint32_t wrong = peek_at_row();
    const Candidate<T> pivot = from_lane(best.candidate, best.index % 32);
    const Divisor<T> divisor = Divisor<T>::of(either(is_zero(pivot.value), as<T>(1), pivot.value));
    if (lane_index() == 0) {
        shared.divisor = divisor;
        shared.pivots[j] = pivot.position;
        shared.is_zero[j] = is_zero(pivot.value);
    }
    if (lanes_where(wrong))
        await_letters(peek_at_row);
#pragma unroll
    for (int k = 0; k < each; k++)
        if (lane_index() < S::width)
            (&shared.pivot_row[0][0])[32 * k + lane_index()] = row[k];
}

/* The panels start at row pivots.first of their matrices. */
template <class S>
__global__ void __launch_bounds__(sheet_threads, 1)
    lu_panel(Teams teams, Batch<typename S::T> panels, exchanges pivots, int32_t *info)
{
    using T = typename S::T;
    auto &shared = shared_memory_at_hand<LuMemory<S>>();
    S sheet(panels, teams);
    Team<Offer<S>> team(teams, shared.outboxes);
    auto &offered_row = shared.offered_row[sheet.warp];
    int position[S::rows];
    T x[S::rows];
    find_positions(position, sheet, shared.pivots);

#pragma unroll 1
    for (int &j = sheet.finished; j < panels.cols; j++) {
        team.round++;
        Candidate<T> candidates[S::rows + S::paged]; /* and the best of earlier pages */
        sheet.read([&] {
            if (S::paged)
                find_positions(position, sheet, shared.pivots);
            if (sheet.has_current()) {
                S::each_row([&](int r) { candidates[r] = {sheet.at[0][r], position[r]}; });
                const Best<T> best = best_of(candidates);
                if (S::paged)
                    candidates[S::rows - !S::paged] = best.candidate;
                if (lane_index() == max(best.index, 0) % 32) {
                    if (sheet.on_last_page())
                        team.outbox().candidate.post(best.candidate, team.round);
                    shared.offered = max(best.index, 0);
                }
            }
            sheet.share_current(x, shared.column);
            if (const int offered = from_lane(shared.offered, 0); !S::paged || offered < S::height)
                sheet.copy_row(offered_row, offered);
        });
        __syncwarp();
        if (const int c = lane_index(); c < S::cols)
            team.outbox().row[sheet.warp * S::cols + c].post(offered_row[c], team.round);
        team.deliver();
        if (sheet.has_current())
            elect(team, shared, j);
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
                l[r] = either(position[r] >= 0, divisor.divide(x[r]), T{});
            });
            sheet.subtract_and_finish(l, shared.pivot_row[sheet.warp], [&](int r) {
                return either(position[r] >= 0, l[r], sheet.at[0][r]);
            });
        });
    }
    if (const int j = int(threadIdx.x); team.rank == 0 && j < panels.cols) {
        const int32_t number = int32_t(pivots.first + j + 1);
        pivots.with[team.member * pivots.batch_stride + number - 1] =
            int32_t(pivots.first + shared.pivots[j] + 1);
        if (shared.is_zero[j])
            keep_least(info + team.member, number);
    }
    team.adjourn();
}

lapilli_status getrf(device_stream *stream, matrix a, int64_t col, exchanges pivots, int32_t *info,
                     panel_work work)
{
    const matrix panel =
        block(a, pivots.first, col, a.rows - pivots.first, pivots.end - pivots.first);
    TRY(with_sheet(stream, panel, work, [&](auto type, Teams teams) {
        using S = typename decltype(type)::Sheet;
        static_assert(sizeof(Offer<S>) <= outbox_bytes);
        return launch_teams(lu_panel<S>, teams, a.batch, sheet_threads, sizeof(LuMemory<S>),
                            stream->native, Batch<typename S::T>(panel), pivots, info);
    }));
    return exchange_rows(stream, pivots, false, a, nullptr, nullptr); /* so few need no work */
}

} // namespace

void add_lu(backend &table)
{
    table.panel_work_bytes = [](device_stream *stream, matrix a) {
        return team_bytes(*stream->device, a);
    };
    table.getrf = getrf;
}
