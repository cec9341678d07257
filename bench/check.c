#include "checker.h"
#include "parallel.h"
#include "support.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { PROBES = 2, SEARCH_STEPS = 100, MOST_RANGES = 128 };

vector new_vector(checker *c, int64_t length)
{
    if (c->vector_count == MAX_VECTORS)
        die("a check needs more than %d vectors", MAX_VECTORS);
    return (vector){c->vectors + c->longest * c->vector_count++, length};
}

static double away_from_zero(uint64_t *seed)
{
    double u = uniform(seed);
    return u < 0.5 ? u - 1 : u;
}

vector probe(checker *c, int64_t length)
{
    vector x = new_vector(c, length);
    for (int64_t i = 0; i < length; i++) {
        x.entries[i] = away_from_zero(&c->seed);
        if (is_complex(c->type))
            x.entries[i] += I * away_from_zero(&c->seed);
    }
    return x;
}

vector padded(checker *c, vector x, int64_t length)
{
    vector y = new_vector(c, length);
    for (int64_t i = 0; i < length; i++)
        y.entries[i] = i < x.length ? x.entries[i] : 0;
    return y;
}

vector joined(checker *c, vector top, vector bottom)
{
    vector both = padded(c, top, top.length + bottom.length);
    plus(part_of(both, top.length, bottom.length), bottom);
    return both;
}

/* Conjugate gradients cannot shrink the residual's part along an eigenvector whose value is
 * negative. So they meet a direction of negative curvature before they converge. */
bool seems_positive_definite(checker *c, linear_map *a, const void *context, int64_t order)
{
    vector residual = probe(c, order), direction = padded(c, residual, order);
    const int vectors_in_use = c->vector_count;
    double squares = real_dot(residual, residual);
    for (int step = 0; step < SEARCH_STEPS && squares > 1e-12; step++) {
        vector product = a(c, context, direction);
        double curvature = real_dot(direction, product), previous = squares;
        if (!(curvature > 0))
            return false;
        plus_multiple(residual, -squares / curvature, product);
        squares = real_dot(residual, residual);
        for (int64_t i = 0; i < order; i++)
            direction.entries[i] = residual.entries[i] + squares / previous * direction.entries[i];
        c->vector_count = vectors_in_use;
    }
    return true;
}

void expect_true(checker *c, bool holds)
{
    double complex found = holds, wanted = 1;
    expect_equal(c, (vector){&found, 1}, (vector){&wanted, 1});
}

/* The maximum norm, since a 2-norm would dilute one wrong tile among the rows that are right. */
void expect_equal(checker *c, vector x, vector y)
{
    if (c->equation_count == MAX_EQUATIONS)
        die("a check has more than %d equations", MAX_EQUATIONS);
    struct equation *e = &c->equations[c->equation_count++];
    e->growth = 1;
    e->difference = worse(e->difference, distance(x, y));
    for (int64_t i = 0; i < x.length; i++)
        e->size = worse(e->size, worse(cabs(x.entries[i]), cabs(y.entries[i])));
}

void expect_same_norm(checker *c, vector x, vector y)
{
    double complex x_norm = two_norm(x), y_norm = two_norm(y);
    expect_equal(c, (vector){&x_norm, 1}, (vector){&y_norm, 1});
}

void expect_sums_of(checker *c, int64_t terms)
{
    expect_terms_of(c, sqrt((double)terms) / 2);
}

void expect_terms_of(checker *c, double size)
{
    struct equation *e = &c->equations[c->equation_count - 1];
    e->size = worse(e->size, size);
}

void expect_growth(checker *c, double growth)
{
    c->equations[c->equation_count - 1].growth = growth;
}

/* The members of a batch in ranges, each of which has a checker of its own. */
typedef struct check_job {
    const peer *peer;
    const workload *workload;
    int64_t grain;
    checker *checkers;
} check_job;

static void check_range(const void *job, int64_t begin, int64_t end)
{
    const check_job *j = job;
    const workload *w = j->workload;
    const problem *p = &w->problem;
    checker c = {.peer = j->peer,
                 .queue = w->queue,
                 .on_host = is_cpu(w->queue),
                 .type = p->type,
                 .seed = 2 + (uint64_t)begin,
                 .longest = largest_extent(p)};
    if (j->peer->is_reentrant)
        must(lapilli_queue_create(&c.queue, "cpu"));
    c.vectors = allocate((size_t)c.longest * MAX_VECTORS, sizeof *c.vectors);
    c.x = allocate((size_t)c.longest, sizeof(double complex));
    c.y = allocate((size_t)c.longest, sizeof(double complex));
    for (int64_t member = begin; member < end; member++) {
        const operands before = member_of(w->before, member), after = member_of(w->after, member);
        for (int i = 0; i < PROBES; i++) {
            c.vector_count = c.equation_count = 0;
            p->routine->check(&c, p, before, after);
        }
    }
    free(c.vectors);
    free(c.x);
    free(c.y);
    if (j->peer->is_reentrant)
        must(lapilli_queue_destroy(c.queue));
    j->checkers[begin / j->grain] = c;
}

double residual_of(const peer *peer, const workload *w)
{
    const int64_t batch = w->problem.batch;
    const int64_t grain = peer->is_reentrant ? (batch - 1) / MOST_RANGES + 1 : batch;
    const int64_t count = (batch - 1) / grain + 1;
    checker *all = allocate((size_t)count, sizeof *all);
    in_parallel(check_range, &(check_job){peer, w, grain, all}, batch, grain);

    double residual = all->equation_count > 0 ? 0 : NAN;
    for (int i = 0; i < all->equation_count; i++) {
        double difference = 0, scale = 0;
        for (const checker *c = all; c < all + count; c++) {
            difference = worse(difference, c->equations[i].difference);
            scale = worse(scale, c->equations[i].size * c->equations[i].growth);
        }
        residual = worse(residual, isfinite(scale) ? difference / scale : NAN);
    }
    free(all);
    return residual;
}

/* Rounding errors on random data add up like a random walk. LAPACK's 30 n epsilon would allow 6%
 * in single precision at n = 16384, which many a wrong result would meet. */
double residual_limit(const problem *p)
{
    double epsilon = is_single(p->type) ? FLT_EPSILON : DBL_EPSILON;
    return (16 + 4 * sqrt((double)largest_extent(p))) * epsilon;
}

bool residual_passes(const problem *p, double residual)
{
    return residual <= residual_limit(p);
}
