#include "workload.h"

#include "parallel.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

/* The numbers that one copy spreads. It is a prime, so that the seams fall on no block boundary. */
enum { RUN_LENGTH = 1048573 };

/* The numbers that a peer draws in one call, well within 32 bits of bytes. */
enum { DRAW_LENGTH = 1 << 27 };

static bool is_output(const problem *p, int i)
{
    return p->routine->shapes[i].traits & (p->for_peer ? OUTPUT | CONSUMED : OUTPUT);
}

static bool is_left_out(const problem *p, int i)
{
    operand_shape shape = p->routine->shapes[i];
    return shape.rows == ABSENT || (p->values_only && has_traits(shape, VECTORS));
}

static int operand_count(const problem *p)
{
    int count = 0;
    while (count < MAX_OPERANDS && !is_left_out(p, count))
        count++;
    return count;
}

static lapilli_type operand_type(const problem *p, int i)
{
    if (has_traits(p->routine->shapes[i], ALWAYS_COMPLEX))
        return complex_type(p->type);
    if (has_traits(p->routine->shapes[i], VALUES))
        return real_type(p->type);
    return p->routine->shapes[i].traits & PIVOTS ? LAPILLI_FLOAT : p->type;
}

static double operand_bytes(const problem *p, int i)
{
    operand_shape shape = p->routine->shapes[i];
    return (double)extent_of(p, shape.rows) * (double)extent_of(p, shape.cols) * (double)p->batch *
           (double)lapilli_type_size(operand_type(p, i));
}

double workload_bytes(const problem *p)
{
    double bytes = 0;
    for (int i = 0; i < operand_count(p); i++)
        bytes += operand_bytes(p, i) * (is_output(p, i) ? 2 : 1);
    return bytes;
}

double largest_operand_bytes(const problem *p)
{
    double bytes = 0;
    for (int i = 0; i < operand_count(p); i++)
        bytes = fmax(bytes, operand_bytes(p, i));
    return bytes;
}

/* Operands are packed, with no gaps between columns or members. */
static lapilli_matrix allocate_operand(lapilli_queue *queue, const problem *p, int i)
{
    operand_shape shape = p->routine->shapes[i];
    bool swapped = (shape.traits & SIDED) && p->side == LAPILLI_RIGHT;
    int64_t rows = extent_of(p, swapped ? shape.cols : shape.rows);
    int64_t cols = extent_of(p, swapped ? shape.rows : shape.cols);
    void *data;
    must(lapilli_malloc(queue, &data, (size_t)operand_bytes(p, i)));
    if (is_cpu(queue))
        prefer_huge_pages(data, (size_t)operand_bytes(p, i));
    lapilli_type type = operand_type(p, i);
    lapilli_matrix first = p->row_major ? lapilli_row_major(data, type, rows, cols, cols)
                                        : lapilli_column_major(data, type, rows, cols, rows);
    return lapilli_batch(first, p->batch, rows * cols);
}

static workload allocate_workload(lapilli_queue *queue, const problem *p)
{
    workload w = {.problem = *p, .queue = queue};
    for (int i = 0; i < operand_count(p); i++) {
        w.before.at[i] = allocate_operand(queue, p, i);
        w.after.at[i] = is_output(p, i) ? allocate_operand(queue, p, i) : w.before.at[i];
    }
    return w;
}

/* An operand's memory as one column of real numbers. */
static lapilli_matrix as_reals(lapilli_matrix a)
{
    int64_t count = a.rows * a.cols * a.batch * (is_complex(a.type) ? 2 : 1);
    return lapilli_column_major(a.data, real_type(a.type), count, 1, count);
}

/* Fills a column with entries uniform in [low, high). */
static void draw_on_host(lapilli_queue *queue, lapilli_matrix column, double low, double high,
                         uint64_t *seed)
{
    double *numbers = allocate((size_t)column.rows, sizeof *numbers);
    for (int64_t i = 0; i < column.rows; i++)
        numbers[i] = low + (high - low) * uniform(seed);
    must(lapilli_copy(queue, lapilli_matrix_of(numbers, column.rows, 1, column.rows), column));
    free(numbers);
}

/* The same in a new column on the device. */
static lapilli_matrix random_column(lapilli_queue *queue, lapilli_type type, int64_t count,
                                    double low, double high, uint64_t *seed)
{
    lapilli_matrix column = new_matrix(queue, type, count, 1);
    draw_on_host(queue, column, low, high, seed);
    return column;
}

/* The host would take seconds to draw a billion numbers. So it draws a small pool, and the device
 * lays runs of it end to end. Each starts at a random place: a period would mean a low rank. */
static void fill_random(lapilli_queue *queue, lapilli_matrix a, uint64_t *seed)
{
    lapilli_matrix all = as_reals(a);
    int64_t run = all.rows < RUN_LENGTH ? all.rows : RUN_LENGTH;
    lapilli_matrix pool = random_column(queue, all.type, 2 * run, -1, 1, seed);
    for (int64_t done = 0; done < all.rows; done += run) {
        int64_t length = all.rows - done < run ? all.rows - done : run;
        int64_t start = (int64_t)(uniform(seed) * (double)run);
        must(lapilli_copy(queue, lapilli_block(pool, start, 0, length, 1),
                          lapilli_block(all, done, 0, length, 1)));
    }
    must(lapilli_free(queue, pool.data));
}

/* In a large matrix, runs from one pool would make some columns equal. */
static void fill_independent(lapilli_queue *queue, const peer *local, lapilli_matrix a,
                             uint64_t *seed)
{
    lapilli_matrix rest = as_reals(a);
    while (rest.rows > 0) {
        bool by_peer = local && local->draw && rest.rows > 1;
        int64_t wanted = by_peer ? rest.rows - rest.rows % 2 : rest.rows;
        int64_t most = by_peer ? DRAW_LENGTH : RUN_LENGTH;
        int64_t length = wanted < most ? wanted : most;
        lapilli_matrix run = block_of(rest, 0, 0, length, 1);
        if (by_peer)
            local->draw(run, (uint64_t)(uniform(seed) * 0x1p53));
        else
            draw_on_host(queue, run, -1, 1, seed);
        rest = block_of(rest, length, 0, rest.rows - length, 1);
    }
}

typedef struct draw_job {
    lapilli_matrix column;
    uint64_t seed;
} draw_job;

static void draw_range(const void *job, int64_t begin, int64_t end)
{
    const draw_job d = *(const draw_job *)job;
    for (int64_t i = begin; i < end; i++) {
        double number = 2 * uniform_at(d.seed, i) - 1;
        if (is_single(d.column.type))
            ((float *)d.column.data)[i] = (float)number;
        else
            ((double *)d.column.data)[i] = number;
    }
}

/* In its own memory the host draws every entry of a large operand, on all cores. */
static void fill_in_place(lapilli_matrix a, uint64_t *seed)
{
    const draw_job job = {as_reals(a), *seed};
    in_parallel(draw_range, &job, job.column.rows, RUN_LENGTH);
    *seed = skipped(*seed, job.column.rows);
}

static void fill_diagonal(lapilli_queue *queue, lapilli_matrix a, double low, double high,
                          uint64_t *seed)
{
    lapilli_matrix values = random_column(queue, a.type, a.rows, low, high, seed);
    lapilli_matrix diagonal = lapilli_row_major(a.data, a.type, a.rows, 1, a.rows + 1);
    must(lapilli_copy(queue, lapilli_batch(values, a.batch, 0),
                      lapilli_batch(diagonal, a.batch, a.batch_stride)));
    must(lapilli_free(queue, values.data));
}

/* The rest of the matrix has a norm near 1.6 sqrt(n) at most, by the semicircle law. The customary
 * diagonal of n would be so much larger that in single precision it hid a wrong tile. */
static void fill_dominant_diagonal(lapilli_queue *queue, lapilli_matrix a, uint64_t *seed)
{
    double root = sqrt((double)a.rows);
    fill_diagonal(queue, a, 4 * root, 5 * root, seed);
}

workload workload_create(lapilli_queue *queue, const peer *local, const problem *p)
{
    workload w = allocate_workload(queue, p);
    uint64_t seed = 1;
    const bool peer_draws_all = p->batch > 1 && local && local->draw;
    for (int i = 0; i < operand_count(p); i++) {
        if (is_cpu(queue) && as_reals(w.before.at[i]).rows > RUN_LENGTH)
            fill_in_place(w.before.at[i], &seed);
        else if (p->routine->shapes[i].traits & FULL_RANK || peer_draws_all)
            fill_independent(queue, local, w.before.at[i], &seed);
        else
            fill_random(queue, w.before.at[i], &seed);
        if (p->routine->shapes[i].traits & DOMINANT)
            fill_dominant_diagonal(queue, w.before.at[i], &seed);
        if (p->routine->shapes[i].traits & REAL_DIAGONAL)
            fill_diagonal(queue, w.before.at[i], -1, 1, &seed);
    }
    if (p->routine->prepare)
        p->routine->prepare(queue, w.before);
    must(lapilli_queue_sync(queue));
    return w;
}

static operands spaced(operands x, int64_t first, int64_t step, int64_t count)
{
    x = member_of(x, first);
    for (lapilli_matrix *a = x.at; a < x.at + MAX_OPERANDS && a->data; a++)
        *a = lapilli_batch(*a, count, step * a->batch_stride);
    return x;
}

workload workload_sample(const workload *w, int64_t count)
{
    const int64_t last = w->problem.batch - 1, step = count > 1 ? last / (count - 1) : 1;
    const int64_t first = last - step * (count - 1);
    workload sample = *w;
    sample.problem.batch = count;
    sample.before = spaced(w->before, first, step, count);
    sample.after = spaced(w->after, first, step, count);
    return sample;
}

/* Members without gaps between them travel as one column. */
static void copy_operand(lapilli_queue *queue, lapilli_matrix from, lapilli_matrix to)
{
    const bool packed = from.batch_stride == to.batch_stride;
    must(lapilli_copy(queue, packed ? as_reals(from) : from, packed ? as_reals(to) : to));
}

workload workload_clone(lapilli_queue *queue, const workload *w)
{
    workload clone = allocate_workload(queue, &w->problem);
    for (int i = 0; i < operand_count(&w->problem); i++) {
        copy_operand(w->queue, w->before.at[i], clone.before.at[i]);
        if (is_output(&w->problem, i))
            copy_operand(w->queue, w->after.at[i], clone.after.at[i]);
    }
    must(lapilli_queue_sync(w->queue));
    return clone;
}

void workload_copy_inputs(const workload *from, const workload *to)
{
    for (int i = 0; i < operand_count(&from->problem); i++)
        if (!is_output(&from->problem, i))
            must(lapilli_copy(from->queue, from->before.at[i], to->before.at[i]));
    must(lapilli_queue_sync(from->queue));
}

void workload_restore(const workload *w)
{
    for (int i = 0; i < operand_count(&w->problem); i++) {
        if (!is_output(&w->problem, i))
            continue;
        lapilli_matrix from = w->before.at[i], to = w->after.at[i];
        if (is_cpu(w->queue))
            copy_in_parallel(to.data, from.data, (size_t)operand_bytes(&w->problem, i));
        else
            must(lapilli_copy(w->queue, as_reals(from), as_reals(to)));
    }
    must(lapilli_queue_sync(w->queue));
}

void workload_destroy(const workload *w)
{
    for (int i = 0; i < operand_count(&w->problem); i++) {
        must(lapilli_free(w->queue, w->before.at[i].data));
        if (is_output(&w->problem, i))
            must(lapilli_free(w->queue, w->after.at[i].data));
    }
}

operands member_of(operands x, int64_t index)
{
    for (lapilli_matrix *a = x.at; a < x.at + MAX_OPERANDS && a->data; a++) {
        a->data = (char *)a->data + index * a->batch_stride * (int64_t)lapilli_type_size(a->type);
        a->batch = 1;
    }
    return x;
}
