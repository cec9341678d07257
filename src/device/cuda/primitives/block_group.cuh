/* Blocks that factor one panel together. A cooperative launch runs them at the same time, and they
 * talk in rounds: each posts flagged words in its own mailbox, and reads the others'.
 *
 * Two mailboxes serve in turn. No block can be two rounds ahead of another, since it needs a word
 * from each to end a round. Rounds are counted on from launch to launch, so that mailboxes are
 * cleared just once. A group of one needs no `work`, and keeps its mailboxes in shared memory. */
#pragma once

#include "device/cuda/context.cuh"
#include "device/cuda/primitives/flagged_word.cuh"

constexpr int largest_block_group = 128;

/* A group's share of `work`. */
struct alignas(128) BlockGroupState {
    uint32_t rounds_done;
    /* Then the mailboxes. */
};

/* One group for each member of a batch. */
struct BlockGroups {
    int size;
    char *work;
    size_t bytes_each;

    INLINE int member() const { return int(blockIdx.x) / size; }
    INLINE int rank() const { return int(blockIdx.x) % size; }
};

template <class Mailbox> class BlockGroup
{
    BlockGroupState *state = nullptr;
    Mailbox (*mailboxes)[2];

public:
    const int size, member, rank;
    uint32_t round = 0;

    INLINE BlockGroup(BlockGroups groups, Mailbox (&in_shared)[2])
        : mailboxes(&in_shared), size(groups.size), member(groups.member()), rank(groups.rank())
    {
        if (size > 1) {
            state = reinterpret_cast<BlockGroupState *>(groups.work + member * groups.bytes_each);
            mailboxes = reinterpret_cast<Mailbox(*)[2]>(state + 1);
            round = state->rounds_done;
        } else {
            for (unsigned k = threadIdx.x; k < 2 * sizeof(Mailbox) / sizeof(WordPair);
                 k += blockDim.x)
                reinterpret_cast<WordPair *>(in_shared)[k] = {};
        }
        __syncthreads();
    }

    /* Comes between posting and reading. Stamps would do in shared memory too, but
     * compute-sanitizer knows only barriers. */
    INLINE void deliver() const
    {
        if (size == 1)
            __syncthreads();
    }

    INLINE void finish() const
    {
        if (state && rank == 0 && threadIdx.x == 0)
            state->rounds_done = round;
    }

    INLINE Mailbox &mailbox() const { return mailboxes[rank][round % 2]; }
    INLINE Mailbox &mailbox_of(int other) const { return mailboxes[other][round % 2]; }
};

/* The size that is wanted, or the largest at which `count` groups run at once. */
inline int block_group_size(const Device &device, int64_t wanted, int64_t count)
{
    return int(
        larger(1, smaller(smaller(wanted, largest_block_group), device.multiprocessors / count)));
}

template <class... Parameters, class... Arguments>
cudaError_t launch_block_groups(void (*kernel)(BlockGroups, Parameters...), BlockGroups groups,
                                int64_t count, unsigned threads, size_t shared_bytes,
                                cudaStream_t stream, Arguments... arguments)
{
    return launch_as(groups.size > 1 ? Residence::together : Residence::any, kernel,
                     unsigned(groups.size * count), threads, shared_bytes, stream, groups,
                     arguments...);
}
