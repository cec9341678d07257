/* A whole solve from small factors in one launch, with its checks. A thread group reads A once,
 * into shared memory. Each of its subgroups then takes a few columns of B through the
 * substitutions in registers, with the rows dealt to the lanes in turn. */
#include "device/cuda/primitives/subgroups.cuh"
#include "linalg/blas/operations.h"

namespace
{

/* The members' parts follow. */
struct alignas(16) Reductions {
    WarpParts<int> findings;
};

/* A member's part of shared memory: A, the partners of its rows, and their origins. A is stored by
 * columns, or just one triangle of it is, packed. */
template <class T> struct FactorLayout {
    int order, lanes; /* of a subgroup */
    lapilli_uplo part;

    ANYWHERE bool holds(int i, int j) const
    {
        return part == LAPILLI_FULL || (part == LAPILLI_LOWER ? i >= j : i <= j);
    }

    ANYWHERE int place(int i, int j) const
    {
        const int ld = part == LAPILLI_FULL ? order | 1 : part == LAPILLI_LOWER ? order : 0;
        const int growth = (part == LAPILLI_UPPER) - (part == LAPILLI_LOWER);
        return i + j * ld + growth * (j * (j + 1) >> 1);
    }

    ANYWHERE int entries() const { return place(order - 1, order - 1) + 1; }
    ANYWHERE int stride() const
    {
        return (entries() + int(pieces_in(2 * order * sizeof(int), sizeof(T)))) | 1;
    }
};

template <class T, int stages, int width> class Solver
{
    using Columns = T[stages][width];
    ThreadGroup &group;
    const small_solve &p;
    const FactorLayout<T> layout;
    const Subgroups by;
    const int n = layout.order, lane = by.lane;
    T *const entries;
    int *const partners = reinterpret_cast<int *>(entries + layout.entries());
    int *const origins = partners + n;

public:
    /* Only the larger members are packed, which tells the compiler. */
    INLINE Solver(ThreadGroup &group, const small_solve &p, FactorLayout<T> given, T *room)
        : group(group),
          p(p), layout{given.order, given.lanes, stages > 1 ? given.part : LAPILLI_FULL},
          by(group, given.lanes), entries(room)
    {
    }

    /* Returns the least of its findings: see `info` and `is_void` below. */
    INLINE int load(View<T> a, View<T> b, const int32_t *pivots, Reductions &shared) const
    {
        for_each_entry(group, a, [&](int i, int j) {
            if (layout.holds(i, j))
                start_copy(entries + layout.place(i, j), a.at(i, j),
                           p.read.least <= i - j && i - j <= p.read.most);
        });
        commit_copies();
        int finding = nothing;
        auto note_if = [&](bool holds, int what) {
            finding = holds ? min(finding, what) : finding;
        };
        if (p.checks_a && layout.part != LAPILLI_FULL)
            note_if(!is_finite_outside(a), LAPILLI_NOT_FINITE);
        if (p.checks_b)
            for_each_entry(group, b, [&](int i, int j) {
                note_if(!is_finite(*b.at(i, j)), LAPILLI_NOT_FINITE);
            });
        for (int i = group.rank; i < n && pivots; i += group.size) {
            partners[i] = int(unsigned(pivots[i]) - p.pivots_from);
            note_if(unsigned(partners[i]) >= unsigned(n), bad_pivot);
        }
        await_copies<0>();
        group.sync();
        if (p.checks_a)
            for (int j = by.index; j < n; j += by.count)
                for_each_product<stages, 1>([&](int s, int) {
                    if (row(s) < n && layout.holds(row(s), j))
                        note_if(!is_finite(entries[layout.place(row(s), j)]), LAPILLI_NOT_FINITE);
                });
        for (int i = group.rank; i < n; i += group.size) {
            note_if(p.checks_diagonal && is_zero(entries[layout.place(i, i)]), i + 1);
            origins[i] = pivots ? origin_of(i) : i;
        }
        finding = group.reduce(
            finding, [](int x, int y) { return min(x, y); }, shared.findings);
        group.sync();
        return finding;
    }

    static constexpr int nothing = INT32_MAX, bad_pivot = nothing - 1;

    /* X has no rows if it is not wanted. */
    INLINE void solve(View<T> b, View<T> x, bool is_void) const
    {
        by.each_column(0, int(pieces_in(b.cols, width)), [&](int number, bool) {
            const int left = number * width;
            Columns y;
            for_each_product<stages, width>([&](int s, int c) {
                const int i = row(s);
                y[s][c] = b.holds(i, left + c) && !is_void
                              ? b.load(p.swaps_last ? i : origins[i], left + c)
                              : T{};
            });
            if (p.forward)
                substitute<true>(y, p.forward == LAPILLI_UNIT, false);
            if (p.backward)
                substitute<false>(y, p.backward == LAPILLI_UNIT, p.is_cholesky);
            __syncwarp(); /* X may be B */
            for_each_product<stages, width>([&](int s, int c) {
                if (const int i = row(s); x.holds(i, left + c))
                    x.store(p.swaps_last && !is_void ? origins[i] : i, left + c,
                            either(is_void, as<T>(Complex<float>{NAN, NAN}), y[s][c]));
            });
        });
    }

private:
    INLINE int row(int stage) const { return warp_size * stage + lane; }

    /* The triangle that is not kept. A subgroup reads two lines of it at a time. */
    INLINE bool is_finite_outside(View<T> a) const
    {
        const bool along_rows = a.runs_along_rows();
        bool finite = true;
#pragma unroll 1
        for (int first = 2 * by.index; first < n; first += 2 * by.count) {
            T held[2][stages];
            for_each_product<2, stages>([&](int e, int s) {
                const int i = along_rows ? first + e : row(s), j = along_rows ? row(s) : first + e;
                held[e][s] = a.holds(i, j) && !layout.holds(i, j) ? *a.at(i, j) : T{};
            });
            for_each_product<2, stages>([&](int e, int s) { finite &= is_finite(held[e][s]); });
        }
        return finite;
    }

    /* The row that the swaps bring to row i. */
    INLINE int origin_of(int i) const
    {
#pragma unroll 8
        for (int k = n - 1; k >= 0; k--) {
            const int partner = partners[k];
            i = i == k ? partner : i == partner ? k : i;
        }
        return i;
    }

    template <bool down> INLINE void substitute(Columns &y, bool unit, bool with_adjoint) const
    {
        /* Entry (i, k) lies at the sum of a part for the row and a part for the column. */
        const T *of_row[stages];
        for_each_product<stages, 1>([&](int t, int) {
            of_row[t] = entries + (with_adjoint ? layout.place(0, row(t)) : row(t));
        });
        auto entry = [&](int t, int k) {
            return conjugate_if(with_adjoint, of_row[t][with_adjoint ? k : layout.place(0, k)]);
        };
        auto is_unsolved = [&](int t, int k) { return down ? k < row(t) : row(t) < k; };
#pragma unroll
        for (int turn = 0; turn < stages; turn++) {
            const int s = down ? turn : stages - 1 - turn;
            const int top = warp_size * s, count = min(n - top, warp_size);
            if (count <= 0)
                continue;
            auto each_stage_left = [&](auto visit) {
#pragma unroll
                for (int t = down ? s : 0; t < (down ? stages : s + 1); t++)
                    visit(t);
            };
            /* A column is read a step ahead, which keeps that out of the chain of unknowns. */
            T coming[stages];
            auto fetch = [&](int k) {
                each_stage_left([&](int t) {
                    coming[t] = row(t) < n && is_unsolved(t, k) ? entry(t, k) : T{};
                });
            };
            const auto divisor =
                Divisor<T>::of(unit || lane >= count ? as<T>(1) : entry(s, row(s)));
            fetch(down ? top : top + count - 1);
#pragma unroll 2
            for (int step = 0; step < count; step++) {
                const int owner = down ? step : count - 1 - step, k = top + owner;
                T column[stages];
                each_stage_left([&](int t) { column[t] = coming[t]; });
                fetch(down ? k + 1 : k - 1);
                for_each_product<1, width>([&](int, int c) {
                    const T known =
                        -from_lane(divisor.divide(y[s][c]), lane_index() - lane + owner);
                    each_stage_left([&](int t) {
                        y[t][c] = either(t != s || is_unsolved(t, k),
                                         add_product(y[t][c], known, column[t]), y[t][c]);
                    });
                });
            }
            for_each_product<1, width>([&](int, int c) { y[s][c] = divisor.divide(y[s][c]); });
        }
    }
};

template <class T, int stages, int width>
__global__ void __launch_bounds__(largest_thread_group)
    solve_members(ThreadGroups groups, FactorLayout<T> layout, small_solve p, Batch<T> a,
                  Batch<T> b, Batch<T> x)
{
    using S = Solver<T, stages, width>;
    ThreadGroup group(groups);
    Reductions &shared = shared_memory_at_hand<Reductions>();
    const S solver(group, p, layout,
                   reinterpret_cast<T *>(&shared + 1) + group.place_in_block * layout.stride());
    group.for_each_job([&](int64_t k, bool exists) {
        const int32_t *pivots = p.pivots.with ? p.pivots.with + k * p.pivots.batch_stride : nullptr;
        View<T> sides = b[k], solution = x[k];
        sides.rows = exists ? sides.rows : 0; /* another thread group may be writing to it */
        const int finding = solver.load(a[k], sides, pivots, shared);
        const int32_t info = finding < S::bad_pivot ? finding : 0;
        solution.rows = exists && !(info && p.keeps_b) ? solution.rows : 0;
        solver.solve(sides, solution, finding != S::nothing);
        if (exists && group.rank == 0)
            report_outcome(p.outcomes, k, info);
    });
}

/* Where a multiprocessor holds only a few members, each gets so many subgroups for its loads. */
int64_t loading_subgroups(const Device &device, matrix b, int lanes, size_t bytes_each)
{
    constexpr int64_t busy = 16 * warp_size;
    const int64_t threads = busy / members_held(device, b.batch, bytes_each);
    return larger(smaller(smaller(threads, largest_thread_group) / lanes, b.rows / 4), 1);
}

/* Packing lets more members share a multiprocessor, but the other triangle takes longer to check.
 */
lapilli_uplo part_to_keep(const Device &device, const small_solve &p)
{
    const bool needs_both = p.forward && p.backward && !p.is_cholesky;
    if (needs_both || p.a.rows <= warp_size || p.a.batch <= device.multiprocessors)
        return LAPILLI_FULL;
    return p.forward ? LAPILLI_LOWER : LAPILLI_UPPER;
}

lapilli_status solve_small(device_stream *stream, small_solve p)
{
    if (is_conjugated(p.a)) {
        p.a = conjugated(p.a);
        p.b = conjugated(p.b);
        p.x = conjugated(p.x);
    }
    return for_type(stream, p.a.type, [&](auto element) {
        using T = decltype(element);
        const int n = int(p.a.rows);
        const FactorLayout<T> layout = {n, ThreadGroups(smaller(n, warp_size), 1, warp_size).size,
                                        part_to_keep(*stream->device, p)};
        const size_t each = layout.stride() * sizeof(T);
        const int64_t loading = loading_subgroups(*stream->device, p.b, layout.lanes, each);
        const int width = p.b.cols > larger(loading, 2) ? 4 : 1;
        const int64_t subgroups = larger(pieces_in(p.b.cols, width), loading);
        const ThreadGroups groups = groups_in_shared_memory(
            smaller(subgroups * layout.lanes, largest_thread_group), p.b.batch, each);
        constexpr int stages = SMALL_SOLVE_ORDER / warp_size;
        const auto kernel = n <= warp_size
                                ? width == 1 ? solve_members<T, 1, 1> : solve_members<T, 1, 4>
                            : width == 1 ? solve_members<T, stages, 1>
                                         : solve_members<T, stages, 4>;
        return launch_thread_groups(kernel, stream, groups,
                                    sizeof(Reductions) + groups.in_a_block * each, layout, p,
                                    Batch<T>(p.a), Batch<T>(p.b), Batch<T>(p.x));
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(table_at(cuda_backend.blas).gpu).solve_small = solve_small;
}
