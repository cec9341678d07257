#include "problem.h"

#include <string.h>

const routine *find_routine(const char *name)
{
    for (const routine *r = routines; r->name; r++)
        if (strcmp(r->name, name) == 0)
            return r;
    return NULL;
}

problem with_defaults(problem p)
{
    if (!p.type)
        p.type = LAPILLI_DOUBLE;
    if (!p.m || !uses_extent(p.routine, M))
        p.m = p.n;
    if (!p.k || !uses_extent(p.routine, K))
        p.k = p.routine->traits & SOLVES ? 1 : p.n;
    if (!p.batch)
        p.batch = 1;
    if (!p.uplo)
        p.uplo = LAPILLI_LOWER;
    if (!p.side)
        p.side = LAPILLI_LEFT;
    if (!(p.routine->traits & SPECTRAL))
        p.values_only = false;
    return p;
}

bool uses_extent(const routine *r, extent e)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (r->shapes[i].rows == e || r->shapes[i].cols == e)
            return true;
    return false;
}

int64_t extent_of(const problem *p, extent e)
{
    if (e == LESSER || e == GREATER)
        return (p->m < p->n) == (e == LESSER) ? p->m : p->n;
    return (const int64_t[]){[ABSENT] = 0, [ONE] = 1, [M] = p->m, [N] = p->n, [K] = p->k}[e];
}

int64_t largest_extent(const problem *p)
{
    int64_t larger = extent_of(p, GREATER);
    return larger > p->k ? larger : p->k;
}

int64_t value_count(const problem *p)
{
    return uses_extent(p->routine, K) ? p->k : extent_of(p, LESSER);
}

bool is_range(const problem *p)
{
    return value_count(p) < extent_of(p, LESSER);
}

double flops_of(const problem *p)
{
    double m = (double)extent_of(p, GREATER), n = (double)extent_of(p, LESSER), k = (double)p->k;
    double each = p->routine->flops.mnk * m * n * k + p->routine->flops.nnn * n * n * n +
                  p->routine->flops.mnn * m * n * n + p->routine->flops.nnk * n * n * k;
    if (!p->values_only)
        each += p->routine->flops.mn_per_vector * m * n * (double)value_count(p);
    return each * (double)p->batch * (is_complex(p->type) ? 4 : 1);
}
