/* The QR iteration, in one launch. A small matrix lies whole in one block's shared memory.
 *
 * A larger one has a team. Its leader works on one window of the diagonal after another, to deflate
 * early or to chase bulges, and posts each window's U as a *job*. The others multiply the rest of H
 * and Z by it, while the leader goes on. Who multiplies a line does not change its bits. */
#include "kernels/bulge_chain.cuh"
#include "kernels/dataflow.cuh"
#include "kernels/early_deflation.cuh"
#include "kernels/team.cuh"
#include "kernels/window_product.cuh"

namespace
{

template <class T> struct Problem {
    View<T> h, z;
    View<ComplexOf<T>> w;
    int32_t *info;
};

template <class T> struct Problems {
    Batch<T> h, z;
    Batch<ComplexOf<T>> w;
    int32_t *info;

    INLINE Problem<T> operator[](int k) const { return {h[k], z[k], w[k], info + k}; }
};

/* After a failure, later kernels get a triangle all the same. */
template <class T> INLINE void conclude(const Problem<T> &p, bool converged)
{
    __syncthreads();
    for (int i = 1 + int(threadIdx.x); i < p.h.rows && !converged; i += int(blockDim.x))
        *p.h.at(i, i - 1) = T{};
    if (!converged && threadIdx.x == 0)
        *p.info = LAPILLI_NO_CONVERGENCE;
    __syncthreads();
    for (int i = int(threadIdx.x); i < p.h.rows; i += int(blockDim.x))
        *p.w.at(i, 0) = eigenvalue_at<T>([&](int r, int c) { return *p.h.at(r, c); }, i, p.h.rows);
}

/* ---- A block for each matrix ---------------------------------------------------------------- */

template <class T>
__global__ void __launch_bounds__(2 * widest_window)
    iterate_whole(Problems<T> problems, WindowShape shape)
{
    const Problem<T> p = problems[int(blockIdx.x)];
    Move<T, 2> *moves = &shared_memory_at_hand<Move<T, 2>>();
    const Window<T> w = shape.placed_at<T>(moves + moves_in(shape.order));
    start_loading(p.h, w.h_entries, w.ld);
    start_loading(p.z, w.u_entries, w.ld);
    finish_loading();
    const bool converged = reduce_to_schur(w, moves);
    store_entries(w.h_entries, w.ld, p.h, 1);
    store_entries(w.u_entries, w.ld, p.z);
    conclude(p, converged);
}

/* ---- A team for each matrix ----------------------------------------------------------------- */

constexpr int team_threads = most_bulges * lanes_of_bulge, team_warps = team_threads / 32;

template <class E>
constexpr int widest_of = std::is_same_v<E, MatrixUnits<typename E::T>> ? widest_window : 32;

struct Rules {
    int window;
    bool values_only;
    int aed, bulges, nibble, from_top; // KNOB
};

/* The U of the window from `top` to `end` - 1 goes to Z, to the rows of H from `first_row` on, and
 * to its columns from `first_col` to `end_col` - 1. An empty window dismisses the team. */
struct Job {
    int top, end, first_row, first_col, end_col;
    int sharers;
};

template <class E> struct Noticeboard {
    alignas(128) int jobs_posted;
    alignas(128) int shares_done;
    alignas(128) Job job;
    alignas(128) typename E::T u[widest_of<E> * widest_of<E>];
};

template <class E> struct TeamMemory {
    using T = typename E::T;
    static constexpr int ld = widest_of<E> + 1;
    T spike_and_h[ld * (1 + widest_of<E>)], u[ld * widest_of<E>];
    DeflationMemory<T> deflation;
    Eigenpair<T> shifts[most_bulges];
    WarpResults<int> largest;
    int bulges, progress;
};

/* Columns of H are multiplied as the rows of its adjoint. */
template <class E>
INLINE void take_share(const Problem<typename E::T> &p, Job job, int sharer, TeamMemory<E> &shared)
{
    using T = typename E::T;
    const int width = job.end - job.top;
    const int counts[] = {job.end_col - job.first_col, job.top - job.first_row,
                          p.z.cols ? p.z.rows : 0};
    const int after_cols = int(pieces_in(counts[0], lines_of_warp));
    const int after_rows = after_cols + int(pieces_in(counts[1], lines_of_warp));
    const int tasks = after_rows + int(pieces_in(counts[2], lines_of_warp));
    for (int task = sharer + job.sharers * warp_index(); task < tasks;
         task += job.sharers * team_warps) {
        const View<T> adjoint = {p.h.data,    p.h.col_stride, p.h.row_stride,
                                 job.end_col, job.end,        true};
        const View<T> all = task < after_cols   ? adjoint
                            : task < after_rows ? p.h.block(0, 0, job.top, job.end)
                                                : p.z;
        const int first = task < after_cols   ? job.first_col + task * lines_of_warp
                          : task < after_rows ? job.first_row + (task - after_cols) * lines_of_warp
                                              : (task - after_rows) * lines_of_warp;
        multiply_lines<E, widest_of<E>>(all.block(first, job.top, lines_of_warp, width), shared.u);
    }
}

template <class E> INLINE View<typename E::T> posted_u(Noticeboard<E> &board)
{
    return {board.u, 1, widest_of<E>, widest_of<E>, widest_of<E>, false};
}

template <class E>
INLINE void serve(const Problem<typename E::T> &p, int rank, Noticeboard<E> &board,
                  TeamMemory<E> &shared)
{
    for (int number = 1;; number++) {
        await_progress(&board.jobs_posted, &board.jobs_posted, number, shared.progress);
        start_loading(posted_u(board), shared.u, shared.ld);
        const Job job = board.job;
        finish_loading();
        if (job.top == job.end)
            return;
        take_share(p, job, rank - 1, shared);
        __syncthreads();
        count_in(&board.shares_done);
    }
}

template <class E> class Leader
{
    using T = typename E::T;
    static constexpr int patience = 12, most_stalls = 300;

    const Problem<T> &p;
    const Rules rules;
    const int helpers;
    Noticeboard<E> &board;
    TeamMemory<E> &shared;

    int begin = 0, end = p.h.rows; /* the block that is being worked on; all below it is done */
    int stalls = 0, jobs = 0;
    RealOf<T> floor = tiny<T>;
    BulgeChain<T> chain;

public:
    INLINE Leader(const Problem<T> &p, Rules rules, int helpers, Noticeboard<E> &board,
                  TeamMemory<E> &shared)
        : p(p), rules(rules), helpers(helpers), board(board), shared(shared)
    {
    }

    INLINE void lead()
    {
        while (chain.is_under_way() || (find_block() && stalls < most_stalls)) {
            const bool sweeping = chain.is_under_way();
            const int top = sweeping                      ? chain.window_top()
                            : end - begin <= rules.window ? begin
                                                          : end - rules.aed;
            const Window<T> w = open_window(top);
            if (sweeping)
                chain.advance(w, shared.shifts);
            else if (!deflate(w, top))
                continue;
            store_entries(w.h_entries, w.ld, p.h.block(top, top, w.order, w.order),
                          sweeping ? 3 : 1);
            spread(top, top + w.order, sweeping && chain.is_under_way());
        }
        post({});
        conclude(p, end == 0);
    }

private:
    INLINE auto entries() const
    {
        return [h = p.h](int i, int j) { return *h.at(i, j); };
    }

    /* The last of the rows from `first` to `end` - 1 for which something holds, or 0. */
    template <class Holds> INLINE int last_row(int first, Holds holds) const
    {
        int last = 0;
#pragma unroll 4
        for (int i = max(first, 1) + int(threadIdx.x); i < end; i += team_threads)
            last = holds(i) ? i : last;
        return block_max(last, shared.largest);
    }

    /* Finds the lowest block that is not yet triangular, if there is one. */
    INLINE bool find_block()
    {
        floor = stalls < patience ? floor : epsilon<T>;
        const int old_begin = begin, old_end = end;
        auto joins = [&](int i) {
            const bool splits = is_negligible<T>(entries(), i, floor);
            if (splits)
                *p.h.at(i, i - 1) = T{};
            return !splits;
        };
        int last = last_row(begin, joins);
        if (last == 0) {
            end = begin;
            last = last_row(begin = 0, joins);
        }
        end = last ? last + 1 : 0;
        begin = last_row(begin, [&](int i) { return is_zero(*p.h.at(i, i - 1)); });
        stalls = begin == old_begin && end == old_end ? stalls : 0;
        return end > 0;
    }

    INLINE Window<T> open_window(int top) const
    {
        const Window<T> w = {shared.spike_and_h + shared.ld, shared.u, min(rules.window, end - top),
                             shared.ld, true};
        __syncthreads();
        start_loading(p.h.block(top, top, w.order, w.order), w.h_entries, w.ld);
        set_to_identity(w.u_entries, w.ld, widest_of<E>);
        finish_loading();
        return w;
    }

    /* Starts a sweep unless much has converged. Returns whether the window is to be kept. */
    INLINE bool deflate(const Window<T> &w, int top)
    {
        const T beside = top > begin ? *p.h.at(top, top - 1) : T{};
        if (!reduce_to_schur(w, shared.deflation.standardizing)) {
            stalls = most_stalls;
            return false;
        }
        const int left = sort_out_converged(w, beside, floor, shared.deflation);
        const int converged = w.order - left;
        end -= converged;
        stalls = converged ? 0 : stalls + 1;
        if (!converged || (100 * converged <= rules.nibble * w.order && end - begin > rules.window))
            chain.start(begin, end, choose_shifts(w, left));
        if (!converged)
            return false;
        remove_spike(w, beside, left);
        if (top > begin && threadIdx.x == 0)
            *p.h.at(top, top - 1) = w.h(0, -1);
        return true;
    }

    /* Pairs up eigenvalues from the first `left` rows of a Schur form, and returns the count. */
    INLINE int choose_shifts(const Window<T> &w, int left) const
    {
        using W = DoubleOf<T>;
        if (threadIdx.x == 0) {
            const int most = rules.bulges;
            int count = 0;
            if (stalls % 6 == 5)
                for (; count < most; count++)
                    shared.shifts[count] =
                        Eigenpair<T>::exceptional(entries(), end - 1 - 2 * count);
            int i = rules.from_top ? 0 : max(left - 2 * most, 0);
            if (i > 0 && !is_zero(w.h(i, i - 1)))
                i--; // KNOB
            for (int single = -1; i < left && count < most; i++)
                if (i + 1 < left && !is_zero(w.h(i + 1, i))) {
                    shared.shifts[count++] =
                        Eigenpair<T>::of_block([&](int r, int c) { return w.h(r, c); }, i++);
                } else if (single < 0) {
                    single = i;
                } else {
                    shared.shifts[count++] = {as<W>(w.h(single, single)), as<W>(w.h(i, i)), {}};
                    single = -1;
                }
            shared.bulges = count;
        }
        __syncthreads();
        return shared.bulges;
    }

    INLINE void await_helpers() const
    {
        if (helpers)
            await_progress(&board.shares_done, &board.shares_done, jobs * helpers, shared.progress);
        __syncthreads();
    }

    INLINE void post(Job job)
    {
        await_helpers();
        if (!helpers)
            return;
        store_entries(shared.u, shared.ld, posted_u(board));
        if (threadIdx.x == 0)
            board.job = job;
        __syncthreads();
        publish(&board.jobs_posted, ++jobs);
    }

    /* If the chain `goes_on`, its next window needs only a few columns, which the leader takes. */
    INLINE void spread(int top, int bottom, bool goes_on)
    {
        constexpr int lines_worth_a_hand = 512;
        const int first_row = rules.values_only ? begin : 0;
        const int end_col = rules.values_only ? max(end, bottom) : p.h.cols;
        const int needed = goes_on ? min(chain.window_top() + rules.window, end) : bottom;
        const bool lends_a_hand = end_col - first_row + p.z.cols > helpers * lines_worth_a_hand;
        const Job job = {top, bottom, first_row, needed, end_col, helpers + lends_a_hand};
        post(job);

        Problem<T> without_z = p;
        without_z.z.cols = 0;
#pragma unroll 1
        for (int part = 0; part <= lends_a_hand; part++)
            take_share(part ? p : without_z, part ? job : Job{top, bottom, top, bottom, needed, 1},
                       part ? helpers : 0, shared);
        if (!goes_on)
            await_helpers();
    }
};

template <class E>
__global__ void __launch_bounds__(team_threads, 1)
    iterate_by_windows(Teams teams, Problems<typename E::T> problems, Rules rules)
{
    auto &shared = shared_memory_at_hand<TeamMemory<E>>();
    auto &board =
        *reinterpret_cast<Noticeboard<E> *>(teams.work + teams.member() * teams.bytes_each);
    const Problem<typename E::T> p = problems[teams.member()];
    if (teams.rank() == 0)
        Leader<E>(p, rules, teams.size - 1, board, shared).lead();
    else
        serve(p, teams.rank(), board, shared);
}

template <class E> Teams teams_for(const Device &device, matrix h, void *work)
{
    constexpr int lines_each = 4 * lines_of_warp; /* a warp for each of its matrix units */
    const int size = team_size(device, 1 + 2 * h.rows / lines_each, h.batch);
    return {size, static_cast<char *>(work), size > 1 ? sizeof(Noticeboard<E>) : 0};
}

size_t hseqr_work_bytes(device_stream *stream, matrix h, int64_t window)
{
    return h.rows <= window ? 0 : with_engine_of(*stream->device, h.type, [&](auto engine) {
        return h.batch * teams_for<decltype(engine)>(*stream->device, h, nullptr).bytes_each;
    });
}

int knob(const char *name, int otherwise)
{
    const char *v = getenv(name);
    return v ? atoi(v) : otherwise;
} // KNOB

lapilli_status hseqr(device_stream *stream, schur_form s, int64_t window, int32_t *info, void *work)
{
    return with_engine(stream, s.h.type, [&](auto engine) {
        using E = decltype(engine);
        using T = typename E::T;
        const Problems<T> problems = {Batch<T>(s.h), Batch<T>(s.z), Batch<ComplexOf<T>>(s.w), info};
        if (s.h.rows <= window) {
            const WindowShape shape = {int(s.h.rows), !is_empty(s.z)};
            TRY(launch(iterate_whole<T>, unsigned(s.h.batch), shape.threads(),
                       moves_in(shape.order) * sizeof(Move<T, 2>) + shape.bytes<T>(),
                       stream->native, problems, shape));
            return LAPILLI_SUCCESS;
        }
        const Teams teams = teams_for<E>(*stream->device, s.h, work);
        if (teams.size > 1)
            TRY(cudaMemsetAsync(work, 0, s.h.batch * teams.bytes_each, stream->native));
        TRY(launch_teams(iterate_by_windows<E>, teams, s.h.batch, team_threads,
                         sizeof(TeamMemory<E>), stream->native, problems,
                         Rules{int(window), s.values_only, knob("aed", int(window)),
                               knob("bulges", int(window) / 4), knob("nibble", 25),
                               knob("top", 1)}));
        return LAPILLI_SUCCESS;
    });
}

} // namespace

void add_schur(backend &table)
{
    table.hseqr_work_bytes = hseqr_work_bytes;
    table.hseqr = hseqr;
}
