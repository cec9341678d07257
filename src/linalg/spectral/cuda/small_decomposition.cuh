/* Hermitian eigenproblems and SVDs of small matrices. A thread group keeps its member in shared
 * memory, with a thread for each row or column. It reflects the matrix to tridiagonal or bidiagonal
 * form, turns it into the product of the reflectors, and then applies the rotations of the QR
 * iteration. Where members are few, the values come from bisection, with vectors or without. A
 * graded Hermitian matrix that suits Jacobi's method takes that instead. */
#pragma once

#include "device/cuda/primitives/group_reflector.cuh"
#include "device/cuda/primitives/line.cuh"
#include "linalg/spectral/cuda/jacobi.cuh"
#include "linalg/spectral/cuda/qr_iteration.cuh"
#include "linalg/spectral/cuda/twisted_vectors.cuh"

template <class T> struct Reductions {
    alignas(16) WarpParts<ColumnSums<T>> sums;
    alignas(16) WarpParts<RealOf<T>> reals;
};

/* A thread group's shared memory. An SVD has two sides, each with its rotations. A second matrix is
 * for vectors. */
template <class T> struct Layout {
    using Real = RealOf<T>;
    int order, sides, matrices;

    ANYWHERE int ld() const { return order | 1; }
    ANYWHERE int elements() const { return (matrices * ld() + 2) * order; }

    ANYWHERE int bytes() const
    {
        const size_t reals = (2 + 2 * sides) * order * sizeof(Real);
        return int(pieces_in(elements() * sizeof(T) + reals + sizeof(Span), 16) * 16);
    }
};

template <class T> class Member
{
    using Real = RealOf<T>;
    ThreadGroup &group;
    Reductions<T> &shared;
    const int n, ld, own = group.rank;
    T *const entries, *const vector, *const taus;
    Real *const d, *const e;
    Rotation<Real> *const turns;
    Span *const block;
    const Real *values = d;

public:
    INLINE Member(ThreadGroup &group, Layout<T> layout)
        : group(group), shared(shared_memory_at_hand<Reductions<T>>()), n(layout.order),
          ld(layout.ld()), entries(reinterpret_cast<T *>(reinterpret_cast<char *>(&shared + 1) +
                                                         group.place_in_block * layout.bytes())),
          vector(entries + layout.matrices * ld * n), taus(vector + n),
          d(reinterpret_cast<Real *>(taus + n)), e(d + n),
          turns(reinterpret_cast<Rotation<Real> *>(e + n)),
          block(reinterpret_cast<Span *>(turns + layout.sides * n))
    {
    }

    INLINE T &a(int i, int j) const { return entries[i + j * ld]; }
    INLINE T &v(int i, int j) const { return a(i, n + j); }

    INLINE void load(View<T> from) const
    {
        for (int j = 0; j < from.cols && own < n; j++)
            start_copy(&a(own, j), from.at(own, j), true);
        commit_copies();
        await_copies<0>();
        group.sync();
    }

    /* Whether some row may be that of a bidiagonal matrix, which the reduction leaves as it is. */
    INLINE bool may_be_bidiagonal() const
    {
        return n <= 2 ||
               group.holds_anywhere(own + 2 < n && is_zero(a(own, own + 2)), shared.reals);
    }

    INLINE void tridiagonalize()
    {
        for (int k = 0; k < n - 1; k++) {
            const bool is_below = k < own && own < n;
            T x[1] = {is_below ? a(own, k) : T{}};
            const Reflector<T> h = keep_reflector(x, k, k + 1, e);
            T image = {};
            if (is_below)
                image = h.tau * product_with_row(&a(own, k + 1), &a(k + 1, k), n - 1 - k);
            const Real twice = group.reduce(
                real_part(conjugate(h.tau * x[0]) * image), [](Real p, Real q) { return p + q; },
                shared.reals);
            const T w = image + x[0] * (twice / -2);
            if (is_below)
                vector[own] = w;
            group.sync();
            /* A -= v w^H + w v^H */
            update_line(&a(own, k + 1), ld, is_below ? n - 1 - k : 0, [&](int j, T entry) {
                return add_product(add_product(entry, -x[0], conjugate(vector[k + 1 + j])), -w,
                                   conjugate(a(k + 1 + j, k)));
            });
        }
        if (own < n)
            d[own] = real_part(a(own, own));
        group.sync();
    }

    INLINE void bidiagonalize(bool with_v)
    {
        for (int j = 0; j < n && own < n && with_v; j++)
            v(own, j) = as<T>(own == j ? 1 : 0);
        for (int k = 0; k < n; k++) {
            const bool is_beyond = k < own && own < n;
            T x[1] = {k <= own && own < n ? a(own, k) : T{}};
            const T tau = keep_reflector(x, k, k, d).tau;
            if (k == n - 1)
                break;
            if (is_beyond)
                reflect_line(&a(k, own), 1, &a(k, k), n - k, tau, true);

            x[0] = is_beyond ? conjugate(a(k, own)) : T{};
            const Reflector<T> h = find_reflector(group, x, {own - k - 1}, shared.sums);
            if (is_beyond)
                vector[own] = x[0];
            if (own == 0)
                e[k] = h.beta;
            group.sync();
#pragma unroll 1
            for (int side = !is_beyond; side <= with_v && own < n; side++)
                reflect_line(&a(own, side * n + k + 1), ld, vector + k + 1, n - 1 - k, h.tau,
                             false);
        }
    }

    /* Replaces A by the product of its reflectors, which start `offset` rows below the diagonal. */
    INLINE void form_q(int offset) const
    {
        for (int first = n - 1; first >= 0; first--) {
            const int k = first - offset;
            const bool takes_part = first <= own && own < n;
            if (takes_part) {
                vector[own] = a(own, max(k, 0));
                a(own, first) = a(first, own) = as<T>(own == first ? 1 : 0);
            }
            group.sync();
            if (takes_part && k >= 0)
                reflect_line(&a(first, own), 1, vector + first, n - first, conjugate(taus[k]),
                             true);
            group.sync();
        }
    }

    /* For a group that shares no warp. It does more work than the QR iteration, but does not leave
     * that to one thread. It comes after form_q, and returns whether that iteration can be spared.
     * Hermitian vectors need two real squares after A. */
    template <bool singular> INLINE bool bisect(bool with_vectors = false, bool has_squares = false)
    {
        Real *found = reinterpret_cast<Real *>(taus), *squares = reinterpret_cast<Real *>(&v(0, 0));
        const Bisection<Real, singular> bisection(d, e, n);
        values = bisection.find_values(group, found, shared.reals) ? found : d;
        if (values == d || (with_vectors && !has_squares))
            return false;
        const TwistedVectors<Real> vectors = {
            group, shared.reals, d, e, found, bisection.down, n, ld, squares, squares + n * ld};
        if (with_vectors && !vectors.multiply(entries))
            return false;
        if (own < n)
            d[own] = found[own];
        group.sync();
        return true;
    }

    /* These two return whether they have converged, in the first thread. */

    INLINE bool diagonalize_tridiagonal(bool is_graded, bool with_vectors) const
    {
        TridiagonalSweeps<Real> sweeps(d, e, n, is_graded);
        if (own == 0)
            sweeps.start();
        iterate<1>(with_vectors, [&] { return sweeps.next(turns); });
        return sweeps.has_converged();
    }

    INLINE bool diagonalize_bidiagonal(bool has_digits, bool with_vectors) const
    {
        BidiagonalSweeps<Real> sweeps(d, e, n, has_digits);
        iterate<2>(with_vectors, [&] { return sweeps.next(turns, turns + n); });
        return sweeps.has_converged();
    }

    INLINE Jacobi<T> jacobi() const
    {
        return {group, shared.reals, entries, n, ld, d, e, vector};
    }

    /* Stores the values in ascending order, or their magnitudes in descending order, and returns
     * where each vector goes. */
    template <bool singular> INLINE const Real *sort(View<Real> sorted, bool exists) const
    {
        auto place_among = [&](const Real *x) {
            return own < n ? place_in_order(
                                 own, n, [&](int i) { return singular ? -std::fabs(x[i]) : x[i]; })
                           : 0;
        };
        const int place = place_among(d), of_value = values == d ? place : place_among(values);
        group.sync(); /* the compiler's wide loads of d reach into e */
        if (own < n) {
            if (exists)
                *sorted.at(of_value, 0) = singular ? std::fabs(values[own]) : values[own];
            e[own] = Real(place);
        }
        group.sync();
        return e;
    }

    /* Stores column j of a matrix as column places[j], and if asked with the sign of its value. */
    INLINE void store_vectors(int which, const Real *places, View<T> to,
                              bool with_sign = false) const
    {
        const bool by_rows = to.runs_along_rows();
        for (int other = 0; other < to.cols && own < n; other++) {
            const int i = by_rows ? other : own, j = by_rows ? own : other;
            const T entry = a(i, which * n + j);
            to.store(i, int(places[j]), either(with_sign && d[j] < 0, -entry, entry));
        }
    }

    INLINE void store_eigenpairs(bool wanted, View<Real> sorted, View<T> z) const
    {
        const Real *places = sort<false>(sorted, wanted);
        if (wanted)
            store_vectors(0, places, z);
    }

private:
    template <int sides, class Sweep> INLINE void iterate(bool with_vectors, Sweep sweep) const
    {
        for (;;) {
            if (own == 0)
                *block = sweep();
            group.sync();
            const Span swept = *block;
            if (!lanes_where(swept.size() > 0))
                return;
            if (with_vectors && own < n && swept.size() > 0)
                rotate_rows<sides>(swept);
            group.sync();
        }
    }

    /* Leaves the reflector from row `lead` on in column k, and its beta in `result`. */
    INLINE Reflector<T> keep_reflector(T (&x)[1], int k, int lead, Real *result)
    {
        const Reflector<T> h = find_reflector(group, x, {own - lead}, shared.sums);
        if (lead <= own && own < n)
            a(own, k) = x[0];
        if (own == 0) {
            taus[k] = h.tau;
            result[k] = h.beta;
        }
        group.sync();
        return h;
    }

    INLINE T product_with_row(const T *row, const T *column, int length) const
    {
        return product_with_line(row, ld, length, [&](int j) { return column[j]; });
    }

    template <int sides> INLINE void rotate_rows(Span swept) const
    {
        T carried[sides], next[sides];
        for (int side = 0; side < sides; side++) {
            carried[side] = a(own, side * n + swept.begin);
            next[side] = a(own, side * n + swept.begin + 1);
        }
#pragma unroll 2
        for (int k = swept.begin; k < swept.end - 1; k++) {
            Rotation<Real> turn[sides];
            T after[sides];
            for (int side = 0; side < sides; side++) {
                turn[side] = turns[side * n + k];
                after[side] = a(own, side * n + min(k + 2, n - 1));
            }
            for (int side = 0; side < sides; side++) {
                a(own, side * n + k) = carried[side] * turn[side].c + next[side] * turn[side].s;
                carried[side] = next[side] * turn[side].c - carried[side] * turn[side].s;
                next[side] = after[side];
            }
        }
        for (int side = 0; side < sides; side++)
            a(own, side * n + swept.end - 1) = carried[side];
    }
};

INLINE void note_convergence(const ThreadGroup &group, bool has_converged, int32_t *info)
{
    if (!has_converged && group.rank == 0)
        atomicCAS(info, 0, int32_t(LAPILLI_NO_CONVERGENCE));
}

/* Whether there are so few members that more threads to each are better than more at once. */
inline bool are_few(const device_stream *stream, matrix a)
{
    return a.batch * larger(a.rows, warp_size) <= 128 * int64_t(stream->device->multiprocessors);
}

constexpr int bisecting_threads = 8; /* for each value */

/* If they are few, members get up to so many threads for each row, and no two share a warp. */
template <class T, class... Parameters, class... Arguments>
cudaError_t launch_members(void (*kernel)(ThreadGroups, Layout<T>, Batch<T>, Parameters...),
                           device_stream *stream, matrix a, int jobs_each, Layout<T> layout,
                           int for_each_row, Arguments... arguments)
{
    const int64_t busy = 16 * warp_size, room = busy * stream->device->multiprocessors / a.batch;
    const int64_t ample = smaller(smaller(a.rows * for_each_row, room), largest_thread_group);
    const int64_t threads = are_few(stream, a) ? larger(larger(ample, a.rows), warp_size) : a.rows;
    const ThreadGroups groups(threads, a.batch * jobs_each,
                              threads > 16 ? warp_size : 2 * warp_size);
    return launch_thread_groups(kernel, stream, groups,
                                sizeof(Reductions<T>) + groups.in_a_block * layout.bytes(), layout,
                                Batch<T>(a), arguments...);
}
