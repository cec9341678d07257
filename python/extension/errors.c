/* Statuses as exceptions. Both modules have this file. */
#include "extension.h"

static PyObject *raise_own(const char *name, const char *cure)
{
    PyObject *errors = PyImport_ImportModule("lapilli._errors");
    PyObject *type = errors ? PyObject_GetAttrString(errors, name) : NULL;
    if (type)
        PyErr_Format(type, "%s%s", lapilli_last_error(), cure);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    return NULL;
}

PyObject *none_or_raise(lapilli_status status)
{
    switch (status) {
    case LAPILLI_SUCCESS:
        Py_RETURN_NONE;
    case LAPILLI_INVALID_ARGUMENT:
        return PyErr_Format(PyExc_ValueError, "%s", lapilli_last_error());
    case LAPILLI_OUT_OF_MEMORY:
        return PyErr_Format(PyExc_MemoryError, "%s", lapilli_last_error());
    case LAPILLI_COMPILE_ERROR:
        return raise_own("CompileError", "");
    case LAPILLI_CAPTURING:
        return raise_own("DeviceError", " (from Python, pass GPU arrays and wait=False)");
    default:
        return raise_own("DeviceError", "");
    }
}
