/* Plane rotations, for the entries of a normalized matrix. They act on a row from the right; their
 * conjugates do to a column what their adjoints would from the left. */
#pragma once

#include "kernels/reflector.cuh"

/* The unitary matrix whose first column is (c, s), and whose second is (-conj(s), conj(c)). */
template <class T> struct Rotation {
    using Real = RealOf<T>;
    T c, s;

    /* The one whose first column is (x, y) / length. */
    INLINE static Rotation toward(T x, T y, Real &length)
    {
        Real square = squared_magnitude(x) + squared_magnitude(y), shrink = 1;
        if (square < Reflector<T>::least_square) {
            x = x * Reflector<T>::lift;
            y = y * Reflector<T>::lift;
            square = squared_magnitude(x) + squared_magnitude(y);
            shrink = 1 / Reflector<T>::lift;
        }
        length = 0;
        if (square == 0)
            return {as<T>(1), T{}};
        const Real inverse = reciprocal_root(square);
        length = square * inverse * shrink;
        return {x * inverse, y * inverse};
    }

    INLINE static Rotation toward(T x, T y)
    {
        Real length;
        return toward(x, y, length);
    }

    INLINE Rotation conjugated(bool wanted = true) const
    {
        return {conjugate_if(wanted, c), conjugate_if(wanted, s)};
    }

    INLINE void apply(T &x, T &y) const
    {
        const T first = add_product(x * c, y, s);
        y = add_product(y * conjugate(c), x, -conjugate(s));
        x = first;
    }
};

template <class T> struct Triple {
    T x, y, z;

    /* The last step of a sweep has only two entries. */
    INLINE static Triple at(const T *first, int stride, bool has_third = true)
    {
        return {first[0], first[stride], has_third ? first[2 * stride] : T{}};
    }

    INLINE void store(T *first, int stride, bool has_third) const
    {
        first[0] = x;
        first[stride] = y;
        if (has_third)
            first[2 * stride] = z;
    }
};

/* A step of a bulge: a rotation of the last two entries, and then one of the first two, whose sine
 * is real. Its two roots are taken side by side, so it is found sooner than a reflector. */
template <class T> struct Turn {
    using Real = RealOf<T>;
    Rotation<T> lower;
    T c;
    Real s;

    /* The one whose first column is v / length. */
    INLINE static Turn toward(Triple<T> v, Real &length)
    {
        const Real below = squared_magnitude(v.y) + squared_magnitude(v.z);
        const Real all = below + squared_magnitude(v.x);
        const Real inverse_below = reciprocal_root(below), inverse = reciprocal_root(all);
        length = all * inverse;
        Turn turn = {{v.y * inverse_below, v.z * inverse_below},
                     v.x * inverse,
                     below * inverse_below * inverse};
        if (below < Reflector<T>::least_square) {
            turn.lower = Rotation<T>::toward(v.y, v.z, length);
            const Rotation<T> upper = Rotation<T>::toward(v.x, as<T>(length), length);
            turn.c = upper.c;
            turn.s = real_part(upper.s);
        }
        return turn;
    }

    INLINE Turn conjugated(bool wanted = true) const
    {
        return {lower.conjugated(wanted), conjugate_if(wanted, c), s};
    }

    INLINE Triple<T> applied_to(Triple<T> v) const
    {
        lower.apply(v.y, v.z);
        return {add_product(v.y * s, v.x, c), add_product(v.x * -s, v.y, conjugate(c)), v.z};
    }
};
