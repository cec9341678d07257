/* LAPACK on the tests' own matrices. */
#ifndef ORACLE_H
#define ORACLE_H

#include "factors.h"

/* These work in the trial's type. */
lu_factors lapacks_lu(dense a);
dense lapack_getrs(lapilli_op op, lu_factors lu, dense b);
qr_factors lapacks_qr(dense a);
dense lapack_unmqr(lapilli_side side, bool adjoined, qr_factors qr, dense c);
qr_factors lapacks_hessenberg(dense a);
dense lapack_cholesky(dense a); /* of the stored triangle; rounded from double precision */

/* These work in double complex. */
dense exact_q(qr_factors qr, int64_t cols); /* the first columns of Q */
dense exact_basis(dense a);                 /* orthonormal, for the columns of a tall A */
dense exact_hessenberg_q(qr_factors reduced);
dense exact_inverse(lu_factors lu);
dense exact_triangular_inverse(dense t);
dense exact_eigenvalues(dense a);
dense exact_pencil_values(lapilli_pencil pencil, dense a, dense b);
dense exact_singular_values(dense a);

#endif
