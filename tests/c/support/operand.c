#include "test.h"

enum { MARGIN_BYTES = 256, RUBBISH = 0x5a5a5a5a };

void transfer(void *to, const void *from, size_t bytes)
{
    if (running(ON_CPU))
        memcpy(to, from, bytes);
    else
        gpu_copy(lapilli_queue_stream(queue), to, from, bytes);
}

/* ---- Elements ------------------------------------------------------------------------------- */

static size_t position(const operand *a, int64_t i, int64_t j, int64_t k)
{
    int64_t element = i * a->view.row_stride + j * a->view.col_stride;
    return (size_t)(a->origin + k * a->member_stride +
                    element * (int64_t)lapilli_type_size(a->view.type));
}

static void store(lapilli_matrix view, char *element, number value)
{
    number wide = view.flags & LAPILLI_CONJUGATED ? conj(value) : value;
    float complex narrow = (float complex)wide;
    memcpy(element, is_single(view.type) ? (void *)&narrow : &wide, lapilli_type_size(view.type));
}

static number load(lapilli_matrix view, const char *element)
{
    number wide = 0;
    float complex narrow = 0;
    memcpy(is_single(view.type) ? (void *)&narrow : &wide, element, lapilli_type_size(view.type));
    number value = is_single(view.type) ? narrow : wide;
    return view.flags & LAPILLI_CONJUGATED && is_complex(view.type) ? conj(value) : value;
}

/* Each word is a NaN as a float, and as the upper half of a double. The words differ, so that one
 * copied over another shows, and they signal, so that one which went through arithmetic does. */
static void fill_with_nan(lapilli_type type, char *image, size_t bytes)
{
    uint32_t nan = is_single(type) ? 0x7f800001 : 0x7ff00001;
    for (size_t i = 0; i < bytes / 4; i++)
        memcpy(image + 4 * i, &(uint32_t){nan + (uint32_t)(i % 0x7ffff)}, 4);
}

/* ---- Layouts -------------------------------------------------------------------------------- */

layout draw_layout(void)
{
    layout how = {.memory = trial.any_memory ? draw_memory() : DEVICE};
    how.row_major = one_in(2);
    if (one_in(4))
        return how;
    how.conjugated = one_in(3);
    how.padding = (int)draw_below(5);
    how.shift = (int)draw_below(4);
    how.half_aligned = how.memory == PAGEABLE && is_complex(trial.type) && one_in(2);
    how.batching = one_in(5) ? POINTERS : one_in(8) ? INTERLEAVED : STRIDED;
    how.reversed_batch = one_in(4);
    if (one_in(5)) {
        how.gap = (int)draw_below(3);
        how.reversed_rows = one_in(2);
        how.reversed_cols = one_in(2);
    }
    return how;
}

/* Turns a dimension round, and returns how far that moves the first entry. */
static int64_t reverse(bool wanted, int64_t count, int64_t *stride)
{
    if (!wanted || count == 0)
        return 0;
    *stride = -*stride;
    return (1 - count) * *stride;
}

/* Sets the view's strides and offset, and returns the elements that they span. */
static int64_t arrange(lapilli_matrix *view, layout how)
{
    int64_t *inner = how.row_major ? &view->col_stride : &view->row_stride;
    int64_t *outer = how.row_major ? &view->row_stride : &view->col_stride;
    int64_t inner_count = how.row_major ? view->cols : view->rows;
    int64_t outer_count = how.row_major ? view->rows : view->cols;
    bool interleaved = how.batching == INTERLEAVED;

    *inner = (1 + how.gap) * (interleaved ? view->batch : 1);
    *outer = *inner * (inner_count ? inner_count : 1) + how.padding;
    int64_t member_span = *outer * outer_count + how.padding;
    view->batch_stride = interleaved ? 1 : member_span;
    view->offset = how.shift + reverse(how.reversed_rows, view->rows, &view->row_stride) +
                   reverse(how.reversed_cols, view->cols, &view->col_stride) +
                   reverse(how.reversed_batch, view->batch, &view->batch_stride);
    return how.shift + member_span * (interleaved ? 1 : view->batch);
}

/* Has the view reach its members through an array of pointers, in the same kind of memory. */
static void point_to_members(operand *a, memory kind)
{
    size_t bytes = (size_t)a->view.batch * sizeof(char *);
    char **pointers = trial_memory(PAGEABLE, bytes);
    for (int64_t k = 0; k < a->view.batch; k++)
        pointers[k] = (char *)a->view.data + k * a->member_stride;
    a->view.data = trial_memory(kind, bytes);
    a->view.flags |= LAPILLI_POINTERS;
    a->view.batch_stride = 1;
    transfer(a->view.data, pointers, bytes);
}

static void note_view(lapilli_matrix v, layout how)
{
    note("\n    %ld x %ld in %s memory, strides %ld %ld %ld, offset %ld, shift %d%s%s%s", v.rows,
         v.cols, memory_name(how.memory), v.row_stride, v.col_stride, v.batch_stride, v.offset,
         how.shift, how.conjugated ? ", conjugated" : "",
         how.batching == POINTERS ? ", pointers" : "", how.half_aligned ? ", half aligned" : "");
}

operand place(dense values, layout how)
{
    int64_t size = (int64_t)lapilli_type_size(trial.type);
    operand a = {.view = {.type = trial.type,
                          .flags = how.conjugated ? LAPILLI_CONJUGATED : 0,
                          .rows = values.rows,
                          .cols = values.cols,
                          .batch = values.batch}};
    a.bytes = (size_t)(arrange(&a.view, how) * size + 2 * MARGIN_BYTES);
    a.memory = how.memory;
    a.storage = trial_memory(how.memory, a.bytes);
    a.image = trial_memory(PAGEABLE, a.bytes);

    int64_t start = MARGIN_BYTES + (how.half_aligned ? size / 2 : 0);
    a.origin = start + a.view.offset * size;
    a.member_stride = a.view.batch_stride * size;
    a.view.data = a.storage + start;
    if (one_in(2)) { /* the pointer may say what the offset does */
        a.view.data = a.storage + a.origin;
        a.view.offset = 0;
    }
    if (how.batching == POINTERS)
        point_to_members(&a, how.memory);
    if (values.batch != trial.batch) {
        a.view.batch = trial.batch;
        a.view.batch_stride = 0;
    }
    note_view(a.view, how);
    refill(&a, values);
    return a;
}

operand in_any_layout(dense values)
{
    return place(values, draw_layout());
}

operand on_device(dense values)
{
    return place(values, (layout){0});
}

static operand place_as(lapilli_type type, dense values, layout how)
{
    const lapilli_type own = trial.type;
    trial.type = type;
    operand a = place(rounded(values), how);
    trial.type = own;
    return a;
}

operand place_values(dense values, layout how)
{
    how.half_aligned = false;
    return place_as(real_type(trial.type), values, how);
}

operand place_complex(dense values, layout how)
{
    return place_as(complex_type(trial.type), values, how);
}

operand blank_matrix(int64_t rows, int64_t cols)
{
    return in_any_layout(filled(rows, cols, trial.batch, RUBBISH));
}

operand blank_values(int64_t count)
{
    return place_values(filled(count, 1, trial.batch, RUBBISH), draw_layout());
}

operand blank_complex(int64_t rows, int64_t cols)
{
    return place_complex(filled(rows, cols, trial.batch, RUBBISH), draw_layout());
}

/* ---- Contents ------------------------------------------------------------------------------- */

void refill(operand *a, dense values)
{
    a->values = values;
    fill_with_nan(a->view.type, a->image, a->bytes);
    FOR_EACH_ENTRY (values, i, j, k)
        if (is_stored(values, i, j))
            store(a->view, a->image + position(a, i, j, k), *at(values, i, j, k));
    transfer(a->storage, a->image, a->bytes);
}

static char *download(operand a)
{
    char *now = trial_memory(PAGEABLE, a.bytes);
    if (a.memory == PINNED || a.memory == PAGEABLE)
        memcpy(now, a.storage, a.bytes);
    else
        transfer(now, a.storage, a.bytes);
    return now;
}

static void expect_image(operand a, const char *now)
{
    if (memcmp(now, a.image, a.bytes) == 0)
        return;
    int64_t byte = 0;
    while (now[byte] == a.image[byte])
        byte++;
    fail_msg("The %ld x %ld operand was written where it must not be, %ld elements from (0, 0)",
             a.view.rows, a.view.cols, (byte - a.origin) / (int64_t)lapilli_type_size(a.view.type));
}

dense result(operand a)
{
    char *now = download(a);
    dense values = duplicate(a.values);
    FOR_EACH_ENTRY (values, i, j, k) {
        if (!is_stored(values, i, j))
            continue;
        size_t where = position(&a, i, j, k);
        *at(values, i, j, k) = load(a.view, now + where);
        memcpy(now + where, a.image + where, lapilli_type_size(a.view.type));
    }
    expect_image(a, now);
    return values;
}

void expect_untouched(operand a)
{
    expect_image(a, download(a));
}

/* ---- info ----------------------------------------------------------------------------------- */

static size_t info_bytes(void)
{
    return (size_t)(trial.batch + 1) * sizeof(int32_t);
}

int32_t *new_info(memory kind)
{
    int32_t *info = trial_memory(kind, info_bytes());
    transfer(info, memset(trial_memory(PAGEABLE, info_bytes()), RUBBISH & 0xff, info_bytes()),
             info_bytes());
    return info;
}

int32_t *info_in_any_memory(void)
{
    memory kind = one_in(2) ? DEVICE : draw_memory();
    note("\n    info in %s memory", memory_name(kind));
    return new_info(kind);
}

void expect_info(const int32_t *info, const int32_t *expected)
{
    int32_t *found = trial_memory(PAGEABLE, info_bytes());
    transfer(found, info, info_bytes());
    for (int64_t k = 0; k < trial.batch; k++)
        if (found[k] != (expected ? expected[k] : 0))
            fail_msg("info[%ld] is %d, not %d", k, found[k], expected ? expected[k] : 0);
    assert_int_equal(found[trial.batch], RUBBISH);
}

const int32_t *only_member(int64_t bad, int32_t value)
{
    int32_t *expected = memset(trial_memory(PAGEABLE, info_bytes()), 0, info_bytes());
    expected[bad] = value;
    return expected;
}
