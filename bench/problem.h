/* What the tester can be asked to run. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include <lapilli.h>
#include <stdbool.h>

typedef struct routine routine;
typedef struct checker checker;

typedef struct problem {
    const routine *routine;
    lapilli_type type;
    int64_t m, n, k; /* n is the order; k the depth, the right-hand sides or the lowest values */
    int64_t batch;
    lapilli_uplo uplo;
    lapilli_side side;
    bool row_major;
    bool on_host;
    bool values_only;
    bool for_peer;
    size_t memory_limit; /* 0 for the default */
} problem;

/* The matrices of one call, in the order in which the routine takes them. */
enum { MAX_OPERANDS = 4 };
typedef union operands {
    struct {
        lapilli_matrix a, b, c, d;
    };
    lapilli_matrix at[MAX_OPERANDS];
} operands;

/* LESSER and GREATER are those of m and n. */
typedef enum extent { ABSENT, ONE, M, N, K, LESSER, GREATER } extent;

enum operand_traits {
    INPUT = 0,
    OUTPUT = 1,    /* the call overwrites it */
    DOMINANT = 2,  /* either triangle is well conditioned, and that of a positive definite matrix */
    SIDED = 4,     /* its extents trade places when the side is right */
    FULL_RANK = 8, /* every entry is drawn afresh */
    PIVOTS = 16,   /* it holds int32_t, in a view of floats, which have the same size */
    SCRATCH = 32 | OUTPUT,  /* overwritten, but not the result that is checked */
    VALUES = 64 | OUTPUT,   /* eigenvalues or singular values, which are real by default */
    VECTORS = 128 | OUTPUT, /* these come last, and are left out where only values are wanted */
    REAL_DIAGONAL = 256,
    CONSUMED = 512,       /* an input that the library only reads, but a peer overwrites */
    ALWAYS_COMPLEX = 1024 /* even in a real problem */
};

typedef struct operand_shape {
    extent rows, cols;
    unsigned traits;
} operand_shape;

struct routine {
    const char *name;
    operand_shape shapes[MAX_OPERANDS];
    enum {
        HAS_UPLO = 1,
        HAS_SIDE = 2,
        SOLVES = 4,     /* k is 1 by default, not n */
        NOT_WIDE = 8,   /* m is at least n */
        SPECTRAL = 16,  /* it has VALUES and VECTORS */
        UNORDERED = 32, /* its values have no order, and are not compared with a peer's */
        SLOW_PEERS = 64 /* where a peer's warm-up takes seconds, that run counts */
    } traits;
    struct {
        double mnk, nnn, mnn, nnk;
        double mn_per_vector;
    } flops; /* the coefficients of the leading terms, for real matrices with m >= n */
    lapilli_status (*run)(lapilli_queue *queue, const problem *p, operands x);
    /* States what must hold between one member's operands before and after the call. */
    void (*check)(checker *c, const problem *p, operands before, operands after);
    /* Turns random operands into the routine's inputs, where they are not that already. */
    void (*prepare)(lapilli_queue *queue, operands x);
};

/* Ends with an entry that has no name. */
extern const routine routines[];

/* NULL if there is none of that name. */
const routine *find_routine(const char *name);

/* Gives each field that is still zero its default. */
problem with_defaults(problem p);

bool uses_extent(const routine *r, extent e);
int64_t extent_of(const problem *p, extent e);
int64_t largest_extent(const problem *p);
double flops_of(const problem *p);

/* For a SPECTRAL routine: the values of one member, and whether those are only the lowest. */
int64_t value_count(const problem *p);
bool is_range(const problem *p);

static inline bool has_traits(operand_shape shape, unsigned traits)
{
    return (shape.traits & traits) == traits;
}

static inline bool is_complex(lapilli_type type)
{
    return type == LAPILLI_COMPLEX_FLOAT || type == LAPILLI_COMPLEX_DOUBLE;
}

static inline bool is_single(lapilli_type type)
{
    return type == LAPILLI_FLOAT || type == LAPILLI_COMPLEX_FLOAT;
}

static inline lapilli_type complex_type(lapilli_type type)
{
    return is_single(type) ? LAPILLI_COMPLEX_FLOAT : LAPILLI_COMPLEX_DOUBLE;
}

static inline lapilli_type real_type(lapilli_type type)
{
    return is_single(type) ? LAPILLI_FLOAT : LAPILLI_DOUBLE;
}

#endif
