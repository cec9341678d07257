/* The part of MAGMA's interface that is the same for all element types. */
#ifndef MAGMA_AUXILIARY_H
#define MAGMA_AUXILIARY_H

#include "magma_types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* MAGMA exports some functions under a name that ends in _internal, with the place of the call as
 * three more arguments. So do we, for the sake of bindings, but never read those. */
#define MAGMA_PLACE const char *, const char *, int
#define MAGMA_HERE __func__, __FILE__, __LINE__

/* ---- The library ---------------------------------------------------------------------------- */

/* They only count, and do not touch CUDA, so a process may fork after magma_init. */
magma_int_t magma_init(void);
magma_int_t magma_finalize(void);

void magma_version(magma_int_t *major, magma_int_t *minor, magma_int_t *micro);
void magma_print_environment(void);
const char *magma_strerror(magma_int_t error);

/* Seconds on a clock that never goes back. The second waits for the queue first. */
real_Double_t magma_wtime(void);
real_Double_t magma_sync_wtime(magma_queue_t queue);

static inline magma_int_t magma_ceildiv(magma_int_t count, magma_int_t step)
{
    return count / step + (count % step > 0);
}

static inline magma_int_t magma_roundup(magma_int_t count, magma_int_t step)
{
    return step * magma_ceildiv(count, step);
}

/* ---- Options and LAPACK's letters ----------------------------------------------------------- */

/* For each kind, as for uplo: magma_uplo_const('L') is MagmaLower, of which lapack_uplo_const gives
 * "Lower" and lapacke_uplo_const 'L'. An unknown letter gives a value that routines refuse. */
#define MAGMA_CONVERTERS(kind)                                                                     \
    magma_##kind##_t magma_##kind##_const(char letter);                                            \
    const char *lapack_##kind##_const(magma_##kind##_t option);                                    \
    static inline char lapacke_##kind##_const(magma_##kind##_t option)                             \
    {                                                                                              \
        return lapack_##kind##_const(option)[0];                                                   \
    }

MAGMA_CONVERTERS(bool)
MAGMA_CONVERTERS(order)
MAGMA_CONVERTERS(trans)
MAGMA_CONVERTERS(uplo)
MAGMA_CONVERTERS(diag)
MAGMA_CONVERTERS(side)
MAGMA_CONVERTERS(norm)
MAGMA_CONVERTERS(dist)
MAGMA_CONVERTERS(sym)
MAGMA_CONVERTERS(pack)
MAGMA_CONVERTERS(vec)
MAGMA_CONVERTERS(range)
MAGMA_CONVERTERS(vect)
MAGMA_CONVERTERS(direct)
MAGMA_CONVERTERS(storev)
#undef MAGMA_CONVERTERS

const char *lapack_const_str(int option);

/* ---- Devices -------------------------------------------------------------------------------- */

/* $MAGMA_NUM_GPUS, or else 1: how many GPUs share a routine on host matrices. */
magma_int_t magma_num_gpus(void);

/* Lists up to `size` devices. */
void magma_getdevices(magma_device_t *devices, magma_int_t size, magma_int_t *count);

/* The thread's current device, which is the one that cudaSetDevice sets. */
void magma_getdevice(magma_device_t *device);
void magma_setdevice(magma_device_t device);

/* The bytes that a routine may take on the queue's device. */
size_t magma_mem_size(magma_queue_t queue);

/* ---- Queues and events ---------------------------------------------------------------------- */

/* What cudaStream_t, cublasHandle_t and cusparseHandle_t point to. */
struct CUstream_st;
struct cublasContext;
struct cusparseContext;

/* Both make `device` current, and on failure set *queue to NULL. The handles are not used. */
void magma_queue_create_internal(magma_device_t device, magma_queue_t *queue, MAGMA_PLACE);
void magma_queue_create_from_cuda_internal(magma_device_t device, struct CUstream_st *stream,
                                           struct cublasContext *cublas,
                                           struct cusparseContext *cusparse, magma_queue_t *queue,
                                           MAGMA_PLACE);
void magma_queue_destroy_internal(magma_queue_t queue, MAGMA_PLACE);
void magma_queue_sync_internal(magma_queue_t queue, MAGMA_PLACE);

#define magma_queue_create(...) magma_queue_create_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_queue_create_from_cuda(...)                                                          \
    magma_queue_create_from_cuda_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_queue_destroy(queue) magma_queue_destroy_internal(queue, MAGMA_HERE)
#define magma_queue_sync(queue) magma_queue_sync_internal(queue, MAGMA_HERE)

magma_int_t magma_queue_get_device(magma_queue_t queue);
struct CUstream_st *magma_queue_get_cuda_stream(magma_queue_t queue);

/* An event serves the queues of any device. */
void magma_event_create(magma_event_t *event);
void magma_event_create_untimed(magma_event_t *event);
void magma_event_destroy(magma_event_t event);
void magma_event_record(magma_event_t event, magma_queue_t queue);
void magma_event_sync(magma_event_t event);
void magma_queue_wait_event(magma_queue_t queue, magma_event_t event);

/* ---- Memory --------------------------------------------------------------------------------- */

magma_int_t magma_malloc(magma_ptr *data, size_t bytes);
magma_int_t magma_malloc_cpu(void **data, size_t bytes);
magma_int_t magma_malloc_pinned(void **data, size_t bytes);

magma_int_t magma_free_internal(magma_ptr data, MAGMA_PLACE);
magma_int_t magma_free_cpu(void *data);
magma_int_t magma_free_pinned_internal(void *data, MAGMA_PLACE);

#define magma_free(data) magma_free_internal(data, MAGMA_HERE)
#define magma_free_pinned(data) magma_free_pinned_internal(data, MAGMA_HERE)

/* 1 for device or managed memory, and otherwise 0. */
magma_int_t magma_is_devptr(const void *data);

/* ---- Copies --------------------------------------------------------------------------------- */

/* `set` goes to a device, `get` comes from one, and `copy` stays on devices. The bytes of a column,
 * and those between columns, are multiples of 4. */
/* clang-format off */
#define MAGMA_EACH_COPY(X, ...)                                                                    \
    X(set, , __VA_ARGS__) X(get, , __VA_ARGS__) X(copy, , __VA_ARGS__)                             \
    X(set, _async, __VA_ARGS__) X(get, _async, __VA_ARGS__) X(copy, _async, __VA_ARGS__)
/* clang-format on */

#define MAGMA_COPIES(way, timing, ...)                                                             \
    void magma_##way##matrix##timing##_internal(                                                   \
        magma_int_t m, magma_int_t n, magma_int_t size, const void *A, magma_int_t lda, void *B,   \
        magma_int_t ldb, magma_queue_t queue, MAGMA_PLACE);                                        \
    void magma_##way##vector##timing##_internal(magma_int_t n, magma_int_t size, const void *x,    \
                                                magma_int_t incx, void *y, magma_int_t incy,       \
                                                magma_queue_t queue, MAGMA_PLACE);

MAGMA_EACH_COPY(MAGMA_COPIES, )
#undef MAGMA_COPIES

#define magma_setmatrix(...) magma_setmatrix_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_getmatrix(...) magma_getmatrix_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_copymatrix(...) magma_copymatrix_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_setvector(...) magma_setvector_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_getvector(...) magma_getvector_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_copyvector(...) magma_copyvector_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_setmatrix_async(...) magma_setmatrix_async_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_getmatrix_async(...) magma_getmatrix_async_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_copymatrix_async(...) magma_copymatrix_async_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_setvector_async(...) magma_setvector_async_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_getvector_async(...) magma_getvector_async_internal(__VA_ARGS__, MAGMA_HERE)
#define magma_copyvector_async(...) magma_copyvector_async_internal(__VA_ARGS__, MAGMA_HERE)

/* ---- Memory and copies counted in elements: magma_dmalloc, magma_zsetmatrix_async... -------- */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define MAGMA_TYPED_MALLOC(where, letter, T)                                                       \
    static inline magma_int_t magma_##letter##malloc##where(T **data, size_t count)                \
    {                                                                                              \
        const size_t most = (size_t)-1;                                                            \
        return magma_malloc##where((void **)data,                                                  \
                                   count > most / sizeof(T) ? most : count * sizeof(T));           \
    }

#define MAGMA_TYPED_COPIES(way, timing, letter, T)                                                 \
    static inline void magma_##letter##way##matrix##timing(magma_int_t m, magma_int_t n,           \
                                                           const T *A, magma_int_t lda, T *B,      \
                                                           magma_int_t ldb, magma_queue_t queue)   \
    {                                                                                              \
        magma_##way##matrix##timing(m, n, sizeof(T), A, lda, B, ldb, queue);                       \
    }                                                                                              \
    static inline void magma_##letter##way##vector##timing(                                        \
        magma_int_t n, const T *x, magma_int_t incx, T *y, magma_int_t incy, magma_queue_t queue)  \
    {                                                                                              \
        magma_##way##vector##timing(n, sizeof(T), x, incx, y, incy, queue);                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define MAGMA_TYPED_MEMORY(letter, T)                                                              \
    MAGMA_TYPED_MALLOC(, letter, T)                                                                \
    MAGMA_TYPED_MALLOC(_cpu, letter, T)                                                            \
    MAGMA_TYPED_MALLOC(_pinned, letter, T)                                                         \
    MAGMA_EACH_COPY(MAGMA_TYPED_COPIES, letter, T)

MAGMA_TYPED_MEMORY(i, magma_int_t)
MAGMA_TYPED_MEMORY(s, float)
MAGMA_TYPED_MEMORY(d, double)
MAGMA_TYPED_MEMORY(c, magmaFloatComplex)
MAGMA_TYPED_MEMORY(z, magmaDoubleComplex)
#undef MAGMA_TYPED_MEMORY
#undef MAGMA_TYPED_COPIES
#undef MAGMA_TYPED_MALLOC
#undef MAGMA_EACH_COPY

/* As magma_dset_pointer, for the pivots of a batch. */
void magma_iset_pointer(magma_int_t **pointers, magma_int_t *dA, magma_int_t ldda, magma_int_t row,
                        magma_int_t column, magma_int_t stride, magma_int_t batch,
                        magma_queue_t queue);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
