/* Clears the entries that couple a Hermitian matrix's heavy rows to others, but hardly matter. */
#include "linalg/spectral/cpu/forest.h"
#include "linalg/spectral/cpu/jacobi.h"
#include "linalg/spectral/cpu/spectral.h"

typedef struct couplings {
    double tolerance;
    double *scales, *strongest; /* for each row; the second is of its couplings, once scaled */
    column_node *nodes;
} couplings;

static bool is_tridiagonal(matrix a)
{
    for (int j = 0; j < a.cols; j++)
        for (int i = j + 2; i < a.rows; i++)
            if (load(a, i, j) != 0)
                return false;
    return true;
}

ALWAYS_INLINE bool has_entry_up_to(matrix a, double bound)
{
    for (int j = 0; j < a.cols; j++)
        for (int i = j + 1; i < a.rows; i++)
            if (0 < size_at(a, i, j) && size_at(a, i, j) <= bound)
                return true;
    return false;
}

ALWAYS_INLINE double scale_of_row(matrix a, const double *column_sizes, int j)
{
    const double diagonal = size_at(a, j, j);
    int exponent = EXPONENT_OF_ZERO;
    for (int i = 0; i < a.rows && !diagonal_gives_scale(diagonal, column_sizes[j]); i++)
        exponent = (int)larger(exponent, scale_beside(size_at(a, i, j), column_sizes[i]));
    return fmax(diagonal, ldexp(1, exponent));
}

ALWAYS_INLINE bool is_weak(matrix a, const couplings *c, int i, int j)
{
    return is_weak_coupling(size_at(a, i, j), larger_of(size_at(a, i, i), size_at(a, j, j)),
                            c->scales[i], c->scales[j], c->tolerance);
}

ALWAYS_INLINE void store_pair(matrix a, int i, int j, scalar value)
{
    store(a, i, j, i == j ? creal(value) : value);
    store(a, j, i, i == j ? creal(value) : conj(value));
}

ALWAYS_INLINE bool is_penalised(matrix a, double tolerance, int p)
{
    for (int i = 0; i < a.rows; i++)
        if (i != p && !is_dwarfed(size_at(a, i, p), size_at(a, p, p), tolerance))
            return false;
    return true;
}

/* By the couplings that are not weak. A root's least offset tells whether its block is tridiagonal.
 */
ALWAYS_INLINE void find_strong_blocks(matrix a, const couplings *c)
{
    column_node *nodes = c->nodes;
    plant_forest(nodes, a.cols);
    for (int j = 0; j < a.cols; j++)
        for (int i = j + 1; i < a.rows; i++) {
            const bool is_known = i > j + 1 && nodes[i].parent == nodes[j].parent &&
                                  nodes[nodes[j].parent].least_offset < -1;
            if (!is_known && !is_weak(a, c, i, j))
                widen(nodes + join(nodes, i, j), j - i, j - i);
        }
}

ALWAYS_INLINE bool would_mix_rows(matrix a, const couplings *c, int p)
{
    const int root = root_of(c->nodes, p);
    for (int i = 0; i < a.rows && may_eliminate_row(c->nodes, root, p); i++)
        if (i != p && root_of(c->nodes, i) == root && is_weak(a, c, i, p) &&
            is_mixed_with_penalty(size_at(a, i, p), is_penalised(a, c->tolerance, i)))
            return true;
    return false;
}

/* Gaussian elimination on both sides, within the block: its couplings to others will be cleared. */
ALWAYS_INLINE void eliminate_strong_couplings(matrix a, const couplings *c, int p)
{
    for (int i = 0; i < a.rows; i++) {
        if (i == p || is_weak(a, c, i, p))
            continue;
        const scalar multiplier = load(a, p, i) / creal(load(a, p, p));
        for (int j = 0; j < a.rows; j++)
            if (j != p && root_of(c->nodes, j) == root_of(c->nodes, p))
                store_pair(a, j, i, load(a, j, i) - product(a.type, load(a, j, p), multiplier));
        store_pair(a, i, p, 0);
    }
}

/* Returns whether there were any. */
ALWAYS_INLINE bool eliminate_penalties(matrix a, const couplings *c)
{
    bool has_any = false;
    if (a.rows <= MOST_JACOBI_ORDER && suits_jacobi(a))
        return false;
    for (int p = 0; p < a.cols; p++)
        if (is_penalised(a, c->tolerance, p) && would_mix_rows(a, c, p)) {
            eliminate_strong_couplings(a, c, p);
            has_any = true;
        }
    return has_any;
}

ALWAYS_INLINE double strength_of(matrix a, const couplings *c, int i, int j)
{
    return strength_of_coupling(size_at(a, i, j), c->scales[i], c->scales[j]);
}

ALWAYS_INLINE void clear_weak_couplings(matrix a, const couplings *c)
{
    double *strongest = c->strongest;
    for (int j = 0; j < a.cols; j++) {
        strongest[j] = 0;
        for (int i = 0; i < a.rows && strongest[j] < 1; i++)
            if (i != j && load(a, i, j) != 0)
                strongest[j] = larger_of(strength_of(a, c, i, j), strongest[j]);
    }
    for (int j = 0; j < a.cols; j++)
        for (int i = j + 1; i < a.rows; i++)
            if (load(a, i, j) != 0 && is_weak(a, c, i, j) &&
                (root_of(c->nodes, i) != root_of(c->nodes, j) ||
                 !counts_within_block(strength_of(a, c, i, j), strongest[i], strongest[j],
                                      c->tolerance)))
                store_pair(a, i, j, 0);
}

ALWAYS_INLINE void clear_couplings(matrix a, const double *column_sizes, const couplings *c)
{
    double largest = 0;
    for (int j = 0; j < a.cols; j++)
        largest = larger_of(size_at(a, j, j), largest);
    if (!has_entry_up_to(a, c->tolerance * largest))
        return;
    for (int j = 0; j < a.cols; j++)
        c->scales[j] = scale_of_row(a, column_sizes, j);
    find_strong_blocks(a, c);
    if (eliminate_penalties(a, c))
        find_strong_blocks(a, c);
    clear_weak_couplings(a, c);
}

void cpu_clear_couplings(matrix a, const double *column_sizes, void *work)
{
    double *scales = work;
    const couplings c = {coupling_tolerance(a), scales, scales + a.cols,
                         (column_node *)(scales + 2 * a.cols)};
    if (!is_tridiagonal(a) || !suits_jacobi(a))
        WITH_CONSTANT_TYPE(a, clear_couplings(a, column_sizes, &c));
}
