/* The CPU backend. Its work is done when a function returns, so it ignores the stream. */
#ifndef LAPILLI_CPU_H
#define LAPILLI_CPU_H

#include "backend/backend.h"

extern const backend cpu_backend;

/* entries.c */
scalar cpu_load(matrix a, int64_t i, int64_t j);
void cpu_store(matrix a, int64_t i, int64_t j, scalar value);
void cpu_conjugate(band part, matrix a);
lapilli_status cpu_copy(device_stream *, band part, matrix from, matrix to);
lapilli_status cpu_fill(device_stream *, band part, scalar value, matrix a, const int32_t *info);
lapilli_status cpu_find_not_finite(device_stream *, band part, matrix a, int32_t *info);
lapilli_status cpu_find_zero(device_stream *, matrix column, int32_t *info);

/* lapack.c */
bool cpu_takes_layout(matrix a);
lapilli_status cpu_gemm(device_stream *, scalar alpha, matrix a, matrix b, scalar beta, matrix c,
                        const int32_t *veto);
lapilli_status cpu_herk(device_stream *, double alpha, matrix a, double beta, matrix c);
lapilli_status cpu_trmm(device_stream *, lapilli_uplo, lapilli_diag, scalar alpha, matrix t,
                        matrix b, void *work);
lapilli_status cpu_trsm(device_stream *, lapilli_uplo, lapilli_diag, scalar alpha, matrix t,
                        matrix b, const int32_t *veto, void *work);
lapilli_status cpu_potrf(device_stream *, matrix a, int64_t offset, int32_t *info, void *work);

#endif
