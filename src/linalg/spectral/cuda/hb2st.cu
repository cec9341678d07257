/* Bulge chasing as a systolic array. Sweep s clears column s, and works on square blocks that start
 * in rows s + 1, s + 1 + BANDWIDTH, ...: one beside the diagonal, one on it, and so on down the
 * band. Each block is a cell, and stays in the shared memory of one warp from sweep to sweep.
 *
 * A cell takes a reflector from the one before it, clears its own first column with a new one, and
 * passes that on. For the next sweep all blocks slide one step down the diagonal, so each hands its
 * first row back to be its predecessor's last column. Rows and columns are kept at their indices
 * modulo BANDWIDTH, and sliding moves nothing else.
 *
 * A cell on the diagonal holds the adjoint of its block, which makes the step the same for all.
 * Only in a Hermitian band does it differ: it takes its reflector on both sides, and makes none. */
#include "device/cuda/primitives/flagged_word.cuh"
#include "device/cuda/primitives/group_reflector.cuh"
#include "linalg/spectral/operations.h"

namespace
{

constexpr int width = BANDWIDTH;
static_assert(width == warp_size, "a lane has one row or column of a cell");

/* The predecessors of a cell have read its mailbox before it gets two sweeps further. */
template <class T> struct Mailbox {
    FlaggedWord<T> reflector[width], first_row[width];
};

template <class T> struct CellMemory {
    T entries[width][width + 1]; /* padded, for lanes that take rows as for those with columns */
    alignas(16) T v[width], t[width], u[width];
};

template <class T> struct CellRecord {
    Mailbox<T> mailboxes[2];
};

/* Where a cell waits while its warp works on another. */
template <class T> struct SpilledCell {
    T entries[width][width];
};

template <class T> constexpr int most_warps = sizeof(T) == 16 ? 8 : 16;

/* Each member has `warps` warps, which share out its cells in turn. */
struct Schedule {
    int64_t members;
    int cells, warps, warps_in_block;

    bool take_turns() const { return warps < cells; }
    int64_t all_cells() const { return members * cells; }
};

template <class T> struct Chain {
    bool hermitian;
    View<T> band, left, right;
    View<double> diagonals;
    CellRecord<T> *records;

    INLINE static int first_row(int cell, int sweep) { return sweep + 1 + (cell >> 1) * width; }
    INLINE bool has(int cell, int sweep) const { return first_row(cell, sweep) < band.rows; }
    INLINE Mailbox<T> &mailbox(int cell, int sweep) const
    {
        return records[cell].mailboxes[sweep & 1];
    }

    INLINE T entry(int i, int j) const
    {
        const bool in_band = 0 <= j && j <= i && i <= j + width && i < band.rows;
        return in_band ? band.load(i, j) : T{};
    }
};

INLINE int place_of(int index)
{
    return index & (width - 1);
}

/* The index from `first` on that is kept in `place`. */
INLINE int index_at(int place, int first)
{
    return first + place_of(place - first);
}

/* The sum of term(0), ..., as four chains that run side by side. */
template <class T, class Add> INLINE T sum_over_places(Add add_term)
{
    T sums[4] = {};
#pragma unroll
    for (int k = 0; k < width; k++)
        sums[k % 4] = add_term(sums[k % 4], k);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T> class Cell
{
    const Chain<T> &chain;
    CellMemory<T> &shared;
    const int number, sweep;
    const int lane = lane_index(), first = Chain<T>::first_row(number, sweep);
    const int lead = place_of(first), last = place_of(first - 1);
    const uint32_t stamp = sweep + 1;
    const bool on_diagonal = number & 1, two_sided = on_diagonal && chain.hermitian;

public:
    INLINE Cell(const Chain<T> &chain, CellMemory<T> &shared, int number, int sweep)
        : chain(chain), shared(shared), number(number), sweep(sweep)
    {
    }

    INLINE void read_band() const
    {
        const int i = index_at(lane, first);
#pragma unroll 4
        for (int place = 0; place < width; place++) {
            const int j = index_at(place, on_diagonal ? first : first - width);
            const bool mirrored = on_diagonal && (!two_sided || j > i);
            shared.entries[lane][place] =
                conjugate_if(mirrored, chain.entry(mirrored ? j : i, mirrored ? i : j));
        }
    }

    INLINE void step() const
    {
        __syncwarp();
        if (number == 0) {
            slide(receive().column);
            record(make_reflector(shared.entries[lane][last]));
        } else if (two_sided) {
            reflect_both_sides();
        } else {
            reflect_in_turn();
        }
    }

private:
    /* This lane's entries of the new last column, and of the reflector that comes in. */
    struct Received {
        T column, v, tau;
    };

    /* Also leaves v in shared memory, for after the next barrier. */
    INLINE Received receive() const
    {
        const int behind = number + (lane == last ? 2 : 1);
        const int ahead = number - (chain.hermitian && !on_diagonal ? 2 : 1);
        const bool gets_column = sweep > 0 && chain.has(behind, sweep - 1);
        T handed = {}, reflector = {};
        await_words([&] {
            uint32_t wrong = 0;
            if (gets_column)
                wrong |= chain.mailbox(behind, sweep - 1).first_row[lane].peek(handed, stamp - 1);
            if (number > 0)
                wrong |= chain.mailbox(ahead, sweep).reflector[lane].peek(reflector, stamp);
            return wrong;
        });
        const T v = either(lane == lead, as<T>(1), reflector);
        shared.v[lane] = v;
        return {conjugate_if(lane != last, handed), v, from_lane(reflector, lead)};
    }

    INLINE void slide(T column) const
    {
        if (sweep > 0) {
            shared.entries[last][lane] = either(two_sided, conjugate(column), T{});
            shared.entries[lane][last] = column;
        }
        __syncwarp();
    }

    INLINE T product_with_v(const T *row) const
    {
        return sum_over_places<T>(
            [&](T sum, int k) { return add_product(sum, row[k], shared.v[k]); });
    }

    INLINE void hand_back(T entry_of_first_row) const
    {
        chain.mailbox(number, sweep).first_row[lane].post(entry_of_first_row, stamp);
    }

    /* The first two cells end up with an entry of the result in their corners. */
    INLINE void note_corner(RealOf<T> corner) const
    {
        if (number < 2 && lane == lead)
            chain.diagonals.store(sweep + number, 1 - number, corner);
    }

    struct Made {
        T tau, u;
        RealOf<T> beta;
    };

    /* If its squares are out of range, x is scaled, and the reflector's v_scale is for that. */
    INLINE Reflector<T> reflector_among_lanes(T &x) const
    {
        using Real = RealOf<T>;
        constexpr Real least = Reflector<T>::least_square;
        const Real below = sum_among_lanes(lane == lead ? 0 : nonzero_square(x));
        const T alpha = from_lane(x, lead);
        const Real square = squared_magnitude(alpha) + below;
        if (__builtin_expect(lanes_where(least <= square && square <= 1 / least) != 0, 1))
            return reflector_in_range(alpha, below);
        const Real size =
            among_lanes(size_of(x), warp_size, [](Real a, Real b) { return max(a, b); });
        const int exponent = size == 0 ? 0 : ilogb(size);
        x = times_two_to(-exponent, x);
        const Real scaled_below = sum_among_lanes(lane == lead ? 0 : nonzero_square(x));
        Reflector<T> h = reflector_in_range(from_lane(x, lead), scaled_below);
        h.beta = times_two_to(exponent, h.beta);
        return h;
    }

    /* Between cells and in the log, tau stands in place of the leading 1. */
    INLINE T packed(Made h) const
    {
        return either(lane == lead, h.tau, h.u);
    }

    INLINE Made make_reflector(T x) const
    {
        const Reflector<T> h = reflector_among_lanes(x);
        if (lane == lead)
            hand_back(as<T>(h.beta));
        const Made made = {h.tau, either(lane == lead, as<T>(1), x * h.v_scale), h.beta};
        chain.mailbox(number, sweep).reflector[lane].post(packed(made), stamp);
        return made;
    }

    INLINE void record(Made h) const
    {
        note_corner(h.beta);
        const View<T> log = either(on_diagonal, chain.right, chain.left);
        if (log.holds(index_at(lane, first), sweep))
            log.store(index_at(lane, first), sweep, packed(h));
    }

    /* X = (I - conj(tau) u u^H) (X - t v^H), with t = tau X v. The whole chain waits for u, so a
     * lane has its row at hand before the last column comes. */
    INLINE void reflect_in_turn() const
    {
        slide(T{});
        T row[width];
#pragma unroll
        for (int k = 0; k < width; k++)
            row[k] = shared.entries[lane][k];
        const T in_first_column = shared.entries[lane][lead];
        const Received in = receive();
        __syncwarp();
        const T t = in.tau * add_product(product_with_v(row), in.column, shared.v[last]);
        const Made h = make_reflector(in_first_column - t);
        if (sweep > 0)
            shared.entries[lane][last] = in.column;
        update_columns(in.v, t, h);
        record(h);
    }

    /* Here a lane has a column. */
    INLINE void update_columns(T v, T t, Made h) const
    {
        shared.t[lane] = t;
        shared.u[lane] = h.u;
        __syncwarp();
        const T along = -conjugate(v);
        T x[width];
        const T across = -conjugate(h.tau) * sum_over_places<T>([&](T sum, int k) {
            x[k] = add_product(shared.entries[k][lane], shared.t[k], along);
            return add_product(sum, conjugate(shared.u[k]), x[k]);
        });
        if (lane != lead)
            hand_back(add_product(shared.entries[lead][lane], shared.t[lead], along) + across);
        __syncwarp();
        /* A few at a time, since no load may pass a store. */
        constexpr int abreast = 8;
#pragma unroll
        for (int top = 0; top < width; top += abreast) {
#pragma unroll
            for (int k = top; k < top + abreast; k++)
                x[k] = add_product(x[k], shared.u[k], across);
#pragma unroll
            for (int k = top; k < top + abreast; k++)
                shared.entries[k][lane] = x[k];
        }
    }

    /* X -= v w^H + w v^H, with w = t - v conj(tau) v^H t / 2. */
    INLINE void reflect_both_sides() const
    {
        const Received in = receive();
        slide(in.column);
        const T v = in.v, t = in.tau * product_with_v(shared.entries[lane]);
        const RealOf<T> twice = sum_among_lanes(real_part(conjugate(in.tau * v) * t));
        const T w = t + v * (twice / -2);
        shared.t[lane] = w;
        __syncwarp();
        auto updated = [&](int k) {
            return add_product(add_product(shared.entries[k][lane], shared.v[k], -conjugate(w)),
                               shared.t[k], -conjugate(v));
        };
        const T in_first_row = updated(lead);
        hand_back(in_first_row);
        note_corner(real_part(in_first_row));
        T x[width];
#pragma unroll
        for (int k = 0; k < width; k++)
            x[k] = updated(k);
#pragma unroll
        for (int k = 0; k < width; k++)
            shared.entries[k][lane] = x[k];
    }
};

template <class From, class To> INLINE void move_entries(const From &from, To &to)
{
    __syncwarp();
#pragma unroll 16
    for (int k = 0; k < width; k++)
        to.entries[k][lane_index()] = from.entries[k][lane_index()];
    __syncwarp();
}

template <class T> INLINE void run_cell(const Chain<T> &chain, CellMemory<T> &shared, int number)
{
    Cell<T>(chain, shared, number, 0).read_band();
#pragma unroll 1
    for (int sweep = 0; chain.has(number, sweep); sweep++)
        Cell<T>(chain, shared, number, sweep).step();
}

/* A step needs only those with a smaller `time`, so warps that keep to it cannot deadlock. */
template <class T>
INLINE void run_cells_in_turn(const Chain<T> &chain, Schedule schedule, CellMemory<T> &shared,
                              int rank, SpilledCell<T> *spilled)
{
    for (int time = rank; chain.has(rank, (time - rank) / 3); time++)
        for (int number = rank; number < schedule.cells && number <= time;
             number += schedule.warps) {
            const int sweep = (time - number) / 3;
            if (time != number + 3 * sweep || !chain.has(number, sweep))
                continue;
            const Cell<T> cell(chain, shared, number, sweep);
            if (sweep == 0)
                cell.read_band();
            else
                move_entries(spilled[number], shared);
            cell.step();
            move_entries(shared, spilled[number]);
        }
}

template <class T, bool take_turns>
__global__ void __launch_bounds__((warp_size * most_warps<T>), 1)
    chase_bulges(Schedule schedule, bool hermitian, Batch<T> band, Batch<T> left, Batch<T> right,
                 Batch<double> diagonals, CellRecord<T> *records, SpilledCell<T> *spilled)
{
    const int in_block = from_lane(warp_index(), 0); /* so the compiler sees no divergence */
    CellMemory<T> &shared = (&shared_memory_at_hand<CellMemory<T>>())[in_block];
    const int64_t warp = int64_t(blockIdx.x) * schedule.warps_in_block + in_block;
    const int64_t member = warp / schedule.warps, first_cell = member * schedule.cells;
    if (member >= schedule.members)
        return;
    const Chain<T> chain = {hermitian,     band[member],      left[member],
                            right[member], diagonals[member], records + first_cell};
    const int rank = int(warp % schedule.warps);
    if (rank == 0 && lane_index() == 0) {
        chain.diagonals.store(0, 0, real_part(chain.entry(0, 0)));
        chain.diagonals.store(band.rows - 1, 1, 0);
    }

    if constexpr (take_turns)
        run_cells_in_turn(chain, schedule, shared, rank, spilled + first_cell);
    else
        run_cell(chain, shared, rank);
}

template <class T> Schedule schedule_for(const Device &device, matrix band)
{
    const int64_t room = device.kernels == Kernels::portable ? 64 << 10 : 200 << 10;
    const int64_t most = smaller(most_warps<T>, room / int64_t(sizeof(CellMemory<T>)));
    const int64_t cells = 2 * larger(pieces_in(band.rows - 1, width), 1);
    const int64_t warps = larger(smaller(cells, most * device.multiprocessors / band.batch), 1);
    return {band.batch, int(cells), int(warps),
            int(smaller(pieces_in(warps * band.batch, device.multiprocessors), most))};
}

size_t hb2st_work_bytes(device_stream *stream, matrix band)
{
    return with_element(band.type, [&](auto element) {
        using T = decltype(element);
        const Schedule schedule = schedule_for<T>(*stream->device, band);
        return schedule.all_cells() *
               (sizeof(CellRecord<T>) + (schedule.take_turns() ? sizeof(SpilledCell<T>) : 0));
    });
}

lapilli_status hb2st(device_stream *stream, bulge_chasing c, matrix diagonals, void *work)
{
    return for_type(stream, c.band.type, [&](auto element) {
        using T = decltype(element);
        const Schedule schedule = schedule_for<T>(*stream->device, c.band);
        auto *records = static_cast<CellRecord<T> *>(work);
        TRY(cudaMemsetAsync(records, 0, schedule.all_cells() * sizeof *records, stream->native));
        TRY(launch_as(
            schedule.warps > 1 ? Residence::together : Residence::any,
            schedule.take_turns() ? chase_bulges<T, true> : chase_bulges<T, false>,
            unsigned(pieces_in(schedule.warps * schedule.members, schedule.warps_in_block)),
            warp_size * schedule.warps_in_block, schedule.warps_in_block * sizeof(CellMemory<T>),
            stream->native, schedule, c.hermitian, Batch<T>(c.band), Batch<T>(c.left),
            Batch<T>(c.right), Batch<double>(diagonals), records,
            reinterpret_cast<SpilledCell<T> *>(records + schedule.all_cells())));
        return LAPILLI_SUCCESS;
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.spectral).gpu);
    gpu.hb2st_work_bytes = hb2st_work_bytes;
    gpu.hb2st = hb2st;
}
