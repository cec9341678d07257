/* The values of divide and conquer, a depth at a time. A merge needs only the first and last
 * entries of the vectors of its halves, so no matrix is formed. All is in double precision.
 *
 * Nothing is measured against the norm: each tear and each deflation changes the matrix by a
 * rounding error in the entries nearby. So small values keep their digits, and have their vectors.
 */
#include "linalg/spectral/cuda/stedc_records.cuh"
#include "linalg/spectral/grading.h"
#include "linalg/spectral/operations.h"

namespace
{

constexpr int threads = 128;

constexpr double tolerance = 0x1p-53;

/* A merge is scaled so that the entries which link its halves are about 1. Doubles can then work
 * with a pole or a z down to the first of these, and Extended down to the second. Less counts as
 * zero, but the row of M that holds z is needed even then. */
constexpr double least_plain = 0x1p-100, least_extended = 0x1p-1000;
constexpr double least_singular_value = 0x1p20 * least_extended;

/* A vector of a node that is done. */
struct Finished {
    double value, first_entry, last_entry;
};

/* A pole, in ascending order. */
struct Sorted {
    double pole, z;
    int source;
};

/* What one depth passes from kernel to kernel, by place. */
struct Pending {
    Seat seat;
    double own_entry, factor; /* of its vector, if it is deflated */
};

struct Solved {
    double origin;
    Stored offset;
    double value; /* not scaled; or -1 for a null vector, which goes first */
};

/* For the cut after a column: what the outer entries of the two halves are multiplied by to give z,
 * and the unit of the poles. */
struct Links {
    double first, second, unit;
};

/* Arrays with an entry for each column of each member. */
struct Desk {
    Pole *poles;
    Finished *finished;
    Sorted *sorted;
    Pending *pending;
    Solved *solved;
    Links *links;
    double *outer_entries;
    int64_t *extended_depths; /* the latest at which the node that starts here needed Extended */

    static constexpr size_t bytes_each = sizeof(Pole) + sizeof(Finished) + sizeof(Sorted) +
                                         sizeof(Pending) + sizeof(Solved) + sizeof(Links) +
                                         sizeof(double) + sizeof(int64_t);

    Desk(void *memory, int64_t count)
    {
        auto take = [&](auto *&array) {
            array = static_cast<std::remove_reference_t<decltype(array)>>(memory);
            memory = array + count;
        };
        take(poles), take(finished), take(sorted), take(pending), take(solved);
        take(links), take(outer_entries), take(extended_depths);
    }
};

/* A launch over all columns of all members, each of which has some lanes of a warp. */
struct Level {
    int64_t columns;
    int order, depth, lanes;
    bool bidiagonal;
    Batch<double> diagonals;
    Desk desk;
    MergeRecords records;
};

/* A thread's column, as `own` within its node, whose entries of the arrays start at `base`. */
struct Task {
    bool exists;
    int lane, own, size, first_size, middle;
    int64_t member, base;

    INLINE explicit Task(const Level &level)
    {
        const int64_t thread = int64_t(blockIdx.x) * threads + threadIdx.x;
        exists = thread / level.lanes < level.columns;
        const int64_t index = exists ? thread / level.lanes : 0;
        const int column = int(index % level.order);
        const tree_node node = node_holding(level.order, level.depth, column);
        lane = int(threadIdx.x) % level.lanes;
        own = column - node.begin;
        size = node.end - node.begin;
        first_size = node.middle - node.begin;
        middle = node.middle;
        member = index / level.order;
        base = index - own;
    }

    INLINE int64_t cut() const { return base + first_size - 1; }
    INLINE bool is_merge() const { return first_size < size; }
};

/* Calls work(Number(), takes_part) in the whole warp, for each kind of number that it needs. */
template <class Work> INLINE void in_each_kind(const Level &level, const Task &task, Work work)
{
    const bool is_extended = level.desk.extended_depths[task.base] == level.depth;
    if (lanes_where(task.exists && !is_extended))
        work(double(), task.exists && !is_extended);
    if (lanes_where(task.exists && is_extended))
        work(Extended(), task.exists && is_extended);
}

/* A Hermitian matrix is torn apart at every entry beside its diagonal. That takes from the two
 * neighbours on the diagonal amounts whose product is its square, each in proportion to its row. */
struct Tear {
    double above = 0, below = 0;

    INLINE Tear(View<double> t, int i)
    {
        auto entry = [&](int k, int j) { return 0 <= k && k < t.rows ? fabs(t.load(k, j)) : 0; };
        auto largest_in_row = [&](int k) {
            return fmax(entry(k, 0), fmax(entry(k - 1, 1), entry(k, 1)));
        };
        auto scale_of_row = [&](int k) {
            return max(exponent_of(entry(k, 0)),
                       max(scale_beside(entry(k - 1, 1), largest_in_row(k - 1)),
                           scale_beside(entry(k, 1), largest_in_row(k + 1))));
        };
        if (entry(i, 1) == 0)
            return;
        const int steepness = scale_of_row(i) - scale_of_row(i + 1);
        const int tilt = (steepness - max(-2, min(steepness, 2))) / 2;
        above = ldexp(entry(i, 1), tilt);
        below = ldexp(entry(i, 1), -tilt);
    }
};

INLINE Links links_of(bool bidiagonal, double first, double second)
{
    const double larger = fmax(fabs(first), fabs(second));
    const double size = larger == 0 ? 1 : ldexp(1.0, ilogb(larger));
    return {first / size, second / size, bidiagonal ? size : size * size};
}

__global__ void __launch_bounds__(threads) start_leaves(Level level)
{
    const Task task(level);
    const View<double> t = level.diagonals[task.member];
    const int i = task.middle - 1;
    if (!task.exists)
        return;
    double value = 0, first = 0, second = 0;
    if (level.bidiagonal && i < t.rows) {
        first = t.load(i, 0);
        second = t.load(i, 1);
    } else if (!level.bidiagonal) {
        const Tear tear(t, i);
        value = t.load(i, 0) - tear.above - Tear(t, i - 1).below;
        first = sqrt(tear.above);
        second = copysign(sqrt(tear.below), t.load(i, 1));
    }
    level.desk.finished[task.base] = {value, 1, 1};
    level.desk.links[task.base] = links_of(level.bidiagonal, first, second);
    level.desk.extended_depths[task.base] = level.depth;
}

__global__ void __launch_bounds__(threads) sort_poles(Level level)
{
    const Task task(level);
    if (!task.exists)
        return;
    const Finished *halves = level.desk.finished + task.base, mine = halves[task.own];
    const bool is_first = task.own < task.first_size;
    const Finished *other = is_first ? halves + task.first_size : halves;
    const int place =
        task.own - (is_first ? 0 : task.first_size) +
        count_before(is_first ? task.size - task.first_size : task.first_size, [&](int k) {
            return is_first ? other[k].value < mine.value : other[k].value <= mine.value;
        });

    const Links links = task.is_merge() ? level.desk.links[task.cut()] : Links{0, 0, 1};
    const double scaled = mine.value / links.unit;
    const double pole = fabs(scaled) < least_extended ? 0 : scaled;
    double z = is_first ? links.first * mine.last_entry : links.second * mine.first_entry;
    if (fabs(z) <= fmax(tolerance * (level.bidiagonal ? pole : sqrt(fabs(pole))), least_extended))
        z = level.bidiagonal && place == 0 && task.is_merge() ? least_extended : 0;
    level.desk.sorted[task.base + place] = {pole, z, task.own};
    level.desk.outer_entries[task.base + task.own] = is_first ? mine.first_entry : mine.last_entry;
}

INLINE double length_with(double length, double entry)
{
    return length == 0 || entry == 0 ? length + fabs(entry) : hypot(length, entry);
}

/* Poles that differ in their last bit alone do the secular equation no harm. */
__global__ void __launch_bounds__(threads) deflate(Level level)
{
    const Task task(level);
    if (!task.exists)
        return;
    const Sorted *sorted = level.desk.sorted + task.base, mine = sorted[task.own];
    Pending pending = {{task.own, task.own, 0}, 1, 0};
    Pole pole = Pole::absent();
    if (mine.z != 0) {
        int survivor = task.own;
        double before = 0, after = 0; /* lengths of the cluster's z */
        for (int k = task.own - 1; k >= 0 && sorted[k].pole == mine.pole; k--)
            survivor = sorted[k].z != 0 ? k : survivor;
        for (int k = survivor; k < task.own; k++)
            before = length_with(before, sorted[k].z);
        for (int k = task.own + 1; k < task.size && sorted[k].pole == mine.pole; k++)
            after = length_with(after, sorted[k].z);
        const double so_far = length_with(before, mine.z), all = length_with(after, so_far);
        pending = {{task.own, survivor, mine.z / all}, 0, 0};
        if (survivor != task.own) {
            pending.own_entry = before / so_far;
            pending.factor = mine.z / so_far * (all / before);
        }
        if (survivor == task.own)
            pole = {mine.pole, all};
        if (fmin(pole.at == 0 ? 1 : fabs(pole.at), all) < least_plain)
            level.desk.extended_depths[task.base] = level.depth;
    }
    level.desk.pending[task.base + task.own] = pending;
    level.desk.poles[task.base + task.own] = pole;
}

template <class Number> INLINE void find_root(const Level &level, const Task &task, bool takes_part)
{
    const Pole *poles = level.desk.poles + task.base;
    const bool has_root = takes_part && poles[task.own].z != 0;
    int next = task.own + 1;
    while (has_root && next < task.size && poles[next].z == 0)
        next++;

    RootSearch<Number> search(level.bidiagonal, poles[task.own],
                              next < task.size ? poles[next] : Pole::absent());
    for (bool done = !has_root; lanes_where(!done);) {
        auto terms_of = [&, root = search.root()](int begin, int end) {
            Terms<Number> terms;
#pragma unroll 4
            for (int k = begin + task.lane; k < (done ? 0 : end); k += level.lanes)
                terms = terms.with(poles[k], root.short_of(level.bidiagonal, poles[k].at));
            return terms;
        };
        auto joined = [&](Terms<Number> part) {
            return Terms<Number>{sum_among_lanes(part.sum, level.lanes),
                                 sum_among_lanes(part.slope, level.lanes)};
        };
        Terms<Number> before = terms_of(0, task.own), after = terms_of(next + 1, task.size);
        before = joined(before);
        after = joined(after);
        done = done || search.improve(before, after);
    }
    if (!takes_part || task.lane > 0)
        return;

    const int source = level.desk.sorted[task.base + task.own].source;
    const Root<Number> root = search.root();
    const double unit = level.desk.links[task.cut()].unit;
    double value = level.desk.finished[task.base + source].value;
    if (has_root && level.bidiagonal) {
        value = double(sqrt(Number(root.origin) * root.origin + root.offset));
        value = value < least_singular_value ? 0 : value * unit;
    } else if (has_root) {
        value = double(root.origin + root.offset) * unit;
    }
    const bool is_null = level.bidiagonal && source == task.first_size;
    level.desk.solved[task.base + task.own] = {root.origin, root.offset, is_null ? -1 : value};
}

/* Gu and Eisenstat: with z from Loewner's formula, the vectors are orthogonal to working accuracy
 * whatever the errors in the roots. The same pass ranks the values. */
template <class Number> INLINE void refit_z(const Level &level, const Task &task, bool takes_part)
{
    const Pole *poles = level.desk.poles + task.base;
    const Solved *solved = level.desk.solved + task.base, mine = solved[task.own];
    const Pending pending = level.desk.pending[task.base + task.own];
    const int survivor = pending.seat.survivor;
    const double pole = poles[survivor].at;
    Number product = 1;
    int rank = 0;
#pragma unroll 4
    for (int k = task.lane; k < (takes_part ? task.size : 0); k += level.lanes) {
        const Root<Number> root = {solved[k].origin, solved[k].offset.read<Number>()};
        rank += solved[k].value < mine.value || (solved[k].value == mine.value && k < task.own);
        if (poles[k].z != 0 && pending.seat.share != 0)
            product =
                product * (root.short_of(level.bidiagonal, pole) /
                           (k == survivor ? -1 : gap<Number>(level.bidiagonal, pole, poles[k].at)));
    }
    product = among_lanes(product, level.lanes, [](Number x, Number y) { return x * y; });
    rank = sum_among_lanes(rank, level.lanes);
    if (!takes_part || task.lane > 0)
        return;
    const int source = level.desk.sorted[task.base + task.own].source;
    level.records.rows[task.base + source] = {pending.seat, pole,
                                              pending.seat.share * sqrt(product)};
    level.records.columns[task.base + rank] = {
        {task.own, survivor, pending.factor}, pending.own_entry, mine.origin, mine.offset, {},
        std::is_same_v<Number, Extended>};
}

template <class Number>
INLINE void finish_vector(const Level &level, const Task &task, bool takes_part)
{
    const MergeRow *rows = level.records.rows + task.base;
    MergeColumn &record = level.records.columns[task.base + task.own];
    const MergeColumn column = {record.seat, record.own_entry, record.origin, record.offset, {},
                                {}};
    const double *outer_entries = level.desk.outer_entries + task.base;
    Number right = 0, left = 0, first = 0, last = 0;
#pragma unroll 4
    for (int k = task.lane; k < (takes_part ? task.size : 0); k += level.lanes) {
        const Square<Number> x = column.unscaled<Number>(level.bidiagonal, rows[k]);
        right = right + x.at[0] * x.at[0];
        left = left + x.at[1] * x.at[1];
        first = first + (k < task.first_size ? x.at[0] * outer_entries[k] : 0);
        last = last + (k < task.first_size ? 0 : x.at[0] * outer_entries[k]);
    }
    right = sqrt(sum_among_lanes(right, level.lanes));
    left = sqrt(sum_among_lanes(left, level.lanes));
    first = sum_among_lanes(first, level.lanes) / right;
    last = sum_among_lanes(last, level.lanes) / right;
    if (!takes_part || task.lane > 0)
        return;
    record.scales[0] = 1 / right;
    record.scales[1] = 1 / left;
    const double found = level.desk.solved[task.base + column.seat.place].value;
    const double value = level.bidiagonal ? fmax(found, 0.0) : found;
    level.desk.finished[task.base + task.own] = {value, double(first),
                                                 double(task.is_merge() ? last : first)};
    if (level.depth == 0 && task.own >= level.bidiagonal)
        level.diagonals[task.member].store(task.own - level.bidiagonal, 0, value);
}

/* The bounds give these three the registers that doubles need, and no more. */
__global__ void __launch_bounds__(threads, 6) find_roots(Level level)
{
    const Task task(level);
    in_each_kind(level, task, [&](auto number, bool takes_part) {
        find_root<decltype(number)>(level, task, takes_part);
    });
}

__global__ void __launch_bounds__(threads, 8) refit_weights(Level level)
{
    const Task task(level);
    in_each_kind(level, task, [&](auto number, bool takes_part) {
        refit_z<decltype(number)>(level, task, takes_part);
    });
}

__global__ void __launch_bounds__(threads, 8) finish_vectors(Level level)
{
    const Task task(level);
    in_each_kind(level, task, [&](auto number, bool takes_part) {
        finish_vector<decltype(number)>(level, task, takes_part);
    });
}

/* Enough to fill the device, but no more: lanes of different columns share their loads. */
int lanes_for(stedc_problem tree, int depth)
{
    int lanes = 1;
    while (lanes < warp_size && lanes * 8 < widest_node(tree.order, depth) &&
           lanes * tree.members * tree.order < 1 << 17)
        lanes *= 2;
    return lanes;
}

size_t stedc_bytes(stedc_problem tree)
{
    return tree_height(tree.order) * MergeRecords::bytes_each(tree) +
           tree.members * tree.order * Desk::bytes_each;
}

lapilli_status stedc_values(device_stream *stream, stedc_problem tree, matrix diagonals)
{
    const int height = tree_height(tree.order);
    const int64_t columns = tree.members * tree.order;
    const Desk desk(MergeRecords(tree, height).rows, columns);
    auto run = [&](void (*kernel)(Level), int depth, int lanes) {
        return launch(kernel, unsigned(pieces_in(columns * lanes, threads)), threads, 0,
                      stream->native,
                      Level{columns, tree.order, depth, lanes, !tree.hermitian,
                            Batch<double>(diagonals), desk, MergeRecords(tree, depth)});
    };
    return within(stream, [&] {
        TRY(run(start_leaves, height, 1));
        for (int depth = height - 1; depth >= 0; depth--) {
            for (auto kernel : {sort_poles, deflate})
                TRY(run(kernel, depth, 1));
            for (auto kernel : {find_roots, refit_weights, finish_vectors})
                TRY(run(kernel, depth, lanes_for(tree, depth)));
        }
        return LAPILLI_SUCCESS;
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.spectral).gpu);
    gpu.stedc_bytes = stedc_bytes;
    gpu.stedc_values = stedc_values;
}
