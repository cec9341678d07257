#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const byte_unit byte_units[] = {
    {"TiB", 1024 * GIB}, {"TB", 1000000000000}, {"GiB", GIB}, {"GB", 1000000000}, {"MiB", MIB},
    {"MB", 1000000},     {"KiB", 1024},         {"kB", 1000}, {"B", 1},           {0},
};

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("lapilli-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

void must(lapilli_status status)
{
    if (status != LAPILLI_SUCCESS)
        die("%s", lapilli_last_error());
}

bool is_cpu(const lapilli_queue *queue)
{
    return strcmp(lapilli_queue_device(queue), "cpu") == 0;
}

void *allocate(size_t count, size_t size)
{
    void *data = calloc(count, size);
    if (!data)
        die("the host has no room for %zu times %zu bytes", count, size);
    return data;
}

lapilli_matrix new_matrix(lapilli_queue *queue, lapilli_type type, int64_t rows, int64_t cols)
{
    void *data;
    must(lapilli_malloc(queue, &data, (size_t)(rows * cols) * lapilli_type_size(type)));
    return lapilli_column_major(data, type, rows, cols, rows);
}

lapilli_matrix block_of(lapilli_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    int64_t first = row * a.row_stride + col * a.col_stride;
    a.data = (char *)a.data + first * (int64_t)lapilli_type_size(a.type);
    a.rows = rows;
    a.cols = cols;
    return a;
}

double uniform(uint64_t *state)
{
    double number = uniform_at(*state, 0);
    *state = skipped(*state, 1);
    return number;
}

double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
