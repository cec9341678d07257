/* Hands whole problems to OpenBLAS. */
#include "device/cpu/entries.h"
#include "device/cpu/members.h"
#include "linalg/elementwise/cpu/elementwise.h"
#include "linalg/qr/cpu/householder.h"
#include "linalg/qr/cpu/ungqr.h"
#include "linalg/qr/operations.h"

/* A and tau as LAPACK takes them. Its own workspace follows tau. */
typedef struct lapack_operands {
    matrix a, tau;
    void *work;
} lapack_operands;

static lapack_operands lay_out(matrix a, int64_t reflectors, void *work)
{
    const matrix tau =
        lapilli_column_major((char *)work + copy_bytes(a), a.type, reflectors, 1, reflectors);
    return (lapack_operands){by_columns(a, work), tau, address(tau, a.cols, 0)};
}

static void geqrf_member(const operation *x, int64_t k, void *work)
{
    const matrix a = member(x->a, k);
    const lapack_operands o = lay_out(a, a.cols, work);
    cpu_geqrf_one(o.a, o.tau, o.work);
    put_back(o.a, a);
    cpu_copy_one(o.tau, member(x->b, k));
}

static void ungqr_member(const operation *x, int64_t k, void *work)
{
    const matrix a = member(x->a, k);
    const lapack_operands o = lay_out(a, x->b.rows, work);
    cpu_copy_one(member(x->b, k), o.tau);
    cpu_ungqr_one(o.a, o.tau, o.work);
    put_back(o.a, a);
}

static lapilli_status cpu_geqrf(device_stream *stream, matrix a, matrix tau, const int32_t *veto,
                                panel_work work)
{
    const operation x = {a, tau, .veto = veto, .work = work.data, workspace_bytes(a)};
    return for_each_member(stream, geqrf_member, &x);
}

lapilli_status cpu_ungqr(device_stream *stream, matrix a, matrix tau, const int32_t *veto,
                         panel_work work)
{
    const operation x = {a, tau, .veto = veto, .work = work.data, workspace_bytes(a)};
    return for_each_member(stream, ungqr_member, &x);
}

ALWAYS_INLINE void multiply_each_row(matrix tau, matrix w)
{
    for (int64_t j = 0; j < w.cols; j++)
        for (int64_t i = 0; i < w.rows; i++)
            store(w, i, j, product(w.type, load(tau, i, 0), load(w, i, j)));
}

static void multiply_member(const operation *x, int64_t k, void *work)
{
    matrix w = member(x->a, k);
    WITH_CONSTANT_TYPE(w, multiply_each_row(member(x->b, k), w));
}

static lapilli_status cpu_multiply_rows(device_stream *stream, matrix tau, matrix w)
{
    return for_each_member(stream, multiply_member, &(operation){.a = w, .b = tau});
}

const qr_operations cpu_qr_operations = {
    .geqrf = cpu_geqrf,
    .multiply_rows = cpu_multiply_rows,
};
