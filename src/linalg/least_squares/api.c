/* Least squares, and the pseudoinverse. */
#include "core/request/arguments.h"
#include "core/request/request.h"
#include "linalg/least_squares/least_squares.h"
#include "linalg/svd/operations.h"

#include <math.h>

static void add_sides_in_place(request *r, matrix a, matrix *b)
{
    add_matrix(r, "b", b, whole_matrix(), UPDATES);
    check_equal(&r->call, "b.rows", b->rows, "the larger of a.rows and a.cols",
                larger(a.rows, a.cols));
}

lapilli_status lapilli_gels(lapilli_queue *queue, lapilli_matrix a, lapilli_matrix b, int32_t *info)
{
    static const routine named = {__func__, .outcome = LAPILLI_SINGULAR,
                                  "a does not have full rank: diagonal entry", "of R is zero"};
    request r;
    stream_context q = begin_request(&r, queue, &named);
    add_matrix(&r, "a", &a, whole_matrix(), UPDATES);
    add_sides_in_place(&r, a, &b);
    add_info(&r, &info, WRITES);
    allow_out_of_core(&r, 2, LIMITED_ROOM);
    while (next_pass(&r))
        gels(q, is_out_of_core(&r), located_operand(&r, &a), located_operand(&r, &b),
             info + r.member);
    return end_request(&r);
}

/* It comes after all operands, which tell whether the call waits. */
static rank_rule checked_rule(request *r, matrix a, double atol, double rtol, svd_reach reach)
{
    call *c = &r->call;
    if (reach == WITH_VECTORS)
        check_order_on_cpu(c, smaller(a.rows, a.cols), CPU_GESVD_ORDER);
    if (!(atol >= 0))
        fail(c, LAPILLI_INVALID_ARGUMENT, "atol is %g; it must be 0 or more", atol);
    if (isnan(rtol))
        fail(c, LAPILLI_INVALID_ARGUMENT, "rtol is NaN; pass a negative number for the default");
    rank_rule rule = rank_rule_for(a.type, atol, rtol);
    rule.equilibrates = rule.is_default;
    rule.reach = reach;
    rule.waits = r->waits;
    return rule;
}

/* A real column, unless it is lapilli_none(). */
static void add_optional_values(request *r, const char *name, matrix *values, int64_t count)
{
    if (is_none(*values))
        return;
    add_values(r, name, values);
    check_shape(&r->call, name, *values, count, 1);
}

lapilli_status lapilli_gelsd(lapilli_queue *queue, lapilli_matrix a, lapilli_matrix b, double rtol,
                             lapilli_matrix s, int32_t *rank, int32_t *info)
{
    static const routine gelsd = {.name = __func__, .inputs = "a or b"};
    request r;
    stream_context q = begin_request(&r, queue, &gelsd);
    add_matrix(&r, "a", &a, whole_matrix(), READS);
    add_sides_in_place(&r, a, &b);
    add_optional_values(&r, "s", &s, smaller(a.rows, a.cols));
    add_counts(&r, "rank", &rank);
    add_info(&r, &info, WRITES);
    const rank_rule rule = checked_rule(&r, a, 0, rtol, WITH_VECTORS);
    while (next_pass(&r))
        solve_least_squares(q, &(least_squares_problem){
                                   on_device(a), on_device(row_range(b, 0, a.rows)), on_device(b),
                                   .s = s, .rank = rank, .info = info, .rule = rule,
                                   .refines = a.rows >= a.cols, .in_place = true});
    return end_request(&r);
}

lapilli_status lapilli_pinv(lapilli_queue *queue, lapilli_matrix a, double atol, double rtol,
                            lapilli_matrix x, int32_t *rank, int32_t *info)
{
    static const routine pinv = {.name = __func__};
    request r;
    stream_context q = begin_request(&r, queue, &pinv);
    add_matrix(&r, "a", &a, whole_matrix(), READS);
    add_matrix(&r, "x", &x, whole_matrix(), WRITES);
    check_shape(q.call, "x", x, a.cols, a.rows);
    add_counts(&r, "rank", &rank);
    add_info(&r, &info, WRITES);
    rank_rule rule = checked_rule(&r, a, atol, rtol, WITH_VECTORS);
    rule.equilibrates = false;
    while (next_pass(&r))
        pseudoinverse(q, a, rule, x, rank, info);
    return end_request(&r);
}

/* ---- lstsq ---------------------------------------------------------------------------------- */

typedef struct lstsq_arguments {
    lapilli_lstsq_method method;
    matrix a, b, x, residues, s;
    double rtol;
    int32_t *rank, *notes, *info;
    bool *wants_retry;
} lstsq_arguments;

static void add_lstsq_operands(request *r, lstsq_arguments *given, bool spoils_a)
{
    call *c = &r->call;
    const lapilli_lstsq_method method = given->method;
    const int64_t m = given->a.rows, n = given->a.cols, count = given->b.cols;
    check_choice(c, "method", (int)method,
                 method == LAPILLI_BY_SVD || method == LAPILLI_BY_QR_OR_SVD ||
                     method == LAPILLI_BY_QR,
                 "LAPILLI_BY_SVD, LAPILLI_BY_QR_OR_SVD or LAPILLI_BY_QR");
    if (method != LAPILLI_BY_SVD && !is_none(given->s))
        fail(c, LAPILLI_INVALID_ARGUMENT, "s must be lapilli_none(), except with LAPILLI_BY_SVD");
    if (m < n && !is_none(given->residues))
        fail(c, LAPILLI_INVALID_ARGUMENT, "residues must be lapilli_none(), since a is wide");
    /* Every entry is used, so there is nothing more to check. */
    given->a.flags &= ~(uint32_t)LAPILLI_CHECKED;
    given->b.flags &= ~(uint32_t)LAPILLI_CHECKED;
    add_matrix(r, "a", &given->a, whole_matrix(), spoils_a ? READS | SPOILS : READS);
    add_matrix(r, "b", &given->b, whole_matrix(), READS);
    check_equal(c, "b.rows", given->b.rows, "a.rows", m);
    add_matrix(r, "x", &given->x, whole_matrix(), WRITES);
    check_shape(c, "x", given->x, n, count);
    add_optional_values(r, "residues", &given->residues, count);
    add_optional_values(r, "s", &given->s, smaller(m, n));
    add_counts(r, "rank", &given->rank);
    add_counts(r, "notes", &given->notes);
}

static matrix wanted_part(request *r, const matrix *values)
{
    return is_none(*values) ? *values : located_operand(r, values).view;
}

static int32_t *present_entry(const request *r, int32_t *array)
{
    return array ? array + r->member : NULL;
}

/* Sets *may_do_with_less if it was refused for a want of memory that less of an SVD could meet. */
static lapilli_status lstsq_within(lapilli_queue *queue, lstsq_arguments given, svd_reach reach,
                                   bool *may_do_with_less)
{
    static const routine lstsq = {"lapilli_lstsq", .outcome = LAPILLI_SINGULAR,
                                  "a does not have full rank (info", "), which this method needs",
                                  .inputs = "a or b"};
    const bool spoils_a = given.method == LAPILLI_BY_QR && (given.a.flags & LAPILLI_DISPOSABLE);
    const bool lacks_s = reach == NO_SVD && !is_none(given.s);
    request r;
    stream_context q = begin_request(&r, queue, &lstsq);
    add_lstsq_operands(&r, &given, spoils_a);
    const bool is_small =
        is_small_least_squares(q, given.a, given.b.cols, !is_none(given.s) && !lacks_s);
    if (is_small)
        add_uncleared_info(&r, &given.info);
    else
        add_info(&r, &given.info, WRITES);
    const rank_rule rule = checked_rule(&r, given.a, 0, given.rtol, reach);
    allow_out_of_core(&r, 3, LIMITED_ROOM);
    if (given.a.batch_stride == 0)
        keep_members_together(&r);
    const bool is_repeatable = given.a.batch == 1 && !has_staged_matrix(&r);
    while (next_pass(&r)) {
        const matrix s = wanted_part(&r, &given.s);
        if (lacks_s)
            fill_located(q, whole_matrix(), NAN, on_device(s));
        const least_squares_problem p = {
            located_operand(&r, &given.a),
            located_operand(&r, &given.b),
            located_operand(&r, &given.x),
            wanted_part(&r, &given.residues),
            lacks_s ? lapilli_none() : s,
            present_entry(&r, given.rank),
            present_entry(&r, given.notes),
            present_entry(&r, given.info),
            lacks_s ? LAPILLI_NO_SINGULAR_VALUES : 0,
            rule,
            .out_of_core = is_out_of_core(&r),
            .shares_out = given.method != LAPILLI_BY_SVD,
            /* Each sub-batch of a batch needs a shared A anew. */
            .spoils_a =
                spoils_a && !is_small && !(is_in_sub_batches(&r.plan) && is_shared(r.operands)),
            /* The small kernel has the last word, so a call that cannot ask it spares the steps. */
            .refines = given.a.rows >= given.a.cols && (rule.waits || !is_small),
            .wants_retry = is_repeatable ? given.wants_retry : NULL,
        };
        if (is_small && !p.out_of_core)
            solve_small_least_squares(q, &p);
        else
            solve_least_squares(q, &p);
    }
    const lapilli_status status = end_request(&r);
    *may_do_with_less = status == LAPILLI_OUT_OF_MEMORY && reach > NO_SVD &&
                        (r.operands->may_stay || given.method != LAPILLI_BY_SVD);
    return status;
}

/* Measuring the scratch of the general method takes longer than a small problem does on the CPU.
 * So the call is first made without it. */
lapilli_status lapilli_lstsq(lapilli_queue *queue, lapilli_lstsq_method method, lapilli_matrix a,
                             lapilli_matrix b, double rtol, lapilli_matrix x,
                             lapilli_matrix residues, lapilli_matrix s, int32_t *rank,
                             int32_t *notes, int32_t *info)
{
    bool wants_retry = false;
    lstsq_arguments given = {method, a, b, x, residues, s, rtol, rank, notes, info, &wants_retry};
    const bool is_beyond_the_cpu = method == LAPILLI_BY_QR_OR_SVD && queue &&
                                   is_cpu(queue->device) &&
                                   smaller(a.rows, a.cols) > CPU_GESVD_ORDER;
    svd_reach reach = method == LAPILLI_BY_QR || is_beyond_the_cpu ? NO_SVD : WITH_VECTORS;
    for (bool may_do_with_less;;) {
        const lapilli_status status = lstsq_within(queue, given, reach, &may_do_with_less);
        if (may_do_with_less)
            reach = reach == WITH_VECTORS && !is_none(s) ? VALUES_ONLY : NO_SVD;
        else if (!status && wants_retry && given.wants_retry)
            given.wants_retry = NULL;
        else
            return status;
    }
}
