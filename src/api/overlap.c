/* A byte of A is its lowest address plus some multiple of each stride, and a byte of B its highest
 * less such multiples. So they share one if the multiples can add up to the distance between those
 * two addresses. That is a knapsack problem, and an easy one where strides nest. */
#include "api/overlap.h"

enum { MOST_TERMS = 8, MOST_TRIES = 1024 };

typedef struct term {
    int64_t stride, most;
} term;

typedef struct sum {
    term terms[MOST_TERMS]; /* by falling stride */
    int count, tries;
    int64_t largest;
} sum;

static void add_term(sum *s, int64_t stride, int64_t most)
{
    if (stride == 0 || most == 0)
        return;
    s->largest += stride * most;
    for (term *t = s->terms; t < s->terms + s->count; t++)
        if (t->stride == stride) {
            t->most += most;
            return;
        }
    int place = s->count++;
    for (; place > 0 && s->terms[place - 1].stride < stride; place--)
        s->terms[place] = s->terms[place - 1];
    s->terms[place] = (term){stride, most};
}

/* Returns the view's lowest address. */
static intptr_t add_terms(sum *s, matrix a)
{
    const int64_t size = element_size(a.type);
    const term axes[] = {{a.row_stride * size, a.rows - 1},
                         {a.col_stride * size, a.cols - 1},
                         {a.batch_stride * size, a.batch - 1},
                         {1, size - 1}};
    intptr_t lowest = (intptr_t)address(a, 0, 0);
    for (const term *t = axes; t < axes + 4; t++) {
        add_term(s, magnitude(t->stride), t->most);
        lowest += smaller(t->stride, 0) * t->most;
    }
    return lowest;
}

/* With the terms from `first` on, which together come to at most `largest`. */
static bool can_make(sum *s, int first, int64_t largest, int64_t total)
{
    if (total < 0 || total > largest || first == s->count)
        return total == 0;
    const term t = s->terms[first];
    const int64_t rest = largest - t.stride * t.most;
    for (int64_t x = smaller(t.most, total / t.stride); x >= 0 && total - x * t.stride <= rest; x--)
        if (++s->tries > MOST_TRIES || can_make(s, first + 1, rest, total - x * t.stride))
            return s->tries <= MOST_TRIES;
    return false;
}

/* A large block that lies within the part. It is empty for a diagonal. */
static matrix inner_block(matrix a, band part)
{
    const int64_t half = smaller(a.rows, a.cols) / 2;
    if (band_covers(part, a))
        return a;
    if (part.most == whole_matrix().most && part.least <= 1)
        return block(a, half, 0, a.rows - half, half);
    if (part.least == whole_matrix().least && part.most >= -1)
        return block(a, 0, half, half, a.cols - half);
    return block(a, 0, 0, 0, 0);
}

bool surely_overlap(matrix a, band a_part, matrix b, band b_part)
{
    if (is_empty(a) || is_empty(b))
        return false;
    if (is_pointer_batch(a) || is_pointer_batch(b))
        return a.data == b.data && a.offset == b.offset;
    if (address(a, 0, 0) == address(b, 0, 0))
        return true;
    a = inner_block(a, a_part);
    b = inner_block(b, b_part);
    if (is_empty(a) || is_empty(b))
        return false;

    sum s = {.count = 0};
    const intptr_t a_lowest = add_terms(&s, a);
    const int64_t a_span = s.largest;
    const intptr_t b_lowest = add_terms(&s, b), b_highest = b_lowest + s.largest - a_span;
    return can_make(&s, 0, s.largest, b_highest - a_lowest);
}
