/* lapilli-bench: times routines, checks what was timed, and times the peer in the same run. */
#include "cases.h"
#include "once.h"
#include "options.h"
#include "report.h"
#include "support.h"

#include <errno.h>
#include <string.h>

/* Both return the number of wrong results. */
static int run_sweep(const tester *t, options *o, FILE *tsv)
{
    int failures = 0;
    do {
        problem p = current_problem(o);
        char name[128];
        name_problem(&p, name, sizeof name);
        measurement m = o->once ? measure_once(t, &p) : measure(t, &p, NULL);
        report(tsv, name, &p, &m);
        failures += m.verdict == FAILED;
    } while (next_problem(o));
    return failures;
}

static int run_named_cases(const tester *t, char **prefixes, FILE *tsv)
{
    int failures = 0;
    for (const named_case *c = named_cases; c->name; c++) {
        if (!is_chosen(c, prefixes))
            continue;
        problem p = problem_of(c);
        measurement m = measure(t, &p, c->peer);
        report(tsv, c->name, &p, &m);
        failures += m.verdict == FAILED;
    }
    return failures;
}

int main(int argc, char **argv)
{
    static options o;
    parse_options(&o, argc, argv);
    if (o.named_cases)
        check_prefixes(o.prefixes);
    tester t = tester_open(o.device);
    t.with_peer = !o.without_peer;
    t.peer_once = o.peer_once;
    t.repeats = o.repeats;
    t.checked_members = o.checked_members;
    if (o.patience_seconds > 0)
        t.patience_seconds = o.patience_seconds;
    FILE *tsv = o.output ? fopen(o.output, "w") : NULL;
    if (o.output && !tsv)
        die("cannot write %s: %s", o.output, strerror(errno));

    report_heading(tsv, &t);
    int failures = o.named_cases ? run_named_cases(&t, o.prefixes, tsv) : run_sweep(&t, &o, tsv);

    if (tsv && (ferror(tsv) || fclose(tsv) != 0))
        die("could not write all of %s", o.output);
    tester_close(&t);
    return failures > 0;
}
