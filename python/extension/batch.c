#include "batch.h"

enum view_field { ADDRESS, TYPE, SHAPE, STRIDES, CONJUGATED, VIEW_FIELDS };

static bool refuse(const char *cause)
{
    PyErr_SetString(PyExc_ValueError, cause);
    return false;
}

static int64_t integer_at(PyObject *tuple, Py_ssize_t index)
{
    PyObject *item = PyTuple_GetItem(tuple, index);
    return item ? PyLong_AsLongLong(item) : -1;
}

/* From NumPy's letter to LAPACK's. */
static lapilli_type element_type(PyObject *letter)
{
    switch (PyUnicode_ReadChar(letter, 0)) {
    case 'f':
        return LAPILLI_FLOAT;
    case 'd':
        return LAPILLI_DOUBLE;
    case 'F':
        return LAPILLI_COMPLEX_FLOAT;
    case 'D':
        return LAPILLI_COMPLEX_DOUBLE;
    default:
        return 0;
    }
}

/* Adds an operand. Axes are counted from the last, which is how NumPy lines shapes up. */
static bool read_view(batch *b, PyObject *view)
{
    b->unwanted[b->operands] = view == Py_None && b->operands > 0;
    if (b->unwanted[b->operands]) {
        b->run[b->operands++] = lapilli_none();
        return true;
    }
    if (!PyTuple_Check(view) || PyTuple_Size(view) < VIEW_FIELDS)
        return refuse("an operand is not a view");
    PyObject *shape = PyTuple_GetItem(view, SHAPE), *strides = PyTuple_GetItem(view, STRIDES);
    Py_ssize_t axes = PyTuple_Size(shape) - 2;
    if (axes < 0 || axes > MAX_AXES)
        return refuse("an operand has too few or too many dimensions");

    int operand = b->operands++;
    b->run[operand] = (lapilli_matrix){
        .data = PyLong_AsVoidPtr(PyTuple_GetItem(view, ADDRESS)),
        .type = element_type(PyTuple_GetItem(view, TYPE)),
        .flags = PyTuple_GetItem(view, CONJUGATED) == Py_True ? LAPILLI_CONJUGATED : 0,
        .rows = integer_at(shape, axes),
        .cols = integer_at(shape, axes + 1),
        .row_stride = integer_at(strides, axes),
        .col_stride = integer_at(strides, axes + 1),
        .batch = 1,
    };
    while (b->axes < axes)
        b->outer[b->axes++] = (axis){.length = 1};
    for (Py_ssize_t k = 0; k < axes; k++) {
        axis *shared = &b->outer[k];
        int64_t length = integer_at(shape, axes - 1 - k);
        if (length == 1)
            continue;
        if (shared->length != 1 && shared->length != length)
            return refuse("the operands' batch dimensions do not broadcast");
        shared->length = length;
        shared->stride[operand] = integer_at(strides, axes - 1 - k);
    }
    return !PyErr_Occurred();
}

static bool continues(const axis *inner, const axis *outer)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (outer->stride[i] != inner->length * inner->stride[i])
            return false;
    return true;
}

/* Joins the neighbours that every operand steps through evenly, and drops axes of length 1. */
static void merge_axes(batch *b)
{
    int kept = 0;
    for (int k = 0; k < b->axes; k++) {
        if (b->outer[k].length == 1)
            continue;
        if (kept && continues(&b->outer[kept - 1], &b->outer[k]))
            b->outer[kept - 1].length *= b->outer[k].length;
        else
            b->outer[kept++] = b->outer[k];
    }
    b->axes = kept;
}

/* Arrays of int32 are passed without a stride. So they must be dense along a run, or be the pivots
 * of factors that the whole run shares. */
static bool suits_plain_arrays(const batch *b, const axis *along)
{
    for (int i = 0; i < b->operands; i++) {
        bool is_plain = !b->run[i].type && !b->unwanted[i];
        bool is_dense = along->stride[i] == b->run[i].rows * b->run[i].cols;
        bool is_shared = i > 0 && along->stride[i] == 0 && along->stride[0] == 0;
        if (is_plain && !is_dense && !is_shared)
            return false;
    }
    return true;
}

/* The longest axis makes for the fewest calls. The last one suits any plain array. */
static int best_axis(const batch *b, bool takes_doubles)
{
    int longest = 0;
    for (int k = 1; k < b->axes && !takes_doubles; k++)
        if (b->outer[k].length > b->outer[longest].length && suits_plain_arrays(b, &b->outer[k]))
            longest = k;
    return longest;
}

static void run_along(batch *b, axis *chosen)
{
    for (int i = 0; i < b->operands; i++) {
        b->run[i].batch = chosen->length;
        b->run[i].batch_stride = chosen->stride[i];
    }
    *chosen = b->outer[--b->axes];
}

bool read_batch(batch *b, PyObject *const *views, Py_ssize_t count, bool takes_doubles)
{
    b->operands = b->axes = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!read_view(b, views[i]))
            return false;
    merge_axes(b);
    if (b->axes)
        run_along(b, &b->outer[best_axis(b, takes_doubles)]);
    return true;
}

int64_t run_count(const batch *b)
{
    int64_t count = b->run[0].batch > 0;
    for (int k = 0; k < b->axes; k++)
        count *= b->outer[k].length;
    return count;
}

void select_run(const batch *b, int64_t index, lapilli_matrix *operands)
{
    for (int i = 0; i < b->operands; i++) {
        int64_t offset = 0, rest = index;
        for (int k = 0; k < b->axes; k++) {
            offset += rest % b->outer[k].length * b->outer[k].stride[i];
            rest /= b->outer[k].length;
        }
        lapilli_matrix run = b->run[i];
        int64_t size = (int64_t)(run.type ? lapilli_type_size(run.type) : sizeof(int32_t));
        if (run.data) /* an empty array may have no address */
            run.data = (char *)run.data + offset * size;
        operands[i] = b->unwanted[i] ? lapilli_none() : run;
    }
}
