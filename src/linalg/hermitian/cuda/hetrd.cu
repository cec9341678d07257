/* One stage to tridiagonal form, for a matrix that stays in the registers of many blocks, each of
 * which holds a few whole columns.
 *
 * A step then needs one exchange. The blocks post their entries of A v, and the next column comes
 * with them as it was before the step. Every block brings that up to date, and makes its reflector.
 */
#include "device/cuda/primitives/posted.cuh"
#include "linalg/hermitian/operations.h"
#include "linalg/spectral/cuda/small_decomposition.cuh"

namespace
{

/* A member's posts fill two triangles. Those for column j start at row j. */
template <class T> struct Posts {
    Posted<T> *all;
    int n;

    ANYWHERE static int64_t count(int64_t n) { return n * (n + 1); }
    INLINE Posted<T> &product(int i, int j) const { return all[j * (n + 1) + i + 1]; }
    INLINE Posted<T> &column(int i, int j) const { return all[(n - 1 - j) * (n + 1) + i - j]; }
};

template <class Element, int width_, int rows_> struct Shape {
    using T = Element;
    static constexpr int width = width_, rows = rows_; /* of a block, and of a thread */
};

template <class S> class Reduction
{
    using T = typename S::T;
    using Real = RealOf<T>;
    static constexpr int width = S::width, rows = S::rows, padded = width > 8 ? 16 : 8;

public:
    struct Memory {
        Reductions<T> reductions;
        T products[largest_thread_group / warp_size][padded];
        T v[width], image[width], lead_image; /* in the rows that match the block's columns */
    };

private:
    ThreadGroup &group;
    Memory &shared = shared_memory_at_hand<Memory>();
    const Posts<T> posts;
    const int n = posts.n, left, top = warp_index() * warp_size * rows + lane_index();
    T a[rows][width], v[rows] = {}, tau = {};

public:
    INLINE Reduction(ThreadGroup &group, View<T> given, Posts<T> posts, int left)
        : group(group), posts(posts), left(left)
    {
        for_each_product<rows, width>([&](int r, int c) {
            a[r][c] = given.holds(row(r), left + c) ? *given.at(row(r), left + c) : T{};
        });
    }

    /* The step for column j applies reflector j - 1, which for the first is none. */
    INLINE void run(View<T> reflectors, View<T> taus, View<double> diagonals)
    {
#pragma unroll 1
        for (int j = 0; j < min(left + width, n); j++) {
            T x[rows], image[rows];
            post(j);
            gather(j, image, x);
            update(j, image, x);
            int depth[rows];
            each_row([&](int r) {
                depth[r] = row(r) - j - 1;
                if (j >= left && row(r) == j)
                    *diagonals.at(j, 0) = real_part(x[r]);
                v[r] = x[r];
            });
            const Reflector<T> h = find_reflector(group, v, depth, shared.reductions.sums);
            tau = h.tau;
            if (j < left)
                continue;
            each_row([&](int r) {
                if (j < row(r) && row(r) < n)
                    *reflectors.at(row(r), j) = v[r];
            });
            if (group.rank == 0) {
                *diagonals.at(j, 1) = h.beta;
                if (j < n - 1)
                    *taus.at(j, 0) = tau;
            }
        }
    }

private:
    INLINE int row(int r) const
    {
        return top + warp_size * r;
    }

    template <class Visit> INLINE static void each_row(Visit visit)
    {
        for_each_product<rows, 1>([&](int r, int) { visit(r); });
    }

    /* A is Hermitian, so the block's columns give it those entries of A v. */
    INLINE void post(int j) const
    {
        if (j >= left)
            each_row([&](int r) {
                T x = a[r][0];
                for_each_product<1, width>(
                    [&](int, int c) { x = either(left + c == j, a[r][c], x); });
                if (j <= row(r) && row(r) < n)
                    posts.column(row(r), j).post(x);
            });
        T products[padded] = {};
        for_each_product<rows, width>([&](int r, int c) {
            products[c] = add_product(products[c], conjugate(a[r][c]), v[r]);
        });
        const T of_warp = columns_among_lanes(products, [](T x, T y) { return x + y; });
        if (lane_index() < padded)
            shared.products[warp_index()][lane_index()] = of_warp;
        group.sync();
        if (const int i = left + group.rank; group.rank < width && j <= i && i < n) {
            T sum = {};
#pragma unroll
            for (int warp = 0; warp < largest_thread_group / warp_size; warp++)
                sum = sum + (warp < group.warps ? shared.products[warp][group.rank] : T{});
            posts.product(i, j).post(tau * sum);
        }
    }

    INLINE void gather(int j, T (&image)[rows], T (&x)[rows]) const
    {
        for (;;) {
            uint32_t absence = 0;
            each_row([&](int r) {
                const bool is_left = j <= row(r) && row(r) < n;
                image[r] = is_left ? posts.product(row(r), j).peek() : T{};
                x[r] = is_left ? posts.column(row(r), j).peek() : T{};
            });
            each_row([&](int r) {
                absence = max(absence, max(Posted<T>::absence(image[r]), Posted<T>::absence(x[r])));
            });
            if (!lanes_where(absence == UINT32_MAX))
                return;
            spin_pause(0);
        }
    }

    /* A -= v w^H + w v^H, in the block's columns and in x, where w = image + along v. */
    INLINE void update(int j, const T (&image)[rows], T (&x)[rows])
    {
        Real twice = 0;
        each_row([&](int r) {
            twice += real_part(conjugate(tau * v[r]) * image[r]);
            if (const int c = row(r) - left; 0 <= c && c < width) {
                shared.v[c] = v[r];
                shared.image[c] = image[r];
            }
            if (row(r) == j)
                shared.lead_image = image[r];
        });
        const Real along =
            group.reduce(
                twice, [](Real p, Real q) { return p + q; }, shared.reductions.reals) /
            -2;
        if (group.warps == 1)
            __syncwarp();
        const T lead_w = shared.lead_image + as<T>(along);
        T w[rows];
        each_row([&](int r) {
            w[r] = image[r] + v[r] * along;
            x[r] = add_product(x[r] - w[r], -v[r], conjugate(lead_w));
        });
        for_each_product<1, width>([&](int, int c) {
            const T own_v = conjugate(shared.v[c]),
                    own_w = conjugate(shared.image[c]) + own_v * along;
            each_row([&](int r) {
                a[r][c] = add_product(add_product(a[r][c], -v[r], own_w), -w[r], own_v);
            });
        });
    }
};

template <class S>
__global__ void __launch_bounds__(largest_thread_group)
    hetrd_slices(ThreadGroups groups, Batch<typename S::T> a, Batch<typename S::T> tau,
                 Batch<double> diagonals, Posted<typename S::T> *work)
{
    using P = Posts<typename S::T>;
    ThreadGroup group(groups);
    const int slices = int(pieces_in(a.cols, S::width)), k = int(blockIdx.x) / slices;
    Reduction<S>(group, a[k], P{work + k * P::count(a.rows), a.rows},
                 int(blockIdx.x) % slices * S::width)
        .run(a[k], tau[k], diagonals[k]);
}

/* The taller the slices, the wider they must be for all to run at once. */
template <class Use> auto with_shape(matrix a, int threads, Use use)
{
    return with_element(a.type, [&](auto element) {
        using T = decltype(element);
        const int64_t rows_each = pieces_in(a.rows, threads);
        if constexpr (sizeof(T) == 4)
            if (rows_each > 6)
                return use(Shape<T, 16, 8>());
        if constexpr (sizeof(T) <= 8)
            if (rows_each > 4)
                return use(Shape<T, 12, 6>());
        return rows_each > 2   ? use(Shape<T, 8, 4>())
               : rows_each > 1 ? use(Shape<T, 8, 2>())
                               : use(Shape<T, 8, 1>());
    });
}

int64_t hetrd_blocks(matrix a, int threads)
{
    return with_shape(a, threads, [&](auto shape) {
        return a.rows > threads * shape.rows ? UNLIMITED : a.batch * pieces_in(a.cols, shape.width);
    });
}

lapilli_status hetrd_by_slices(device_stream *stream, matrix a, matrix tau, matrix diagonals,
                               int threads, void *work)
{
    return within(stream, [&] {
        return with_shape(a, threads, [&](auto shape) {
            using S = decltype(shape);
            using T = typename S::T;
            const int64_t blocks = hetrd_blocks(a, threads);
            const ThreadGroups groups(round_up(pieces_in(a.rows, S::rows), warp_size), blocks,
                                      warp_size);
            TRY(cudaMemsetAsync(work, 0xff, a.batch * Posts<T>::count(a.rows) * sizeof(T),
                                stream->native));
            TRY(launch_as(Residence::together, hetrd_slices<S>, unsigned(blocks), groups.threads,
                          sizeof(typename Reduction<S>::Memory), stream->native, groups,
                          Batch<T>(a), Batch<T>(tau), Batch<double>(diagonals),
                          static_cast<Posted<T> *>(work)));
            return LAPILLI_SUCCESS;
        });
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &gpu = table_at(table_at(cuda_backend.hermitian).gpu);
    gpu.hetrd_blocks = hetrd_blocks;
    gpu.hetrd_by_slices = hetrd_by_slices;
}
