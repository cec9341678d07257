/* Failures of the host's heap, for the library's own calls and no one else's. */
#ifndef HEAP_H
#define HEAP_H

#include <stdbool.h>

/* Fails the kth call from now on of malloc, calloc or posix_memalign. */
void fail_on_heap(int kth);

/* Whether that call has come. Later ones are spared in any case. */
bool heap_has_failed(void);

#endif
