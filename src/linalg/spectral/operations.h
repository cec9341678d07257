/* What a device provides for the steps that eigenproblems and the SVD share. */
#ifndef LAPILLI_SPECTRAL_OPERATIONS_H
#define LAPILLI_SPECTRAL_OPERATIONS_H

#include "device/device.h"

enum { BANDWIDTH = 32 };

/* Powers of two: one for each member, or for each column of each. */
typedef struct exponents {
    int32_t *of;
    bool by_column;
    bool never_zero; /* in scale, a part that would vanish becomes the least subnormal number */
    int spared;      /* large entries keep up to so much of their exponent */
} exponents;

HOST_OR_DEVICE static inline int exponent_to_remove(exponents e, int of_largest)
{
    return of_largest <= 0 ? of_largest : of_largest <= e.spared ? 0 : of_largest - e.spared;
}

HOST_OR_DEVICE static inline int64_t exponent_place(exponents e, int64_t k, int64_t j, int64_t cols)
{
    return e.by_column ? k * cols + j : k;
}

/* In member k, count[k] of the ascending values, from number first[k] on; all of them if these are
 * NULL. The first `skipped` of those are left out. */
typedef struct selection {
    int32_t *first, *count;
    int64_t skipped;
} selection;

/* How to sort the rows and columns of an A that is not wide, as grading.h explains. Each array has
 * the members one after another. */
typedef struct ordering {
    int64_t order;        /* the columns of A */
    bool hermitian;       /* its rows go as its columns, and their arrays are the same */
    bool may_take_jacobi; /* on a GPU, in a batch of any size */
    const double *row_sizes, *column_sizes; /* the largest part in each */
    double *largest;                        /* what `normalize` is to take for A's */
    int32_t *spread, *is_even;              /* the spread is 0 unless A is graded */
    int32_t *rows, *columns; /* a pivot for each column, counted from 1, unless A is even */
} ordering;

/* For H = I - V T V^H, up to BANDWIDTH wide. P comes as A^H V, and leaves as the one for which
 * H^H A = A - V P^H. With an `overlap` V^H P that is not empty, A is Hermitian, and
 * H^H A H = A - V P^H - P V^H; both are then stored a second time. */
typedef struct band_update {
    matrix v, p, tau, gram;
    matrix overlap, v_again, p_again;
} band_update;

/* hemm reads the lower triangle, and this far above the diagonal. */
enum { HEMM_TILE = 128 };

/* A square lower band is L B R^H, where B is real: tridiagonal if the band is that of a Hermitian
 * matrix, whose R is L, and otherwise lower bidiagonal. Column s of `left` gets the reflectors of L
 * that clear column s of the band, end to end below the diagonal, each with its tau in place of its
 * leading 1. Likewise `right`. Either may be empty. */
typedef struct bulge_chasing {
    bool hermitian;
    matrix band, left, right;
} bulge_chasing;

/* All the merges of divide and conquer, on the tree of stedc_tree.h. A bidiagonal matrix is upper,
 * and has a column of zeros added, so that each node has one more column than rows. */
typedef struct stedc_problem {
    int order;
    int64_t members;
    bool hermitian;
    void *records;
} stedc_problem;

typedef struct spectral_gpu_operations {
    /* A copy, find_order, normalize and the swaps in one, for members that fit in shared memory.
     * The ordering needs no sizes. A Hermitian matrix is given by its lower triangle. */
    size_t (*sorting_bytes)(matrix a);
    lapilli_status (*copy_sorted)(device_stream *, matrix given, matrix a, ordering,
                                  int32_t *removed, int32_t *info);

    /* The two stages: to a band, and from there to tridiagonal or bidiagonal form. */
    lapilli_status (*finish_update)(device_stream *, band_update);
    /* The members of `parts` add up to A V, for one real A in scratch and BANDWIDTH columns. Only
     * Hopper has it. */
    lapilli_status (*hemm)(device_stream *, matrix a, matrix v, matrix parts);

    /* The two columns of doubles in `diagonals` get B's diagonal and the one below it. */
    size_t (*hb2st_work_bytes)(device_stream *, matrix band);
    lapilli_status (*hb2st)(device_stream *, bulge_chasing, matrix diagonals, void *work);
    /* Z = L Z or R Z, from hb2st's `left` or `right`. */
    size_t (*unmtr_hb2st_work_bytes)(device_stream *, matrix z);
    lapilli_status (*unmtr_hb2st)(device_stream *, matrix reflectors, matrix z, void *work);

    /* Fills the records, and replaces the first column of `diagonals` by the ascending values. */
    size_t (*stedc_bytes)(stedc_problem);
    lapilli_status (*stedc_values)(device_stream *, stedc_problem, matrix diagonals);
    /* The real vectors of each merge at a depth, in its rows of `vectors`: the right ones, or for
     * `for_u` the left. Columns beyond the selection become zeros. */
    lapilli_status (*stedc_vectors)(device_stream *, stedc_problem, int depth, bool for_u,
                                    selection, matrix vectors);
    /* For each half of each node at a depth, its rows of `product` are its square of `halves` times
     * its rows of `merge`. */
    lapilli_status (*stedc_multiply)(device_stream *, int depth, matrix halves, matrix merge,
                                     matrix product);
} spectral_gpu_operations;

/* `values` is a real column. Only `scale`, `unscale_values` and `take_columns` write to a caller's
 * matrix. */
typedef struct spectral_operations {
    /* Divides A by the powers of two that bring `largest` into [1, 2), and adds them to `removed`.
     * If one is not finite, the member fails. Members that have failed become zeros. */
    lapilli_status (*normalize)(device_stream *, matrix a, const double *largest, exponents removed,
                                int32_t *info);
    /* A = A 2^(up - down). `down` may be NULL. */
    lapilli_status (*scale)(device_stream *, matrix a, exponents up, const int32_t *down);
    /* to = values 2^removed. A member fails if that overflows. */
    lapilli_status (*unscale_values)(device_stream *, matrix values, const int32_t *removed,
                                     matrix to, int32_t *info);
    lapilli_status (*find_range)(device_stream *, matrix values, lapilli_range, selection found);
    /* Columns beyond the selection become zeros. */
    lapilli_status (*take_columns)(device_stream *, selection, matrix from, matrix to);

    /* In a graded Hermitian A, it also clears the entries that are negligible. */
    size_t (*order_work_bytes)(matrix a);
    lapilli_status (*find_order)(device_stream *, matrix a, ordering, void *work);

    const spectral_gpu_operations *gpu;
} spectral_operations;

#endif
