/* The drivers for least squares. In all of them, `info` starts as zeros. */
#ifndef LAPILLI_LEAST_SQUARES_H
#define LAPILLI_LEAST_SQUARES_H

#include "core/transfer/located.h"
#include "linalg/least_squares/operations.h"

/* How much of the SVD of the triangular factor a call has room for. */
typedef enum svd_reach { NO_SVD, VALUES_ONLY, WITH_VECTORS } svd_reach;

/* How the rank is decided. Without vectors, a member fails unless its rank is full. */
typedef struct rank_rule {
    cutoff negligible;
    bool is_default;   /* the cutoff is meant for A itself, free of the factorization's rounding */
    bool equilibrates; /* and for its columns scaled to one size */
    svd_reach reach;
    bool waits;    /* so it may read verdicts back, and skip what no member needs */
    bool gives_up; /* a member fails unless the first test shows its rank to be full */
} rank_rule;

/* A negative `rtol` stands for the default. */
rank_rule rank_rule_for(lapilli_type type, double atol, double rtol);

/* The arguments of lapilli_lstsq. Results that are not wanted are empty or NULL. */
typedef struct least_squares_problem {
    located a, b, x;
    matrix residues, s;
    int32_t *rank, *notes, *info;
    int32_t common_notes;
    rank_rule rule;
    bool out_of_core; /* then A has one member, or is shared */
    bool shares_out;  /* a host matrix goes through all the queue's devices */
    bool spoils_a;
    bool
        refines; /* the solutions of a weighted problem, as in weighted.c; if wide, only for pinv */
    bool in_place; /* B is the top of `x`, whose rows beyond X are as in lapilli_gelsd */
    /* If it is given, a lone member that the CPU leaves open only sets this. */
    bool *wants_retry;
} least_squares_problem;

void solve_least_squares(stream_context q, const least_squares_problem *p);

/* The same in fewer launches, in core. It keeps A and B, and `info` may start as anything. */
bool is_small_least_squares(stream_context q, matrix a, int64_t sides, bool with_values);
void solve_small_least_squares(stream_context q, const least_squares_problem *p);

/* When the CPU tries cpu/small.h. Pivoting slows a large QR, but far less than an SVD would. */
typedef enum pivoting_turn { NEVER, AT_ONCE, IN_DOUBT } pivoting_turn;
pivoting_turn turn_of_pivoting(stream_context q, const least_squares_problem *p);
void attempt_on_cpu(stream_context q, const least_squares_problem *p);

/* As lapilli_pinv. */
void pseudoinverse(stream_context q, matrix a, rank_rule rule, matrix x, int32_t *rank,
                   int32_t *info);

/* As lapilli_gels. Out of core, there is one member. */
void gels(stream_context q, bool out_of_core, located a, located b, int32_t *info);

#endif
