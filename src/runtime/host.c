#include "runtime/host.h"

#include "backend/cpu/cpu.h"
#include "runtime/crew.h"
#include "runtime/pieces.h"

typedef struct entry_job {
    enum { COPY, FILL, FIND_NOT_FINITE } kind;
    pieces all;
    const int32_t *veto;
    scalar value;
    int32_t *info;
} entry_job;

static lapilli_status work_on_entries(task *t, int worker, const void *state)
{
    const entry_job *job = state;
    for (int64_t index; take_piece(t, worker, &index);) {
        const piece p = piece_of(&job->all, index);
        const int32_t *veto = job->veto ? job->veto + p.first_member : NULL;
        if (is_empty(p.a))
            continue;
        if (job->kind == COPY)
            cpu_copy(NULL, p.part, p.other, p.a, veto);
        else if (job->kind == FILL)
            cpu_fill(NULL, p.part, job->value, p.a, veto);
        else
            cpu_find_not_finite(NULL, p.part, p.a, job->info + p.first_member);
    }
    return LAPILLI_SUCCESS;
}

static void run(lane q, entry_job job)
{
    job.veto = q.veto;
    run_crew(q.call, work_on_entries, &job, job.all.count, job.all.bytes);
}

void host_copy(lane q, band part, matrix from, matrix to)
{
    run(q, (entry_job){COPY, .all = cut(part, to, from)});
}

void host_fill(lane q, band part, scalar value, matrix a)
{
    run(q, (entry_job){FILL, cut(part, a, a), .value = value});
}

void host_find_not_finite(lane q, band part, matrix a, int32_t *info)
{
    run(q, (entry_job){FIND_NOT_FINITE, cut(part, a, a), .info = info});
}

/* ---- Exchanges, whose pieces are whole columns ---------------------------------------------- */

enum { COLUMNS_AT_ONCE = 64 };

typedef struct exchange_job {
    exchanges pivots;
    bool backwards;
    matrix a;
    const int32_t *veto;
} exchange_job;

static lapilli_status work_on_exchanges(task *t, int worker, const void *state)
{
    const exchange_job *job = state;
    for (int64_t index; take_piece(t, worker, &index);) {
        const int64_t begin = index * COLUMNS_AT_ONCE;
        matrix columns = column_range(job->a, begin, smaller(begin + COLUMNS_AT_ONCE, job->a.cols));
        cpu_exchange_rows(NULL, job->pivots, job->backwards, columns, job->veto, NULL);
    }
    return LAPILLI_SUCCESS;
}

void host_exchange_rows(lane q, exchanges pivots, bool backwards, matrix a)
{
    const exchange_job job = {pivots, backwards, a, q.veto};
    const double entries =
        2 * (double)(pivots.end - pivots.first) * (double)a.cols * (double)a.batch;
    run_crew(q.call, work_on_exchanges, &job, pieces_in(a.cols, COLUMNS_AT_ONCE),
             entries * (double)element_size(a.type));
}
