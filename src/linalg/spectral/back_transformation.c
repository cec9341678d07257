/* A small reduced problem is a long chain of steps that leave most of a GPU idle, and so is a
 * product with reflectors. So Q is formed meanwhile, and only a gemm is left for afterwards. */
#include "linalg/spectral/back_transformation.h"

#include "linalg/blas/blas.h"
#include "linalg/qr/reflectors.h"
#include "linalg/spectral/tuning.h"

back_transformation prepare_back_transformation(stream_context q, matrix reflectors, matrix tau,
                                                bool is_wanted)
{
    back_transformation b = {reflectors, tau, .forming = q};
    if (!is_wanted || is_empty(tau) || !leaves_device_idle(q, reflectors) ||
        !may_carve_for_speed(q))
        return b;
    b.formed = carve_matrix(q, reflectors, reflectors.rows, reflectors.rows);
    b.forming = fork_urgent(q);
    const size_t mark = scratch_mark(b.forming);
    copy(b.forming, strictly(LAPILLI_LOWER), column_range(reflectors, 0, tau.rows),
         column_range(b.formed, 0, tau.rows));
    form_q(b.forming, b.formed, tau);
    release_scratch(b.forming, mark);
    return b;
}

void back_transform(stream_context q, back_transformation b, matrix z)
{
    wait_for(q, b.forming);
    z = row_range(z, z.rows - b.reflectors.rows, z.rows);
    if (is_empty(b.formed)) {
        apply_q(q, LAPILLI_LEFT, LAPILLI_PLAIN, b.reflectors, b.tau, z);
        return;
    }
    const size_t mark = scratch_mark(q);
    const matrix given = carve_matrix(q, z, z.rows, z.cols);
    copy(q, whole_matrix(), z, given);
    gemm(q, 1, b.formed, given, 0, z);
    release_scratch(q, mark);
}
