/* The order for the rows and columns of a graded matrix, which the host and the kernels both know.
 *
 * A reflector mixes the rows in which its column has entries, and the one that it leads with. Small
 * rows keep their digits only if that one is the largest. So a matrix is taken apart into its
 * diagonal blocks, which are the connected components of its graph, and each is sorted by size. One
 * that is tridiagonal or bidiagonal needs no reflectors, and is at most turned upside down. */
#ifndef LAPILLI_SPECTRAL_GRADING_H
#define LAPILLI_SPECTRAL_GRADING_H

#include "linalg/scaling/operations.h"

#include <math.h>

HOST_OR_DEVICE static inline int exponent_of(double size)
{
    return size == 0 ? EXPONENT_OF_ZERO : ilogb(size);
}

/* A Hermitian matrix is D H D, where H has entries up to about 1. The exponent of D^2 in a row is
 * taken as the largest of the diagonal entry's, and of these. Each is for another entry, and the
 * largest in that one's column. */
HOST_OR_DEVICE static inline int scale_beside(double entry, double largest)
{
    return entry == 0 ? EXPONENT_OF_ZERO : 2 * ilogb(entry) - ilogb(largest);
}

/* ---- Which matrices are graded -------------------------------------------------------------- */

/* Of the columns' sizes and of as many of the first rows', without those that are 0. */
typedef struct extremes {
    double largest, least_row, least_column;
} extremes;

HOST_OR_DEVICE static inline extremes extremes_of(double row, double column)
{
    const extremes e = {isfinite(column) ? column : INFINITY, row == 0 ? INFINITY : row,
                        column == 0 ? INFINITY : column};
    return e;
}

HOST_OR_DEVICE static inline extremes wider(extremes a, extremes b)
{
    const extremes e = {fmax(a.largest, b.largest), fmin(a.least_row, b.least_row),
                        fmin(a.least_column, b.least_column)};
    return e;
}

/* The bits that its small values could lose, or 0 if they are too few to care. */
HOST_OR_DEVICE static inline int spread_of(extremes e)
{
    enum { LEAST_SPREAD = 7 };
    if (e.largest == 0 || !isfinite(e.largest))
        return 0;
    const int spread =
        2 * ilogb(e.largest) - ilogb(fmin(e.least_row, e.largest)) - ilogb(e.least_column);
    return spread < LEAST_SPREAD ? 0 : spread;
}

/* The reduction of an even matrix, such as a bordered one, can be graded too. It counts as that if
 * it has a row so far below the largest. */
#define SMALL_ROW 0x1p-10

/* The exponent up to which the entries of A cannot make a reduction overflow. */
static inline int safe_exponent(matrix a)
{
    enum { HEADROOM = 7 };
    const int of_norm = ilogb((double)a.rows * (double)a.cols) / 2;
    return (is_single(a.type) ? FLT_MAX_EXP : DBL_MAX_EXP) - HEADROOM - of_norm;
}

/* Scaling down would flush the small entries of a graded matrix. */
HOST_OR_DEVICE static inline double size_to_remove(double largest, int spread, int safe)
{
    return spread == 0 || largest < 1 ? largest : fmax(ldexp(largest, -safe), 1.0);
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* A column in a forest, whose roots are the first columns of the blocks. A root comes to hold the
 * least of the other fields in its block, which is why some are negated. A node after the last
 * column's holds the offsets of the whole matrix. */
typedef struct column_node {
    int32_t parent;
    int32_t least_offset, minus_most_offset; /* of the entries below the diagonal */
    int32_t minus_last_column;
} column_node;

HOST_OR_DEVICE static inline column_node lone_column(int column)
{
    const column_node node = {column, 0, 0, -column};
    return node;
}

HOST_OR_DEVICE static inline bool is_dwarfed(double size, double penalty, double tolerance)
{
    return size <= tolerance * penalty;
}

/* A row is penalised if its diagonal entry dwarfs the others. A reflector or a shift would mix it
 * into other rows. But what couples it to them is often too small to matter: to the vectors in
 * first order, and to the values in second. Such entries are cleared, unless the matrix is
 * tridiagonal and suits Jacobi's method. `penalty` is the larger of the two on the diagonal. */
HOST_OR_DEVICE static inline bool is_weak_coupling(double size, double penalty, double scale_of_row,
                                                   double scale_of_column, double tolerance)
{
    return is_dwarfed(size, penalty, tolerance) &&
           size <= sqrt(tolerance) * (sqrt(scale_of_row) * sqrt(scale_of_column));
}

/* Its size in H, up to 1. */
HOST_OR_DEVICE static inline double strength_of_coupling(double size, double scale_of_row,
                                                         double scale_of_column)
{
    return fmin(size / (sqrt(scale_of_row) * sqrt(scale_of_column)), 1.0);
}

/* Where stronger couplings join its two rows, a weak one counts in first order, times those on
 * that other path. */
HOST_OR_DEVICE static inline bool counts_within_block(double strength, double strongest_in_row,
                                                      double strongest_in_column, double tolerance)
{
    return strength * (strongest_in_row * strongest_in_column) > tolerance;
}

/* A light row may hold a penalty in a block, of which another row has a weak coupling to it. Its
 * reflector would mix the light row with that one, if there is an entry or a second penalty. So its
 * strong couplings are eliminated, by multipliers that are below the rounding of a unit vector. */
HOST_OR_DEVICE static inline bool is_mixed_with_penalty(double weak_coupling, bool is_penalised)
{
    return weak_coupling != 0 || is_penalised;
}

/* Within a tridiagonal block, elimination would widen the band, and so call for reflectors. */
HOST_OR_DEVICE static inline bool may_eliminate_row(const column_node *nodes, int root, int row)
{
    const int width = -nodes[root].least_offset;
    return width > 1 || (width == 1 && (row == root || row == -nodes[root].minus_last_column));
}

/* Jacobi's method mixes nothing, and gives better vectors. It suits a matrix with no entry above so
 * many times the geometric mean of its two on the diagonal. */
enum { MOST_JACOBI_COUPLING = 2 };

/* Otherwise it may be 0 by chance, and those scales come from scale_beside too. */
HOST_OR_DEVICE static inline bool diagonal_gives_scale(double diagonal, double largest_in_row)
{
    return diagonal >= SMALL_ROW * largest_in_row;
}

static inline double coupling_tolerance(matrix a)
{
    return epsilon_of(a.type) / 2 / sqrt((double)a.rows);
}

/* ---- Keys ------------------------------------------------------------------------------------
 * Rows and columns go in the ascending order of their block, falling size and index. */

typedef uint64_t sort_key;

enum { INDEX_BITS = 31, SIZE_BITS = 13, NO_BLOCK = (1 << 20) - 1 };

HOST_OR_DEVICE static inline sort_key key_of(int block, int exponent, int index)
{
    const int fall = exponent == EXPONENT_OF_ZERO ? (1 << SIZE_BITS) - 1 : DBL_MAX_EXP - exponent;
    return ((sort_key)block << SIZE_BITS | (sort_key)fall) << INDEX_BITS | (sort_key)index;
}

HOST_OR_DEVICE static inline int block_in(sort_key key)
{
    return (int)(key >> (SIZE_BITS + INDEX_BITS));
}

HOST_OR_DEVICE static inline int exponent_in(sort_key key)
{
    return DBL_MAX_EXP - (int)(key >> INDEX_BITS & ((1 << SIZE_BITS) - 1));
}

/* A member's rows and columns each have a key, and its columns a node. */
static inline size_t order_bytes_each(matrix a)
{
    return (size_t)(a.rows + a.cols) * sizeof(sort_key) +
           (size_t)(a.cols + 1) * sizeof(column_node);
}

/* What the keys of one member are made from. The rows' keys are drafts, which have a column of the
 * row for their block, or NO_BLOCK. Each column's parent is its root. */
typedef struct blocks_found {
    bool hermitian;
    int rows, cols;
    const sort_key *drafts;
    const column_node *nodes;
} blocks_found;

HOST_OR_DEVICE static inline int block_of_row(blocks_found b, int row)
{
    const int column = row < b.rows ? block_in(b.drafts[row]) : NO_BLOCK;
    return column == NO_BLOCK ? NO_BLOCK : b.nodes[column].parent;
}

HOST_OR_DEVICE static inline sort_key final_key(blocks_found b, int block, int exponent, int index)
{
    /* Zeros on the diagonal of a bidiagonal matrix give it blocks that are not square. */
    if (b.nodes[b.cols].least_offset >= -1 && b.nodes[b.cols].minus_most_offset >= 0)
        return key_of(0, DBL_MAX_EXP, index);
    if (block == NO_BLOCK)
        return key_of(block, 0, index);
    const column_node root = b.nodes[block];
    const int above = -root.least_offset, below = -root.minus_most_offset;
    const int last = -root.minus_last_column;
    bool is_reversed = false;
    if (b.hermitian && below <= 1)
        is_reversed = exponent_in(b.drafts[last]) > exponent_in(b.drafts[block]);
    else if (above == 0 && below == 1 && block_of_row(b, last + 1) != block)
        is_reversed = true;
    else if (above > 1 || below > 0)
        return key_of(block, exponent, index);
    return key_of(block, DBL_MAX_EXP, is_reversed ? INT32_MAX - index : index);
}

HOST_OR_DEVICE static inline sort_key key_of_column(blocks_found b, int column, double size)
{
    const int exponent = b.hermitian ? exponent_in(b.drafts[column]) : exponent_of(size);
    return final_key(b, size == 0 ? NO_BLOCK : b.nodes[column].parent, exponent, column);
}

/* Unless the matrix is Hermitian, this may replace the draft at any time. */
HOST_OR_DEVICE static inline sort_key key_of_row(blocks_found b, int row)
{
    return final_key(b, block_of_row(b, row), exponent_in(b.drafts[row]), row);
}

/* The rows that are left over from earlier blocks go last. */
HOST_OR_DEVICE static inline sort_key counted_from(int block, sort_key key)
{
    return key - key_of(block, DBL_MAX_EXP, 0);
}

/* Whether a row leads as well as any, which spares a search through the many of a tall matrix. */
HOST_OR_DEVICE static inline bool may_lead(sort_key row, int block, int of_largest, int rows,
                                           int cols)
{
    enum { SLACK = 3 };
    const int shortfall = of_largest - exponent_in(row);
    return rows / 2 >= cols && block_in(row) == block && 0 <= shortfall && shortfall <= SLACK;
}

#endif
