#include "api/request.h"

#include "api/arguments.h"
#include "backend/cpu/cpu.h"
#include "runtime/error.h"

#include <string.h>

static lane main_lane(request *r)
{
    return (lane){&r->call, r->call.queue ? r->call.queue->stream : NULL, &r->call.main, NULL};
}

lane begin_request(request *r, lapilli_queue *queue, const routine *which)
{
    *r = (request){.call = {.queue = queue, .routine = which}};
    call *c = &r->call;
    if (queue) {
        c->backend = queue->device.backend;
        keep_status(c, c->backend->begin_call(queue->stream, which->name, &r->capturing));
        r->begun = !c->status;
        r->waits = is_cpu(queue->device);
    } else {
        c->status = report_null(which->name, "queue");
    }
    return main_lane(r);
}

/* ---- Operands ------------------------------------------------------------------------------- */

static bool in_host_memory(const operand *o)
{
    return o->given.kind == PAGEABLE || o->given.kind == PINNED;
}

static void make_host_wait(request *r, const operand *o)
{
    r->waits = true;
    if (r->capturing)
        fail(&r->call, LAPILLI_CAPTURING,
             "%s is in %s host memory, so the call would wait, which it cannot while a graph is "
             "captured; put %s in device memory",
             o->name, o->given.kind == PINNED ? "pinned" : "pageable", o->name);
}

/* What is empty, unused or NULL counts as being on the device, since it is never touched. */
static operand *add_operand(request *r, const char *name, matrix *a, band part, access access)
{
    operand *o = &r->operands[r->operand_count++];
    *o = (operand){
        .name = name, .given = {*a, ON_DEVICE}, .part = part, .access = access, .placed = a};
    if (!r->call.status && access != UNUSED && !is_empty(*a) && a->data)
        o->given = locate_view(&r->call, name, *a);
    return o;
}

void add_matrix(request *r, const char *name, matrix *a, band part, access access)
{
    call *c = &r->call;
    check_view(c, name, *a, access & WRITES);
    check_order_fits(c, name, *a);
    for (const operand *other = r->operands; other < r->operands + r->operand_count; other++) {
        check_same_type(c, name, *a, other->name, other->given.view);
        check_same_batch(c, name, *a, other->name, other->given.view);
        if (access && other->access && (access | other->access) & WRITES)
            check_apart(c, name, *a, other->name, other->given.view);
    }
    operand *o = add_operand(r, name, a, part, access);
    if (c->status || access == UNUSED || is_empty(*a))
        return;
    o->staged = is_cpu(c->queue->device) ? !c->backend->takes_layout(*a) : in_host_memory(o);
    if (o->staged)
        make_host_wait(r, o);
}

/* Entries of 4 bytes travel as floats, which a plain copy leaves bit for bit. One that is NULL gets
 * a place in scratch if it is written, and is otherwise refused. */
static operand *add_array(request *r, const char *name, void *array, lapilli_type type,
                          int64_t count, access access)
{
    void *data;
    memcpy(&data, array, sizeof data);
    if (r->call.status)
        count = 0;
    if (!data && count > 0 && access == READS)
        fail(&r->call, LAPILLI_INVALID_ARGUMENT, "%s is NULL", name);
    matrix column = lapilli_column_major(data, type, count, 1, count);
    operand *o = add_operand(r, name, &column, whole_matrix(), access);
    o->column = column;
    o->placed = &o->column;
    o->array = array;
    if (r->call.status || count == 0)
        return o;
    o->staged = !data || (in_host_memory(o) && !is_cpu(r->call.queue->device));
    if (o->given.kind == PAGEABLE)
        make_host_wait(r, o);
    return o;
}

static int64_t members(const request *r)
{
    return r->call.status ? 0 : r->operands[0].given.view.batch;
}

void add_info(request *r, int32_t **info, access access)
{
    r->info = add_array(r, "info", info, LAPILLI_FLOAT, members(r), access);
}

void add_numbers(request *r, const char *name, double **numbers, access access)
{
    if (!*numbers && members(r) > 0)
        fail(&r->call, LAPILLI_INVALID_ARGUMENT, "%s is NULL", name);
    add_array(r, name, numbers, LAPILLI_DOUBLE, members(r), access);
}

void add_pivots(request *r, exchanges *pivots, const int32_t *with, int64_t count, int64_t rows,
                bool shared, access access)
{
    *pivots = (exchanges){(int32_t *)with, shared ? 0 : count, 0, count};
    int64_t total = count * (shared ? smaller(members(r), 1) : members(r));
    const operand *o = add_array(r, "pivots", &pivots->with, LAPILLI_FLOAT, total, access);
    if (access == READS && o->given.kind == PAGEABLE)
        check_pivots(&r->call, with, total, rows);
}

void stay_on_host_if_there(request *r)
{
    call *c = &r->call;
    operand *end = r->operands + r->operand_count;
    for (const operand *o = r->operands; o < end; o++)
        if (o->given.view.data && (!in_host_memory(o) || is_pointer_batch(o->given.view)))
            return;
    if (c->status || !r->waits)
        return;
    keep_status(c, c->backend->sync(c->queue->stream));
    c->backend = &cpu_backend;
    for (operand *o = r->operands; o < end; o++)
        o->staged = o->staged && !o->given.view.data;
}

/* ---- Copies in scratch ---------------------------------------------------------------------- */

/* The members that differ: all, or the one that is shared. */
static located distinct_members(located a)
{
    if (a.view.batch_stride == 0)
        a.view.batch = 1;
    return a;
}

/* Keeps the storage order, so that the copy need not transpose. */
static matrix carve_like(lane q, matrix a)
{
    if (runs_along_rows(a))
        return transposed(carve_like(q, transposed(a)));
    bool shared = a.batch_stride == 0;
    matrix copy = carve_matrix(q, member_range(a, 0, shared ? 1 : a.batch), a.rows, a.cols);
    return lapilli_batch(is_conjugated(a) ? conjugated(copy) : copy, a.batch,
                         shared ? 0 : copy.batch_stride);
}

static void place_operands(request *r)
{
    lane q = main_lane(r);
    for (operand *o = r->operands; o < r->operands + r->operand_count; o++) {
        if (!o->staged)
            continue;
        *o->placed = carve_like(q, o->given.view);
        if (o->array)
            memcpy(o->array, &o->column.data, sizeof o->column.data);
        if (o->access & READS)
            transfer(q, o->part, distinct_members(o->given),
                     distinct_members((located){*o->placed, ON_DEVICE}));
    }
    if (r->info && r->info->access == WRITES && !is_empty(r->info->column))
        ENQUEUE(q, clear, r->info->column.data, (size_t)r->info->column.rows * sizeof(int32_t));
}

static failure *slot_for_outcome(request *r)
{
    return slot_of(r->call.queue, r->waits ? FOR_THIS_CALL : FOR_NEXT_SYNC);
}

static void deliver_results(request *r)
{
    lane q = main_lane(r);
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++) {
        if (!o->staged || !(o->access & WRITES))
            continue;
        if (o->given.view.data)
            transfer(q, o->part, (located){*o->placed, ON_DEVICE}, o->given);
        else if (o == r->info)
            ENQUEUE(q, note_failure, o->column.data, o->column.rows, r->call.routine,
                    slot_for_outcome(r));
    }
}

/* ---- The two passes ------------------------------------------------------------------------- */

bool next_pass(request *r)
{
    call *c = &r->call;
    if (c->status)
        return false;
    if (c->pass == CHECKING) {
        c->tuning = c->backend->tuning_for(c->queue->stream, r->operands[0].given.view.type);
        c->pass = MEASURING;
    } else {
        deliver_results(r);
        if (c->pass == WORKING)
            return false;
        reserve_scratch(c);
        c->pass = WORKING;
    }
    place_operands(r);
    return !c->status;
}

lapilli_status end_request(request *r)
{
    call *c = &r->call;
    if (!r->begun)
        return c->status;
    return_scratch(c);
    if (r->waits)
        sync_lane(main_lane(r));
    c->backend = c->queue->device.backend;
    keep_status(c, c->backend->end_call(c->queue->stream));
    return c->status || !r->waits ? c->status : take_failure(slot_for_outcome(r));
}

lapilli_status copy_request(request *r, band part, matrix a, matrix b)
{
    const operand *from = add_operand(r, "a", &a, whole_matrix(), READS);
    const operand *to = add_operand(r, "b", &b, whole_matrix(), WRITES);
    if (from->given.kind == PAGEABLE || to->given.kind == PAGEABLE)
        make_host_wait(r, from->given.kind == PAGEABLE ? from : to);
    while (next_pass(r))
        transfer(main_lane(r), part, from->given, to->given);
    return end_request(r);
}
