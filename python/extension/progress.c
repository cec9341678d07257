#include "progress.h"

#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The listener answers with the seconds for which it wants no further report. */
static void tell_python(watch *w, const char *routine, double fraction)
{
    PyObject *pause =
        PyErr_CheckSignals() ? NULL : PyObject_CallFunction(w->listener, "sd", routine, fraction);
    if (pause)
        w->next_report = now() + PyFloat_AsDouble(pause);
    Py_XDECREF(pause);
    w->raised = PyErr_Occurred() != NULL;
}

static int hear_progress(void *context, const char *routine, double fraction)
{
    watch *w = context;
    if (!w->raised && now() >= w->next_report) {
        PyEval_RestoreThread(w->thread);
        tell_python(w, routine, fraction);
        w->thread = PyEval_SaveThread();
    }
    return w->raised;
}

void begin_watch(watch *w, lapilli_queue *queue, PyObject *listener)
{
    *w = (watch){.queue = queue, .listener = listener, .thread = PyEval_SaveThread()};
    if (listener)
        (void)lapilli_queue_set_progress(queue, hear_progress, w);
}

void end_watch(watch *w)
{
    (void)lapilli_queue_set_progress(w->queue, NULL, NULL);
    PyEval_RestoreThread(w->thread);
}
