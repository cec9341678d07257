/* The tester's check must pass a right result, and fail it once a single entry is spoiled. */
#include "check.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

static bool passes(const workload *w)
{
    return residual_passes(&w->problem, residual_of(&lapack_peer, w));
}

/* Adds to the entry in the last row and first column of the last member. */
static void spoil(lapilli_matrix a, double error)
{
    int64_t index = (a.batch - 1) * a.batch_stride + (a.rows - 1) * a.row_stride;
    if (is_complex(a.type))
        index *= 2;
    if (is_single(a.type))
        ((float *)a.data)[index] += (float)error;
    else
        ((double *)a.data)[index] += error;
}

static int count_misjudgements(lapilli_queue *queue, problem p)
{
    const double errors[] = {0, is_single(p.type) ? 1e-2 : 1e-10, NAN, INFINITY};
    int misjudgements = 0;
    workload w = workload_create(queue, &p);
    for (int output = 0; output < MAX_OPERANDS; output++) {
        if (!(p.routine->shapes[output].traits & OUTPUT))
            continue;
        for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
            workload_restore(&w);
            must(p.routine->run(queue, &p, w.after));
            spoil(w.after.at[output], errors[i]);
            if (passes(&w) != (errors[i] == 0)) {
                printf("%s.%c misjudged an error of %g in operand %d\n", p.routine->name, p.type,
                       errors[i], output);
                misjudgements++;
            }
        }
    }
    workload_destroy(&w);
    return misjudgements;
}

int main(void)
{
    lapilli_queue *queue;
    must(lapilli_queue_create(&queue, "cpu"));
    int misjudgements = 0;
    for (const routine *r = routines; r->name; r++) {
        for (const char *type = "SDCZ"; *type; type++) {
            problem p = {.routine = r, .type = (lapilli_type)*type, .n = 150, .k = 7, .batch = 2};
            misjudgements += count_misjudgements(queue, with_defaults(p));
        }
    }
    must(lapilli_queue_destroy(queue));
    return misjudgements > 0;
}
