#include "test.h"

struct trial trial;

static uint64_t seed, state;
static int trials_begun;
static char notes[4096];

typedef struct allocation {
    struct allocation *next;
    memory kind;
    void *data;
} allocation;

static allocation *allocations;

/* ---- Trials --------------------------------------------------------------------------------- */

bool small_run(void)
{
    return getenv("LAPILLI_TEST_SMALL") != NULL;
}

bool is_quick(void)
{
    return running(ON_SIMULATOR) || small_run();
}

void begin_trials(const char *test_name)
{
    const char *setting = getenv("LAPILLI_TEST_SEED");
    if (!setting)
        setting = getenv("LAPILLI_SIM_SEED");
    state = seed = setting ? strtoull(setting, NULL, 10) : 1;
    for (const char *c = test_name; *c; c++)
        state = (state ^ (uint64_t)*c) * 0x100000001b3;
    trial = (struct trial){.type = LAPILLI_DOUBLE, .batch = 1};
    trials_begun = 0;
    notes[0] = 0;
}

bool next_case(int count)
{
    release_trial_memory();
    notes[0] = 0;
    if (trials_begun == count) {
        trials_begun = 0;
        return false;
    }
    int index = trials_begun++;
    trial = (struct trial){.index = index, .type = (lapilli_type) "DZSC"[index % 4], .batch = 1};
    return true;
}

bool next_type(void)
{
    return next_case(4);
}

bool next_trial(int count)
{
    if (!next_case(small_run() ? 4 : running(ON_CPU) ? 3 * count : count))
        return false;
    trial.batch = one_in(3) ? 2 + draw_below(3) : 1;
    trial.any_memory = one_in(3);
    return true;
}

bool next_slow_trial(int count)
{
    return next_trial(running(ON_SIMULATOR) ? count : 2 * count);
}

void note(const char *format, ...)
{
    size_t used = strlen(notes);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notes + used, sizeof notes - used, format, arguments);
    va_end(arguments);
}

void print_trial(void)
{
    print_error("Seed %llu, trial %d: type %c, batch %lld%s\n", (unsigned long long)seed,
                trial.index, trial.type, (long long)trial.batch, notes);
}

/* ---- Draws ---------------------------------------------------------------------------------- */

/* SplitMix64. */
static uint64_t draw_bits(void)
{
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

int64_t draw_below(int64_t bound)
{
    return (int64_t)(draw_bits() % (uint64_t)bound);
}

bool one_in(int odds)
{
    return draw_below(odds) == 0;
}

double draw_real(void)
{
    return ((double)(draw_bits() >> 12) + 0.5) * 0x1p-51 - 1;
}

static int64_t noted_size(const char *name, int64_t size)
{
    note(", %s %lld", name, (long long)size);
    return size;
}

int64_t draw_size(const char *name)
{
    if (one_in(5))
        return noted_size(name, 1 + draw_below(one_in(2) ? 4 : 100));
    int block_sizes = trial.batch > 1 || small_run() ? 5 : 6;
    int64_t block = 8 << draw_below(block_sizes);
    return noted_size(name, block - 1 + draw_below(3));
}

int64_t draw_order_with_panels(void)
{
    trial.batch = trial.batch > 1 ? 2 : 1;
    int64_t largest = trial.batch > 1 || is_complex(trial.type) || small_run() ? 400 : 600;
    return noted_size("n", largest - draw_below(140));
}

int64_t draw_right_hand_sides(void)
{
    return one_in(2) ? noted_size("nrhs", one_in(2) ? 1 : 2 + draw_below(8)) : draw_size("nrhs");
}

static shape noted_shape(int64_t rows, int64_t cols)
{
    note(", m %ld, n %ld", rows, cols);
    return (shape){rows, cols};
}

shape draw_shape(void)
{
    int64_t rows = draw_size("m");
    return (shape){rows, one_in(3) ? noted_size("n", rows) : draw_size("n")};
}

shape draw_shape_with_panels(void)
{
    trial.batch = trial.batch > 1 && !running(ON_SIMULATOR) ? 2 : 1;
    int64_t order = (running(ON_HARDWARE) || trial.index == 2 ? 513 : 321) + draw_below(40);
    int64_t longer = order + 1 + draw_below(order / 3);
    return noted_shape(trial.index % 3 == 1 ? longer : order,
                       trial.index % 3 == 2 ? longer : order);
}

shape draw_tall_panel(void)
{
    trial.batch = trial.batch > 1 ? 2 : 1;
    int64_t block = running(ON_HARDWARE) ? 512 : 256;
    /* Nine are more than the simulated device keeps in its registers. */
    int64_t blocks = small_run() ? 2 : one_in(4) ? 9 : 1 + draw_below(8);
    int64_t rows = block * blocks - 1 + draw_below(3);
    return noted_shape(rows, 1 + draw_below(running(ON_HARDWARE) && !small_run() ? 140 : 40));
}

bool next_shape_at_a_boundary(shape *size)
{
    enum { POWERS = 7, SHAPES = POWERS * 3 * 3 }; /* odd, so that each round has other types */
    if (!next_case(running(ON_SIMULATOR) ? SHAPES : 4 * SHAPES))
        return false;
    int index = trial.index % SHAPES, form = index % 3;
    int64_t side = (8 << index / 9) + index / 3 % 3 - 1;
    int64_t other = 1 + draw_below(smaller(side, running(ON_SIMULATOR) ? 40 : 140));
    if (form == 0) /* a large square takes the simulator too long */
        other = running(ON_SIMULATOR) && side > 129 ? 65 : side;
    *size = form == 2 ? noted_shape(other, side) : noted_shape(side, other);
    return true;
}

static int draw_letter(const char *name, const char *letters)
{
    char letter = letters[draw_below((int64_t)strlen(letters))];
    note(", %s %c", name, letter);
    return letter;
}

lapilli_uplo draw_uplo(void)
{
    return (lapilli_uplo)draw_letter("uplo", "LU");
}

lapilli_uplo draw_part(void)
{
    return (lapilli_uplo)draw_letter("part", "LUA");
}

lapilli_side draw_side(void)
{
    return (lapilli_side)draw_letter("side", "LR");
}

lapilli_diag draw_diag(void)
{
    return (lapilli_diag)draw_letter("diag", "NNU");
}

lapilli_op draw_op(void)
{
    return (lapilli_op)draw_letter("op", "NTC");
}

lapilli_norm draw_norm(void)
{
    return (lapilli_norm)draw_letter("norm", "1IFM");
}

lapilli_norm draw_operator_norm(void)
{
    return (lapilli_norm)draw_letter("norm", "1I");
}

lapilli_scalar draw_scalar(const char *name)
{
    number value = one_in(2) ? draw_number(trial.type) : one_in(3) ? -1 : 1;
    note(", %s %g%+gi", name, creal(value), cimag(value));
    return value;
}

int64_t draw_input_batch(void)
{
    return one_in(3) ? 1 : trial.batch;
}

/* ---- Memory --------------------------------------------------------------------------------- */

memory draw_memory(void)
{
    return (memory)draw_below(4);
}

const char *memory_name(memory kind)
{
    return (const char *[]){"device", "managed", "pinned", "pageable"}[kind];
}

void *trial_memory(memory kind, size_t bytes)
{
    void *data = NULL;
    bytes += bytes == 0;
    if (kind == MANAGED && running(ON_CPU))
        kind = PAGEABLE;
    if (kind == DEVICE)
        OK(lapilli_malloc(queue, &data, bytes));
    else if (kind == PINNED)
        OK(lapilli_malloc_pinned(queue, &data, bytes));
    else
        data = kind == MANAGED ? gpu_malloc_managed(bytes) : malloc(bytes);
    assert_non_null(data);

    allocation *entry = malloc(sizeof *entry);
    assert_non_null(entry);
    *entry = (allocation){allocations, kind, data};
    allocations = entry;
    return data;
}

void release_trial_memory(void)
{
    lapilli_queue *own = trial.queue;
    trial.queue = NULL;
    OK(lapilli_queue_destroy(own));
    while (allocations) {
        allocation entry = *allocations;
        free(allocations);
        allocations = entry.next;
        if (entry.kind == PAGEABLE)
            free(entry.data);
        else if (entry.kind == MANAGED)
            gpu_free(entry.data);
        else
            OK(lapilli_free(queue, entry.data));
    }
}
