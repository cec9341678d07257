/* What the kernels for large systems, for thin and wide ones and for a few columns share. */
#pragma once

#include "device/cuda/context.cuh"

/* T and B as the kernels take them: L is lower and not conjugated. */
struct LowerSystem {
    matrix l, b;
    scalar alpha;
    bool unit;

    LowerSystem(lapilli_uplo uplo, lapilli_diag diag, scalar factor, matrix t, matrix rhs)
        : l(t), b(rhs), alpha(factor), unit(diag == LAPILLI_UNIT)
    {
        if (uplo == LAPILLI_UPPER) {
            l = rows_reversed(columns_reversed(l));
            b = rows_reversed(b);
        }
        if (is_conjugated(l)) {
            l = conjugated(l);
            b = conjugated(b);
            alpha = conj(alpha);
        }
    }
};

/* Beyond so many, the tensor cores make up for their longer chain. */
int64_t most_thin_columns(const device_stream *stream);

bool is_wide(const device_stream *stream, matrix b);
lapilli_status solve_wide_system(device_stream *stream, const LowerSystem &s, const int32_t *veto);

bool is_thin(const device_stream *stream, matrix b);
lapilli_status solve_thin_system(device_stream *stream, const LowerSystem &s, const int32_t *veto);

size_t vector_work_bytes(matrix x);
lapilli_status solve_for_vector(device_stream *stream, const LowerSystem &s, const int32_t *veto,
                                void *work);
