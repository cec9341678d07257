/* Routines that touch each entry once. */
#include "api/arguments.h"
#include "api/request.h"

#include <complex.h>
#include <math.h>

lapilli_status lapilli_copy(lapilli_queue *queue, lapilli_matrix a, lapilli_matrix b)
{
    static const routine copy = {.name = __func__};
    request r;
    begin_request(&r, queue, &copy);
    call *c = &r.call;
    check_view(c, "a", a, false);
    check_view(c, "b", b, true);
    check_equal(c, "b.rows", b.rows, "a.rows", a.rows);
    check_equal(c, "b.cols", b.cols, "a.cols", a.cols);
    check_same_batch(c, "b", b, "a", a);
    check_apart(c, "b", b, "a", a);
    if (is_complex(a.type) && !is_complex(b.type))
        fail(c, LAPILLI_INVALID_ARGUMENT,
             "a has a complex type and b a real one, which would lose the imaginary parts");
    return copy_request(&r, a, b);
}

lapilli_status lapilli_laset(lapilli_queue *queue, lapilli_uplo part, lapilli_scalar off_diagonal,
                             lapilli_scalar diagonal, lapilli_matrix a)
{
    static const routine laset = {.name = __func__};
    const band entries = band_of(part, LAPILLI_NON_UNIT);
    request r;
    lane q = begin_request(&r, queue, &laset);
    check_part(q.call, part);
    add_matrix(&r, "a", &a, entries, WRITES);
    check_scalar(q.call, "off_diagonal", off_diagonal, a.type);
    check_scalar(q.call, "diagonal", diagonal, a.type);
    stay_on_host_if_there(&r);
    while (next_pass(&r)) {
        if (is_empty(a))
            continue;
        ENQUEUE(q, fill, entries, off_diagonal, a, NULL);
        if (diagonal != off_diagonal)
            ENQUEUE(q, fill, whole_matrix(), diagonal, diagonal_of(a), NULL);
    }
    return end_request(&r);
}

lapilli_status lapilli_check_finite(lapilli_queue *queue, lapilli_uplo part, lapilli_matrix a,
                                    int32_t *info)
{
    static const routine check_finite = {.name = __func__};
    const band entries = band_of(part, LAPILLI_NON_UNIT);
    request r;
    lane q = begin_request(&r, queue, &check_finite);
    check_part(q.call, part);
    add_matrix(&r, "a", &a, entries, READS);
    add_info(&r, &info, WRITES);
    stay_on_host_if_there(&r);
    while (next_pass(&r))
        if (!is_empty(a))
            ENQUEUE(q, find_not_finite, entries, a, info);
    return end_request(&r);
}

lapilli_status lapilli_void_failed(lapilli_queue *queue, const int32_t *info, lapilli_matrix a)
{
    static const routine void_failed = {.name = __func__};
    const scalar not_a_number = NAN * (1 + I);
    int32_t *outcomes = (int32_t *)info;
    request r;
    lane q = begin_request(&r, queue, &void_failed);
    add_matrix(&r, "a", &a, whole_matrix(), UPDATES);
    add_info(&r, &outcomes, READS);
    stay_on_host_if_there(&r);
    while (next_pass(&r))
        if (!is_empty(a))
            ENQUEUE(q, fill, whole_matrix(), not_a_number, a, outcomes);
    return end_request(&r);
}
