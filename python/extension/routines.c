/* The routines. From Python each is routine(queue, letters, *views): `letters` holds its
 * enumerators in order, such as "LN" for LAPILLI_LOWER and LAPILLI_NON_UNIT. */
#include "batch.h"

typedef lapilli_status adapter(lapilli_queue *q, const char *letter, const lapilli_matrix *m);

static lapilli_status copy(lapilli_queue *q, const char *Py_UNUSED(letter), const lapilli_matrix *m)
{
    return lapilli_copy(q, m[0], m[1]);
}

/* Zeroes what lies outside a triangle of a square matrix. */
static lapilli_status keep_triangle(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    lapilli_matrix lower = letter[0] == LAPILLI_LOWER ? m[0] : lapilli_transpose(m[0]);
    int64_t n = lower.rows - 1;
    if (n < 1)
        return LAPILLI_SUCCESS;
    return lapilli_laset(q, LAPILLI_UPPER, 0, 0, lapilli_block(lower, 0, 1, n, n));
}

static lapilli_status check_finite(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    return lapilli_check_finite(q, letter[0], m[0], m[1].data);
}

static lapilli_status void_failed(lapilli_queue *q, const char *Py_UNUSED(letter),
                                  const lapilli_matrix *m)
{
    return lapilli_void_failed(q, m[0].data, m[1]);
}

static lapilli_status trtrs(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    return lapilli_trtrs(q, letter[0], letter[1], m[0], m[1], m[2].data);
}

static lapilli_status potrf(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    return lapilli_potrf(q, letter[0], m[0], m[1].data);
}

static lapilli_status potrs(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    return lapilli_potrs(q, letter[0], m[0], m[1]);
}

static lapilli_status posv(lapilli_queue *q, const char *letter, const lapilli_matrix *m)
{
    return lapilli_posv(q, letter[0], m[0], m[1], m[2].data);
}

typedef struct {
    const char *name;
    adapter *call;
    int letters, views;
    PyMethodDef definition;
} routine;

static routine routines[] = {
    {"copy", copy, .letters = 0, .views = 2},
    {"keep_triangle", keep_triangle, .letters = 1, .views = 1},
    {"check_finite", check_finite, .letters = 1, .views = 2},
    {"void_failed", void_failed, .letters = 0, .views = 2},
    {"trtrs", trtrs, .letters = 2, .views = 3},
    {"potrf", potrf, .letters = 1, .views = 2},
    {"potrs", potrs, .letters = 1, .views = 2},
    {"posv", posv, .letters = 1, .views = 3},
};

static lapilli_status call_on_runs(const routine *r, lapilli_queue *queue, const char *letters,
                                   const batch *b)
{
    lapilli_status status = LAPILLI_SUCCESS;
    for (int64_t run = 0, runs = run_count(b); run < runs && !status; run++) {
        lapilli_matrix operands[MAX_OPERANDS];
        select_run(b, run, operands);
        status = r->call(queue, letters, operands);
    }
    return status;
}

/* Every routine's Python function. It is bound to the routine's index in the table. */
static PyObject *invoke(PyObject *index, PyObject *const *arguments, Py_ssize_t count)
{
    const routine *r = &routines[PyLong_AsSize_t(index)];
    if (count != 2 + r->views)
        return PyErr_Format(PyExc_TypeError, "%s takes %d views", r->name, r->views);
    lapilli_queue *queue = queue_of(arguments[0]);
    Py_ssize_t length;
    const char *letters = queue ? PyUnicode_AsUTF8AndSize(arguments[1], &length) : NULL;
    batch b;
    if (!letters || !read_batch(&b, arguments + 2, r->views))
        return NULL;
    if (length != r->letters)
        return PyErr_Format(PyExc_TypeError, "%s takes %d letters", r->name, r->letters);

    lapilli_status status;
    WITHOUT_GIL(status = call_on_runs(r, queue, letters, &b));
    return none_or_raise(status);
}

int add_routines(PyObject *module)
{
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        routine *r = &routines[i];
        r->definition =
            (PyMethodDef){r->name, (PyCFunction)(void (*)(void))invoke, METH_FASTCALL, NULL};
        PyObject *index = PyLong_FromSize_t(i);
        PyObject *function = index ? PyCFunction_NewEx(&r->definition, index, NULL) : NULL;
        int failed = PyModule_AddObjectRef(module, r->name, function);
        Py_XDECREF(function);
        Py_XDECREF(index);
        if (failed)
            return -1;
    }
    return 0;
}
