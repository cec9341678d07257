/* The back-transformation of hb2st: applies its reflectors to vectors, on the tensor cores.
 *
 * Those of eight neighbouring sweeps at one step down the band are merged into a block reflector,
 * I - U V^H, which spans 40 rows. A warp keeps a window of 16 vectors in registers, and slides it
 * down the matrix with a pass of several of those abreast. The last sweeps go first, and passes
 * follow each other at a distance of a few steps.
 *
 * A sweep -1 that does nothing makes each block reflector start in a multiple of 8. */
#include "device/cuda/primitives/dataflow.cuh"
#include "linalg/spectral/operations.h"

namespace
{

constexpr int reflector_fragments = BANDWIDTH / 8 + 1, reflector_rows = 8 * reflector_fragments;
constexpr int step_fragments = BANDWIDTH / 8;

/* The row of the vectors that a column of a fragment stands for. In this order, neighbouring lanes
 * fill the sectors that they load and store. */
INLINE int row_for(int col)
{
    return col / 2 + col % 2 * 4;
}

template <class T> constexpr int parts_in = has_imaginary_part<T> ? 2 : 1;

/* An 8x8 block, as the lanes need it for their products: real parts apart from imaginary ones. */
template <class T> class SplitSquare
{
    struct alignas(2 * sizeof(RealOf<T>)) Pair {
        RealOf<T> at[2];
    };
    Pair parts[parts_in<T>][warp_size];

public:
    INLINE void put(T first, T second)
    {
        parts[0][lane_index()] = {real_part(first), real_part(second)};
        if constexpr (has_imaginary_part<T>)
            parts[1][lane_index()] = {first.im, second.im};
    }

    template <class Real> INLINE void get(Square<Real> (&own)[parts_in<T>]) const
    {
        for (int k = 0; k < parts_in<T>; k++) {
            const Pair pair = parts[k][lane_index()];
            own[k] = {pair.at[0], pair.at[1]};
        }
    }
};

/* V^H and -U. */
template <class T> struct BlockReflector {
    SplitSquare<T> v[reflector_fragments], u[reflector_fragments];
};

/* A wider pass moves Z less often, as far as the registers allow. Blocks are small, so that a
 * second one keeps the tensor cores busy while the first waits. */
template <class E> struct Passes {
    using T = typename E::T;
    static constexpr bool on_tensor_cores = std::is_same_v<E, TensorCores<T>>;
    static constexpr int abreast = !on_tensor_cores ? 2 : has_imaginary_part<T> ? 6 : 16;
    static constexpr int sweeps = 8 * abreast, staged = abreast / 2;
    static constexpr int threads = 128, strip = threads / warp_size * fragment_rows;

    int order;

    ANYWHERE int count() const { return int(pieces_in(order, sweeps)); }
    ANYWHERE int steps(int pass) const { return int(pieces_in(order - pass * sweeps, BANDWIDTH)); }

    /* The block reflectors lie pass after pass, with room for a step more than each has. */
    ANYWHERE int64_t merged_before(int64_t pass) const
    {
        return (pass * (order + BANDWIDTH) - pass * (pass - 1) / 2 * sweeps) / BANDWIDTH * abreast;
    }

    ANYWHERE int64_t first_merged(int64_t member, int pass) const
    {
        return member * merged_before(count()) + merged_before(pass);
    }
};

/* ---- Merging -------------------------------------------------------------------------------- */

constexpr int merging_warps = 4, merging_threads = warp_size * merging_warps;

template <class T> struct MergeMemory {
    T v[reflector_rows][9];
    T gram[8][8], tau[8];
};

/* A warp merges the reflectors that start in rows `top` to `top` + 7, from `sweep` on. */
template <class T>
INLINE void merge_sweeps(View<T> log, int sweep, int top, BlockReflector<T> &reflector,
                         MergeMemory<T> &shared)
{
    const int lane = lane_index();
#pragma unroll
    for (int j = 0; j < 8; j++) {
        const int i = top + j + lane;
        const T x = sweep + j >= 0 && i < log.rows ? log.load(i, sweep + j) : T{};
        shared.v[j + lane][j] = either(lane == 0, as<T>(1), x);
        if (lane < 8)
            shared.v[(j + BANDWIDTH + lane) % reflector_rows][j] = T{};
        if (lane == 0)
            shared.tau[j] = x;
    }
    __syncwarp();

    T gram[2] = {};
    for (int i = 0; i < reflector_rows; i++)
        for (int e = 0; e < 2; e++)
            gram[e] =
                add_product(gram[e], conjugate(shared.v[i][lane_row()]), shared.v[i][col_of(e)]);
    for (int e = 0; e < 2; e++)
        shared.gram[lane_row()][col_of(e)] = gram[e];
    for (int p = 0; p < reflector_fragments; p++)
        reflector.v[p].put(conjugate(shared.v[8 * p + row_for(col_of(0))][lane_row()]),
                           conjugate(shared.v[8 * p + row_for(col_of(1))][lane_row()]));
    __syncwarp();

    /* u(j) = tau(j) (v(j) - U V^H v(j)), with the columns before j; negated, and in V's place. */
    for (int i = lane; i < reflector_rows; i += warp_size) {
        T u[8];
#pragma unroll
        for (int j = 0; j < 8; j++) {
            T sum = shared.v[i][j];
#pragma unroll
            for (int k = 0; k < j; k++)
                sum = add_product(sum, u[k], shared.gram[k][j]);
            shared.v[i][j] = u[j] = -shared.tau[j] * sum;
        }
    }
    __syncwarp();
    for (int p = 0; p < reflector_fragments; p++)
        reflector.u[p].put(shared.v[8 * p + row_for(lane_row())][col_of(0)],
                           shared.v[8 * p + row_for(lane_row())][col_of(1)]);
}

/* A block for each step of each pass. A step's block reflectors lie in the order of use. */
template <class E>
__global__ void __launch_bounds__(merging_threads)
    form_block_reflectors(Batch<typename E::T> logs, BlockReflector<typename E::T> *merged)
{
    using P = Passes<E>;
    const P passes = {logs.rows};
    const int step = int(blockIdx.x % passes.steps(0)), row_of_steps = blockIdx.x / passes.steps(0);
    const int pass = row_of_steps % passes.count(), member = row_of_steps / passes.count();
    if (step >= passes.steps(pass))
        return;
    auto &shared = shared_memory<MergeMemory<typename E::T>[merging_warps]>()[warp_index()];
    merged += passes.first_merged(member, pass) + (step + 1) * P::abreast - 1;
    for (int g = warp_index(); g < P::abreast; g += merging_warps) {
        const int start = pass * P::sweeps + 8 * g, top = start + step * BANDWIDTH;
        if (top < logs.rows)
            merge_sweeps(logs[member], start - 1, top, merged[-g], shared);
        __syncwarp();
    }
}

/* ---- Applying ------------------------------------------------------------------------------- */

template <class E> struct PassMemory {
    struct alignas(16) Chunk {
        char bytes[16];
    };
    BlockReflector<typename E::T> staged[2][Passes<E>::staged];
    typename E::T coming[step_fragments][2][2][Passes<E>::threads];
    int ticket, progress;

    /* The first so many are `absent`, since they start below the last row. They arrive as zeros. */
    INLINE void start_stage(int stage, const BlockReflector<typename E::T> *from, int absent)
    {
        constexpr int each = sizeof *from / sizeof(Chunk), chunks = Passes<E>::staged * each;
        const int own = int(threadIdx.x);
#pragma unroll
        for (int first = 0; first < chunks; first += Passes<E>::threads)
            if (first + Passes<E>::threads <= chunks || first + own < chunks)
                start_copy(reinterpret_cast<Chunk *>(staged[stage]) + own + first,
                           reinterpret_cast<const Chunk *>(from) + own + first,
                           first >= absent * each - own);
    }
};

/* A fragment of the vectors, with real and imaginary parts apart. The tensor cores want the
 * registers of a sum, those of a factor and those of a complex number in three different orders.
 * Copies from one to the next keep the compiler from moving the whole window to and fro. */
template <class E> class SplitFragment
{
    using W = typename E::W;
    using Real = RealOf<W>;
    using Engine =
        std::conditional_t<Passes<E>::on_tensor_cores, TensorCores<double>, Portable<Real>>;
    Fragment<Real> parts[parts_in<W>];

    INLINE static double copied(double x) { return own_copy(x); }
    INLINE static float copied(float x) { return x; }

public:
    using Squares = Square<Real>[parts_in<W>];

    INLINE void set(int h, int e, typename E::T x)
    {
        if constexpr (has_imaginary_part<W>) {
            parts[0].at[h][e] = copied(x.re);
            parts[1].at[h][e] = copied(x.im);
        } else {
            parts[0].at[h][e] = x;
        }
    }

    INLINE typename E::T entry(int h, int e) const
    {
        using Stored = RealOf<typename E::T>;
        if constexpr (has_imaginary_part<W>)
            return {copied(Stored(parts[0].at[h][e])), copied(Stored(parts[1].at[h][e]))};
        else
            return Stored(parts[0].at[h][e]);
    }

    /* A copy that the compiler starts before the last product would have to be moved again. */
    INLINE SplitFragment as_factor() const
    {
        if constexpr (Passes<E>::on_tensor_cores)
            keep_order();
        SplitFragment factor;
        for (int k = 0; k < parts_in<W>; k++)
            for_each_entry(
                [&](int h, int e) { factor.parts[k].at[h][e] = copied(parts[k].at[h][e]); });
        return factor;
    }

    /* this += a b^T */
    INLINE void add_product(const SplitFragment &a, const Squares &b)
    {
        Engine::multiply_add(parts, {a.parts[0]}, b);
        if constexpr (has_imaginary_part<W>) {
            auto negated = [&](int e) { return conjugate_if(true, W{0, b[1].at[e]}).im; };
            Engine::multiply_add(parts, {a.parts[1]}, {{negated(0), negated(1)}, b[0]});
        }
    }
};

/* A warp's vectors from the window's top on, as the rows of its fragments. */
template <class E> class Strip
{
    using T = typename E::T;
    T *first[2];
    int ends[2];

public:
    INLINE Strip(View<T> z, int first_vector)
    {
        for (int h = 0; h < 2; h++) {
            first[h] = z.at(lane_pair(), first_vector + row_of(h));
            ends[h] = first_vector + row_of(h) < z.cols ? z.rows - lane_pair() : 0;
        }
    }

    INLINE void slide(int rows)
    {
        for (int h = 0; h < 2; h++) {
            first[h] += rows;
            ends[h] -= rows;
        }
    }

    INLINE SplitFragment<E> load(int p) const
    {
        SplitFragment<E> fragment;
        for_each_entry([&](int h, int e) {
            const int i = 8 * p + row_for(e);
            fragment.set(h, e, i < ends[h] ? first[h][i] : T{});
        });
        return fragment;
    }

    /* The rows of the next step wait in shared memory, for want of registers. */
    INLINE void start_fetch(int from, PassMemory<E> &shared) const
    {
#pragma unroll
        for (int p = 0; p < step_fragments; p++)
            for_each_entry([&](int h, int e) {
                const int i = 8 * (from + p) + row_for(e);
                start_copy(&shared.coming[p][h][e][threadIdx.x], first[h] + i, i < ends[h]);
            });
    }

    INLINE static SplitFragment<E> fetched(int p, const PassMemory<E> &shared)
    {
        SplitFragment<E> fragment;
        for_each_entry(
            [&](int h, int e) { fragment.set(h, e, shared.coming[p][h][e][threadIdx.x]); });
        return fragment;
    }

    INLINE void store(int p, const SplitFragment<E> &fragment) const
    {
        for_each_entry([&](int h, int e) {
            if (const int i = 8 * p + row_for(e); i < ends[h])
                first[h][i] = fragment.entry(h, e);
        });
    }
};

template <class E>
INLINE void apply_block_reflector(const BlockReflector<typename E::T> &reflector,
                                  SplitFragment<E> *z)
{
    typename SplitFragment<E>::Squares v, u;
    SplitFragment<E> products = {};
#pragma unroll
    for (int p = 0; p < reflector_fragments; p++) {
        reflector.v[p].get(v);
        products.add_product(z[p].as_factor(), v);
    }
    reflector.u[0].get(u); /* while the last product is under way */
    const SplitFragment<E> factor = products.as_factor();
#pragma unroll
    for (int p = 0; p < reflector_fragments; p++) {
        if (p > 0)
            reflector.u[p].get(u);
        z[p].add_product(factor, u);
    }
}

/* A block takes one pass over one strip of vectors. Its counter has the rows that it has left. */
template <class E>
__global__ void __launch_bounds__(Passes<E>::threads, 2)
    apply_passes(const BlockReflector<typename E::T> *merged, Batch<typename E::T> z, Board board)
{
    using P = Passes<E>;
    auto &shared = shared_memory<PassMemory<E>>();
    const P passes = {z.rows};
    const int strips = int(pieces_in(z.cols, P::strip));
    const Ticket ticket = take_ticket(board.counters, z.count, shared.ticket);
    const int turn = ticket.number / strips, pass = passes.count() - 1 - turn;
    int *const counter = board.progress(ticket.member, strips * passes.count()) + ticket.number;
    int ready = turn == 0 ? INT32_MAX : 0;
    auto await_rows = [&](int end) {
        if (ready < end)
            ready = await_progress(counter - strips, counter - strips, end, shared.progress);
    };

    merged += passes.first_merged(ticket.member, pass);
    int top = pass * P::sweeps;
    auto stage_next = [&](int stage, int top_of_step) {
        const int lowest =
            top_of_step + P::sweeps - 8 * P::staged * stage - 8; /* where one starts */
        shared.start_stage(stage, merged, (lowest - z.rows + 8) / 8);
        merged += P::staged;
    };
    stage_next(0, top);
    commit_copies();

    const int left = ticket.number % strips * P::strip,
              first_vector = left + warp_index() * fragment_rows;
    Strip<E> strip(z[ticket.member], first_vector);
    strip.slide(top);
    constexpr int held = P::abreast + step_fragments;
    SplitFragment<E> window[held];
    await_rows(top + 8 * held);
#pragma unroll
    for (int p = 0; p < held; p++)
        window[p] = strip.load(p);

    /* The lower half of a step's block reflectors comes in one stage, and the upper in the other.
     */
    auto step = [&](auto has_work) {
#pragma unroll
        for (int stage = 0; stage < 2; stage++) {
            await_copies<0>();
            __syncthreads();
            stage_next(1 - stage, top + stage * BANDWIDTH);
            if (stage == 0) {
                await_rows(top + 8 * held + BANDWIDTH);
                strip.start_fetch(held, shared);
            } else {
                publish(counter, top);
            }
            commit_copies();
            if (const int highest = (1 - stage) * P::staged; has_work(top + 8 * highest))
#pragma unroll
                for (int k = 0; k < P::staged; k++)
                    apply_block_reflector<E>(shared.staged[stage][k],
                                             window + highest + P::staged - 1 - k);
        }
#pragma unroll
        for (int p = 0; p < step_fragments; p++)
            strip.store(p, window[p]);
        strip.slide(BANDWIDTH);
#pragma unroll
        for (int p = 0; p < held; p++)
            window[p] =
                p < P::abreast ? window[p + step_fragments] : strip.fetched(p - P::abreast, shared);
    };
    /* Away from the edges no branch is needed, and the products then slide the window for free. */
#pragma unroll 1
    for (; top + 8 * P::staged < z.rows && left + P::strip - fragment_rows < z.cols;
         top += BANDWIDTH)
        step([](int) { return true; });
#pragma unroll 1
    for (; top < z.rows; top += BANDWIDTH)
        step([&](int row) { return row < z.rows && first_vector < z.cols; });
    await_copies<0>();
    __syncthreads();
    publish(counter, INT32_MAX);
}

template <class E> struct Plan {
    Passes<E> passes;
    int64_t reflectors, blocks_each;

    explicit Plan(matrix z)
        : passes{int(z.rows)}, reflectors(passes.first_merged(z.batch, 0)),
          blocks_each(pieces_in(z.cols, passes.strip) * passes.count())
    {
    }
};

size_t unmtr_hb2st_work_bytes(device_stream *stream, matrix z)
{
    return with_engine_of(*stream->device, z.type, [&](auto engine) {
        using E = decltype(engine);
        const Plan<E> plan(z);
        return plan.reflectors * sizeof(BlockReflector<typename E::T>) +
               Board::bytes(z.batch, plan.blocks_each);
    });
}

lapilli_status unmtr_hb2st(device_stream *stream, matrix reflectors, matrix z, void *work)
{
    return with_engine(stream, z.type, [&](auto engine) {
        using E = decltype(engine);
        using T = typename E::T;
        const Plan<E> plan(z);
        auto *merged = static_cast<BlockReflector<T> *>(work);
        const Board board = {reinterpret_cast<int *>(merged + plan.reflectors)};
        TRY(cudaMemsetAsync(board.counters, 0, Board::bytes(z.batch, plan.blocks_each),
                            stream->native));
        TRY(launch(form_block_reflectors<E>,
                   unsigned(z.batch * plan.passes.count() * plan.passes.steps(0)), merging_threads,
                   sizeof(MergeMemory<T>[merging_warps]), stream->native, Batch<T>(reflectors),
                   merged));
        TRY(launch(apply_passes<E>, unsigned(z.batch * plan.blocks_each), Passes<E>::threads,
                   sizeof(PassMemory<E>), stream->native, merged, Batch<T>(z), board));
        return LAPILLI_SUCCESS;
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.spectral).gpu);
    gpu.unmtr_hb2st_work_bytes = unmtr_hb2st_work_bytes;
    gpu.unmtr_hb2st = unmtr_hb2st;
}
