/* The general eigenproblem. Results that are not wanted are empty, and `info` starts as zeros. */
#ifndef LAPILLI_GENERAL_H
#define LAPILLI_GENERAL_H

#include "runtime/scratch.h"

/* As lapilli_geev. */
void solve_general(lane q, matrix a, matrix w, matrix vl, matrix vr, int32_t *info);

/* As lapilli_gees, but members that have failed, even before, are left as they were in T. */
void schur(lane q, matrix a, matrix w, matrix t, matrix z, int32_t *info);

#endif
