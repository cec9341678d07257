/* Blocks that factor one panel together. They run at the same time, as a cluster or in a
 * cooperative launch, and talk in rounds: each posts letters in its own outbox, and reads the
 * others'. A cluster's outboxes are in shared memory, which is several times nearer.
 *
 * Two outboxes serve in turn. No block can be two rounds ahead of another, since it needs a letter
 * from each to end a round. */
#pragma once

#include "context.cuh"
#include "kernels/letter.cuh"

constexpr int largest_team = 128;

/* One team for each member of a batch. `outboxes` is NULL if they are in shared memory. */
struct Teams {
    int size;
    void *outboxes;
};

template <class Outbox> class Team
{
    using Pair = Outbox[2];
    Pair *own, *in_global;
    char *first;
    int stride;

    INLINE bool is_cluster() const { return !in_global && size > 1; }

public:
    const int size, member, rank;
    uint32_t round = 0;

    INLINE Team(Teams teams, Pair &in_shared)
        : own(&in_shared), in_global(static_cast<Pair *>(teams.outboxes)), size(teams.size),
          member(int(blockIdx.x) / size), rank(int(blockIdx.x) % size)
    {
        if (in_global) {
            in_global += member * size;
            own = in_global + rank;
            first = (char *)in_global; stride = sizeof(Pair);
            return;
        }
#ifdef __CUDACC__
        first = (char *)in_block(own, 0); stride = size > 1 ? int((char *)in_block(own, 1) - first) : 0;
#endif
        for (unsigned k = threadIdx.x; k < 2 * sizeof(Outbox) / sizeof(WordPair); k += blockDim.x)
            reinterpret_cast<WordPair *>(own)[k] = {};
        if (is_cluster())
            cluster_barrier();
        else
            __syncthreads();
    }

    /* A block's shared memory must outlast its readers. */
    INLINE void disband() const
    {
        if (is_cluster())
            cluster_barrier();
    }

    INLINE Outbox &outbox() const { return (*own)[round % 2]; }

    INLINE const Outbox &outbox_of(int other) const
    {
#ifdef __CUDACC__
        return (*reinterpret_cast<const Pair *>(first + int64_t(other) * stride))[round % 2];
#else
        const Pair *theirs = in_global ? in_global + other : size > 1 ? in_block(own, other) : own;
        return (*theirs)[round % 2];
#endif
    }
};

struct TeamPlan {
    int size;
    int64_t count;
    bool cooperative;

    size_t work_bytes(size_t outbox_bytes) const
    {
        return cooperative ? size_t(size * count) * 2 * outbox_bytes : 0;
    }
};

/* `count` teams of the size that is wanted, or the largest that can run. */
inline TeamPlan plan_teams(const Device &device, int64_t wanted, int64_t count)
{
    const int XC = getenv("XC") ? atoi(getenv("XC")) : device.largest_cluster;
    const int64_t size =
        smaller(smaller(wanted, largest_team), larger(device.largest_cluster, device.multiprocessors / count));
    return {int(size), count, size > XC};
}

/* `Memory` is the layout of shared memory, with the member `outboxes`. */
template <class Memory, class... Parameters, class... Arguments>
lapilli_status launch_teams(void (*kernel)(Teams, Parameters...), TeamPlan plan, unsigned threads,
                            device_stream *stream, void *work, Arguments... arguments)
{
    if (plan.cooperative)
        TRY(cudaMemsetAsync(work, 0, plan.work_bytes(sizeof(Memory::outboxes[0])), stream->native));
    const Grouping grouping = {plan.cooperative, plan.cooperative ? 1 : unsigned(plan.size)};
    TRY(launch_grouped(kernel, grouping, unsigned(plan.size * plan.count), threads, sizeof(Memory),
                       stream->native, Teams{plan.size, plan.cooperative ? work : nullptr},
                       arguments...));
    return LAPILLI_SUCCESS;
}
