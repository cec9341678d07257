#include "test.h"

enum { ORDER = 70, DEPTH = 2, COLUMNS = 3 };

chain new_chain(memory kind)
{
    layout how = {.memory = kind};
    chain c = {.info = new_info(kind)};
    c.g = place(nan_matrix(ORDER, DEPTH, 1), how);
    c.a = place(stored_as(LAPILLI_LOWER, nan_matrix(ORDER, ORDER, 1)), how);
    c.b = place(nan_matrix(ORDER, COLUMNS, 1), how);
    c.x = place(c.b.values, how);
    c.y = place(c.b.values, how);
    redraw_chain(&c);
    return c;
}

void redraw_chain(chain *c)
{
    refill(&c->g, rounded(scaled(0.125, random_matrix(ORDER, DEPTH, 1))));
    refill(&c->b, random_matrix(ORDER, COLUMNS, 1));
}

lapilli_status run_chain(lapilli_queue *on, chain c)
{
    const lapilli_uplo lower = LAPILLI_LOWER;
    const lapilli_diag diag = LAPILLI_NON_UNIT;
    lapilli_matrix a = c.a.view, x = c.x.view, y = c.y.view;
    lapilli_status status;
    (void)((status = lapilli_laset(on, lower, 0, 1, a)) ||
           (status = lapilli_herk(on, lower, 1, c.g.view, 1, a)) ||
           (status = lapilli_check_finite(on, lower, a, NULL)) ||
           (status = lapilli_potrf(on, lower, a, c.info)) ||
           (status = lapilli_copy(on, c.b.view, x)) ||
           (status = lapilli_trmm(on, LAPILLI_LEFT, lower, diag, 2, a, x)) ||   /* 2 L B */
           (status = lapilli_trtrs(on, lower, diag, a, x, NULL)) ||             /* 2 B */
           (status = lapilli_trmm(on, LAPILLI_LEFT, lower, diag, 1, a, x)) ||   /* 2 L B */
           (status = lapilli_trsm(on, LAPILLI_LEFT, lower, diag, 0.5, a, x)) || /* B */
           (status = lapilli_potrs(on, lower, a, x)) ||
           (status = lapilli_void_failed(on, c.info, x)) ||
           (status = lapilli_gemm(on, 1, lapilli_adjoint(c.g.view), x, 0,
                                  lapilli_block(y, 0, 0, DEPTH, COLUMNS))));
    return status;
}

void expect_chain_done(chain c)
{
    dense a = product(c.g.values, adjoint(c.g.values)), x = result(c.x);
    for (int64_t i = 0; i < ORDER; i++)
        *at(a, i, i, 0) += 1;
    expect_info(c.info, NULL);
    expect_solution(a, x, c.b.values);
    dense y = leading(result(c.y), DEPTH, COLUMNS);
    expect_product(y, 1, adjoint(c.g.values), x, 0, y);
}
