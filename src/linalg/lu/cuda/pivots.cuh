/* How a block group chooses the pivots of LU, with one round for each column: every block offers
 * its best row, and all take the same winner. */
#pragma once

#include "device/cuda/primitives/block_group.cuh"
#include "device/cuda/primitives/typed_view.cuh"
#include "linalg/lu/cuda/pivot_search.cuh"

/* Where a row stands after rows j and `pivot` are swapped. Once it has been a pivot that is -1, and
 * it is out of the running. */
INLINE int moved(int position, int j, int pivot)
{
    return position == pivot ? -1 : position == j ? pivot : position;
}

/* A block's best row: its entry in the current column, and any numbers that go with that. */
template <class T, int count> struct Offer {
    T at[count];
    int position;
};

/* The winning offer, and the block that made it. */
template <class T, int count> struct Pivot : Offer<T, count> {
    int rank;
    T reciprocal; /* the quick one */
};

/* All blocks read all offers, so those of several share a cache line, in the mailbox of the first.
 * A block may offer again before it has read the winner's row, so four rows serve in turn. */
template <class T, int width, int count> struct PivotMailbox {
    static constexpr int neighbours = 8;
    FlaggedWord<T> offered[count][neighbours];
    FlaggedWord<int> positions[neighbours];
    FlaggedWord<T> rows[2][width];
};

template <class T, int width, int count>
class Election : public BlockGroup<PivotMailbox<T, width, count>>
{
public:
    using Mailbox = PivotMailbox<T, width, count>;
    using Group = BlockGroup<Mailbox>;
    using Group::Group, Group::size, Group::rank, Group::round, Group::mailbox_of;

    /* The row that goes with a block's offer in this round. */
    INLINE FlaggedWord<T> *row_of(int other) const { return mailbox_of(other).rows[round / 2 % 2]; }

    INLINE void post(Offer<T, count> offer) const
    {
        const int place = rank % Mailbox::neighbours;
        Mailbox &mailbox = mailbox_of(rank - place);
        mailbox.positions[place].post(offer.position, round);
#pragma unroll
        for (int e = 0; e < count; e++)
            mailbox.offered[e][place].post(offer.at[e], round);
    }

    /* A whole warp reads the offers, `each` to a lane. */
    template <int each = 1> INLINE Pivot<T, count> elect() const
    {
        if constexpr (each * warp_size < largest_block_group)
            if (size > each * warp_size)
                return elect<2 * each>();

        Offer<T, count> offers[each];
        await_words([&] {
            uint32_t wrong = 0;
#pragma unroll
            for (int k = 0; k < each; k++)
                wrong |= peek(offers[k], min(warp_size * k + lane_index(), size - 1));
            return wrong;
        });
        T entries[each], reciprocals[each];
        int positions[each];
#pragma unroll
        for (int k = 0; k < each; k++) {
            entries[k] = offers[k].at[0];
            reciprocals[k] = quick_reciprocal(entries[k]);
            positions[k] = warp_size * k + lane_index() < size ? offers[k].position : -1;
        }
        const Best best = best_of(entries, positions);
        auto of_winner = [&](auto of_offer) {
            T own = of_offer(0);
#pragma unroll
            for (int k = 1; k < each; k++)
                own = either(k == best.k, of_offer(k), own);
            return from_lane(own, best.lane());
        };
        Pivot<T, count> pivot;
        pivot.reciprocal = of_winner([&](int k) { return reciprocals[k]; });
#pragma unroll
        for (int e = 0; e < count; e++)
            pivot.at[e] = of_winner([&](int k) { return offers[k].at[e]; });
        pivot.position = from_lane(best.position, best.lane());
        pivot.rank = from_lane(best.index(), best.lane());
        return pivot;
    }

private:
    INLINE uint32_t peek(Offer<T, count> &offer, int other) const
    {
        const int place = unsigned(other) % Mailbox::neighbours;
        const Mailbox &mailbox = mailbox_of(other - place);
        uint32_t wrong = mailbox.positions[place].peek(offer.position, round);
#pragma unroll
        for (int e = 0; e < count; e++)
            wrong |= mailbox.offered[e][place].peek(offer.at[e], round);
        return wrong;
    }
};

/* What a block knows of the pivots so far, in shared memory. */
template <int width> struct PivotRecord {
    int positions[width];
    bool was_zero[width];

    template <class T, int count> INLINE void note(int j, const Pivot<T, count> &pivot)
    {
        positions[j] = pivot.position;
        was_zero[j] = is_zero(pivot.at[0]);
    }

    INLINE void report(BlockGroups groups, pivot_range pivots, int32_t *info) const
    {
        if (const int j = int(threadIdx.x); groups.rank() == 0 && j < pivots.end - pivots.first) {
            const int32_t number = int32_t(pivots.first + j + 1);
            pivots.with[groups.member() * pivots.batch_stride + number - 1] =
                int32_t(pivots.first + positions[j] + 1);
            if (was_zero[j])
                keep_least(info + groups.member(), number);
        }
    }
};
