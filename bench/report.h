/* Results as a table to read, and as tab-separated values for programs. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "measure.h"

#include <stdio.h>

/* A name such as "trsm.d.4096.k512.upper.right", which leaves out what is as by default. */
void name_problem(const problem *p, char *name, size_t size);

/* Both write the table to standard output, and the values to `tsv` unless that is NULL. */
void report_heading(FILE *tsv, const tester *t);
void report(FILE *tsv, const char *name, const problem *p, const measurement *m);

#endif
