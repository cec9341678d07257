#include "once.h"

#include "check.h"
#include "gauge.h"
#include "parallel.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP_ORDER = 4096, COLUMNS_AT_ONCE = 64 };

typedef struct hashed_system {
    int64_t n;
    uint64_t *keys; /* a random odd number for each row */
    double *a, *x;
    double *residuals, *row_sums;
} hashed_system;

/* Symmetric, and distributed as the tester's other positive definite matrices are. The hash is
 * the high bits of a product that wraps, so that an entry costs about what storing it does. */
static inline double entry_of_a(hashed_system s, int64_t i, int64_t j)
{
    double number = (double)(int64_t)(s.keys[i] * s.keys[j]) * 0x1p-63;
    return i == j ? (4.5 + number / 2) * sqrt((double)s.n) : number;
}

static uint64_t *random_keys(int64_t count)
{
    uint64_t *keys = allocate((size_t)count, sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = bits_at(1, i) | 1;
    return keys;
}

static double entry_of_b(int64_t i)
{
    return 2 * uniform_at(2, i) - 1;
}

static void fill_columns(const void *job, int64_t begin, int64_t end)
{
    const hashed_system s = *(const hashed_system *)job;
    for (int64_t j = begin; j < end; j++) {
        for (int64_t i = 0; i < s.n; i++)
            s.a[i + j * s.n] = entry_of_a(s, i, j);
        s.x[j] = entry_of_b(j);
    }
}

/* In short sums, since the rounding errors of one long chain would swamp the solver's. */
static void check_rows(const void *job, int64_t begin, int64_t end)
{
    enum { CHAIN = 256 };
    const hashed_system s = *(const hashed_system *)job;
    for (int64_t i = begin; i < end; i++) {
        long double residual = entry_of_b(i);
        double row_sum = 0;
        for (int64_t first = 0; first < s.n; first += CHAIN) {
            double product = 0;
            for (int64_t j = first; j < first + CHAIN && j < s.n; j++) {
                double entry = entry_of_a(s, i, j);
                product += entry * s.x[j];
                row_sum += fabs(entry);
            }
            residual -= product;
        }
        s.residuals[i] = (double)residual;
        s.row_sums[i] = row_sum;
    }
}

/* Unlike fmax, it does not lose a NaN. */
static double largest_of(const double *x, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        if (isnan(x[i]) || fabs(x[i]) > largest)
            largest = fabs(x[i]);
    return largest;
}

/* The verdict goes by |b - A x| / |b|, as the tester's does. The backward error is smaller. */
static void check_solution(hashed_system s, const problem *p, measurement *m)
{
    s.residuals = allocate((size_t)s.n, sizeof(double));
    s.row_sums = allocate((size_t)s.n, sizeof(double));
    in_parallel(check_rows, &s, s.n, COLUMNS_AT_ONCE);
    double b_norm = 0, residual_norm = largest_of(s.residuals, s.n);
    for (int64_t i = 0; i < s.n; i++)
        b_norm = fmax(b_norm, fabs(entry_of_b(i)));
    m->residual = residual_norm / b_norm;
    m->verdict = residual_passes(p, m->residual) ? PASSED : FAILED;
    snprintf(m->remark, sizeof m->remark, "backward error %.1e",
             residual_norm / (largest_of(s.row_sums, s.n) * largest_of(s.x, s.n) + b_norm));
    free(s.residuals);
    free(s.row_sums);
}

static lapilli_status fill_and_solve(const tester *t, const problem *p, hashed_system s,
                                     double *seconds)
{
    in_parallel(fill_columns, &s, s.n, COLUMNS_AT_ONCE);
    lapilli_matrix a = lapilli_matrix_of(s.a, s.n, s.n, s.n);
    double start = wall_seconds();
    lapilli_status status = lapilli_posv(t->queue, p->uplo, p->row_major ? lapilli_transpose(a) : a,
                                         lapilli_matrix_of(s.x, s.n, 1, s.n), NULL);
    *seconds = wall_seconds() - start;
    return status;
}

measurement measure_once(const tester *t, const problem *p)
{
    size_t room;
    must(lapilli_queue_memory_limit(t->host, &room));
    double bytes = largest_operand_bytes(p);
    if (bytes > (double)room)
        return too_large(bytes, t->host, (double)room);

    hashed_system s = {.n = p->n,
                       .keys = random_keys(p->n),
                       .a = new_matrix(t->host, p->type, p->n, p->n).data,
                       .x = allocate((size_t)p->n, sizeof(double))};
    prefer_huge_pages(s.a, (size_t)bytes);
    hashed_system warm_up = s;
    warm_up.n = s.n < WARM_UP_ORDER ? s.n : WARM_UP_ORDER;

    measurement m = {0};
    gauge memory;
    gauge_start(&memory, t, p);
    lapilli_status status = fill_and_solve(t, p, warm_up, &m.seconds);
    if (!status)
        status = lapilli_queue_release_scratch(t->queue);
    if (!status)
        status = fill_and_solve(t, p, s, &m.seconds);
    if (status) {
        m = failed_call(status);
    } else {
        m.scratch = (double)lapilli_queue_last_scratch(t->queue) / bytes;
        check_solution(s, p, &m);
    }
    gauge_finish(&memory, p, &m);
    must(lapilli_free(t->host, s.a));
    free(s.x);
    free(s.keys);
    return m;
}
