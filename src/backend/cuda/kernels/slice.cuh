/* A few columns of a small matrix, in the registers of a squad. Each thread has two rows, so that a
 * number which it reads from shared memory serves twice.
 *
 * The factorizations look left: they take one slice after another, bring the finished columns to
 * bear on it, and factor it. So sizes are free at run time, and a few widths serve all orders. */
#pragma once

#include "kernels/squad.cuh"

constexpr int slice_block = 128;
template <class T> constexpr int widest_slice = sizeof(T) == 16 ? 8 : 16;

/* Steps that take a number from global memory go so many at a time, to have the loads in flight. */
constexpr int steps_at_once = 4;

template <class Visit> INLINE void for_both_rows(Visit visit)
{
    visit(0);
    visit(1);
}

template <class Element, int width_> struct Slice {
    using T = Element;
    static constexpr int width = width_;

    struct alignas(16) Row {
        T at[width];
    };

    /* A squad's, or a warp's if that is less. Two rows serve in turn, so one barrier does for each.
     */
    struct Exchange {
        Row rows[2];
        char out_of_step_with_the_banks[16];
    };
    using Exchanges = Exchange[slice_block / (width / 2)];

    T at[2][width];
    int cols = 0;
    const int top, gap;

    INLINE explicit Slice(const Squad &squad)
        : top(squad.rank + (squad.rank & -32)), gap(squad.lanes)
    {
    }

    INLINE int row(int r) const { return top + r * gap; }
    INLINE int first_row_of_warp() const { return top & -64; }

    /* May go a few columns past those in use, which are never stored. */
    template <class Visit> INLINE void each_col(int first, Visit visit) const
    {
#pragma unroll
        for (int c = 0; c < width; c++) {
            if (c > first && c % 4 == 0 && c >= cols)
                break;
            if (c >= first)
                visit(c);
        }
    }

    /* Takes the first columns of A, and of those only the entries up to `reach` right of the
     * diagonal. */
    INLINE void load(View<T> a, int reach = width)
    {
        cols = min(a.cols, width);
        for_both_rows([&](int r) {
            const int end = row(r) < a.rows ? min(cols, row(r) + reach + 1) : 0;
            const T *entry = a.at(row(r), 0);
#pragma unroll
            for (int c = 0; c < width; c++, entry += a.col_stride)
                at[r][c] = conjugate_if(a.conjugated, c < end ? *entry : T{});
        });
    }

    INLINE void store_row(int r, View<T> a, int i) const
    {
        T *entry = a.at(i, 0);
#pragma unroll
        for (int c = 0; c < width; c++, entry += a.col_stride)
            if (c < cols)
                *entry = conjugate_if(a.conjugated, at[r][c]);
    }

    INLINE void store(View<T> a) const
    {
        for_both_rows([&](int r) {
            if (row(r) < a.rows)
                store_row(r, a, row(r));
        });
    }

    /* From column `first` on, A -= x y. With `shift` 1, the columns also move one place down, so
     * that a loop which is not unrolled finds the next in place 0. */
    template <int shift = 0> INLINE void subtract(const T (&x)[2], const Row &y, int first = shift)
    {
        each_col(first, [&](int c) {
            const T factor = y.at[c];
            for_both_rows([&](int r) { at[r][c - shift] = add_product(at[r][c], -x[r], factor); });
        });
        cols -= shift;
    }
};

/* Not finite from the first entry that is not. */
template <class T> struct FiniteWatch {
    RealOf<T> zero = 0;

    INLINE void see(T x)
    {
        zero += real_part(x) * 0;
        if constexpr (has_imaginary_part<T>)
            zero += x.im * 0;
    }

    INLINE void report(int32_t *info) const
    {
        if (zero != 0)
            keep_least(info, LAPILLI_NOT_FINITE);
    }
};

template <class S> struct SliceType {
    using Slice = S;
};

/* Calls launch_on(SliceType, Squads) for A's narrowest slice. With `side_by_side`, each slice of a
 * member is a job of its own. */
template <class Launch> auto with_slice(matrix a, bool side_by_side, Launch launch_on)
{
    return with_element(a.type, [&](auto element) {
        using T = decltype(element);
        auto choose = [&](auto type) {
            constexpr int width = decltype(type)::Slice::width;
            const int64_t jobs = a.batch * (side_by_side ? pieces_in(a.cols, width) : 1);
            return launch_on(type,
                             Squads(pieces_in(larger(a.rows, width), 2), jobs, slice_block));
        };
        return a.cols <= 4   ? choose(SliceType<Slice<T, 4>>())
               : a.cols <= 8 ? choose(SliceType<Slice<T, 8>>())
                             : choose(SliceType<Slice<T, widest_slice<T>>>());
    });
}

/* The columns of a job, where slices go side by side. */
template <class S> struct SliceJob {
    int64_t member;
    View<typename S::T> columns;

    INLINE SliceJob(Batch<typename S::T> batch, int64_t job)
    {
        const int each = int(pieces_in(batch.cols, S::width));
        member = each == 1 ? job : job / each;
        columns = batch[member].block(0, int(job - member * each) * S::width, batch.rows, S::width);
    }
};
