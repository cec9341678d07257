/* LAPACK's parameters, and their order in each routine. All are pointers, and every list ends with
 * INFO, which is left out here. */
#ifndef LAPILLI_LAPACK_SIGNATURES_H
#define LAPILLI_LAPACK_SIGNATURES_H

/* clang-format off */
typedef enum parameter {
    JOBU, JOBVL, JOBVR, JOBVT, JOBZ, RANGE, SIDE, TRANS, UPLO,
    IL, ITYPE, IU, K, M, N, NRHS,
    A, ABSTOL, B, C, IPIV, ISUPPZ, S, TAU, U, VL, VR, VT, VU, W, WI, WR, Z,
    LDA, LDB, LDC, LDU, LDVL, LDVR, LDVT, LDZ,
    WORK, RWORK, IWORK, LWORK, LRWORK, LIWORK,
    INFO
} parameter;

#define POTRF(_) _(UPLO) _(N) _(A) _(LDA)
#define POTRS(_) _(UPLO) _(N) _(NRHS) _(A) _(LDA) _(B) _(LDB)

#define GETRF(_) _(M) _(N) _(A) _(LDA) _(IPIV)
#define GESV(_)  _(N) _(NRHS) _(A) _(LDA) _(IPIV) _(B) _(LDB)
#define GETRS(_) _(TRANS) GESV(_)
#define GETRI(_) _(N) _(A) _(LDA) _(IPIV) _(WORK) _(LWORK)

#define GEQRF(_) _(M) _(N) _(A) _(LDA) _(TAU) _(WORK) _(LWORK)
#define UNGQR(_) _(M) _(N) _(K) _(A) _(LDA) _(TAU) _(WORK) _(LWORK)
#define UNMQR(_) _(SIDE) _(TRANS) _(M) _(N) _(K) _(A) _(LDA) _(TAU) _(C) _(LDC) _(WORK) _(LWORK)
#define GELS(_)  _(TRANS) _(M) _(N) _(NRHS) _(A) _(LDA) _(B) _(LDB) _(WORK) _(LWORK)

#define SYEV(_)  _(JOBZ) _(UPLO) _(N) _(A) _(LDA) _(W) _(WORK) _(LWORK)
#define HEEV(_)  SYEV(_) _(RWORK)
#define SYEVD(_) SYEV(_) _(IWORK) _(LIWORK)
#define HEEVD(_) SYEV(_) _(RWORK) _(LRWORK) _(IWORK) _(LIWORK)

#define EVR(_)   _(JOBZ) _(RANGE) _(UPLO) _(N) _(A) _(LDA) _(VL) _(VU) _(IL) _(IU) _(ABSTOL) \
                 _(M) _(W) _(Z) _(LDZ) _(ISUPPZ) _(WORK) _(LWORK)
#define SYEVR(_) EVR(_) _(IWORK) _(LIWORK)
#define HEEVR(_) EVR(_) _(RWORK) _(LRWORK) _(IWORK) _(LIWORK)

#define GVD(_)   _(ITYPE) _(JOBZ) _(UPLO) _(N) _(A) _(LDA) _(B) _(LDB) _(W) _(WORK) _(LWORK)
#define SYGVD(_) GVD(_) _(IWORK) _(LIWORK)
#define HEGVD(_) GVD(_) _(RWORK) _(LRWORK) _(IWORK) _(LIWORK)

#define REAL_GEEV(_)     _(JOBVL) _(JOBVR) _(N) _(A) _(LDA) _(WR) _(WI) \
                         _(VL) _(LDVL) _(VR) _(LDVR) _(WORK) _(LWORK)
#define COMPLEX_GEEV(_)  _(JOBVL) _(JOBVR) _(N) _(A) _(LDA) _(W) \
                         _(VL) _(LDVL) _(VR) _(LDVR) _(WORK) _(LWORK) _(RWORK)

#define SVD(_)           _(M) _(N) _(A) _(LDA) _(S) _(U) _(LDU) _(VT) _(LDVT) _(WORK) _(LWORK)
#define REAL_GESVD(_)    _(JOBU) _(JOBVT) SVD(_)
#define COMPLEX_GESVD(_) _(JOBU) _(JOBVT) SVD(_) _(RWORK)
#define REAL_GESDD(_)    _(JOBZ) SVD(_) _(IWORK)
#define COMPLEX_GESDD(_) _(JOBZ) SVD(_) _(RWORK) _(IWORK)
/* clang-format on */

/* heevr has 23, and after them Fortran passes the length of each of its three letters. */
enum { MOST_ARGUMENTS = 26 };

#endif
