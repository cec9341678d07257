/* Householder QR by a pipeline. A column is posted as its reflector, with its tau. One sum over the
 * block gives the products of that column with itself and with the rest of the slice, from which
 * come both the reflector and its effect.
 *
 * Each column is first scaled to about 1 by a power of two, which changes no reflector and keeps
 * those sums in range. */
#include "device/cuda/primitives/group_reflector.cuh"
#include "linalg/qr/cuda/block_reflection.cuh"
#include "linalg/qr/operations.h"

namespace
{

template <class S> struct QrMemory {
    ReflectionMemory<S> reflection;
    typename S::Row diagonal_rows[2];
    RealOf<typename S::T> sizes[S::width], betas[S::width];
    typename S::T v_scales[S::width];
    int ticket;
};

/* A finished column goes to the end of the slice, so that the next is always the first. It
 * becomes its reflector only when it is stored, when no other block waits for this one. */
template <class S> class Triangularization : public BlockReflection<S>
{
    using T = typename S::T;
    using Real = RealOf<T>;
    using Column = typename S::Column;
    using BlockReflection<S>::slice, BlockReflection<S>::own_col;
    QrMemory<S> &shared;
    int finished = 0;
    bool is_lifted = false;

public:
    INLINE Triangularization(QrMemory<S> &shared, View<T> columns)
        : BlockReflection<S>(shared.reflection), shared(shared)
    {
        slice.load(columns);
        T largest[S::width] = {};
        for_each_product<S::rows, S::width>(
            [&](int r, int c) { largest[c] = larger_part(slice.at[r][c], largest[c]); });
        const Real size = power_of_two_near(
            real_part(this->combine_columns(largest, [](T x, T y) { return larger_part(x, y); })));
        if (threadIdx.x < S::width)
            shared.sizes[own_col] = size;
        const Real inverse = 1 / size;
#pragma unroll
        for (int c = 0; c < S::width; c++) {
            const Real scale = from_lane(inverse, c);
            S::each_row([&](int r) { slice.at[r][c] = slice.at[r][c] * scale; });
        }
    }

    /* Finishes the first column, whose diagonal entry is in row j, and calls post(v, tau). If that
     * column is too small, it only lifts it, and returns false. */
    template <class Post> INLINE bool finish_column(int j, Post post)
    {
        using H = Reflector<T>;
        Column v, column;
        typename S::Row &diagonal_row = shared.diagonal_rows[this->turn];
        const T product = products_below(j, v, diagonal_row);
        const Real squares_below = from_lane(real_part(product), 0);
        const T alpha = diagonal_row.at[0], in_row = diagonal_row.at[own_col];
        if (!is_lifted && squared_magnitude(alpha) + squares_below < H::least_square) {
            S::each_row([&](int r) {
                slice.at[r][0] = slice.at[r][0] * (is_below(r, j - 1) ? H::lift : 1);
            });
            is_lifted = true;
            return false;
        }

        const H h = reflector_in_range(alpha, squares_below);
        S::each_row([&](int r) {
            column[r] = slice.at[r][0];
            v[r] = v[r] * h.v_scale;
        });
        with_row(j, [&](int r) { v[r] = as<T>(1); });
        post(v, h.tau);
        const T y = conjugate(h.tau) * add_product(in_row, conjugate(h.v_scale), product);
        this->template subtract<1>(v, either(own_col < S::width - finished, y, T{}));
        S::each_row([&](int r) { slice.at[r][S::width - 1] = column[r]; });
        if (threadIdx.x == 0) {
            shared.betas[finished] = h.beta * (is_lifted ? 1 / H::lift : 1);
            shared.v_scales[finished] = h.v_scale;
        }
        finished++;
        is_lifted = false;
        return true;
    }

    /* `left` is the number of the first column. It contains a barrier. */
    INLINE void store(View<T> columns, int left, FiniteWatch<T> &watch) const
    {
        __syncthreads();
        for_each_product<S::rows, S::width>([&](int r, int place) {
            const int i = slice.row(r), c = (place + finished) % S::width;
            if (columns.holds(i, c)) {
                const T entry = i == left + c ? as<T>(shared.betas[c]) : slice.at[r][place];
                const T x = i <= left + c ? entry * shared.sizes[c] : entry * shared.v_scales[c];
                *columns.at(i, c) = x;
                watch.see(x);
            }
        });
    }

private:
    INLINE bool is_below(int r, int i) const
    {
        return warp_size * r > i - slice.top;
    }

    /* Calls visit(r) in the thread that has row i. */
    template <class Visit> INLINE void with_row(int i, Visit visit) const
    {
        if (const unsigned beyond = i - slice.top;
            beyond < S::rows_of_warp && beyond % warp_size == 0)
            with_constant<S::rows>(int(beyond / warp_size), visit);
    }

    /* Sets x to the first column below row j, shares that row, and gives x^H A. */
    INLINE T products_below(int j, Column &x, typename S::Row &diagonal_row)
    {
        S::each_row([&](int r) { x[r] = either(is_below(r, j), slice.at[r][0], T{}); });
        T products[S::width];
        this->multiply(x, products);
        bool is_all_zero = true;
        S::each_row([&](int r) { is_all_zero &= is_zero(x[r]); });
        products[0] = products[0] + as<T>(is_all_zero ? 0 : least_positive<T>);
        with_row(j, [&](int r) { slice.copy_row(r, diagonal_row); });
        return this->sum_columns(products);
    }
};

template <class S>
__global__ void __launch_bounds__(pipeline_threads)
    qr_pipeline(Pipeline<typename S::T> p, Batch<typename S::T> a, Batch<typename S::T> taus,
                int32_t *info)
{
    using T = typename S::T;
    using Column = typename S::Column;
    auto &shared = shared_memory_at_hand<QrMemory<S>>();
    const PipelineStage<S, T> stage(p, shared.ticket);
    const View<T> columns = a[stage.member].block(0, stage.left, a.rows, S::width);
    const View<T> tau = taus[stage.member];
    Triangularization<S> qr(shared, columns);
    stage.follow([&](int, const Column &v, T its_tau) { qr.reflect(v, conjugate(its_tau)); });
#pragma unroll 1
    for (int j = stage.own.begin; j < stage.own.end;)
        j += qr.finish_column(j, [&](const Column &v, T its_tau) {
            stage.post(j, v, its_tau);
            if (threadIdx.x == 0)
                tau.store(j, 0, its_tau);
        });
    FiniteWatch<T> watch;
    qr.store(columns, stage.left, watch);
    if (info)
        watch.report(info + stage.member);
}

lapilli_status pipelined_geqrf(device_stream *stream, matrix a, matrix tau, int32_t *info,
                               pipeline_work work)
{
    return within(stream, [&] {
        return with_block_slice(a, work.threads, [&](auto type) {
            using S = typename decltype(type)::Slice;
            using T = typename S::T;
            return Pipeline<T>::template of<S>(a, work.data)
                .launch_on(stream, qr_pipeline<S>, sizeof(QrMemory<S>), Batch<T>(a), Batch<T>(tau),
                           info);
        });
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(table_at(cuda_backend.qr).gpu).pipelined_geqrf = pipelined_geqrf;
}
