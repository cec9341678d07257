/* One stage to tridiagonal form, for a matrix that stays in the registers of one block.
 *
 * The matrix is cut into square tiles, and each thread holds one entry of every tile on or below
 * the diagonal. So all have equal work as the matrix shrinks, and a column lies in half a warp,
 * which makes its reflector alone. When a column of tiles is done, the others move up the diagonal,
 * and indices count from their corner. */
#include "device/cuda/primitives/group_reflector.cuh"
#include "linalg/hermitian/operations.h"

namespace
{

constexpr int tile = 16, threads = tile * tile;

/* The most tiles along a side that leave registers for so many blocks on a multiprocessor. */
template <class T> constexpr int tiles_for(int blocks)
{
    const int registers = blocks == 1 ? 156 : blocks == 2 ? 78 : 42;
    int tiles = threads / tile;
    while (tiles * (tiles + 1) / 2 * int(sizeof(T) / 4) > registers)
        tiles--;
    return tiles;
}

template <int count, class Term> INLINE auto pairwise_sum(Term term, int first = 0)
{
    if constexpr (count == 1)
        return term(first);
    else
        return pairwise_sum<count / 2>(term, first) +
               pairwise_sum<count / 2>(term, first + count / 2);
}

template <class T, int tiles> class Reduction
{
    using Real = RealOf<T>;
    static constexpr int order = tiles * tile, warps = threads / warp_size;

public:
    struct Memory {
        T parts[2 * tile][order + 1]; /* of A v: from a row's threads, then from a column's */
        T v[2][order], w[order], tau; /* the next v is made while this one is in use */
        Real forms[warps];            /* each warp's part of v^H A v */
        Real alpha, beta;             /* the entries on the diagonal and below it */
    };

private:
    Memory &shared = shared_memory_at_hand<Memory>();
    const int own = int(threadIdx.x), p = own % tile, q = own / tile; /* the place in a tile */
    View<T> rest;                                                     /* from the corner on */
    T a[tiles][tiles];

public:
    INLINE explicit Reduction(View<T> given) : rest(given)
    {
        for_each_product<tiles, tiles>([&](int r, int c) {
            if (c <= r)
                a[r][c] =
                    row(r) < given.rows && col(c) < given.cols ? *given.at(row(r), col(c)) : T{};
        });
    }

    INLINE void run(View<T> taus, View<double> diagonals)
    {
        const int n = rest.rows;
#pragma unroll 1
        for (int k = 0; k < n; k++) {
            const int j = k % tile;
            T *const v = shared.v[k % 2];
            if (warp_index() == j * tile / warp_size)
                make_reflector(j, v);
            __syncthreads();
            multiply(v);
            __syncthreads();
            if (own / tile * tile < rest.rows)
                shared.w[own] = j < own ? entry_of_w(v[own]) : T{};
            /* The last threads have the least to do here. */
            if (const int i = threads - 1 - own; j < i && i < rest.rows)
                *rest.at(i, j) = v[i];
            if (own == threads - 1) {
                *diagonals.at(k, 0) = shared.alpha;
                *diagonals.at(k, 1) = shared.beta;
                if (k < n - 1)
                    *taus.at(k, 0) = shared.tau;
            }
            __syncthreads();
            update(v);
            if (j == tile - 1)
                move_up();
        }
    }

private:
    INLINE int row(int r) const
    {
        return tile * r + p;
    }

    INLINE int col(int c) const
    {
        return tile * c + q;
    }

    /* Visits the rows or columns of tiles that are left. */
    template <class Visit> INLINE void each_left(Visit visit) const
    {
#pragma unroll
        for (int r = 0; r < tiles; r++) {
            if (r > 0 && tile * r >= rest.rows)
                break;
            visit(r);
        }
    }

    /* The other half of the warp goes along, with a column that it then drops. */
    INLINE void make_reflector(int j, T *v) const
    {
        T x[tiles];
        int depth[tiles];
        for_each_product<tiles, 1>([&](int r, int) {
            x[r] = a[r][0];
            depth[r] = r < 2 ? row(r) - j - 1 : 1;
        });
        const Reflector<T> h = find_reflector(
            x, depth, [](ColumnSums<T> sums) { return sum_among_lanes(sums, tile); });
        if (q != j)
            return;
        for_each_product<tiles, 1>([&](int r, int) { v[row(r)] = x[r]; });
        if (p == j) {
            shared.alpha = real_part(a[0][0]);
            shared.beta = h.beta;
            shared.tau = h.tau;
        }
    }

    /* A tile below the diagonal also stands for its adjoint. */
    INLINE void multiply(const T *v) const
    {
        T across[tiles], down[tiles] = {};
        Real form = 0;
        each_left([&](int r) {
            const T beside = v[row(r)];
            across[r] = v[col(r)];
            T below = {};
#pragma unroll
            for (int c = 0; c < r; c++) {
                below = add_product(below, a[r][c], across[c]);
                down[c] = add_product(down[c], conjugate(a[r][c]), beside);
            }
            const T sum = add_product(below, a[r][r], across[r]);
            shared.parts[q][row(r)] = sum;
            form += real_part(conjugate(beside) * (sum + below));
        });
        each_left([&](int c) { shared.parts[tile + p][col(c)] = down[c]; });
        form = sum_among_lanes(form);
        if (lane_index() == 0)
            shared.forms[warp_index()] = form;
    }

    /* w = tau A v - |tau|^2 (v^H A v) v / 2 */
    INLINE T entry_of_w(T of_v) const
    {
        const T image = pairwise_sum<2 * tile>([&](int k) { return shared.parts[k][own]; });
        const Real form = pairwise_sum<warps>([&](int k) { return shared.forms[k]; });
        return shared.tau * image + of_v * (squared_magnitude(shared.tau) * form / -2);
    }

    /* A -= v w^H + w v^H */
    INLINE void update(const T *v)
    {
        T v_across[tiles], w_across[tiles];
        each_left([&](int r) {
            const T v_beside = -v[row(r)], w_beside = -shared.w[row(r)];
            v_across[r] = conjugate(v[col(r)]);
            w_across[r] = conjugate(shared.w[col(r)]);
#pragma unroll
            for (int c = 0; c <= r; c++)
                a[r][c] =
                    add_product(add_product(a[r][c], v_beside, w_across[c]), w_beside, v_across[c]);
        });
    }

    INLINE void move_up()
    {
        for_each_product<tiles, tiles>([&](int r, int c) {
            if (c <= r)
                a[r][c] = r + 1 < tiles ? a[r + 1][c + 1] : T{};
        });
        rest = rest.block(tile, tile, order, order);
    }
};

template <class T, int blocks, int tiles>
__global__ void __launch_bounds__(threads, blocks)
    hetrd_members(Batch<T> a, Batch<T> tau, Batch<double> diagonals)
{
    Reduction<T, tiles>(a[blockIdx.x]).run(tau[blockIdx.x], diagonals[blockIdx.x]);
}

/* Takes the first kernel that holds A, of those for `blocks` or fewer on a multiprocessor. */
template <class T, int blocks>
cudaError_t launch_smallest(device_stream *stream, matrix a, matrix tau, matrix diagonals)
{
    constexpr int tiles = tiles_for<T>(blocks);
    if (a.rows > tiles * tile) {
        if constexpr (blocks > 1)
            return launch_smallest<T, blocks - 1>(stream, a, tau, diagonals);
        else
            return cudaErrorInvalidValue;
    }
    return launch(hetrd_members<T, blocks, tiles>, unsigned(a.batch), threads,
                  sizeof(typename Reduction<T, tiles>::Memory), stream->native, Batch<T>(a),
                  Batch<T>(tau), Batch<double>(diagonals));
}

lapilli_status hetrd(device_stream *stream, matrix a, matrix tau, matrix diagonals)
{
    return for_type(stream, a.type, [&](auto element) {
        return launch_smallest<decltype(element), 3>(stream, a, tau, diagonals);
    });
}

} // namespace

ENTER_OPERATIONS
{
    table_at(table_at(cuda_backend.hermitian).gpu).hetrd = hetrd;
}
