/* What the tests of the tester's checks share. */
#ifndef BENCH_TEST_VERDICTS_H
#define BENCH_TEST_VERDICTS_H

#include "workload.h"

extern int misjudgements;

/* Counts and prints a misjudgement unless the check's verdict on `w` is `right`. */
void expect_verdict(const workload *w, bool right, const char *what, double amount);

void run_afresh(const workload *w);

/* A workload after its routine has run, whose result the check has passed. */
workload solved(lapilli_queue *queue, const char *routine, problem p);

/* An entry in the first column of the last member. */
void *entry_of(const workload *w, int operand, int64_t row);

/* Spoils each output in turn. */
void test_problem(lapilli_queue *queue, problem p);

void test_values_alone(lapilli_queue *queue, const char *routine, problem p);
void test_values_must_agree(lapilli_queue *queue, const char *routine, lapilli_type type,
                            int64_t k);

void test_spectra(lapilli_queue *queue); /* in test_spectra.c */
void test_general(lapilli_queue *queue); /* in test_general.c */

#endif
