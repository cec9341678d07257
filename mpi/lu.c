#include "algorithms.h"
#include "messages.h"
#include "panels.h"
#include "redistribute.h"
#include "scratch.h"
#include "updates.h"

enum { PANEL_SHARE = 8 };

/* A search for each pivot among several ranks would wait for the network once for each column. So
 * the leader takes the whole panel. Each rank is left with its own rows of L, and all the pivots.
 */
static int32_t factor_panel(call *c, spread panel, spread l, place leader)
{
    const range top = panel.cols.range;
    const spread column = copy_at(c, leader, l);
    const bool is_split = panel.rows.ranks > 1;
    const spread gathered =
        is_split ? in_buffer(c, c->scratch.gathered, held_by(c, leader, DOWN, panel.rows.range),
                             column.cols, false)
                 : column;
    int32_t *pivots = c->scratch.pivots + top.begin, *info = pivots + length(top);

    redistribute(c, panel, gathered);
    if (is_me(c->grid, leader))
        RUN(c, urgent, getrf, gathered.local, pivots, info);
    for (int32_t k = 0; k < length(top); k++) /* the others need valid ones even if this failed */
        pivots[k] = (int32_t)top.begin + (c->failure.status ? k + 1 : pivots[k]);
    broadcast_integers(c, pivots, length(top) + 1, leader);
    if (is_split)
        redistribute(c, gathered, column);
    broadcast(c, l, leader);
    redistribute(c, l, panel);
    return *info > 0 ? (int32_t)top.begin + *info : 0;
}

/* Exchanges the rows of some columns, and gives every rank its own columns of U12 = L11^-1 A12. */
static spread solve_for_rows(call *c, spread l11, spread columns, place leader, void *buffer)
{
    const range top = l11.rows.range;
    const spread a12 = rows_of(columns, top);
    const spread u12 = in_buffer(c, buffer, whole(top), a12.cols, false);
    const spread row = copy_at(c, leader, u12);
    exchange_rows(c, LAPILLI_PLAIN, top, columns);
    redistribute(c, a12, row);
    if (!is_empty(row.local))
        RUN(c, urgent, trsm, LAPILLI_LEFT, LAPILLI_LOWER, LAPILLI_UNIT, 1, l11.local, row.local);
    broadcast(c, u12, leader);
    redistribute(c, u12, a12);
    return u12;
}

/* ---- The columns to the right of a panel ---------------------------------------------------- */

/* Their rows can travel only after the last update. So they are cut in two at `middle`, and the
 * rows of one side travel while the other is updated. */
typedef struct sides {
    int64_t middle;
    ticket near, far;
} sides;

/* The middle stays where it is for as long as it can, since moving it takes a pause. */
static void move_middle(call *c, sides *s, spread a, range beyond)
{
    if (s->middle >= beyond.begin + length(beyond) / 4)
        return;
    s->middle = a.rows.ranks > 1 ? beyond.begin + length(beyond) / 2 : beyond.end;
    finish_update(c, s->far);
}

/* Starts A22 -= L21 U12, and gives the update of the next panel. */
static ticket eliminate(call *c, sides *s, spread a, spread l, range next, place leader)
{
    const range top = l.cols.range;
    const spread a2 = rows_of(a, (range){top.end, a.rows.range.end});
    const spread l11 =
        in_buffer(c, c->scratch.diagonal, held_by(c, leader, DOWN, top), l.cols, false);
    redistribute(c, rows_of(l, top), l11);

    move_middle(c, s, a, (range){next.end, a.cols.range.end});
    const range near = {top.end, s->middle}, far = {s->middle, a.cols.range.end};
    finish_update(c, s->near);
    spread u = solve_for_rows(c, l11, columns_of(a, near), leader, c->scratch.right[0]);
    const ticket of_next = start_update(c, subtraction(l, u, columns_of(a2, next)));
    s->near = start_update(c, subtraction(l, u, columns_of(a2, (range){next.end, near.end})));

    finish_update(c, s->far);
    u = solve_for_rows(c, l11, columns_of(a, far), leader, c->scratch.right[1]);
    s->far = length(far) ? start_update(c, subtraction(l, u, columns_of(a2, far))) : 0;
    return of_next;
}

/* ---- The factorization ---------------------------------------------------------------------- */

/* NaN and Inf never vanish from the factors, so one look at the end finds them. */
static bool is_finite(call *c, spread a)
{
    int32_t info = 0;
    RUN(c, urgent, check_finite, LAPILLI_FULL, a.local, &info);
    int32_t found = info != 0;
    keep_largest(c, &found, 1);
    return !found;
}

/* Exchanges cost less the more are made at once, and finished columns need none until the end. So
 * panels are gathered into a few sections, and each takes the exchanges after it in one go. */
enum { MOST_SECTIONS = 8 };

int32_t lu(call *c, spread a)
{
    const int64_t m = a.rows.range.end, order = smaller(m, a.cols.range.end);
    int64_t starts[MOST_SECTIONS] = {0};
    int section = 0;
    sides right = {0};
    int32_t info = 0;
    range panel = first_panel(c, a, (range){0, order}, PANEL_SHARE);
    for (int64_t step = 0; length(panel); step++) {
        const range rows = {panel.begin, m};
        const range next = first_panel(c, a, (range){panel.end, order}, PANEL_SHARE);
        const place leader = leader_of(block_of(a, panel, panel), step);
        const spread l =
            in_buffer(c, c->scratch.left[step % 2], limited_to(rows, a.rows), whole(panel), false);
        const int32_t zero_pivot = factor_panel(c, block_of(a, rows, panel), l, leader);
        info = info ? info : zero_pivot;
        const ticket of_next = eliminate(c, &right, a, l, next, leader);
        if (panel.begin - starts[section] > order / MOST_SECTIONS)
            starts[++section] = panel.begin;
        exchange_rows(c, LAPILLI_PLAIN, panel,
                      columns_of(a, (range){starts[section], panel.begin}));
        finish_update(c, of_next);
        panel = next;
    }
    finish_updates(c);
    for (; section > 0; section--)
        exchange_rows(c, LAPILLI_PLAIN, (range){starts[section], order},
                      columns_of(a, (range){starts[section - 1], starts[section]}));
    return is_finite(c, a) ? info : LAPILLI_NOT_FINITE;
}

void lu_solve(call *c, lapilli_op op, spread factors, spread b)
{
    const bool plain = op == LAPILLI_PLAIN;
    const spread t = operated(op, factors);
    if (plain)
        exchange_rows(c, op, b.rows.range, b);
    triangular_solve(c, LAPILLI_LOWER, plain ? LAPILLI_UNIT : LAPILLI_NON_UNIT, t, b);
    triangular_solve(c, LAPILLI_UPPER, plain ? LAPILLI_NON_UNIT : LAPILLI_UNIT, t, b);
    if (!plain)
        exchange_rows(c, op, b.rows.range, b);
}
