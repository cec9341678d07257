/* Jacobi's method, which LAPACK lacks for Hermitian matrices. If the diagonal sets the scale of the
 * other entries, as in any definite matrix, it finds each eigenvalue as accurately as those
 * determine it, however their sizes rise and fall (Demmel and Veselic). */
#ifndef LAPILLI_SPECTRAL_CPU_JACOBI_H
#define LAPILLI_SPECTRAL_CPU_JACOBI_H

#include "device/cpu/cpu.h"

enum { MOST_JACOBI_ORDER = 64 };

bool suits_jacobi(matrix a);

/* A has both triangles, and is overwritten. Z may have no columns. Returns whether it converged. */
bool cpu_jacobi(matrix a, matrix values, matrix z);

#endif
