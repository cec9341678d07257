#include "outofcore/sweeps.h"

#include "blas/blas.h"
#include "factor/reflectors.h"
#include "runtime/progress.h"
#include "runtime/transfer.h"

void start_sweeps(sweeps *s, stations *all, located factors, located b)
{
    enum { PANELS_IN_ROOM = 12, SIDES_PER_COLUMN = 4 };
    const int64_t rows = b.view.rows, order = factors.view.cols;
    const int64_t wanted = larger(pieces_in(b.view.cols, all->count), 1);
    /* The least room grows with B too, or a wide one would take a sweep for each column. */
    const int64_t travelling = is_near(b) ? 0 : b.view.cols / SIDES_PER_COLUMN;
    const int64_t budget = column_budget(all, b.view, rows, larger(order, travelling));
    const int64_t spare =
        is_near(b) ? budget : larger(budget - wanted, 3 * budget / PANELS_IN_ROOM);
    *s = (sweeps){all, factors, b, .width = wanted};
    s->panel = smaller(panel_within(all, b.view, rows, spare / 3), larger(order, 1));

    if (!is_near(b)) {
        const int64_t most = is_near(factors) ? budget : budget - 2 * s->panel;
        s->width = pieces_in(wanted, pieces_in(wanted, most));
    } else if (is_near(factors)) { /* nothing travels, so short steps cost nothing */
        s->width = smaller(wanted, all->call->tuning.widest_chunk);
    }
    for (int k = 0; k < all->count; k++) {
        sides *own = s->at + k;
        own->station = all->at + k;
        own->feed = open_feed(own->station, factors, rows, s->panel);
        if (!is_near(b))
            own->room = room_for(own->station, b.view, (region){{0, rows}, {0, s->width}});
    }
}

void keep_the_triangle(sweeps *s)
{
    const span all = {0, s->factors.view.rows};
    if (s->all->call->room == UNLIMITED && !is_near(s->factors))
        for (sides *own = s->at; own < s->at + s->all->count; own++)
            own->kept = room_for(own->station, s->factors.view, (region){all, all});
}

bool next_sides(sweeps *s)
{
    const matrix b = s->b.view;
    const span rows = {0, b.rows};
    for (sides *own = s->at; own < s->at + s->count && !is_near(s->b); own++) {
        receive(own->station);
        store(own->station, whole_matrix(), placed_in(b, own->b, 0, own->cols.begin), s->b,
              (region){rows, own->cols});
    }
    for (s->count = 0; s->count < s->all->count && s->done < b.cols; s->count++) {
        sides *own = s->at + s->count;
        own->cols = stretch(s->done, s->width, b.cols);
        s->done = own->cols.end;
        if (is_near(s->b)) {
            own->b = within(b, rows, own->cols);
            continue;
        }
        own->b = column_range(own->room, 0, length_of(own->cols));
        load(own->station, whole_matrix(), s->b, placed_in(b, own->b, 0, own->cols.begin),
             (region){rows, own->cols});
        receive(own->station);
    }
    return s->count > 0 && b.rows > 0 && !s->all->call->status;
}

/* A view of op(factors) that is good in the region. */
static matrix bring(const sweeps *s, sides *own, lapilli_op op, band part, region r)
{
    const located factors = seen_as(s->factors, operated(op, s->factors.view));
    matrix panel = operated(op, own->kept);
    if (is_empty(panel))
        panel = fetch(&own->feed, part, factors, r);
    else if (!s->kept_are_loaded)
        load(own->station, part, factors, panel, r);
    receive(own->station);
    return panel;
}

static span panel_number(const sweeps *s, int64_t step, int64_t order, bool forwards)
{
    const int64_t number = forwards ? step : pieces_in(order, s->panel) - 1 - step;
    return stretch(number * s->panel, s->panel, order);
}

void sweep_triangle(sweeps *s, lapilli_op op, lapilli_uplo uplo, lapilli_diag diag, scalar alpha)
{
    const int64_t n = s->factors.view.cols;
    const bool lower = uplo == LAPILLI_LOWER;
    for (int64_t step = 0; step * s->panel < n && !s->all->call->status; step++, alpha = 1) {
        const span now = panel_number(s, step, n, lower);
        const span later = lower ? (span){now.end, n} : (span){0, now.begin};
        const region panel = {lower ? (span){now.begin, n} : (span){0, now.end}, now};
        for (sides *own = s->at; own < s->at + s->count; own++) {
            const lane q = own->station->work;
            const matrix t = bring(s, own, op, band_of(uplo, diag), panel);
            const matrix x = row_range(own->b, now.begin, now.end);
            trsm(q, LAPILLI_LEFT, uplo, diag, alpha, within(t, now, now), x);
            gemm(q, -1, within(t, later, now), x, alpha, row_range(own->b, later.begin, later.end));
            advance(q, product_flops(x, length_of(panel.rows), x.cols, x.rows));
        }
    }
    s->kept_are_loaded = true;
}

void substitute_back(stations *all, located upper_triangle, matrix carried, located b)
{
    sweeps s;
    for (start_sweeps(&s, all, upper_triangle, on_device(carried)); next_sides(&s);)
        sweep_triangle(&s, LAPILLI_PLAIN, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1);
    transfer(all->at->work, whole_matrix(), on_device(carried), b);
}

void sweep_reflectors(sweeps *s, lapilli_op op)
{
    const int64_t m = s->factors.view.rows, n = s->factors.view.cols;
    for (int64_t step = 0; step * s->panel < n && !s->all->call->status; step++) {
        const span now = panel_number(s, step, n, op != LAPILLI_PLAIN), rows = {now.begin, m};
        for (sides *own = s->at; own < s->at + s->count; own++) {
            const lane q = own->station->work;
            const matrix v = bring(s, own, LAPILLI_PLAIN, whole_matrix(), (region){rows, now});
            const matrix c = row_range(own->b, now.begin, m);
            apply_q(q, LAPILLI_LEFT, op, within(v, rows, now),
                    row_range(own->station->aside, now.begin, now.end), c);
            advance(q, 2 * product_flops(c, c.rows, c.cols, length_of(now)));
        }
    }
}
