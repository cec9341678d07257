/* What the library says on standard error. */
#ifndef LAPILLI_LAPACK_LOG_H
#define LAPILLI_LAPACK_LOG_H

#include "symbol.h"

__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);

int64_t nanoseconds_now(void);

/* Adds a call to the totals that are printed at exit. `cause` may be NULL. */
void log_call(const call *c, route taken, int64_t nanoseconds, const char *cause);

#endif
