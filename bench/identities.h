/* What must hold after each routine: both sides of an identity, applied to a random vector. */
#ifndef BENCH_IDENTITIES_H
#define BENCH_IDENTITIES_H

#include "problem.h"

typedef void identity(checker *c, const problem *p, operands before, operands after);

identity check_gemm, check_herk, check_trmm, check_trsm, check_trtri;
identity check_potrf, check_potrs, check_posv, check_potri;
identity check_getrf, check_getrs, check_gesv, check_inv;
identity check_geqrf, check_ungqr, check_unmqr, check_gels;
identity check_heev, check_hegv, check_gesvd;             /* in spectra.c */
identity check_geev, check_unev, check_gees, check_gehrd; /* in general.c */

#endif
