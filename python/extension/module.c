/* The module itself, its exceptions, and the questions that need no queue. */
#include "extension.h"

static PyObject *device_error;

PyObject *none_or_raise(lapilli_status status)
{
    const char *cause = lapilli_last_error();
    switch (status) {
    case LAPILLI_SUCCESS:
        Py_RETURN_NONE;
    case LAPILLI_INVALID_ARGUMENT:
        return PyErr_Format(PyExc_ValueError, "%s", cause);
    case LAPILLI_OUT_OF_MEMORY:
        return PyErr_Format(PyExc_MemoryError, "%s", cause);
    case LAPILLI_CAPTURING:
        return PyErr_Format(device_error, "%s (from Python, pass GPU arrays and wait=False)",
                            cause);
    default:
        return PyErr_Format(device_error, "%s", cause);
    }
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyUnicode_FromString(lapilli_version());
}

static PyObject *gpu_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    int count;
    lapilli_status status;
    WITHOUT_GIL(status = lapilli_gpu_count(&count));
    return status ? none_or_raise(status) : PyLong_FromLong(count);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *device;
    if (!PyArg_ParseTuple(arguments, "s", &device))
        return NULL;
    char text[512];
    lapilli_status status;
    WITHOUT_GIL(status = lapilli_device_describe(device, text, sizeof text));
    return status ? none_or_raise(status) : PyUnicode_FromString(text);
}

static int import_device_error(void)
{
    PyObject *errors = PyImport_ImportModule("lapilli._errors");
    if (!errors)
        return -1;
    device_error = PyObject_GetAttrString(errors, "DeviceError");
    Py_DECREF(errors);
    return device_error ? 0 : -1;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef functions[] = {
        {"version", version, METH_NOARGS, NULL},
        {"gpu_count", gpu_count, METH_NOARGS, NULL},
        {"describe", describe, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "lapilli._core",
        .m_size = -1,
        .m_methods = functions,
    };
    PyObject *module = PyModule_Create(&definition);
    if (module && (import_device_error() || add_handles(module) || add_routines(module) ||
                   add_dlpack(module)))
        Py_CLEAR(module);
    return module;
}
