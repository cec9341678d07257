#include "mpi_system.h"

#include "parallel.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

enum { GRAIN = 64 };

/* Distributed as the other tester's matrices are: only the positive one has a heavy diagonal. */
static double entry_of_a(const spread_system *s, int64_t i, int64_t j)
{
    const int64_t n = s->a.rows.size;
    const double number = 2 * uniform_at(1, s->is_positive && i < j ? j + i * n : i + j * n) - 1;
    return s->is_positive && i == j ? (4.5 + number / 2) * sqrt((double)n) : number;
}

static double entry_of_b(int64_t i)
{
    return 2 * uniform_at(2, i) - 1;
}

static int64_t global_column(const spread_system *s, int64_t local)
{
    return lapilli_mpi_to_global(s->a.cols, lapilli_mpi_grid_place(s->grid).col, local);
}

static void fill_columns(const void *job, int64_t begin, int64_t end)
{
    const spread_system *s = job;
    for (int64_t j = begin; j < end; j++) {
        double *column = (double *)s->kept.data + j * s->kept.col_stride;
        const int64_t global = global_column(s, j);
        for (int64_t i = 0; i < s->kept.rows; i++)
            column[i] = entry_of_a(s, s->rows[i], global);
    }
}

static lapilli_matrix with_memory(const spread_system *s, lapilli_matrix a, bool is_on_host)
{
    const size_t count = (size_t)(a.rows * a.cols) + 1;
    if (is_on_host) {
        a.data = allocate(count, sizeof(double));
        prefer_huge_pages(a.data, count * sizeof(double));
    } else {
        must(lapilli_malloc(lapilli_mpi_grid_queue(s->grid), &a.data, count * sizeof(double)));
    }
    return a;
}

spread_system make_system(lapilli_mpi_grid *grid, bool is_positive, bool is_on_host, int64_t n,
                          int64_t block)
{
    lapilli_queue *queue = lapilli_mpi_grid_queue(grid);
    spread_system s = {.grid = grid, is_positive, is_on_host || is_cpu(queue)};
    s.a = lapilli_mpi_block_cyclic(grid, LAPILLI_DOUBLE, n, n, block);
    s.x = lapilli_mpi_block_cyclic(grid, LAPILLI_DOUBLE, n, 1, block);
    s.a.local = with_memory(&s, s.a.local, s.is_on_host);
    s.x.local = with_memory(&s, s.x.local, s.is_on_host);
    s.pivots = allocate((size_t)(s.a.local.rows + block), sizeof *s.pivots);
    s.rows = allocate((size_t)s.a.local.rows + 1, sizeof *s.rows);
    for (int64_t i = 0; i < s.a.local.rows; i++)
        s.rows[i] = lapilli_mpi_to_global(s.a.rows, lapilli_mpi_grid_place(grid).row, i);

    const lapilli_matrix made = s.kept = with_memory(&s, s.a.local, true);
    in_parallel(fill_columns, &s, made.cols, GRAIN);
    if (!s.is_on_host) {
        s.kept = with_memory(&s, made, false);
        must(lapilli_copy(queue, made, s.kept));
        free(made.data);
    }
    return s;
}

void free_system(spread_system s)
{
    void *parts[] = {s.a.local.data, s.x.local.data, s.kept.data};
    for (int k = 0; k < 3; k++)
        if (s.is_on_host)
            free(parts[k]);
        else
            must(lapilli_free(lapilli_mpi_grid_queue(s.grid), parts[k]));
    free(s.pivots);
    free(s.rows);
}

void restore_system(spread_system s)
{
    lapilli_queue *queue = lapilli_mpi_grid_queue(s.grid);
    const lapilli_matrix b = with_memory(&s, s.x.local, true);
    for (int64_t i = 0; i < b.rows * b.cols; i++)
        ((double *)b.data)[i] = entry_of_b(s.rows[i]);
    must(lapilli_copy(queue, b, s.x.local));
    must(lapilli_copy(queue, s.kept, s.a.local));
    must(lapilli_queue_sync(queue));
    free(b.data);
}

/* ---- The check ------------------------------------------------------------------------------ */

/* Each has an entry for every row of the whole matrix. */
typedef struct sums {
    const spread_system *s;
    double *x, *products, *magnitudes;
} sums;

/* In short sums, since the rounding errors of one long chain would swamp the solver's. */
static void sum_rows(const void *job, int64_t begin, int64_t end)
{
    const sums *t = job;
    const lapilli_mpi_axis cols = t->s->a.cols;
    for (int64_t local = 0; local < t->s->a.local.cols; local += cols.block) {
        const int64_t first = global_column(t->s, local);
        const int64_t last = first + cols.block < cols.size ? first + cols.block : cols.size;
        for (const int64_t *i = t->s->rows + begin; i < t->s->rows + end; i++) {
            double product = 0, magnitude = 0;
            for (int64_t j = first; j < last; j++) {
                const double entry = entry_of_a(t->s, *i, j);
                product += entry * t->x[j];
                magnitude += fabs(entry);
            }
            t->products[*i] += product;
            t->magnitudes[*i] += magnitude;
        }
    }
}

static void sum_over_ranks(double *values, int64_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* NaN wins. */
static double largest_magnitude(const double *values, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count && !isnan(largest); i++)
        largest = fabs(values[i]) <= largest ? largest : fabs(values[i]);
    return largest;
}

double backward_error(spread_system s)
{
    const int64_t n = s.a.rows.size;
    double *x = allocate((size_t)n, 4 * sizeof *x), *b = x + n;
    const sums t = {&s, x, x + 2 * n, x + 3 * n};
    const lapilli_matrix own = with_memory(&s, s.x.local, true);
    must(lapilli_copy(lapilli_mpi_grid_queue(s.grid), s.x.local, own));
    for (int64_t i = 0; i < own.rows * own.cols; i++)
        x[s.rows[i]] = ((double *)own.data)[i];
    sum_over_ranks(x, n);
    in_parallel(sum_rows, &t, s.a.local.rows, GRAIN);
    sum_over_ranks(t.products, 2 * n);
    for (int64_t i = 0; i < n; i++)
        t.products[i] -= b[i] = entry_of_b(i);
    const double error =
        largest_magnitude(t.products, n) /
        (largest_magnitude(t.magnitudes, n) * largest_magnitude(x, n) + largest_magnitude(b, n));
    free(own.data);
    free(x);
    return error;
}
