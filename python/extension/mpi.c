/* lapilli._mpi: lapilli_mpi.h, for Python's stable ABI. _mpi.pyi gives the signatures. */
#include "extension.h"

#include <lapilli_mpi.h>
#include <string.h>

/* ---- Arguments ------------------------------------------------------------------------------ */

static int read_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static int read_matrix(PyObject *fields, void *result)
{
    lapilli_mpi_matrix *a = result;
    lapilli_matrix *part = &a->local;
    int type, conjugated;
    *a = (lapilli_mpi_matrix){.local.batch = 1};
    if (!PyArg_ParseTuple(fields, "O&C(LL)(LL)p(LLii)(LLii)", read_address, &part->data, &type,
                          &part->rows, &part->cols, &part->row_stride, &part->col_stride,
                          &conjugated, &a->rows.size, &a->rows.block, &a->rows.ranks,
                          &a->rows.first, &a->cols.size, &a->cols.block, &a->cols.ranks,
                          &a->cols.first))
        return 0;
    part->type = (lapilli_type)type;
    part->flags = conjugated ? LAPILLI_CONJUGATED : 0;
    return 1;
}

static int read_scalar(PyObject *number, void *result)
{
    const double parts[] = {PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)};
    memcpy(result, parts, sizeof parts);
    return !PyErr_Occurred();
}

/* ---- Grids ---------------------------------------------------------------------------------- */

/* mpi4py's own library may be another than ours, whose handles then mean nothing. */
static MPI_Comm communicator(MPI_Fint handle)
{
    int initialized, finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
}

static PyObject *create_grid(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int handle, rows, cols, order, cuda_aware;
    const char *device;
    long long width;
    unsigned long long limit;
    if (!PyArg_ParseTuple(arguments, "iiiCzpLK", &handle, &rows, &cols, &order, &device,
                          &cuda_aware, &width, &limit))
        return NULL;
    lapilli_mpi_grid *grid;
    lapilli_status status;
    WITHOUT_GIL(status = lapilli_mpi_grid_create(&grid, communicator(handle), rows, cols,
                                                 (lapilli_mpi_order)order, device));
    if (status)
        return none_or_raise(status);
    lapilli_queue *queue = lapilli_mpi_grid_queue(grid);
    lapilli_mpi_grid_set_cuda_aware(grid, cuda_aware);
    lapilli_mpi_grid_set_panel_width(grid, width); /* Python has refused a negative one */
    lapilli_queue_set_memory_limit(queue, limit);
    const lapilli_mpi_place me = lapilli_mpi_grid_place(grid);
    return Py_BuildValue("N(ii)(ii)s", PyLong_FromVoidPtr(grid), me.rows, me.cols, me.row, me.col,
                         lapilli_queue_device(queue));
}

static PyObject *destroy_grid(PyObject *Py_UNUSED(module), PyObject *address)
{
    lapilli_mpi_grid *grid;
    if (!read_address(address, &grid))
        return NULL;
    lapilli_status status;
    WITHOUT_GIL(status = lapilli_mpi_grid_destroy(grid));
    return none_or_raise(status);
}

/* ---- Routines ------------------------------------------------------------------------------- */

typedef struct request {
    const char *name, *letters;
    lapilli_mpi_grid *grid;
    int32_t *pivots, info;
    lapilli_scalar alpha, beta;
    lapilli_mpi_matrix a, b, c;
} request;

static lapilli_status dispatch(request *r)
{
    const int letter = (unsigned char)r->letters[0];
    if (strcmp(r->name, "gemm") == 0 && letter)
        return lapilli_mpi_gemm(r->grid, r->alpha, letter, r->a, r->letters[1], r->b, r->beta,
                                r->c);
    if (strcmp(r->name, "potrf") == 0)
        return lapilli_mpi_potrf(r->grid, letter, r->a, &r->info);
    if (strcmp(r->name, "potrs") == 0)
        return lapilli_mpi_potrs(r->grid, letter, r->a, r->b);
    if (strcmp(r->name, "posv") == 0)
        return lapilli_mpi_posv(r->grid, letter, r->a, r->b, &r->info);
    if (strcmp(r->name, "getrf") == 0)
        return lapilli_mpi_getrf(r->grid, r->a, r->pivots, &r->info);
    if (strcmp(r->name, "getrs") == 0)
        return lapilli_mpi_getrs(r->grid, letter, r->a, r->pivots, r->b);
    if (strcmp(r->name, "gesv") == 0)
        return lapilli_mpi_gesv(r->grid, r->a, r->pivots, r->b, &r->info);
    return lapilli_fail(LAPILLI_INVALID_ARGUMENT, "there is no such routine");
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    request r = {0};
    if (!PyArg_ParseTuple(arguments, "sO&sO&O&O&O&|O&O&", &r.name, read_address, &r.grid,
                          &r.letters, read_address, &r.pivots, read_scalar, &r.alpha, read_scalar,
                          &r.beta, read_matrix, &r.a, read_matrix, &r.b, read_matrix, &r.c))
        return NULL;
    lapilli_status status;
    WITHOUT_GIL(status = dispatch(&r));
    return status ? none_or_raise(status) : PyLong_FromLong(r.info);
}

PyMODINIT_FUNC PyInit__mpi(void)
{
    static PyMethodDef functions[] = {
        {"create_grid", create_grid, METH_VARARGS, NULL},
        {"destroy_grid", destroy_grid, METH_O, NULL},
        {"run", run, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "lapilli._mpi",
        .m_size = -1,
        .m_methods = functions,
    };
    return PyModule_Create(&definition);
}
