/* Assertions on the results of general eigenproblems. The ratios are those of LAPACK's get22 and
 * hst01, with the threshold of decompositions.h. */
#ifndef SCHUR_FORMS_H
#define SCHUR_FORMS_H

#include "decompositions.h"

/* What one routine gives. The rest is empty. */
typedef struct eigensystem {
    dense w, vl, vr, t, z;
} eigensystem;

/* One member's values are those that are known, in any order, as near as a normal matrix allows. */
void expect_spectrum(dense w, dense known);

/* A V = V diag(w), for columns of any length. */
void expect_right_eigenvectors(dense a, dense w, dense v);

/* All that the header promises of each routine. */
void expect_gees(dense a, eigensystem found);
void expect_unev(dense a, eigensystem found);

dense hessenberg_part(dense a);

/* ---- Calls in drawn layouts, with all that is said above ------------------------------------ */

eigensystem check_geev(dense a);
eigensystem check_gees(dense a);
eigensystem check_unev(dense a);
qr_factors check_gehrd(dense a);

/* These take the trial's batch, in which the members of `a` come round in turn. Those of later
 * rounds must have the bits of the first. */
void check_geev_in_rotation(dense a);
void check_gees_in_rotation(dense a);
void check_unev_in_rotation(dense a);

#endif
