#include "report.h"

#include "support.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static void append_number(char *text, size_t size, const char *prefix, int64_t number)
{
    size_t length = strlen(text);
    snprintf(text + length, size - length, "%s%" PRId64, prefix, number);
}

static void append_size(char *text, size_t size, size_t bytes)
{
    const byte_unit *unit = byte_units;
    while (bytes % unit->bytes != 0)
        unit++;
    size_t length = strlen(text);
    snprintf(text + length, size - length, ".%zu%s", bytes / unit->bytes, unit->name);
}

void name_problem(const problem *p, char *name, size_t size)
{
    problem plain = with_defaults((problem){.routine = p->routine, .n = p->n});
    snprintf(name, size, "%s.%c", p->routine->name, tolower((int)p->type));
    append_number(name, size, ".", p->m);
    if (p->n != p->m)
        append_number(name, size, "x", p->n);
    if (p->k != plain.k)
        append_number(name, size, ".k", p->k);
    if (p->batch != plain.batch)
        append_number(name, size, ".x", p->batch);
    size_t length = strlen(name);
    snprintf(name + length, size - length, "%s%s%s%s%s", p->values_only ? ".values" : "",
             (p->routine->traits & HAS_UPLO) && p->uplo != plain.uplo ? ".upper" : "",
             (p->routine->traits & HAS_SIDE) && p->side != plain.side ? ".right" : "",
             p->row_major ? ".row-major" : "", p->on_host ? ".host" : "");
    if (p->memory_limit)
        append_size(name, size, p->memory_limit);
}

void report_heading(FILE *tsv, const tester *t)
{
    char device[256];
    must(lapilli_device_describe(lapilli_queue_device(t->queue), device, sizeof device));
    printf("Lapilli %s on %s: %s\n", lapilli_version(), lapilli_queue_device(t->queue), device);
    printf("%-34s %10s %8s %8s %9s %9s %-6s", "case", "ms", "TFLOP/s", "scratch", "peak MiB",
           "residual", "check");
    if (t->with_peer)
        printf(" %-8s %10s %8s %8s", "peer", "ms", "TFLOP/s", "speed-up");
    putchar('\n');
    if (tsv)
        fputs("case\tms\tpeer_ms\tcheck\ttflops\tscratch\tresidual\tpeer\tpeak_bytes\tkept_bytes\n",
              tsv);
}

static const char *check_word(const measurement *m)
{
    return m->verdict == PASSED ? "ok" : "FAILED";
}

static void print_figures(const problem *p, const measurement *m)
{
    double teraflop = flops_of(p) / 1e12;
    printf(" %10.3f %8.3f %7.1f%%", 1e3 * m->seconds, teraflop / m->seconds, 100 * m->scratch);
    if (m->has_peak)
        printf(" %9.1f", m->peak_bytes / MIB);
    else
        printf(" %9s", "");
    printf(" %9.1e %-6s", m->residual, check_word(m));
    if (m->peer)
        printf(" %-8s %10.3f %8.3f %7.2fx", m->peer, 1e3 * m->peer_seconds,
               teraflop / m->peer_seconds, m->peer_seconds / m->seconds);
}

static void write_values(FILE *tsv, const char *name, const problem *p, const measurement *m)
{
    fprintf(tsv, "%s\t%.6g\t", name, 1e3 * m->seconds);
    if (m->peer)
        fprintf(tsv, "%.6g", 1e3 * m->peer_seconds);
    fprintf(tsv, "\t%s\t%.4g\t%.4g\t%.2e\t%s\t", check_word(m), flops_of(p) / 1e12 / m->seconds,
            m->scratch, m->residual, m->peer ? m->peer : "");
    if (m->has_peak)
        fprintf(tsv, "%.0f\t%.0f\n", m->peak_bytes, m->kept_bytes);
    else
        fputs("\t\n", tsv);
}

void report(FILE *tsv, const char *name, const problem *p, const measurement *m)
{
    printf("%-34s", name);
    if (m->verdict == SKIPPED)
        fputs(" skipped:", stdout);
    else
        print_figures(p, m);
    printf("%s%s\n", *m->remark ? " " : "", m->remark);
    if (tsv && m->verdict != SKIPPED)
        write_values(tsv, name, p, m);
    fflush(NULL); /* a run that is cut short keeps what it has */
}
