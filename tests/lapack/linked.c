/* A program whose only LAPACK is liblapilli_lapack.so, and which has an xerbla of its own. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void dgesv_64_(const int64_t *n, const int64_t *nrhs, double *a, const int64_t *lda,
               int64_t *pivots, double *b, const int64_t *ldb, int64_t *info);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info);
void ssyevd_(const char *jobz, const char *uplo, const int *n, float *a, const int *lda, float *w,
             float *work, const int *lwork, int *iwork, const int *liwork, int *info);

enum { ORDER = 40 };

static int failures;
static char complaint[32];

static void expect(int holds, const char *text)
{
    failures += !holds;
    if (!holds)
        fprintf(stderr, "not so: %s\n", text);
}

#define EXPECT(holds) expect(holds, #holds)

void xerbla_(const char *name, const int *argument, size_t length)
{
    snprintf(complaint, sizeof complaint, "%.*s %d", (int)length, name, *argument);
}

/* M(i, j) = min(i, j), counted from 1. */
static void set_min_matrix(double *a)
{
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; i < ORDER; i++)
            a[i + j * ORDER] = 1 + fmin(i, j);
}

/* M x = (1, ..., n) is solved by the last unit vector. */
static void solves_with_wide_integers(void)
{
    double a[ORDER * ORDER], b[ORDER];
    int64_t n = ORDER, one = 1, pivots[ORDER], info = -1;
    set_min_matrix(a);
    for (int i = 0; i < ORDER; i++)
        b[i] = i + 1;
    memset(pivots, -1, sizeof pivots);
    dgesv_64_(&n, &one, a, &n, pivots, b, &n, &info);
    EXPECT(info == 0);
    for (int i = 0; i < ORDER; i++)
        EXPECT(pivots[i] == i + 1 && fabs(b[i] - (i == ORDER - 1)) < ORDER * DBL_EPSILON);
}

static void names_the_minor_and_the_bad_argument(void)
{
    double a[ORDER * ORDER];
    int n = ORDER, too_short = ORDER - 1, info;
    set_min_matrix(a);
    dpotrf_("l", &n, a, &too_short, &info);
    EXPECT(info == -4 && strcmp(complaint, "DPOTRF 4") == 0);
    a[ORDER * ORDER - 1]--;
    dpotrf_("l", &n, a, &n, &info);
    EXPECT(info == ORDER && a[ORDER - 1] == 1);
}

/* The nearest float to 1 + 6 n + 2 n^2 = 18018001 is less than that. */
static void rounds_a_workspace_up(void)
{
    int n = 3000, query = -1, iwork, info = -1;
    float work;
    ssyevd_("V", "L", &n, NULL, &n, NULL, &work, &query, &iwork, &query, &info);
    EXPECT(info == 0 && (int)work >= 18018001 && iwork == 3 + 5 * n);
}

int main(void)
{
    setenv("LAPILLI_LAPACK_CROSSOVER", "0", 1);
    rounds_a_workspace_up();
    names_the_minor_and_the_bad_argument();
    solves_with_wide_integers();
    return failures > 0;
}
