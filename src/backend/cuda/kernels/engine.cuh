/* The two ways to multiply: Hopper's matrix units, and plain arithmetic for any card.
 *
 * A block works on a square tile. Each warp holds 16 of its rows, as a strip of 16x8 patches, so
 * that substitution along a row never leaves the warp. With g = lane / 4 and t = lane % 4, a lane
 * holds rows g and g + 8 of each patch, in columns 2t and 2t + 1. */
#pragma once

#include "context.cuh"
#include "kernels/typed_view.cuh"

constexpr int patch_rows = 16, patch_cols = 8;

template <class W> struct Patch {
    W at[2][2];
};

INLINE int warp_index()
{
    return int(threadIdx.x) / 32;
}

INLINE int lane_index()
{
    return int(threadIdx.x) % 32;
}

/* g and t above, and the lane with this g and another t. */
INLINE int lane_row()
{
    return lane_index() / 4;
}

INLINE int lane_pair()
{
    return lane_index() % 4;
}

INLINE int lane_with_pair(int pair)
{
    return lane_row() * 4 + pair;
}

/* Where a lane's entry [h][e] lies: its row in the tile, its column in the patch. */
INLINE int row_of(int h)
{
    return warp_index() * patch_rows + 8 * h + lane_row();
}

INLINE int col_of(int e)
{
    return 2 * lane_pair() + e;
}

template <class Visit> INLINE void for_each_entry(Visit visit)
{
    visit(0, 0);
    visit(0, 1);
    visit(1, 0);
    visit(1, 1);
}

/* A tile's rows by `depth` columns, in shared memory. The padding keeps the lanes' reads, and
 * copies in either storage order, free of bank conflicts. */
template <class T, int tile, int depth> struct Columns {
    static constexpr int stride = tile + 16 / int(sizeof(T));
    T column[depth][stride];
};

/* T is the stored type and W the working one. Operands come through `stages` slabs of `depth`
 * columns. The tile is as large as the registers of `blocks` blocks on a multiprocessor allow. */
template <class Stored, class Working, int tile_, int depth_, int stages_, int blocks_>
struct Geometry {
    using T = Stored;
    using W = Working;
    static constexpr int tile = tile_, depth = depth_, stages = stages_, blocks = blocks_;
    static constexpr int threads = tile / patch_rows * 32, patches = tile / patch_cols;
    using Strip = Patch<W>[patches];
    using Slab = Columns<T, tile, depth>;
    using Column = T[Slab::stride];
};

#ifndef X_DEPTH
#define X_DEPTH 32
#define X_STAGES 3
#endif
template <class T>
using HopperGeometry =
    std::conditional_t<has_imaginary_part<T>, Geometry<T, DoubleOf<T>, 64, 16, 3, 2>,
                       Geometry<T, DoubleOf<T>, 128, X_DEPTH, X_STAGES, 1>>;

/* Single precision is widened: on this card the double-precision matrix units are as fast as
 * single-precision arithmetic, and the result is only more accurate. */
template <class T> struct MatrixUnits : HopperGeometry<T> {
    using W = DoubleOf<T>;
    using Left = Patch<W>;

    INLINE static Left as_left(const Patch<W> &a) { return a; }

    /* C += A B^T, where B is rows `row` to `row` + 7 of eight columns. The instruction's k = t and
     * t + 4 stand for our columns 2t and 2t + 1, so that any patch can be an A as it is. */
    template <class Column>
    INLINE static void multiply_add(Patch<W> &c, const Left &a, const Column *columns, int row)
    {
        const W b0 = as<W>(columns[col_of(0)][row + lane_row()]);
        const W b1 = as<W>(columns[col_of(1)][row + lane_row()]);
        auto add = [&](auto part_of_c, auto part_of_a, double x0, double x1) {
            matrix_multiply_add(part_of_c(c.at[0][0]), part_of_c(c.at[0][1]), part_of_c(c.at[1][0]),
                                part_of_c(c.at[1][1]), part_of_a(a.at[0][0]), part_of_a(a.at[1][0]),
                                part_of_a(a.at[0][1]), part_of_a(a.at[1][1]), x0, x1);
        };
        if constexpr (has_imaginary_part<T>) {
            auto re = [](auto &x) -> auto &
            {
                return x.re;
            };
            auto im = [](auto &x) -> auto &
            {
                return x.im;
            };
            auto minus_im = [](W x) { return conjugate_if(true, x).im; };
            add(re, re, b0.re, b1.re);
            add(im, re, b0.im, b1.im);
            add(re, minus_im, b0.im, b1.im);
            add(im, im, b0.re, b1.re);
        } else {
            auto whole = [](auto &x) -> auto &
            {
                return x;
            };
            add(whole, whole, b0, b1);
        }
    }
};

/* Stays within the 64 KiB of shared memory of compute capability 7.5. */
template <class T> struct Portable : Geometry<T, T, 64, sizeof(T) == 16 ? 8 : 16, 3, 1> {
    struct Left {
        T at[2][patch_cols];
    };

    INLINE static Left as_left(const Patch<T> &a)
    {
        Left rows;
#pragma unroll
        for (int pair = 0; pair < 4; pair++)
            for_each_entry([&](int h, int e) {
                rows.at[h][2 * pair + e] = from_lane(a.at[h][e], lane_with_pair(pair));
            });
        return rows;
    }

    template <class Column>
    INLINE static void multiply_add(Patch<T> &c, const Left &a, const Column *columns, int row)
    {
#pragma unroll
        for (int k = 0; k < patch_cols; k++)
            for_each_entry([&](int h, int e) {
                c.at[h][e] = add_product(c.at[h][e], a.at[h][k], columns[k][row + col_of(e)]);
            });
    }
};

constexpr int smallest_tile = 64;

/* Calls `work` in the stream's context, with a value of the engine for its device and `type`. */
template <class Work>
lapilli_status with_engine(const device_stream *stream, lapilli_type type, Work work)
{
    return within(stream, [&] {
        return with_element(type, [&](auto element) {
            using T = decltype(element);
            return stream->device->kernels == Kernels::matrix_units ? work(MatrixUnits<T>())
                                                                    : work(Portable<T>());
        });
    });
}
