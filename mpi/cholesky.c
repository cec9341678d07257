#include "algorithms.h"
#include "messages.h"
#include "panels.h"
#include "redistribute.h"
#include "scratch.h"
#include "updates.h"

enum { PANEL_SHARE = 4 };

/* The leader factors the square, and the ranks in its column solve for the rest. Each rank is left
 * with its own rows of L. */
static int32_t factor_panel(call *c, spread panel, spread l, place leader)
{
    const range top = panel.cols.range, below = {top.end, panel.rows.range.end};
    const spread column = copy_at(c, leader, l);
    const spread l11 = in_buffer(c, c->scratch.diagonal, whole(top), column.cols, l.by_rows);
    const matrix l21 = rows_of(column, below).local;
    int32_t info = 0;

    redistribute(c, panel, column);
    redistribute(c, rows_of(column, top), copy_at(c, leader, l11));
    if (is_me(c->grid, leader))
        RUN(c, urgent, potrf, LAPILLI_LOWER, l11.local, &info);
    broadcast(c, l11, leader);
    redistribute(c, l11, rows_of(column, top));
    if (!is_empty(l21)) /* L21 = A21 L11^-H */
        RUN(c, urgent, trsm, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1,
            lapilli_adjoint(l11.local), l21);
    broadcast_integers(c, &info, 1, leader);
    broadcast(c, l, leader);
    redistribute(c, l, panel);
    return info ? (int32_t)top.begin + info : 0;
}

/* A22 -= L21 L21^H, in some columns */
static ticket start_hermitian_update(call *c, spread l21, spread l21_by_columns, spread a,
                                     range columns)
{
    const spread target = block_of(a, (range){columns.begin, a.rows.range.end}, columns);
    return start_update(c, (update){-1, l21, adjoint(l21_by_columns), 1, target, true});
}

/* A = L L^H, by panels. The upper case is this one on the transposed view. */
int32_t cholesky(call *c, lapilli_uplo uplo, spread a)
{
    a = uplo == LAPILLI_LOWER ? a : transposed(a);
    const int64_t n = a.rows.range.end;
    range panel = first_panel(c, a, a.cols.range, PANEL_SHARE);
    int32_t info = 0;
    for (int64_t step = 0; length(panel) && !info; step++) {
        const range rows = {panel.begin, n}, rest = {panel.end, n};
        const range next = first_panel(c, a, rest, PANEL_SHARE);
        const place leader = leader_of(block_of(a, panel, panel), step);
        const spread l = in_buffer(c, c->scratch.left[step % 2], limited_to(rows, a.rows),
                                   whole(panel), a.by_rows);
        info = factor_panel(c, block_of(a, rows, panel), l, leader);
        if (!info) {
            const spread l21 = rows_of(l, rest);
            const spread by_columns =
                spread_rows(c, l21, a.cols, leader, c->scratch.right[step % 2]);
            const ticket of_next = start_hermitian_update(c, l21, by_columns, a, next);
            start_hermitian_update(c, l21, by_columns, a, (range){next.end, n});
            finish_update(c, of_next);
        }
        panel = next;
    }
    finish_updates(c);
    return info;
}

void cholesky_solve(call *c, lapilli_uplo uplo, spread factor, spread b)
{
    const spread l = uplo == LAPILLI_LOWER ? factor : adjoint(factor);
    triangular_solve(c, LAPILLI_LOWER, LAPILLI_NON_UNIT, l, b);
    triangular_solve(c, LAPILLI_UPPER, LAPILLI_NON_UNIT, adjoint(l), b);
}
