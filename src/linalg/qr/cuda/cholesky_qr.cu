/* The small steps of Cholesky QR that are no product or solve. */
#include "device/cuda/primitives/block_reduction.cuh"
#include "device/cuda/primitives/typed_view.cuh"
#include "linalg/qr/operations.h"

namespace
{

constexpr int threads = 256;

/* A block for each column, which it reads only as far as the first entry that is not 0. */
template <class T>
__global__ void __launch_bounds__(threads) replace_if_zero(Batch<T> xs, Batch<T> rs)
{
    constexpr int at_once = 16;
    auto &shared = shared_memory<WarpResults<int>>();
    const View<T> x = xs[0], r = rs[0];
    const int j = int(blockIdx.x);
    int has_entry = 0;
    for (int64_t first = 0; first < x.rows && !has_entry; first += at_once * threads) {
#pragma unroll
        for (int k = 0; k < at_once; k++)
            has_entry |=
                !is_zero(*x.at(min(first + k * threads + threadIdx.x, int64_t(x.rows) - 1), j));
        has_entry = block_max(has_entry, shared);
    }
    for (int i = int(threadIdx.x); i < r.rows; i += threads)
        *r.at(i, j) = as<T>(i == j && has_entry);
    if (!has_entry && threadIdx.x == 0)
        *x.at(j, j) = as<T>(1);
}

/* Within this distance of I, the condition of a Gram matrix is at most 3. */
constexpr float greatest_distance = 0.5f;

/* In epsilons of the norm: above the usual errors of the sums and of Cholesky's method. */
constexpr float relative_shift = 16;

/* Below it, a column's squares may have underflowed. */
template <class T> constexpr RealOf<T> least_diagonal = in_single<T> ? 0x1p-90 : 0x1p-960;

template <class T> struct JudgeMemory {
    RealOf<T> scales[widest_leaf(sizeof(T))];
    WarpResults<float> sums;
};

/* It judges the matrix with a unit diagonal, since no step depends on the units of the columns. One
 * that is out of range has a distance and a shift of NaN. */
template <class T>
__global__ void __launch_bounds__(threads)
    judge(Batch<T> grams, Batch<T> shifted, gram_verdict verdict)
{
    using Real = RealOf<T>;
    auto &shared = shared_memory<JudgeMemory<T>>();
    const View<T> gram = grams[0];
    const int n = gram.rows;
    for (int j = int(threadIdx.x); j < n; j += threads) {
        const Real diagonal = real_part(*gram.at(j, j));
        const bool is_in_range = diagonal >= least_diagonal<T> && is_finite(diagonal);
        shared.scales[j] = is_in_range ? 1 / std::sqrt(diagonal) : Real(NAN);
    }
    __syncthreads();
    float squares = 0;
    for (int j = warp_index(); j < n; j += threads / warp_size)
        for (int i = j + 1 + lane_index(); i < n; i += warp_size) {
            const T entry = *gram.at(i, j);
            squares += 2 * float(squared_magnitude(entry * shared.scales[i] * shared.scales[j]));
            *shifted[0].at(i, j) = *shifted[1].at(i, j) = entry;
        }
    squares = block_sum(squares, shared.sums);

    const Real shift = relative_shift * std::sqrt(squares + float(n)) * epsilon<T>;
    for (int j = int(threadIdx.x); j < n; j += threads) {
        const Real diagonal = real_part(*gram.at(j, j));
        *shifted[0].at(j, j) = as<T>(diagonal + shift * diagonal);
        *shifted[1].at(j, j) = as<T>(diagonal + shift / 2 * diagonal);
    }
    if (threadIdx.x == 0) {
        *verdict.accepted = squares <= greatest_distance * greatest_distance;
        *verdict.rejected = !*verdict.accepted;
        verdict.failed[0] = verdict.failed[1] = 0;
    }
}

template <class Real> struct RoundMemory {
    Real inverse_norms[threads];
    WarpResults<int> findings;
};

/* A thread has a row and a column of the top square, which it sees in columns of norm 1. */
template <class T>
__global__ void __launch_bounds__(threads)
    settle_or_move(bool is_first, Batch<T> grams, Batch<T> xs, Batch<T> rs, gram_verdict verdict)
{
    using Real = RealOf<T>;
    static_assert(widest_leaf(sizeof(T)) <= threads);
    const View<T> gram = grams[0], x = xs[0];
    const int own = int(threadIdx.x), n = x.cols;
    auto &shared = shared_memory<RoundMemory<Real>>();
    const bool was_settled = !is_first && *verdict.is_settled;
    const Real own_norm = own < n ? std::sqrt(real_part(*gram.at(own, own))) : 1;
    shared.inverse_norms[own] = 1 / own_norm;
    __syncthreads();
    Real largest_in_row = 0, squares_in_column = 0;
#pragma unroll 8
    for (int k = 0; k < (own < n && !was_settled ? n : 0); k++) {
        largest_in_row = max(largest_in_row, size_of(*x.at(own, k)) * shared.inverse_norms[k]);
        squares_in_column += squared_magnitude(*x.at(k, own));
    }
    const bool is_top_heavy = is_first && own < n && !is_zero(*rs[0].at(own, own)) &&
                              2 * squares_in_column > real_part(*gram.at(own, own));
    const bool is_settled = block_max(is_top_heavy || was_settled, shared.findings) ||
                            *verdict.accepted || verdict.failed[0] || verdict.failed[1];
    for (int k = own; k < verdict.pieces; k += threads)
        verdict.is_settled[k] = is_settled;
    if (own < n && !is_settled)
        *x.at(own, own) = *x.at(own, own) + as<T>(epsilon<T> * largest_in_row * own_norm);
}

template <class T> struct SignedLuMemory {
    T entries[SIGNED_LU_ORDER][SIGNED_LU_ORDER + 1];
};

/* A lane has a row, and the warps share out its columns. */
template <class T>
__global__ void __launch_bounds__(threads)
    factor_with_signs(Batch<T> qs, Batch<T> taus, Batch<T> rs)
{
    static_assert(SIGNED_LU_ORDER == warp_size);
    auto &a = shared_memory<SignedLuMemory<T>>().entries;
    const View<T> q = qs[0], r = rs[0];
    const int n = q.rows, i = lane_index();
    auto each_col = [](int begin, int end, auto visit) {
        for (int j = begin + warp_index(); j < end; j += threads / warp_size)
            visit(j);
    };
    if (i < n)
        each_col(0, n, [&](int j) { a[i][j] = *q.at(i, j); });

    RealOf<T> own_sign = 1;
    for (int k = 0; k < n; k++) {
        __syncthreads();
        const RealOf<T> sign = real_part(a[k][k]) < 0 ? 1 : -1;
        const T pivot = a[k][k] + as<T>(-sign);
        if (i >= n)
            continue;
        const T l = a[i][k] * reciprocal(pivot);
        if (i > k)
            each_col(k + 1, n, [&](int j) { a[i][j] = add_product(a[i][j], -l, a[k][j]); });
        if (warp_index() == 0)
            *q.at(i, k) = i > k ? l : i == k ? pivot : a[i][k];
        if (i == k)
            own_sign = sign;
        if (i == k && warp_index() == 0)
            taus[0].store(k, 0, pivot * -sign);
    }
    if (i < n)
        each_col(0, r.cols, [&](int j) { *r.at(i, j) = *r.at(i, j) * own_sign; });
}

lapilli_status replace_zero_columns(device_stream *stream, matrix x, matrix r)
{
    return for_type(stream, x.type, [&](auto element) {
        using T = decltype(element);
        return launch(replace_if_zero<T>, unsigned(x.cols), threads, sizeof(WarpResults<int>),
                      stream->native, Batch<T>(x), Batch<T>(r));
    });
}

lapilli_status judge_gram(device_stream *stream, matrix gram, matrix shifted, gram_verdict verdict)
{
    return for_type(stream, gram.type, [&](auto element) {
        using T = decltype(element);
        return launch(judge<T>, 1, threads, sizeof(JudgeMemory<T>), stream->native, Batch<T>(gram),
                      Batch<T>(shifted), verdict);
    });
}

lapilli_status begin_round(device_stream *stream, bool is_first, matrix gram, matrix x, matrix r,
                           gram_verdict verdict)
{
    return for_type(stream, gram.type, [&](auto element) {
        using T = decltype(element);
        return launch(settle_or_move<T>, 1, threads, sizeof(RoundMemory<RealOf<T>>), stream->native,
                      is_first, Batch<T>(gram), Batch<T>(x), Batch<T>(r), verdict);
    });
}

lapilli_status signed_lu(device_stream *stream, matrix q, matrix tau, matrix r)
{
    return for_type(stream, q.type, [&](auto element) {
        using T = decltype(element);
        return launch(factor_with_signs<T>, 1, threads, sizeof(SignedLuMemory<T>), stream->native,
                      Batch<T>(q), Batch<T>(tau), Batch<T>(r));
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.qr).gpu);
    gpu.replace_zero_columns = replace_zero_columns;
    gpu.judge_gram = judge_gram;
    gpu.begin_round = begin_round;
    gpu.signed_lu = signed_lu;
}
