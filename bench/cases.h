/* The named cases, by which the project follows its speed. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "problem.h"

typedef struct named_case {
    const char *name;
    const char *peer; /* the one to beat; no other is timed */
    const char *routine;
    problem problem; /* what differs from the defaults */
} named_case;

/* Ends with an entry that has no name. */
extern const named_case named_cases[];

/* Whether the name starts with one of the prefixes, which end with NULL. None chooses all. */
bool is_chosen(const named_case *c, char **prefixes);

/* Dies if a prefix chooses nothing. */
void check_prefixes(char **prefixes);

problem problem_of(const named_case *c);

#endif
