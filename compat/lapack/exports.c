/* Every exported name: each routine in four types, and each of those in four spellings. */
#include "symbol.h"

/* Debian's liblapack64 and MKL's ILP64 interface give 64-bit integers to the plain names. */
static const family plain = {"", "_", AS_THE_ORIGINAL};
static const family plain_64 = {"", "_64_", WIDE};
static const family scipy = {"scipy_", "_", NARROW};
static const family scipy_64 = {"scipy_", "_64_", WIDE};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
#define DECLARED(name) void *name,
#define LISTED(name) name,

#define EXPORT(name, family, stem, type, routine, SIGNATURE)                                       \
    __attribute__((visibility("default"))) void name(SIGNATURE(DECLARED) void *info)               \
    {                                                                                              \
        static usage used;                                                                         \
        static const symbol self = {#stem, &family, type, &routine, stem##_signature, &used};      \
        dispatch(&self, __builtin_return_address(0), (void *[]){SIGNATURE(LISTED) info});          \
    }

#define SPELLINGS(stem, type, routine, SIGNATURE)                                                  \
    static const parameter stem##_signature[] = {SIGNATURE(LISTED) INFO};                          \
    EXPORT(stem##_, plain, stem, type, routine, SIGNATURE)                                         \
    EXPORT(stem##_64_, plain_64, stem, type, routine, SIGNATURE)                                   \
    EXPORT(scipy_##stem##_, scipy, stem, type, routine, SIGNATURE)                                 \
    EXPORT(scipy_##stem##_64_, scipy_64, stem, type, routine, SIGNATURE)
/* NOLINTEND(bugprone-macro-parentheses) */

#define TYPES(real_name, REAL_SIGNATURE, routine, COMPLEX_SIGNATURE)                               \
    SPELLINGS(s##real_name, LAPILLI_FLOAT, routine, REAL_SIGNATURE)                                \
    SPELLINGS(d##real_name, LAPILLI_DOUBLE, routine, REAL_SIGNATURE)                               \
    SPELLINGS(c##routine, LAPILLI_COMPLEX_FLOAT, routine, COMPLEX_SIGNATURE)                       \
    SPELLINGS(z##routine, LAPILLI_COMPLEX_DOUBLE, routine, COMPLEX_SIGNATURE)

TYPES(potrf, POTRF, potrf, POTRF)
TYPES(potrs, POTRS, potrs, POTRS)
TYPES(posv, POTRS, posv, POTRS)
TYPES(potri, POTRF, potri, POTRF)
TYPES(getrf, GETRF, getrf, GETRF)
TYPES(getrs, GETRS, getrs, GETRS)
TYPES(gesv, GESV, gesv, GESV)
TYPES(getri, GETRI, getri, GETRI)
TYPES(geqrf, GEQRF, geqrf, GEQRF)
TYPES(orgqr, UNGQR, ungqr, UNGQR)
TYPES(ormqr, UNMQR, unmqr, UNMQR)
TYPES(gels, GELS, gels, GELS)
TYPES(syev, SYEV, heev, HEEV)
TYPES(syevd, SYEVD, heevd, HEEVD)
TYPES(syevr, SYEVR, heevr, HEEVR)
TYPES(sygvd, SYGVD, hegvd, HEGVD)
TYPES(geev, REAL_GEEV, geev, COMPLEX_GEEV)
TYPES(gesvd, REAL_GESVD, gesvd, COMPLEX_GESVD)
TYPES(gesdd, REAL_GESDD, gesdd, COMPLEX_GESDD)
