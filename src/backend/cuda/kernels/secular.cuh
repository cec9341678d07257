/* The secular equation 1 + sum of weight(j) / (pole(j) - x) = 0. For singular values, the poles and
 * x are squared. A root is kept as its distance from the nearer pole, so that its distance from
 * every pole is known to full relative accuracy. */
#pragma once

#include "kernels/engine.cuh"

INLINE double gap(bool squared, double pole, double origin)
{
    return (pole - origin) * (squared ? pole + origin : 1);
}

struct Root {
    double origin, offset;

    INLINE double short_of(bool squared, double pole) const
    {
        return gap(squared, pole, origin) - offset;
    }
};

/* One that takes no part has no weight, and lies far away so that nothing divides by zero. */
struct alignas(16) Pole {
    double at, weight;

    INLINE static Pole absent() { return {0x1p100, 0}; }
};

/* Some of the terms, and their derivative. */
struct Terms {
    double sum, slope;

    INLINE Terms with(double weight, double distance) const
    {
        const double inverse = 1 / distance, term = weight * inverse;
        return {sum + term, slope + term * inverse};
    }
};

/* Seeks the root after a pole, for a problem that is scaled to about 1. Each step solves a model
 * with two poles, at the origin and across the root, which has the function's value and slope. The
 * poles behind the origin count with the one or with the other (Li's "middle way" and "fixed
 * weight"), and change sides when progress is slow. Bisection bounds the number of steps. */
class RootSearch
{
    static constexpr double epsilon = 0x1p-52, all_weights = 8;
    static constexpr int free_steps = 12;

    const bool squared, is_last;
    const Pole lower, upper;
    const double span = is_last ? 2 * all_weights : gap(squared, upper.at, lower.at);

    /* With the origin above the root, all is mirrored, so that these three are positive. */
    double distance = span / 2, least = 0x1p-700, most = is_last ? span : distance;
    double previous = 0;
    bool mirrored = false, fixed_weight = !is_last;
    int steps = 0;

    /* Halves the doubles between the bounds, of which there are under 2^63. */
    INLINE double between_bounds() const
    {
        return most > 2 * least ? sqrt(least) * sqrt(most) : (least + most) / 2;
    }

    INLINE double root_of_model(double weight, double rest, double slope) const
    {
        const double bend = is_last ? 0 : 1 / span, k = slope * (1 - bend * distance);
        const double a = k - bend * rest, b = rest + weight * bend - k * distance;
        const double root = sqrt(b * b + 4 * a * weight);
        return b > 0 ? 2 * weight / (b + root) : (root - b) / (2 * a);
    }

public:
    INLINE RootSearch(bool squared, Pole lower, Pole upper)
        : squared(squared), is_last(upper.weight == 0), lower(lower), upper(upper)
    {
    }

    INLINE Root root() const
    {
        return mirrored ? Root{upper.at, -distance} : Root{lower.at, distance};
    }

    /* Takes the terms at root() of the poles before `lower` and after `upper`. True when done. */
    INLINE bool improve(Terms before, Terms after)
    {
        if (steps == 0 && !is_last)
            mirrored = 1 + before.sum + after.sum + (upper.weight - lower.weight) / distance < 0;
        const double sign = mirrored ? -1 : 1, weight = mirrored ? upper.weight : lower.weight;
        const Terms behind = mirrored ? Terms{-after.sum, after.slope} : before;
        Terms ahead = mirrored ? Terms{-before.sum, before.slope} : after;
        if (!is_last)
            ahead = ahead.with(mirrored ? lower.weight : upper.weight, span - distance);

        const double rest = sign + behind.sum + ahead.sum, own = weight / distance;
        const double value = rest - own;
        (value < 0 ? least : most) = distance;
        if (value * previous > 0 && 10 * fabs(value) > fabs(previous))
            fixed_weight = !fixed_weight;
        previous = value;

        const double moved = fixed_weight ? 0 : behind.slope * distance;
        const double next = root_of_model(weight + moved * distance, rest + moved,
                                          ahead.slope + (fixed_weight ? behind.slope : 0));
        const bool done = fabs(value) <= 4 * epsilon * (1 + own - behind.sum + ahead.sum) ||
                          most - least <= 2 * epsilon * most;
        const bool must_bisect = ++steps > free_steps && steps % 2 && !done;
        if (least < next && next < most && !must_bisect)
            distance = next;
        else if (!done)
            distance = between_bounds();
        return done;
    }
};
