/* Kernel: a user's CUDA kernel, and the conversion of its arguments. */
#include "extension.h"

typedef struct {
    PyObject base;
    lapilli_kernel *handle; /* which lasts as long as the process */
} kernel;

static lapilli_kernel *handle(PyObject *self)
{
    return ((kernel *)self)->handle;
}

/* The texts of a tuple of strings, ended by NULL, in an array from PyMem_Calloc. */
static const char **texts_of(PyObject *tuple)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = PyMem_Calloc((size_t)count + 1, sizeof *texts);
    if (!texts)
        return (void *)PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, k), "s", texts + k)) {
            PyMem_Free(texts);
            return NULL;
        }
    return texts;
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *owner, *tuple;
    const char *source, *name;
    if (!PyArg_ParseTuple(arguments, "OssO!", &owner, &source, &name, &PyTuple_Type, &tuple))
        return NULL;
    lapilli_queue *queue = queue_of(owner);
    const char **options = queue ? texts_of(tuple) : NULL;
    if (!options)
        return NULL;

    lapilli_kernel *compiled;
    lapilli_status status;
    WITHOUT_GIL(status = lapilli_compile(queue, &compiled, source, name, options));
    PyMem_Free(options);
    if (status)
        return none_or_raise(status);
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self)
        ((kernel *)self)->handle = compiled;
    return self;
}

static PyObject *kernel_compilations(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return PyLong_FromLong(lapilli_kernel_compilations(handle(self)));
}

static PyObject *kernel_parameters(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    int count = 0;
    while (lapilli_kernel_parameter(handle(self), count))
        count++;
    PyObject *list = PyList_New(count);
    for (int k = 0; list && k < count; k++) {
        PyObject *type = PyUnicode_FromString(lapilli_kernel_parameter(handle(self), k));
        if (!type || PyList_SetItem(list, k, type))
            Py_CLEAR(list);
    }
    return list;
}

static lapilli_argument read_integer(PyObject *value, int index)
{
    int overflow;
    const long long x = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow)
        return lapilli_arg_integer(x);
    const unsigned long long large = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "argument %d is an integer of more than 64 bits", index);
    return lapilli_arg_unsigned(large);
}

/* It may raise. */
static lapilli_argument read_argument(PyObject *value, int index)
{
    if (PyLong_Check(value))
        return read_integer(value, index);
    if (PyFloat_Check(value))
        return lapilli_arg_real(PyFloat_AsDouble(value));
    if (PyBytes_Check(value))
        return lapilli_arg_struct(PyBytes_AsString(value), (size_t)PyBytes_Size(value));
    unsigned long long address = 0;
    int element = 0;
    Py_ssize_t size = 0;
    PyArg_ParseTuple(value, "Kin", &address, &element, &size);
    return lapilli_arg_array((void *)(uintptr_t)address, element, (size_t)size);
}

static PyObject *kernel_launch(PyObject *self, PyObject *arguments)
{
    PyObject *owner, *list;
    long long b[3], t[3];
    Py_ssize_t shared_bytes;
    if (!PyArg_ParseTuple(arguments, "O(LLLLLLn)O!", &owner, b, b + 1, b + 2, t, t + 1, t + 2,
                          &shared_bytes, &PyList_Type, &list))
        return NULL;
    if (shared_bytes < 0)
        return PyErr_Format(PyExc_ValueError, "shared_bytes is %zd, which is negative",
                            shared_bytes);
    const lapilli_grid grid = {.blocks = {b[0], b[1], b[2]},
                               .threads = {t[0], t[1], t[2]},
                               .shared_bytes = (size_t)shared_bytes};
    lapilli_queue *queue = queue_of(owner);
    if (!queue)
        return NULL;

    const int count = (int)PyList_Size(list);
    lapilli_argument *values = PyMem_Calloc((size_t)count + 1, sizeof *values);
    if (!values)
        return PyErr_NoMemory();
    for (int k = 0; k < count && !PyErr_Occurred(); k++)
        values[k] = read_argument(PyList_GetItem(list, k), k);
    lapilli_status status = LAPILLI_SUCCESS;
    if (!PyErr_Occurred())
        WITHOUT_GIL(status = lapilli_launch(queue, handle(self), grid, count, values));
    PyMem_Free(values);
    return PyErr_Occurred() ? NULL : none_or_raise(status);
}

int add_kernels(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"compilations", kernel_compilations, METH_NOARGS, NULL},
        {"parameters", kernel_parameters, METH_NOARGS, NULL},
        {"launch", kernel_launch, METH_VARARGS, NULL},
        {0},
    };
    return add_type(module, "lapilli._core.Kernel", sizeof(kernel), kernel_new, NULL, methods) ? 0
                                                                                               : -1;
}
