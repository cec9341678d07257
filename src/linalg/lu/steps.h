/* The steps of a blocked P A = L U, wherever A lies: see panel/steps.h. */
#ifndef LAPILLI_LU_STEPS_H
#define LAPILLI_LU_STEPS_H

#include "linalg/panel/steps.h"

/* U12 = L11^-1 A12 and A22 -= L21 U12, in columns whose rows are swapped already. They and the
 * panel both start at the row of its diagonal. */
static inline void lu_eliminate(stream_context q, matrix panel, matrix columns)
{
    substitute_forward(q, LAPILLI_UNIT, panel, columns);
}

/* Of the two triangles of op(factors), the one that is made of L has the unit diagonal. */
static inline lapilli_diag lu_diagonal(lapilli_op op, lapilli_uplo uplo)
{
    return (op == LAPILLI_PLAIN) == (uplo == LAPILLI_LOWER) ? LAPILLI_UNIT : LAPILLI_NON_UNIT;
}

/* ---- Row swaps in finished columns ---------------------------------------------------------- */

/* Swaps cost less the more are made at once, and finished columns need none until the end. So
 * panels are gathered into a few sections. A panel's swaps reach back to the start of its own, and
 * at the end, section k - 1 takes all those from starts[k] on in one pass. */
enum { MOST_SECTIONS = 8 };

typedef struct sections {
    int64_t width, starts[MOST_SECTIONS];
    int last;
} sections;

static inline sections sections_of(int64_t first, int64_t end, int64_t least_width)
{
    return (sections){larger(least_width, pieces_in(end - first, MOST_SECTIONS)), {first}, 0};
}

/* Adds the panel that starts at column `first`, and gives the start of its section. */
static inline int64_t add_to_section(sections *s, int64_t first)
{
    if (first - s->starts[s->last] >= s->width)
        s->starts[++s->last] = first;
    return s->starts[s->last];
}

#endif
