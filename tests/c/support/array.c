#include "test.h"

enum { GUARD_BYTES = 16, GUARD = 0x5a, RUBBISH = -77777 };

memory draw_array_memory(void)
{
    memory kind = one_in(2) ? DEVICE : draw_memory();
    note("\n    an array in %s memory", memory_name(kind));
    return kind;
}

static size_t guarded_bytes(array a)
{
    size_t entry = a.integers ? sizeof(int32_t) : sizeof(double);
    return (size_t)(a.values.rows * a.values.batch) * entry + 2 * GUARD_BYTES;
}

static array place_array(dense values, memory kind, bool integers)
{
    array a = {NULL, values, kind, integers};
    a.data = (char *)trial_memory(kind, guarded_bytes(a)) + GUARD_BYTES;
    refill_array(&a, values);
    return a;
}

array place_pivots(dense values, memory kind)
{
    return place_array(values, kind, true);
}

array place_reals(dense values, memory kind)
{
    return place_array(values, kind, false);
}

array blank_pivots(int64_t count, memory kind)
{
    return place_pivots(filled(count, 1, trial.batch, RUBBISH), kind);
}

array blank_reals(memory kind)
{
    return place_reals(filled(1, 1, trial.batch, RUBBISH), kind);
}

void refill_array(array *a, dense values)
{
    a->values = values;
    size_t bytes = guarded_bytes(*a);
    char *image = memset(trial_memory(PAGEABLE, bytes), GUARD, bytes);
    void *entries = image + GUARD_BYTES;
    for (int64_t i = 0; i < values.rows * values.batch; i++)
        if (a->integers)
            ((int32_t *)entries)[i] = (int32_t)creal(values.entries[i]);
        else
            ((double *)entries)[i] = creal(values.entries[i]);
    transfer((char *)a->data - GUARD_BYTES, image, bytes);
}

dense contents(array a)
{
    size_t bytes = guarded_bytes(a);
    const char *now = (char *)a.data - GUARD_BYTES;
    if (a.memory != PAGEABLE) {
        char *copy = trial_memory(PAGEABLE, bytes);
        transfer(copy, now, bytes);
        now = copy;
    }
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (now[i] != GUARD || now[bytes - 1 - i] != GUARD)
            fail_msg("An array of %s was written beyond its ends", a.integers ? "pivots" : "reals");

    const void *entries = now + GUARD_BYTES;
    dense values = duplicate(a.values);
    for (int64_t i = 0; i < values.rows * values.batch; i++)
        values.entries[i] =
            a.integers ? ((const int32_t *)entries)[i] : ((const double *)entries)[i];
    return values;
}

void expect_array_untouched(array a)
{
    expect_same_bits(contents(a), a.values);
}
