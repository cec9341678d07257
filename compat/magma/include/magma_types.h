/* MAGMA's types, constants and error codes. */
#ifndef MAGMA_TYPES_H
#define MAGMA_TYPES_H

#include <stddef.h>

#if defined(MAGMA_ILP64) || defined(MKL_ILP64)
#error "Lapilli's libmagma has 32-bit integers only, which serve matrices of any number of entries"
#endif

/* The release whose interface this follows. */
#define MAGMA_VERSION_MAJOR 2
#define MAGMA_VERSION_MINOR 9
#define MAGMA_VERSION_MICRO 0

#define MagmaMaxGPUs 8
#define MagmaMaxAccelerators MagmaMaxGPUs

typedef int magma_int_t;
typedef magma_int_t magma_device_t;
typedef double real_Double_t;
typedef struct magma_queue *magma_queue_t;
typedef struct magma_event *magma_event_t; /* not a cudaEvent_t */

/* ---- Numbers -------------------------------------------------------------------------------- */

/* CUDA's complex types where its headers are on the path, and otherwise ones laid out alike. */
#if __has_include(<cuComplex.h>)
#include <cuComplex.h>
typedef cuFloatComplex magmaFloatComplex;
typedef cuDoubleComplex magmaDoubleComplex;
#define magma_make_c make_cuFloatComplex
#define magma_make_z make_cuDoubleComplex
#else
typedef struct magmaFloatComplex {
    float x, y;
} magmaFloatComplex;
typedef struct magmaDoubleComplex {
    double x, y;
} magmaDoubleComplex;

static inline magmaFloatComplex magma_make_c(float x, float y)
{
    const magmaFloatComplex number = {x, y};
    return number;
}

static inline magmaDoubleComplex magma_make_z(double x, double y)
{
    const magmaDoubleComplex number = {x, y};
    return number;
}
#endif

#define MAGMA_S_MAKE(x, y) (x)
#define MAGMA_S_REAL(a) (a)
#define MAGMA_S_IMAG(a) 0.0f
#define MAGMA_S_ZERO 0.0f
#define MAGMA_S_ONE 1.0f
#define MAGMA_S_NEG_ONE (-1.0f)

#define MAGMA_D_MAKE(x, y) (x)
#define MAGMA_D_REAL(a) (a)
#define MAGMA_D_IMAG(a) 0.0
#define MAGMA_D_ZERO 0.0
#define MAGMA_D_ONE 1.0
#define MAGMA_D_NEG_ONE (-1.0)

#define MAGMA_C_MAKE(x, y) magma_make_c(x, y)
#define MAGMA_C_REAL(a) ((a).x)
#define MAGMA_C_IMAG(a) ((a).y)
#define MAGMA_C_ZERO MAGMA_C_MAKE(0, 0)
#define MAGMA_C_ONE MAGMA_C_MAKE(1, 0)
#define MAGMA_C_NEG_ONE MAGMA_C_MAKE(-1, 0)

#define MAGMA_Z_MAKE(x, y) magma_make_z(x, y)
#define MAGMA_Z_REAL(a) ((a).x)
#define MAGMA_Z_IMAG(a) ((a).y)
#define MAGMA_Z_ZERO MAGMA_Z_MAKE(0, 0)
#define MAGMA_Z_ONE MAGMA_Z_MAKE(1, 0)
#define MAGMA_Z_NEG_ONE MAGMA_Z_MAKE(-1, 0)

/* These names only tell the reader that the memory is a device's. */
typedef void *magma_ptr;
typedef const void *magma_const_ptr;
typedef magma_int_t *magmaInt_ptr;
typedef const magma_int_t *magmaInt_const_ptr;
typedef float *magmaFloat_ptr;
typedef const float *magmaFloat_const_ptr;
typedef double *magmaDouble_ptr;
typedef const double *magmaDouble_const_ptr;
typedef magmaFloatComplex *magmaFloatComplex_ptr;
typedef const magmaFloatComplex *magmaFloatComplex_const_ptr;
typedef magmaDoubleComplex *magmaDoubleComplex_ptr;
typedef const magmaDoubleComplex *magmaDoubleComplex_const_ptr;

/* ---- Errors. From -1 to -99, -i stands for argument i. --------------------------------------- */

#define MAGMA_SUCCESS 0
#define MAGMA_ERR (-100)
#define MAGMA_ERR_NOT_INITIALIZED (-101)
#define MAGMA_ERR_REINITIALIZED (-102)
#define MAGMA_ERR_NOT_SUPPORTED (-103)
#define MAGMA_ERR_ILLEGAL_VALUE (-104)
#define MAGMA_ERR_NOT_FOUND (-105)
#define MAGMA_ERR_ALLOCATION (-106)
#define MAGMA_ERR_INTERNAL_LIMIT (-107)
#define MAGMA_ERR_UNALLOCATED (-108)
#define MAGMA_ERR_FILESYSTEM (-109)
#define MAGMA_ERR_UNEXPECTED (-110)
#define MAGMA_ERR_SEQUENCE_FLUSHED (-111)
#define MAGMA_ERR_HOST_ALLOC (-112)
#define MAGMA_ERR_DEVICE_ALLOC (-113)
#define MAGMA_ERR_CUDASTREAM (-114)
#define MAGMA_ERR_INVALID_PTR (-115)
#define MAGMA_ERR_UNKNOWN (-116)
#define MAGMA_ERR_NOT_IMPLEMENTED (-117)
#define MAGMA_ERR_NAN (-118)

/* ---- Options. Each kind counts up from its first value. -------------------------------------- */

typedef enum { MagmaFalse = 0, MagmaTrue } magma_bool_t;
typedef enum { MagmaRowMajor = 101, MagmaColMajor } magma_order_t;
typedef enum {
    MagmaNoTrans = 111,
    MagmaTrans,
    MagmaConjTrans,
    Magma_ConjTrans = MagmaConjTrans
} magma_trans_t;
typedef enum { MagmaUpper = 121, MagmaLower, MagmaFull, MagmaHessenberg } magma_uplo_t;
typedef enum { MagmaNonUnit = 131, MagmaUnit } magma_diag_t;
typedef enum { MagmaLeft = 141, MagmaRight, MagmaBothSides } magma_side_t;
typedef enum {
    MagmaOneNorm = 171,
    MagmaRealOneNorm,
    MagmaTwoNorm,
    MagmaFrobeniusNorm,
    MagmaInfNorm,
    MagmaRealInfNorm,
    MagmaMaxNorm,
    MagmaRealMaxNorm
} magma_norm_t;
typedef enum { MagmaDistUniform = 201, MagmaDistSymmetric, MagmaDistNormal } magma_dist_t;
typedef enum { MagmaHermGeev = 241, MagmaHermPoev, MagmaNonsymPosv, MagmaSymPosv } magma_sym_t;
typedef enum {
    MagmaNoPacking = 291,
    MagmaPackSubdiag,
    MagmaPackSupdiag,
    MagmaPackColumn,
    MagmaPackRow,
    MagmaPackLowerBand,
    MagmaPackUpeprBand, /* so spelled in MAGMA */
    MagmaPackAll
} magma_pack_t;
typedef enum {
    MagmaNoVec = 301,
    MagmaVec,
    MagmaIVec,
    MagmaAllVec,
    MagmaSomeVec,
    MagmaOverwriteVec,
    MagmaBacktransVec
} magma_vec_t;
typedef enum { MagmaRangeAll = 311, MagmaRangeV, MagmaRangeI } magma_range_t;
typedef enum { MagmaQ = 322, MagmaP } magma_vect_t;
typedef enum { MagmaForward = 391, MagmaBackward } magma_direct_t;
typedef enum { MagmaColumnwise = 401, MagmaRowwise } magma_storev_t;

#endif
