/* Finds the order of grading.h for one member. The first step judges it, and the others do nothing
 * for one that is even. */
#pragma once

#include "device/cuda/primitives/line.cuh"
#include "linalg/spectral/cuda/couplings.cuh"
#include "linalg/spectral/operations.h"

enum Step { JUDGE, FIND_BAND, LINK_COLUMNS, GATHER_BLOCKS, FINISH_ROWS, SELECT, STEPS };

struct PlacedKey {
    sort_key key;
    int place;
};

struct alignas(16) OrderReductions {
    WarpParts<extremes> sizes;
    WarpParts<PlacedKey> candidates;
    WarpParts<int> rows;
};

struct OrderPlan {
    ordering result;
    int first_step, end_step, groups_each, safe_exponent;
    double coupling_tolerance;

    OrderPlan(matrix a, ordering result, int first_step = 0, int end_step = STEPS,
              int groups_each = 1)
        : result(result), first_step(first_step), end_step(end_step), groups_each(groups_each),
          safe_exponent(::safe_exponent(a)), coupling_tolerance(::coupling_tolerance(a))
    {
    }
};

/* A member's arrays, in global or in shared memory. */
struct OrderArrays {
    const double *row_sizes, *column_sizes;
    sort_key *row_keys, *column_keys;
    column_node *nodes;
};

template <class T, bool hermitian> class Sorter
{
    ThreadGroup &group;
    const OrderPlan &plan;
    const ordering &o = plan.result;
    const View<T> a;
    const int64_t k;
    const int m = a.rows, n = a.cols;
    const int first, stride = plan.groups_each * group.size; /* of a thread's rows */
    const double *const row_sizes, *const column_sizes;
    sort_key *const row_keys, *const column_keys;
    const Forest forest;
    OrderReductions &shared = shared_memory<OrderReductions>();

public:
    double largest = 0; /* these two are set by the first step */
    bool is_graded = false;

    /* `part` is the thread group's number among those of the member. */
    INLINE Sorter(ThreadGroup &group, const OrderPlan &plan, View<T> a, OrderArrays arrays,
                  int64_t member, int part)
        : group(group), plan(plan), a(a), k(member), first(part * group.size + group.rank),
          row_sizes(arrays.row_sizes), column_sizes(arrays.column_sizes), row_keys(arrays.row_keys),
          column_keys(arrays.column_keys), forest{arrays.nodes}
    {
    }

    INLINE void take_steps(bool exists)
    {
        is_graded = (plan.first_step == JUDGE ? judge(exists) : !o.is_even[k]) && exists;
        if (!lanes_where(is_graded))
            return;
        bool may_eliminate = hermitian;
        for (int step = plan.first_step; step < plan.end_step; step++) {
            if (step == SELECT)
                select();
            else if (is_graded && step == JUDGE)
                plant_forest(n + 1);
            else if (is_graded && step == FIND_BAND)
                find_band();
            else if (is_graded && step == LINK_COLUMNS)
                link_columns();
            else if (is_graded && step == GATHER_BLOCKS)
                gather_blocks();
            else if (is_graded)
                finish_rows();
            group.sync();
            if (step == GATHER_BLOCKS && may_eliminate && eliminate_penalties()) {
                may_eliminate = false;
                step = LINK_COLUMNS - 1; /* the blocks have changed */
            }
        }
    }

private:
    INLINE extremes measure()
    {
        extremes e = extremes_of(0, 0);
        for (int j = group.rank; j < n; j += group.size)
            e = wider(e, extremes_of(row_sizes[j], column_sizes[j]));
        return group.reduce(
            e, [](extremes x, extremes y) { return wider(x, y); }, shared.sizes);
    }

    INLINE bool judge(bool exists)
    {
        const extremes e = measure();
        const int spread = spread_of(e);
        largest = size_to_remove(e.largest, spread, plan.safe_exponent);
        if (exists && group.rank == 0) {
            if (o.largest)
                o.largest[k] = largest;
            o.spread[k] = spread;
            o.is_even[k] = spread == 0;
        }
        return spread > 0;
    }

    INLINE void plant_forest(int count) const
    {
        for (int j = first; j < count; j += stride)
            forest.nodes[j] = lone_column(j);
    }

    /* It has the places of the columns' keys and pivots, until those are made. */
    INLINE Couplings<T> couplings() const
    {
        return {a,
                plan.coupling_tolerance,
                column_sizes,
                reinterpret_cast<double *>(column_keys),
                reinterpret_cast<float *>(o.columns + k * n),
                row_keys,
                forest};
    }

    INLINE void find_band() const
    {
        for (int64_t i = first; i < m; i += stride) {
            int leftmost = 0, rightmost = n - 1;
            while (leftmost < n && size_at(a, i, leftmost) == 0)
                leftmost++;
            while (rightmost > leftmost && size_at(a, i, rightmost) == 0)
                rightmost--;
            if (leftmost < n)
                forest.widen(n, int(i), leftmost, rightmost);
            if (hermitian)
                couplings().find_scale(int(i));
            if (hermitian && leftmost == i - 1 && !couplings().suits_jacobi(int(i), leftmost))
                lower_to(&forest.nodes[n].least_offset, -2); /* it is cleared as a wider one is */
        }
    }

    /* The columns in which a row has entries belong to one block, unless those are weak. */
    INLINE void link_columns() const
    {
        const bool may_clear = hermitian && forest.nodes[n].least_offset < -1;
        for (int64_t i = first; i < m; i += stride) {
            const double own_size = hermitian ? size_at(a, i, i) : row_sizes[i];
            int own = hermitian ? int(i) : NO_BLOCK, exponent = exponent_of(own_size);
            int leftmost = n, rightmost = 0, flags = may_clear ? IS_PENALISED : 0;
            for (int j = 0; j < n; j++) {
                const double size = size_at(a, i, j);
                if (size == 0)
                    continue;
                if (j != i && !is_dwarfed(size, own_size, plan.coupling_tolerance))
                    flags &= ~IS_PENALISED;
                if (may_clear && couplings().is_weak(int(i), j, size, own_size)) {
                    flags |= HAS_WEAK_COUPLING;
                    continue;
                }
                leftmost = min(leftmost, j);
                rightmost = j;
                if (forest.nodes[j].parent != own)
                    own = own == NO_BLOCK ? j : forest.join(own, j);
                if (hermitian)
                    exponent = max(exponent, scale_beside(size, column_sizes[j]));
            }
            row_keys[i] = key_of(own, exponent, flags);
            if (leftmost < n)
                forest.widen(own, int(i), leftmost, rightmost);
            if (flags & HAS_WEAK_COUPLING)
                couplings().find_strongest(int(i));
        }
    }

    INLINE void gather_blocks() const
    {
        for (int j = first; j < n; j += stride) {
            const int root = forest.root_of(j);
            if (root == j)
                continue;
            column_node &node = forest.nodes[j], &all = forest.nodes[root];
            atomicMin(&node.parent, root);
            lower_to(&all.least_offset, node.least_offset);
            lower_to(&all.minus_most_offset, node.minus_most_offset);
            lower_to(&all.minus_last_column, -j);
        }
    }

    INLINE bool eliminate_penalties() const
    {
        if (!couplings().eliminate_penalties(group, shared.rows, is_graded, o.may_take_jacobi))
            return false;
        plant_forest(is_graded ? n : 0);
        group.sync();
        return true;
    }

    INLINE blocks_found blocks() const { return {hermitian, m, n, row_keys, forest.nodes}; }

    INLINE void finish_rows() const
    {
        for (int64_t i = first; i < m; i += stride)
            if (hermitian)
                couplings().clear_weak_couplings(int(i));
            else
                row_keys[i] = key_of_row(blocks(), int(i));
    }

    /* Once the keys are made, the nodes are free to say where each of the first n comes from. */
    INLINE int32_t &origin(int place) const { return forest.nodes[place].parent; }

    /* A pivot is where the swaps before it have moved its origin to. */
    INLINE void sort(bool wanted, const sort_key *keys, int count, int32_t *pivots) const
    {
        for (int i = group.rank; i < (wanted ? count : 0); i += group.size)
            if (const int place = place_in_order(i, count, [&](int other) { return keys[other]; });
                place < n)
                origin(place) = i;
        group.sync();
        for (int j = group.rank; j < (wanted ? n : 0); j += group.size) {
            int place = origin(j);
            while (place < j)
                place = origin(place);
            pivots[k * n + j] = place + 1;
        }
    }

    INLINE int block_at(int place) const { return block_in(column_keys[origin(place)]); }

    /* Selection sort, for rows whose order depends on the block of the column that they lead. */
    INLINE void select_rows(bool wanted)
    {
        auto lesser = [](PlacedKey x, PlacedKey y) { return either(y.key < x.key, y, x); };
        const int of_largest = exponent_of(measure().largest);
        for (int j = 0; j < n; j++) {
            const int block = wanted ? block_at(j) : 0;
            const bool searches = wanted && !may_lead(row_keys[j], block, of_largest, m, n);
            PlacedKey least = {UINT64_MAX, j};
#pragma unroll 8
            for (int64_t i = j + group.rank; i < (searches ? m : 0); i += group.size)
                least = lesser(least, {counted_from(block, row_keys[i]), int(i)});
            least = group.reduce(least, lesser, shared.candidates);
            group.sync();
            if (wanted && group.rank == 0) {
                const sort_key displaced = row_keys[j];
                row_keys[j] = row_keys[least.place];
                row_keys[least.place] = displaced;
                o.rows[k * n + j] = least.place + 1;
            }
            group.sync();
        }
    }

    INLINE void select()
    {
        for (int j = group.rank; j < (is_graded ? n : 0); j += group.size)
            column_keys[j] = key_of_column(blocks(), j, column_sizes[j]);
        group.sync();
        sort(is_graded, column_keys, n, o.columns);
        if (hermitian)
            return;
        const bool go_by_key = is_graded && m / 2 < n && block_at(0) == block_at(n - 1);
        if (lanes_where(is_graded && !go_by_key))
            select_rows(is_graded && !go_by_key);
        group.sync();
        sort(go_by_key, row_keys, m, o.rows);
    }
};
