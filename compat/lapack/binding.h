/* The program's own LAPACK: what a call would have reached without this library. */
#ifndef LAPILLI_LAPACK_BINDING_H
#define LAPILLI_LAPACK_BINDING_H

#include "symbol.h"

/* The code of one library. */
typedef struct segment {
    uintptr_t begin, end;
    bool is_lapilli;
} segment;

/* A process may hold several LAPACKs under the same names, so each library that calls a symbol has
 * a binding of its own. It lasts as long as the process. */
typedef struct binding {
    segment caller;
    void *original; /* NULL if the program has no LAPACK but this one */
    void *xerbla;   /* NULL if it has none */
    bool is_wide;   /* integers have 64 bits */
    struct binding *next;
} binding;

binding binding_for(const symbol *s, const void *caller);

/* Whether the present call comes from liblapilli, directly or through LAPACK. */
bool is_for_lapilli(const binding *b);

void call_original(const binding *b, const parameter *signature, void *const *arguments);

#endif
