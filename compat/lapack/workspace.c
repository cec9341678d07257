#include "workspace.h"

#include <math.h>

static const parameter arrays[WORKSPACES] = {WORK, RWORK, IWORK};
static const parameter sizes[WORKSPACES] = {LWORK, LRWORK, LIWORK};

bool is_query(const call *c)
{
    for (int k = 0; k < WORKSPACES && position(c, LWORK); k++)
        if (position(c, sizes[k]) && integer(c, sizes[k]) == -1)
            return true;
    return false;
}

void check_workspace(call *c, parameter size, double least)
{
    const int64_t count = (int64_t)fmin(fmax(least, 1), 0x1p62);
    c->least[size - LWORK] = count;
    require(c, size, is_query(c) || integer(c, size) >= count);
}

static double reported_size(const call *c, parameter array)
{
    if (array == IWORK)
        return integer(c, IWORK);
    return is_single(c) ? *(float *)address(c, array) : *(double *)address(c, array);
}

static void report_size(const call *c, parameter array, int64_t size)
{
    const bool has_two_parts = array == WORK && is_complex(c);
    if (array == IWORK) {
        set_integer(c, IWORK, 0, c->binding.is_wide ? size : smaller(size, INT32_MAX));
    } else if (is_single(c)) {
        float *first = address(c, array), nearest = (float)size;
        first[has_two_parts] = 0;
        first[0] = (int64_t)nearest < size ? nextafterf(nearest, INFINITY) : nearest;
    } else {
        double *first = address(c, array);
        first[has_two_parts] = 0;
        first[0] = (double)size;
    }
}

void round_sizes_up(const call *c)
{
    for (int k = 0; is_single(c) && arrays[k] != IWORK; k++) {
        float *size = position(c, sizes[k]) ? address(c, arrays[k]) : NULL;
        if (size && *size >= 0x1p24F)
            *size = nextafterf(*size, INFINITY);
    }
}

static void query_original(const call *c)
{
    int64_t minus_one = -1, info; /* which serve as either width */
    void *arguments[MOST_ARGUMENTS];
    for (int k = 0; k < position(c, INFO); k++)
        arguments[k] = c->arguments[k];
    arguments[position(c, LWORK) - 1] = &minus_one;
    arguments[position(c, INFO) - 1] = &info;
    call_original(&c->binding, c->symbol->signature, arguments);
    round_sizes_up(c);
}

void report_workspaces(const call *c)
{
    if (position(c, LWORK) && c->binding.original)
        query_original(c);
    for (int k = 0; k < WORKSPACES; k++)
        if (c->least[k] && (!c->binding.original || reported_size(c, arrays[k]) < c->least[k]))
            report_size(c, arrays[k], c->least[k]);
}
