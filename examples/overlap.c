/* Hides copies behind arithmetic: overlap [ORDER]
 *
 * A stream of blocks lies in pinned memory. Each is copied to the device, whitened there by gemm,
 * potrf and trsm, and copied back. The three stages have a queue each and are joined by events, so
 * the host only enqueues, and the loop takes about as long as its slowest stage. */
#include "example.h"

#include <string.h>

enum {
    BLOCKS = 48,
    SLOTS = 3,  /* on the device: one block arriving, one being whitened, one leaving */
    BUFFERS = 2 /* pinned memory is slow to allocate, so the stream goes round a few buffers */
};

enum stages { COPYING = 1, COMPUTING = 2 };

typedef struct slot {
    lapilli_matrix x;
    lapilli_event *arrived, *whitened, *left;
} slot;

typedef struct pipeline {
    lapilli_queue *in, *compute, *out;
    lapilli_matrix input[BUFFERS], output[BUFFERS], gram;
    slot slots[SLOTS];
} pipeline;

/* X = X L^-T, where L L^T = X^T X + n I. */
static void whiten(lapilli_queue *queue, lapilli_matrix x, lapilli_matrix gram)
{
    must(lapilli_laset(queue, LAPILLI_FULL, 0, (double)x.rows, gram));
    must(lapilli_gemm(queue, 1, lapilli_transpose(x), x, 1, gram));
    must(lapilli_potrf(queue, LAPILLI_LOWER, gram, NULL));
    must(lapilli_trsm(queue, LAPILLI_RIGHT, LAPILLI_UPPER, LAPILLI_NON_UNIT, 1,
                      lapilli_transpose(gram), x));
}

static void enqueue_block(const pipeline *p, int block, enum stages stages)
{
    const slot *s = &p->slots[block % SLOTS];

    must(lapilli_queue_wait(p->in, s->left));
    if (stages & COPYING)
        must(lapilli_copy(p->in, p->input[block % BUFFERS], s->x));
    must(lapilli_queue_record(p->in, s->arrived));

    must(lapilli_queue_wait(p->compute, s->arrived));
    if (stages & COMPUTING)
        whiten(p->compute, s->x, p->gram);
    must(lapilli_queue_record(p->compute, s->whitened));

    must(lapilli_queue_wait(p->out, s->whitened));
    if (stages & COPYING)
        must(lapilli_copy(p->out, s->x, p->output[block % BUFFERS]));
    must(lapilli_queue_record(p->out, s->left));
}

static double seconds_for(const pipeline *p, int blocks, enum stages stages)
{
    double start = wall_seconds();
    for (int block = 0; block < blocks; block++)
        enqueue_block(p, block, stages);
    must(lapilli_queue_sync(p->out));
    must(lapilli_queue_sync(p->compute)); /* reports a block that was not positive definite */
    return wall_seconds() - start;
}

/* ---- Setting up ----------------------------------------------------------------------------- */

static lapilli_matrix pinned_matrix(lapilli_queue *queue, int64_t n)
{
    void *data;
    must(lapilli_malloc_pinned(queue, &data, (size_t)(n * n) * sizeof(double)));
    return lapilli_column_major(data, LAPILLI_DOUBLE, n, n, n);
}

static pipeline pipeline_create(lapilli_queue *compute, int64_t n)
{
    pipeline p = {.compute = compute, .gram = device_matrix(compute, n, n)};
    must(lapilli_queue_create(&p.in, lapilli_queue_device(compute)));
    must(lapilli_queue_create(&p.out, lapilli_queue_device(compute)));
    for (slot *s = p.slots; s < p.slots + SLOTS; s++) {
        s->x = device_matrix(compute, n, n);
        must(lapilli_event_create(&s->arrived, compute));
        must(lapilli_event_create(&s->whitened, compute));
        must(lapilli_event_create(&s->left, compute));
    }
    for (int i = 0; i < BUFFERS; i++) {
        p.input[i] = pinned_matrix(compute, n);
        p.output[i] = pinned_matrix(compute, n);
        double *entries = p.input[i].data;
        for (int64_t j = 0; j < n * n; j++)
            entries[j] = random_number();
    }
    return p;
}

static void pipeline_destroy(const pipeline *p)
{
    for (int i = 0; i < BUFFERS; i++) {
        must(lapilli_free(p->compute, p->input[i].data));
        must(lapilli_free(p->compute, p->output[i].data));
    }
    for (const slot *s = p->slots; s < p->slots + SLOTS; s++) {
        must(lapilli_free(p->compute, s->x.data));
        must(lapilli_event_destroy(s->arrived));
        must(lapilli_event_destroy(s->whitened));
        must(lapilli_event_destroy(s->left));
    }
    must(lapilli_free(p->compute, p->gram.data));
    must(lapilli_queue_destroy(p->in));
    must(lapilli_queue_destroy(p->out));
}

/* ---- Checking, without the library ---------------------------------------------------------- */

/* w += sign A A^T v */
static void add_outer_product(double sign, lapilli_matrix a, const double *v, double *w)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const double *column = (const double *)a.data + j * a.col_stride;
        double dot = 0;
        for (int64_t i = 0; i < a.rows; i++)
            dot += column[i] * v[i];
        for (int64_t i = 0; i < a.rows; i++)
            w[i] += sign * dot * column[i];
    }
}

/* The whitened Y has Y Y^T (X X^T + n I) = X X^T, which is tried on a random vector. */
static double residual(lapilli_matrix x, lapilli_matrix y)
{
    int64_t n = x.rows;
    double *v = zeros(n), *shifted = zeros(n), *difference = zeros(n);
    for (int64_t i = 0; i < n; i++)
        v[i] = random_number();
    add_outer_product(1, x, v, difference);
    for (int64_t i = 0; i < n; i++)
        shifted[i] = difference[i] + (double)n * v[i];
    add_outer_product(-1, y, shifted, difference);
    double relative = largest_entry(difference, n) / largest_entry(shifted, n);
    free(v);
    free(shifted);
    free(difference);
    return relative;
}

int main(int argc, char **argv)
{
    lapilli_queue *queue;
    must(lapilli_queue_create(&queue, NULL));
    int on_cpu = strcmp(lapilli_queue_device(queue), "cpu") == 0;
    int64_t n = size_argument(argc, argv, on_cpu ? 512 : 4096);
    print_device(queue);
    printf("blocks            %d of order %lld\n", BLOCKS, (long long)n);

    pipeline p = pipeline_create(queue, n);
    seconds_for(&p, SLOTS, COPYING | COMPUTING); /* a kernel's first run loads it */
    double copying = seconds_for(&p, BLOCKS, COPYING);
    double computing = seconds_for(&p, BLOCKS, COMPUTING);
    double overlapped = seconds_for(&p, BLOCKS, COPYING | COMPUTING);
    printf("copying alone     %.1f ms\n", 1e3 * copying);
    printf("computing alone   %.1f ms\n", 1e3 * computing);
    printf("overlapped        %.1f ms\n", 1e3 * overlapped);
    printf("ratio             %.3f of the longer%s\n", overlapped / fmax(copying, computing),
           on_cpu ? " (on the CPU, calls finish before they return)" : "");

    double residuals[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        residuals[i] = residual(p.input[i], p.output[i]);
    double worst = largest_entry(residuals, BUFFERS);
    int right = worst < 1e-13;
    printf("residual          %.1e, %s\n", worst, right ? "ok" : "WRONG");

    pipeline_destroy(&p);
    must(lapilli_queue_destroy(queue));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
