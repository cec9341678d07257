/* A trial is one case of a test. Its choices are drawn from a generator that is seeded by the
 * test's name, so a test run alone repeats them; they are printed if it fails. */
#ifndef TRIAL_H
#define TRIAL_H

#include <lapilli.h>
#include <stdbool.h>

/* What the operands of one call have in common. A test begins with one double matrix. */
extern struct trial {
    int index;
    lapilli_type type;
    int64_t batch;
    bool any_memory;      /* drawn layouts may lie outside device memory */
    lapilli_queue *queue; /* one of its own, if not NULL, which ends with its memory */
} trial;

/* Loop conditions, which free the memory of the trial before. All go through the four types in
 * turn; next_trial also draws the rest, and runs more than `count` trials on the faster devices. */
bool next_trial(int count);
bool next_type(void);
bool next_case(int count); /* `count` trials on any device, with nothing drawn */

/* next_trial for LU and QR, whose every column is slow on the simulator: hardware runs more too. */
bool next_slow_trial(int count);

/* Whether $LAPILLI_TEST_SMALL asks for a few small cases only. */
bool small_run(void);

/* The same, or the simulator: where kernels are slow, and cases have to be few. */
bool is_quick(void);

/* Adds to what is printed if the trial fails. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

int64_t draw_below(int64_t bound);
bool one_in(int odds);
double draw_real(void); /* in (-1, 1) */

/* These note what they draw. Sizes lie at the kernels' block sizes, give or take one. */
int64_t draw_size(const char *name);
int64_t draw_order_with_panels(void); /* on the simulator, reaches look-ahead and recursion */
int64_t draw_right_hand_sides(void);
lapilli_uplo draw_uplo(void);
lapilli_uplo draw_part(void);
lapilli_side draw_side(void);
lapilli_diag draw_diag(void);
lapilli_op draw_op(void);
lapilli_norm draw_norm(void);
lapilli_norm draw_operator_norm(void);        /* one or infinity */
lapilli_scalar draw_scalar(const char *name); /* not 0, and exact in the trial's type */

typedef struct shape {
    int64_t rows, cols;
} shape;

shape draw_shape(void);             /* square, tall or wide */
shape draw_shape_with_panels(void); /* on the simulator, reaches outer panels and look-ahead */
shape draw_tall_panel(void);        /* with rows for several blocks of a panel's kernel */

/* A loop condition like next_trial, which goes through square, tall and wide shapes whose longer
 * side is each power of two from 8 to 512, give or take one. */
bool next_shape_at_a_boundary(shape *size);

/* The members of an input: the trial's batch, or 1 to be shared by all. */
int64_t draw_input_batch(void);

/* On the CPU, every kind is ordinary memory. */
typedef enum memory { DEVICE, MANAGED, PINNED, PAGEABLE } memory;
memory draw_memory(void);
const char *memory_name(memory kind);

/* Memory that lasts until the trial ends. */
void *trial_memory(memory kind, size_t bytes);

/* For the runner. */
void begin_trials(const char *test_name);
void print_trial(void);
void release_trial_memory(void);

#endif
