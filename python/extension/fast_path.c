/* The usual call, made whole in C: arrays of one kind, type and batch, new results, and no failure.
 * For anything else it gives None, having changed nothing, and _linalg/call.py then takes the call
 * and finds the words for what is wrong. See _linalg/fast_path.py. */
#include "options.h"
#include "progress.h"

#include <string.h>

enum { MOST_AXES = 8 };

/* A failure costs a second call, so large members, which would gain little, stay away. So do arrays
 * on the host for which there may be no room. */
enum { MOST_ENTRIES = 1 << 24, MOST_ON_HOST = 1 << 21 };

/* A poor condition is a failure too, but only up to so many entries. Beyond, fetching `rcond` costs
 * less than that risk, which is far greater in single precision. */
enum { MOST_TO_REPEAT_IN_SINGLE = 1 << 14, MOST_TO_REPEAT = 1 << 20 };

/* The fields of _arrays.kind.Kind, and of what its `read` gives. */
enum kind_field { READ, EMPTY, EMPTY_LIKE, ADDRESS_OF, STRIDES_IN_BYTES, IS_ON_HOST };
enum array_field { ADDRESS, LETTER, SHAPE, STRIDES };

typedef struct fast_call {
    const description *d;
    PyObject *kind, *host_kind;
    PyObject *like; /* the array of `model`, beside which the results are made */
    bool wants_rcond;
    argument values[MOST_PARAMETERS];
    dimensions shapes[MOST_PARAMETERS];
    lapilli_matrix model; /* B, or else A, whose storage order the results take */
    bool is_vector;       /* whether that is one, and so are the solutions */
    Py_ssize_t axes;
    int64_t batch[MOST_AXES];
} fast_call;

static PyObject *of_kind(const fast_call *c, enum kind_field field)
{
    return PyTuple_GetItem(c->kind, field);
}

static int64_t integer_at(PyObject *tuple, Py_ssize_t index)
{
    return PyLong_AsLongLong(PyTuple_GetItem(tuple, index));
}

/* ---- Inputs --------------------------------------------------------------------------------- */

/* Joins the leading axes, if they are those of the other inputs and step evenly. */
static bool join_batch(fast_call *c, Py_ssize_t axes, const int64_t *lengths, const int64_t *steps,
                       lapilli_matrix *view)
{
    if (c->axes < 0) {
        c->axes = axes;
        memcpy(c->batch, lengths, (size_t)axes * sizeof *lengths);
    }
    if (axes != c->axes || memcmp(c->batch, lengths, (size_t)axes * sizeof *lengths) != 0)
        return false;
    for (Py_ssize_t k = axes - 1; k >= 0; k--) {
        if (view->batch == 1)
            view->batch_stride = steps[k];
        else if (lengths[k] > 1 && steps[k] != view->batch * view->batch_stride)
            return false;
        view->batch *= lengths[k];
    }
    return view->batch == 1 || view->batch_stride != 0;
}

static bool view_of(fast_call *c, const parameter *p, PyObject *given, PyObject *array,
                    lapilli_matrix *view)
{
    PyObject *shape = PyTuple_GetItem(array, SHAPE), *strides = PyTuple_GetItem(array, STRIDES);
    *view = (lapilli_matrix){
        .data = PyLong_AsVoidPtr(PyTuple_GetItem(array, ADDRESS)),
        .type = type_of_letter(PyUnicode_ReadChar(PyTuple_GetItem(array, LETTER), 0)),
        .batch = 1};
    const Py_ssize_t rank = PyTuple_Size(shape);
    const bool are_pivots = p->kind == KIND_INTEGERS;
    const bool is_column = are_pivots || (rank == 1 && strcmp(p->cols, "nrhs") == 0);
    const Py_ssize_t axes = rank - (is_column ? 1 : 2);
    if (axes < 0 || axes > MOST_AXES || are_pivots != !view->type)
        return false;

    const int64_t size = are_pivots ? sizeof(int32_t) : lapilli_type_size(view->type);
    const int64_t unit = of_kind(c, STRIDES_IN_BYTES) == Py_True ? size : 1;
    int64_t lengths[MOST_AXES + 2], steps[MOST_AXES + 2];
    for (Py_ssize_t k = 0; k < rank; k++) {
        const int64_t stride = integer_at(strides, k);
        lengths[k] = integer_at(shape, k);
        steps[k] = stride / unit;
        if (lengths[k] <= 0 || stride % unit)
            return false;
    }
    view->rows = lengths[axes];
    view->row_stride = steps[axes];
    view->cols = is_column ? 1 : lengths[axes + 1];
    view->col_stride = is_column ? view->rows : steps[axes + 1];
    if (!join_batch(c, axes, lengths, steps, view))
        return false;
    if (are_pivots)
        return view->row_stride == 1 && (view->batch == 1 || view->batch_stride == view->rows);
    if (!c->model.type || strcmp(p->cols, "nrhs") == 0) {
        c->like = given;
        c->model = *view;
        c->is_vector = is_column;
    }
    return true;
}

static bool read_input(fast_call *c, int i, PyObject *given, uint32_t flags)
{
    const parameter *p = &c->d->parameters[i];
    PyObject *array = PyObject_CallFunctionObjArgs(of_kind(c, READ), given, NULL);
    lapilli_matrix view;
    const bool is_taken = array && array != Py_None && view_of(c, p, given, array, &view);
    Py_XDECREF(array);
    if (!is_taken)
        return false;
    const bool is_single = view.type == LAPILLI_FLOAT || view.type == LAPILLI_COMPLEX_FLOAT;
    const double most = is_single ? MOST_TO_REPEAT_IN_SINGLE : MOST_TO_REPEAT;
    if (flags & LAPILLI_WELL_CONDITIONED && (double)view.rows * (double)view.cols > most) {
        flags &= ~(uint32_t)LAPILLI_WELL_CONDITIONED;
        c->wants_rcond = true;
    }
    view.flags = flags;
    c->shapes[i] = (dimensions){view.rows, view.cols};
    c->values[i] =
        p->kind == KIND_MATRIX ? (argument){.matrix = view} : (argument){.integers = view.data};
    return true;
}

/* Results start as unwanted. The library itself compares the inputs' types. */
static bool read_arguments(fast_call *c, PyObject *options, PyObject *inputs, PyObject *flags)
{
    Py_ssize_t option = 0, input = 0;
    for (int i = 0; i < c->d->count; i++) {
        const parameter *p = &c->d->parameters[i];
        c->shapes[i] = (dimensions){NONE, NONE};
        if (!is_operand(p)) {
            PyObject *given = PyTuple_GetItem(options, option++);
            if (!given || !read_option(c->d, p, given, &c->values[i]))
                return false;
        } else if (p->intent & OUT) {
            c->values[i] = p->kind == KIND_MATRIX ? usual_argument(p) : (argument){.reals = NULL};
        } else {
            PyObject *given = PyTuple_GetItem(inputs, input);
            const int64_t bits = input < PyTuple_Size(flags) ? integer_at(flags, input) : 0;
            input++;
            if (!given || !read_input(c, i, given, (uint32_t)bits))
                return false;
        }
    }
    return true;
}

/* Replaces the inputs' shapes by all operands', if they fit together and are not too large. */
static bool find_shapes(fast_call *c, factor_form form)
{
    dimensions expected[MOST_PARAMETERS];
    problem_size size = size_from_inputs(c->d, c->shapes);
    size.form = form;
    c->d->shapes(c->values, size, expected);
    for (int i = 0; i < c->d->count; i++) {
        const dimensions given = c->shapes[i];
        if (given.rows != NONE &&
            (given.rows != expected[i].rows || given.cols != expected[i].cols))
            return false;
        c->shapes[i] = expected[i];
        const double entries = (double)expected[i].rows * (double)expected[i].cols;
        if (entries > MOST_ENTRIES ||
            (of_kind(c, IS_ON_HOST) == Py_True && entries * (double)c->model.batch > MOST_ON_HOST))
            return false;
    }
    return true;
}

/* ---- Results -------------------------------------------------------------------------------- */

static PyObject *shape_of_result(const fast_call *c, dimensions shape, int rank)
{
    PyObject *tuple = PyTuple_New(c->axes + rank);
    for (Py_ssize_t k = 0; tuple && k < c->axes + rank; k++) {
        const int64_t length = k < c->axes ? c->batch[k] : k == c->axes ? shape.rows : shape.cols;
        PyObject *item = PyLong_FromLongLong(length);
        if (!item || PyTuple_SetItem(tuple, k, item))
            Py_CLEAR(tuple);
    }
    return tuple;
}

static lapilli_type type_of_result(const fast_call *c, const parameter *p, bool in_double)
{
    const lapilli_type type = type_by_rule(p->type, c->model.type);
    return !in_double                      ? type
           : type == LAPILLI_FLOAT         ? LAPILLI_DOUBLE
           : type == LAPILLI_COMPLEX_FLOAT ? LAPILLI_COMPLEX_DOUBLE
                                           : type;
}

/* Whether a new array like the model's would have this view. */
static bool is_like_model(const fast_call *c, lapilli_matrix a, int rank)
{
    const lapilli_matrix m = c->model;
    return rank == (c->is_vector ? 1 : 2) && a.type == m.type && a.rows == m.rows &&
           a.cols == m.cols && (a.rows == 1 || a.row_stride == m.row_stride) &&
           (a.cols == 1 || a.col_stride == m.col_stride) &&
           (a.batch == 1 || a.batch_stride == m.batch_stride);
}

/* Returns a new array, which becomes parameter i. A number for each member goes to the host. */
static PyObject *make_result(fast_call *c, int i, bool in_double)
{
    const parameter *p = &c->d->parameters[i];
    if (p->kind == KIND_REALS && !c->wants_rcond)
        return Py_NewRef(Py_None);
    const dimensions shape = c->shapes[i];
    const int rank = rank_of(p) - (c->is_vector && strcmp(p->cols, "nrhs") == 0);
    const int64_t down = llabs(c->model.row_stride), across = llabs(c->model.col_stride);
    const bool by_columns = rank == 2 && 0 < down && down < across;
    const bool is_matrix = p->kind == KIND_MATRIX;
    const lapilli_type type = type_of_result(c, p, in_double);
    lapilli_matrix view =
        lapilli_batch(by_columns || rank < 2
                          ? lapilli_column_major(NULL, type, shape.rows, shape.cols, shape.rows)
                          : lapilli_row_major(NULL, type, shape.rows, shape.cols, shape.cols),
                      c->model.batch, shape.rows * shape.cols);

    const int letter = is_matrix ? letter_of_type(type) : p->kind == KIND_REALS ? 'd' : 'i';
    PyObject *kind = !is_matrix && rank == 0 ? c->host_kind : c->kind;
    PyObject *array = is_matrix && is_like_model(c, view, rank)
                          ? PyObject_CallFunctionObjArgs(of_kind(c, EMPTY_LIKE), c->like, NULL)
                          : PyObject_CallFunction(PyTuple_GetItem(kind, EMPTY), "ONCO", c->like,
                                                  shape_of_result(c, shape, rank), letter,
                                                  by_columns ? Py_True : Py_False);
    PyObject *address =
        array ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(kind, ADDRESS_OF), array, NULL) : NULL;
    if (!address) {
        Py_XDECREF(array);
        return NULL;
    }
    view.data = PyLong_AsVoidPtr(address);
    Py_DECREF(address);
    c->values[i] = is_matrix               ? (argument){.matrix = view}
                   : p->kind == KIND_REALS ? (argument){.reals = view.data}
                                           : (argument){.integers = view.data};
    return array;
}

static int result_named(const description *d, PyObject *name)
{
    for (int i = 0; i < d->count; i++)
        if (d->parameters[i].intent & OUT &&
            PyUnicode_CompareWithASCIIString(name, d->parameters[i].name) == 0)
            return i;
    PyErr_Format(PyExc_ValueError, "%s has no result named %R", d->name, name);
    return -1;
}

static PyObject *make_results(fast_call *c, PyObject *names, bool in_double)
{
    PyObject *results = PyTuple_New(PyTuple_Size(names));
    for (Py_ssize_t k = 0; results && k < PyTuple_Size(names); k++) {
        const int i = result_named(c->d, PyTuple_GetItem(names, k));
        PyObject *array = i < 0 ? NULL : make_result(c, i, in_double);
        if (!array || PyTuple_SetItem(results, k, array))
            Py_CLEAR(results);
    }
    return results;
}

/* ---- The call ------------------------------------------------------------------------------- */

static lapilli_status call_library(const fast_call *c, PyObject *queue_object, bool waits)
{
    lapilli_queue *queue = queue_of(queue_object);
    watch w;
    (void)lapilli_queue_set_memory_limit(queue, 0);
    (void)lapilli_queue_set_waiting(queue, waits);
    begin_watch(&w, queue, listener_of(queue_object));
    const lapilli_status status = c->d->call(queue, c->values);
    end_watch(&w);
    (void)lapilli_queue_set_waiting(queue, false);
    return status;
}

static PyObject *none_unless_raised(void)
{
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *try_fast(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fast_call c = {.axes = -1};
    const char *name, *form_name;
    PyObject *queue, *options, *inputs, *flags, *names;
    int waits, in_double;
    factor_form form;
    if (!PyArg_ParseTuple(arguments, "OO!O!psO!O!O!O!sp", &queue, &PyTuple_Type, &c.kind,
                          &PyTuple_Type, &c.host_kind, &waits, &name, &PyTuple_Type, &options,
                          &PyTuple_Type, &inputs, &PyTuple_Type, &flags, &PyTuple_Type, &names,
                          &form_name, &in_double) ||
        !queue_of(queue) || !(c.d = description_named(name)) || !read_form(form_name, &form))
        return NULL;
    if (!read_arguments(&c, options, inputs, flags) || !find_shapes(&c, form))
        return none_unless_raised();

    if (!waits) /* or a failure would be kept for the queue's next sync */
        c.values[c.d->count - 1].integers = LAPILLI_IGNORE_INFO;
    PyObject *results = make_results(&c, names, in_double);
    if (results && (call_library(&c, queue, waits) || PyErr_Occurred())) {
        Py_DECREF(results);
        results = none_unless_raised();
    }
    return results;
}

/* The head of NumPy's PyArrayInterface. Asking an array for its address in Python takes longer than
 * a small factorization. */
typedef struct array_interface {
    int two, dimensions;
    char kind;
    int item_size, flags;
    Py_ssize_t *shape, *strides;
    void *data;
} array_interface;

static PyObject *address_of(PyObject *Py_UNUSED(module), PyObject *array)
{
    static PyObject *attribute;
    if (!attribute && !(attribute = PyUnicode_InternFromString("__array_struct__")))
        return NULL;
    PyObject *capsule = PyObject_GetAttr(array, attribute);
    const array_interface *interface = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    PyObject *address = interface ? PyLong_FromVoidPtr(interface->data) : NULL;
    Py_XDECREF(capsule);
    return address;
}

int add_fast_path(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"try_fast", try_fast, METH_VARARGS, NULL},
        {"address_of", address_of, METH_O, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
