#include "runtime/transfer.h"

#include "backend/cpu/cpu.h"

#include <inttypes.h>

/* ---- Finding a view's memory ---------------------------------------------------------------- */

static bool in_host_memory(memory_kind kind)
{
    return kind == PAGEABLE || kind == PINNED;
}

/* The lowest (direction -1) or highest (1) address of an element. */
static const char *extreme_address(matrix a, int direction)
{
    int64_t i = a.row_stride * direction > 0 ? a.rows - 1 : 0;
    int64_t j = a.col_stride * direction > 0 ? a.cols - 1 : 0;
    int64_t k = a.batch_stride * direction > 0 ? a.batch - 1 : 0;
    return address(member(a, k), i, j);
}

static void check_reach(call *c, const char *name, place at)
{
    device own = c->queue->device;
    if (at.kind == ON_DEVICE && (is_cpu(own) || at.device != own.index))
        fail(c, LAPILLI_INVALID_ARGUMENT,
             "%s is on cuda:%d, but the queue is on %s; use a queue on cuda:%d", name, at.device,
             c->queue->device_name, at.device);
}

static located locate_pointer_batch(call *c, const char *name, matrix a)
{
    place at = locate(a.data);
    check_reach(c, name, at);
    if (!in_host_memory(at.kind))
        return (located){a, at.kind};
    for (int64_t k = 0; k < a.batch && !c->status; k++) {
        if (member(a, k).data)
            locate_view(c, name, member(a, k));
        else
            fail(c, LAPILLI_INVALID_ARGUMENT, "pointer %" PRId64 " of %s is NULL", k, name);
    }
    return (located){a, PAGEABLE};
}

located locate_view(call *c, const char *name, matrix a)
{
    if (is_pointer_batch(a))
        return locate_pointer_batch(c, name, a);
    place first = locate(extreme_address(a, -1)), last = locate(extreme_address(a, 1));
    check_reach(c, name, first);
    check_reach(c, name, last);
    if (in_host_memory(first.kind) != in_host_memory(last.kind))
        fail(c, LAPILLI_INVALID_ARGUMENT,
             "%s runs out of its allocation on the GPU; check its type, sizes and strides", name);
    memory_kind kind = first.kind == last.kind ? first.kind : PAGEABLE;
    if (kind != PAGEABLE && !is_cpu(c->queue->device) && (uintptr_t)a.data % element_size(a.type))
        fail(c, LAPILLI_INVALID_ARGUMENT,
             "%s.data is %p, but a GPU needs elements aligned to their %d bytes", name, a.data,
             (int)element_size(a.type));
    return (located){a, kind};
}

/* ---- Between pageable and device memory ------------------------------------------------------
 * Pieces go through the two halves of a pinned buffer: the host packs or unpacks one while the
 * other travels. The host thus touches only the part that was asked for, in any layout. */

typedef struct pieces {
    band part;
    matrix host, device;
    char *buffer;
    int64_t rows, cols, members; /* of a full piece */
    int64_t down, across, count;
} pieces;

typedef struct piece {
    band part;
    matrix host, bounce, device;
} piece;

static int64_t pieces_in(int64_t whole, int64_t each)
{
    return (whole + each - 1) / each;
}

static pieces cut(lane q, band part, matrix host, matrix device)
{
    if (runs_along_rows(host))
        return cut(q, band_transposed(part), transposed(host), transposed(device));
    pieces p = {.part = part, .host = host, .device = device};
    int64_t room = BOUNCE_BYTES / 2 / element_size(host.type);
    p.rows = smaller(host.rows, room);
    p.cols = smaller(host.cols, room / p.rows);
    p.members = smaller(host.batch, room / p.rows / p.cols);
    p.down = pieces_in(host.rows, p.rows);
    p.across = pieces_in(host.cols, p.cols);
    p.count = p.down * p.across * pieces_in(host.batch, p.members);

    void *buffer = NULL;
    if (!q.call->status)
        keep_status(q.call, q.call->backend->bounce_buffer(q.stream, &buffer));
    p.buffer = buffer;
    return p;
}

static piece piece_of(const pieces *p, int64_t index)
{
    int64_t row = index % p->down * p->rows, col = index / p->down % p->across * p->cols;
    int64_t first = index / p->down / p->across * p->members;
    int64_t rows = smaller(p->rows, p->host.rows - row),
            cols = smaller(p->cols, p->host.cols - col);
    int64_t end = smaller(first + p->members, p->host.batch);
    matrix host = member_range(block(p->host, row, col, rows, cols), first, end);
    return (piece){band_from(p->part, row, col), host,
                   packed_like(host, p->buffer + index % 2 * (BOUNCE_BYTES / 2), rows),
                   member_range(block(p->device, row, col, rows, cols), first, end)};
}

static void upload(lane q, band part, matrix host, matrix device)
{
    pieces all = cut(q, part, host, device);
    sync_lane(q);
    for (int64_t index = 0; index < all.count && is_working(q.call); index++) {
        piece p = piece_of(&all, index);
        cpu_copy(NULL, p.part, p.host, p.bounce, NULL);
        sync_lane(q);
        ENQUEUE(q, copy, p.part, p.bounce, p.device, NULL);
    }
}

static void download(lane q, band part, matrix device, matrix host)
{
    pieces all = cut(q, part, host, device);
    for (int64_t index = 0; index <= all.count && is_working(q.call); index++) {
        if (index > 0)
            sync_lane(q);
        if (index < all.count) {
            piece next = piece_of(&all, index);
            ENQUEUE(q, copy, next.part, next.device, next.bounce, NULL);
        }
        if (index > 0 && is_working(q.call)) {
            piece arrived = piece_of(&all, index - 1);
            cpu_copy(NULL, arrived.part, arrived.bounce, arrived.host, NULL);
        }
    }
}

/* ---- Choosing the way ----------------------------------------------------------------------- */

static bool has_host_pointers(located a)
{
    return is_pointer_batch(a.view) && a.kind == PAGEABLE;
}

static located located_member(call *c, located a, int64_t k)
{
    if (has_host_pointers(a))
        return locate_view(c, "a member", member(a.view, k));
    return (located){member_range(a.view, k, k + 1), a.kind};
}

void transfer(lane q, band part, located from, located to)
{
    if (is_empty(to.view))
        return;
    if (q.call->backend == &cpu_backend) {
        ENQUEUE(q, copy, part, from.view, to.view, NULL);
    } else if (has_host_pointers(from) || has_host_pointers(to)) {
        for (int64_t k = 0; k < to.view.batch && !q.call->status; k++)
            transfer(q, part, located_member(q.call, from, k), located_member(q.call, to, k));
    } else if (from.kind != PAGEABLE && to.kind != PAGEABLE) {
        ENQUEUE(q, copy, part, from.view, to.view, NULL);
    } else if (!in_host_memory(to.kind)) {
        upload(q, part, from.view, to.view);
    } else if (!in_host_memory(from.kind)) {
        download(q, part, from.view, to.view);
    } else {
        sync_lane(q);
        if (is_working(q.call))
            cpu_copy(NULL, part, from.view, to.view, NULL);
    }
}
