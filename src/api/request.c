#include "api/request.h"

#include "api/arguments.h"
#include "backend/cpu/cpu.h"
#include "runtime/crew.h"
#include "runtime/error.h"
#include "runtime/progress.h"

#include <string.h>

static lane main_lane(request *r)
{
    return lane_at(&r->call, 0);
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

static void add_view(request *r, const char *name, matrix *a, band part, access access,
                     type_check *check_type)
{
    call *c = &r->call;
    check_view(c, name, *a, access & WRITES);
    check_order_fits(c, name, *a);
    if (r->operand_count > 0)
        check_type(c, name, *a, r->operands->name, r->operands->given.view);
    for (const operand *other = r->operands; other < r->operands + r->operand_count; other++) {
        check_same_batch(c, name, *a, other->name, other->given.view);
        if (access && other->access && (access | other->access) & WRITES)
            check_apart(c, name, *a, other->name, other->given.view);
    }
    operand *o = add_operand(r, name, a, part, access);
    if (c->status || access == UNUSED || is_empty(*a))
        return;
    o->staged =
        is_cpu(c->queue->device) ? !c->backend->takes_layout(*a) : in_host_memory(o->given.kind);
    if (o->staged)
        make_host_wait(r, o);
}

void add_matrix(request *r, const char *name, matrix *a, band part, access access)
{
    add_view(r, name, a, part, access, check_same_type);
}

void add_values(request *r, const char *name, matrix *values)
{
    add_view(r, name, values, whole_matrix(), WRITES, check_real_type);
}

void add_complex(request *r, const char *name, matrix *result)
{
    add_view(r, name, result, whole_matrix(), WRITES, check_complex_type);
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
    o->staged = !data || (in_host_memory(o->given.kind) && !is_cpu(r->call.queue->device));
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
    for (const operand *other = r->operands; *info && other < r->info; other++)
        if (other->array && other->column.data)
            check_apart(&r->call, "info", r->info->column, other->name, other->column);
}

void add_counts(request *r, const char *name, int32_t **counts)
{
    if (*counts)
        add_array(r, name, counts, LAPILLI_FLOAT, members(r), WRITES);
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
        if (o->given.view.data &&
            (!in_host_memory(o->given.kind) || is_pointer_batch(o->given.view)))
            return;
    if (c->status || !r->waits)
        return;
    keep_status(c, c->backend->sync(c->queue->stream));
    c->backend = &cpu_backend;
    for (operand *o = r->operands; o < end; o++)
        o->staged = o->staged && !o->given.view.data;
}

void work_on_a_copy(request *r)
{
    operand *o = r->operands;
    o->staged = o->own_copies = !is_empty(o->given.view);
}

/* ---- Streaming ------------------------------------------------------------------------------ */

void allow_streaming(request *r, int count, way last)
{
    if (r->call.status)
        return;
    const bool on_cpu = is_cpu(r->call.queue->device);
    for (operand *o = r->operands; o < r->operands + count; o++) {
        /* Such pointers may lead to the device, where a member would be overwritten in place. */
        const bool needs_its_copy = o->own_copies && has_host_pointers(o->given);
        o->may_stay = in_host_memory(o->given.kind) && !on_cpu && !needs_its_copy;
        if (in_host_memory(o->given.kind))
            r->plan.last = on_cpu ? RESIDENT : last;
    }
}

static bool has_a_large_matrix(const request *r)
{
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++) {
        const matrix a = o->given.view;
        if (in_host_memory(o->given.kind) && !o->array &&
            a.rows * a.cols >= r->call.tuning.stream_from / element_size(a.type))
            return true;
    }
    return false;
}

static bool is_copied(const request *r, const operand *o)
{
    return o->staged && !(o->may_stay && is_streamed(r));
}

located streamed(request *r, const matrix *a)
{
    const operand *o = r->operands;
    while (o->placed != a)
        o++;
    return located_member(&r->call, o->may_stay ? o->given : on_device(*a), r->member);
}

/* ---- Copies in scratch ---------------------------------------------------------------------- */

/* The members that differ: all, or the one that is shared. */
static located distinct_members(located a)
{
    if (a.view.batch_stride == 0)
        a.view.batch = 1;
    return a;
}

static void place_operands(request *r)
{
    lane q = main_lane(r);
    for (operand *o = r->operands; o < r->operands + r->operand_count; o++) {
        if (!is_copied(r, o))
            continue;
        matrix like = o->given.view;
        like.batch_stride = o->own_copies ? 1 : like.batch_stride;
        *o->placed = carve_like(q, like);
        if (o->array)
            memcpy(o->array, &o->column.data, sizeof o->column.data);
        if (o->own_copies)
            transfer(q, o->part, o->given, on_device(*o->placed));
        else if (o->access & READS)
            transfer(q, o->part, distinct_members(o->given),
                     distinct_members(on_device(*o->placed)));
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
        if (!is_copied(r, o) || !(o->access & WRITES))
            continue;
        if (o->given.view.data)
            transfer(q, o->part, on_device(*o->placed), o->given);
        else if (o == r->info)
            ENQUEUE(q, note_failure, o->column.data, o->column.rows, (int32_t)r->info_base,
                    r->call.routine, slot_for_outcome(r));
    }
}

/* ---- The two passes ------------------------------------------------------------------------- */

/* Members are alike unless the host has pointers to them, so one is measured for all. */
static bool next_member(request *r)
{
    call *c = &r->call;
    bool one_will_do = c->pass == MEASURING;
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++)
        one_will_do &= !has_host_pointers(o->given);
    if (!one_will_do)
        return ++r->member < members(r);
    count_work(c, (double)(members(r) - 1) * (c->progress.total - r->work_before_members));
    return false;
}

bool next_pass(request *r)
{
    call *c = &r->call;
    if (c->status)
        return false;
    if (is_streamed(r) && next_member(r))
        return true;
    r->member = 0;
    if (c->pass == CHECKING) {
        c->tuning = c->backend->tuning_for(c->queue->stream, r->operands[0].given.view.type);
        c->pass = MEASURING;
        c->room = UNLIMITED;
        if (r->plan.last > COPIED_WHOLE && has_a_large_matrix(r))
            r->plan.way = RESIDENT;
    } else {
        deliver_results(r);
        if (c->pass == WORKING)
            return false;
        if (settle(&r->plan, c)) {
            reserve_scratch(c);
            c->pass = c->status ? MEASURING : WORKING;
        }
    }
    place_operands(r);
    r->work_before_members = c->progress.total;
    return !c->status;
}

lapilli_status end_request(request *r)
{
    call *c = &r->call;
    if (!r->begun)
        return c->status;
    dismiss_crew(c);
    return_scratch(c);
    /* Even a call that was cut short must have done with the caller's memory. */
    for (int s = 0; r->waits && c->pass == WORKING && s < c->queue->site_count; s++)
        keep_status(c, c->backend->sync(c->queue->sites[s].stream));
    finish_progress(c);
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
