/* The decisions of a condition estimate, which all devices share. */
#ifndef LAPILLI_NORM_ESTIMATOR_H
#define LAPILLI_NORM_ESTIMATOR_H

#include "device/device.h"

#include <math.h>

/* Between the steps, the vector x is multiplied by an inverse. Each new x is scaled by the root of
 * |A|, which keeps it and its image in range. */
typedef enum estimate_step {
    START_UNIFORM,        /* x = 1 / n */
    START_WITH_SIGNS,     /* x = sign(x), where x is the image of any vector */
    TAKE_SIGNS,           /* |x| is the estimate, and x = sign(x); done if it has not grown */
    TAKE_LARGEST,         /* x = the unit vector at its largest entry; done if that is as before */
    START_ALTERNATING,    /* x = 1, -(1 + 1 / (n - 1)), ..., up to 2 in magnitude */
    CONCLUDE_ALTERNATING, /* with 2 |x| / 3n, if that is the larger estimate */
    CONCLUDE_UNIT         /* likewise with |x| */
} estimate_step;

/* Each has an entry for each member. Until the last step, `rcond` holds the estimate so far. */
typedef struct estimator {
    const double *a_norm;
    double *rcond;
    int32_t *largest, *done;
} estimator;

/* One member's entries of it. */
typedef struct estimate_state {
    double estimate;
    int32_t largest, done;
} estimate_state;

/* A norm of finite entries that has overflowed is short by no more than the order. */
HOST_OR_DEVICE static inline double saturated(double norm)
{
    return norm > DBL_MAX ? DBL_MAX : norm;
}

HOST_OR_DEVICE static inline bool reads_x(estimate_step step)
{
    return step != START_UNIFORM && step != START_ALTERNATING;
}

HOST_OR_DEVICE static inline bool concludes(estimate_step step)
{
    return step == CONCLUDE_ALTERNATING || step == CONCLUDE_UNIT;
}

HOST_OR_DEVICE static inline estimate_state state_before(estimate_step step, estimator e, int64_t k)
{
    estimate_state s = {0, -1, 0};
    if (step != START_UNIFORM && step != START_WITH_SIGNS) {
        s.estimate = e.rcond[k];
        s.largest = e.largest[k];
        s.done = e.done[k];
    }
    return s;
}

HOST_OR_DEVICE static inline bool sits_out(estimate_step step, estimate_state s)
{
    return s.done && (step == TAKE_SIGNS || step == TAKE_LARGEST);
}

/* x has n entries and this one-norm, and the first of its largest entries is at `place`. */
HOST_OR_DEVICE static inline estimate_state state_after(estimate_step step, estimate_state s,
                                                        double size, int32_t place, int64_t n,
                                                        double a_norm)
{
    if (!(size <= DBL_MAX))
        s.estimate = INFINITY;
    if (step == TAKE_SIGNS) {
        s.done = !(size > s.estimate);
        s.estimate = fmax(s.estimate, size);
    } else if (step == TAKE_LARGEST) {
        s.done = place == s.largest || s.estimate > DBL_MAX;
        s.largest = place;
    } else if (concludes(step)) {
        const double inverse_norm =
            fmax(s.estimate, step == CONCLUDE_UNIT ? size : 2 * size / (3 * (double)n));
        s.estimate = a_norm > 0 && inverse_norm > 0 ? 1 / sqrt(a_norm) / inverse_norm
                     : a_norm <= DBL_MAX            ? 0
                                                    : a_norm; /* NaN */
    }
    return s;
}

HOST_OR_DEVICE static inline void keep_state(estimator e, int64_t k, estimate_state s)
{
    e.rcond[k] = s.estimate;
    e.largest[k] = s.largest;
    e.done[k] = s.done;
}

HOST_OR_DEVICE static inline bool takes_signs(estimate_step step)
{
    return step == START_WITH_SIGNS || step == TAKE_SIGNS;
}

/* Entry i of the next x, unless that is the sign of a number other than 0. */
HOST_OR_DEVICE static inline double next_entry(estimate_step step, estimate_state s, int64_t i,
                                               int64_t n)
{
    const double ramp = 1 + (double)i / (double)(n > 1 ? n - 1 : 1);
    return step == START_UNIFORM       ? 1 / (double)n
           : step == START_ALTERNATING ? (i % 2 ? -ramp : ramp)
           : step == TAKE_LARGEST      ? (double)(i == s.largest)
                                       : 1;
}

#endif
