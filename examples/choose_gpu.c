/* Calls on one GPU and on all of them, side by side: choose_gpu [ORDER]
 *
 * A queue owns its devices, so there is no current device to select, or to get wrong. One GPU
 * solves a small system in its own memory, while all of them factor a large matrix in host memory.
 * The one then solves with that factor. Without a GPU, the CPU plays both parts. */
#include "example.h"

#include <float.h>
#include <string.h>

enum { MOST_GPUS = 16, NAME_SIZE = 24 };

typedef struct choice {
    char one[NAME_SIZE], all[MOST_GPUS * NAME_SIZE];
} choice;

static int has_gpu(void)
{
    lapilli_queue *queue;
    must(lapilli_queue_create(&queue, NULL));
    int found = strcmp(lapilli_queue_device(queue), "cpu") != 0;
    must(lapilli_queue_destroy(queue));
    return found;
}

/* The one is that with the most free memory, and the last of equals. */
static choice choose_devices(void)
{
    if (!has_gpu())
        return (choice){"cpu", "cpu"};
    choice chosen = {"", ""};
    int count;
    size_t most_room = 0;
    must(lapilli_gpu_count(&count));
    for (int index = 0; index < count && index < MOST_GPUS; index++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "cuda:%d", index);
        lapilli_queue *queue;
        if (lapilli_queue_create(&queue, name)) {
            printf("left out          %s\n", lapilli_last_error());
            continue;
        }
        size_t room, length = strlen(chosen.all);
        must(lapilli_queue_memory_limit(queue, &room));
        must(lapilli_queue_destroy(queue));
        snprintf(chosen.all + length, sizeof chosen.all - length, "%s%s", length ? "," : "", name);
        if (room >= most_room) {
            most_room = room;
            memcpy(chosen.one, name, sizeof name);
        }
    }
    return chosen;
}

typedef struct linear_system {
    int64_t n;
    double *a, *b, *x;
} linear_system;

/* The rest has a norm near 1.2 sqrt(n), so this diagonal makes the matrix positive definite. */
static linear_system random_system(int64_t n)
{
    linear_system s = {n, zeros(n * n), zeros(n), zeros(n)};
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = j + 1; i < n; i++)
            s.a[i + j * n] = s.a[j + i * n] = random_number();
        s.a[j + j * n] = 4 * sqrt((double)n);
        s.x[j] = s.b[j] = random_number();
    }
    return s;
}

static lapilli_matrix column_of(double *entries, int64_t n)
{
    return lapilli_matrix_of(entries, n, 1, n);
}

/* Prints |b - A x| / |b| in the maximum norm, and says whether rounding explains it. */
static int is_solved(const char *label, linear_system s)
{
    double *residual = zeros(s.n);
    for (int64_t i = 0; i < s.n; i++) {
        residual[i] = s.b[i];
        for (int64_t j = 0; j < s.n; j++)
            residual[i] -= s.a[j + i * s.n] * s.x[j];
    }
    double error = largest_entry(residual, s.n) / largest_entry(s.b, s.n);
    int right = error <= (16 + 4 * sqrt((double)s.n)) * DBL_EPSILON;
    printf("%-17s order %lld, residual %.1e, %s\n", label, (long long)s.n, error,
           right ? "ok" : "WRONG");
    free(residual);
    return right;
}

static void free_system(linear_system s)
{
    free(s.a);
    free(s.b);
    free(s.x);
}

int main(int argc, char **argv)
{
    int64_t n = size_argument(argc, argv, 4096), m = (n + 3) / 4;
    choice chosen = choose_devices();
    lapilli_queue *one, *all;
    must(lapilli_queue_create(&one, chosen.one));
    must(lapilli_queue_create(&all, chosen.all));
    print_device(one);
    printf("all devices       %s\n", lapilli_queue_device(all));

    linear_system small = random_system(m), large = random_system(n);
    double *copy = zeros(n * n);
    memcpy(copy, large.a, (size_t)(n * n) * sizeof *copy);
    lapilli_matrix factor = lapilli_matrix_of(copy, n, n, n);

    /* With its matrices on the GPU, this call only enqueues. */
    lapilli_matrix a = device_matrix(one, m, m), x = device_matrix(one, m, 1);
    must(lapilli_copy(one, lapilli_matrix_of(small.a, m, m, m), a));
    must(lapilli_copy(one, column_of(small.b, m), x));
    must(lapilli_posv(one, LAPILLI_LOWER, a, x, NULL));

    /* A host matrix is shared out, and its factor is LAPACK's, which any queue can use. */
    must(lapilli_potrf(all, LAPILLI_LOWER, factor, NULL));
    must(lapilli_potrs(one, LAPILLI_LOWER, factor, column_of(large.x, n)));

    must(lapilli_copy(one, x, column_of(small.x, m)));
    must(lapilli_queue_sync(one));
    int right = is_solved("on one", small);
    right &= is_solved("on all, then one", large);

    must(lapilli_free(one, a.data));
    must(lapilli_free(one, x.data));
    free(copy);
    free_system(small);
    free_system(large);
    must(lapilli_queue_destroy(all));
    must(lapilli_queue_destroy(one));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
