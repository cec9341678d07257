/* What the examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <lapilli.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void must(lapilli_status status)
{
    if (status != LAPILLI_SUCCESS) {
        fprintf(stderr, "%s\n", lapilli_last_error());
        exit(EXIT_FAILURE);
    }
}

static inline double *zeros(int64_t count)
{
    double *numbers = calloc((size_t)count, sizeof *numbers);
    if (!numbers) {
        fprintf(stderr, "the host has no room for %lld numbers\n", (long long)count);
        exit(EXIT_FAILURE);
    }
    return numbers;
}

static inline lapilli_matrix device_matrix(lapilli_queue *queue, int64_t rows, int64_t cols)
{
    void *data;
    must(lapilli_malloc(queue, &data, (size_t)(rows * cols) * sizeof(double)));
    return lapilli_column_major(data, LAPILLI_DOUBLE, rows, cols, rows);
}

/* The program's one optional argument. */
static inline int64_t size_argument(int argc, char **argv, int64_t by_default)
{
    if (argc == 1)
        return by_default;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc > 2 || *end || size < 1 || size > 1000000) {
        fprintf(stderr, "usage: %s [SIZE], with a size from 1 to 1000000\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    return size;
}

static inline void print_device(const lapilli_queue *queue)
{
    char description[256];
    must(lapilli_device_describe(lapilli_queue_device(queue), description, sizeof description));
    printf("device            %s: %s\n", lapilli_queue_device(queue), description);
}

/* Uniform in [-1, 1), and the same on every run. */
static inline double random_number(void)
{
    return 2 * drand48() - 1;
}

/* The maximum norm. Unlike fmax, it does not lose a NaN. */
static inline double largest_entry(const double *x, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        if (isnan(x[i]) || fabs(x[i]) > largest)
            largest = fabs(x[i]);
    return largest;
}

static inline double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
