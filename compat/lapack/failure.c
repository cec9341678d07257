#include "failure.h"

#include "host.h"
#include "log.h"

#include <math.h>
#include <stdio.h>

/* LAPACK has no info for a device that fails. No argument has this position. */
enum { INFO_OF_FAILURE = -1000 };

void report_bad_argument(const call *c)
{
    char name[8];
    const int length = snprintf(name, sizeof name, "%-6s", c->symbol->stem);
    for (char *letter = name; *letter > ' '; letter++)
        *letter += 'A' - 'a';
    int64_t wide = c->bad_argument;
    int32_t narrow = c->bad_argument;
    void (*xerbla)(const char *, const void *, size_t) = c->binding.xerbla;
    set_integer(c, INFO, 0, -c->bad_argument);
    if (xerbla)
        xerbla(name, c->binding.is_wide ? (void *)&wide : &narrow, (size_t)length);
    else
        warn("argument %d of %s is not valid", c->bad_argument, c->symbol->stem);
}

void report_failure(const call *c, const char *cause)
{
    warn("%s failed with info = %d: %s", c->symbol->stem, INFO_OF_FAILURE, cause);
    set_integer(c, INFO, 0, INFO_OF_FAILURE);
}

void void_results(const call *c)
{
    const routine *r = c->symbol->routine;
    const int64_t n = integer(c, N), m = is_dimension(c, M) ? integer(c, M) : n;
    if (position(c, NRHS))
        fill(matrix_at(c, B, LDB, larger(m, n), integer(c, NRHS)), NAN);
    if (position(c, C))
        fill(matrix_at(c, C, LDC, m, n), NAN);
    if (r == &potrs || r == &getrs || r == &unmqr)
        return;

    fill_part(position(c, UPLO) ? letter(c, UPLO) : LAPILLI_FULL, matrix_at(c, A, LDA, m, n), NAN);
    for (const parameter *p = (const parameter[]){S, W, WR, WI, INFO}; *p != INFO; p++)
        if (position(c, *p))
            fill(column_at(c, *p, r == &geev ? c->symbol->type : real_type(c), smaller(m, n)), NAN);

    /* Integers that the caller will index with. */
    for (int64_t k = 0; (r == &getrf || r == &gesv) && k < smaller(m, n); k++)
        set_integer(c, IPIV, k, k + 1);
    if (r == &heevr)
        set_integer(c, M, 0, 0);
}
