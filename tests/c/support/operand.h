/* An operand is a dense matrix laid out for the library in the trial's type. All else in its
 * allocation (the other triangle, a unit diagonal, padding, margins) holds NaN: reading that spoils
 * the result, and writing it fails the test when the operand is next looked at. */
#ifndef OPERAND_H
#define OPERAND_H

#include "dense.h"
#include "trial.h"

/* All zero is column-major, packed and aligned, in device memory. */
typedef struct layout {
    memory memory;
    enum { STRIDED, INTERLEAVED, POINTERS } batching;
    bool row_major, conjugated;
    bool reversed_rows, reversed_cols, reversed_batch;
    bool half_aligned; /* as C allows complex numbers to be, in pageable memory */
    int gap;           /* unused elements between neighbours in a column, or row */
    int padding;       /* unused elements after each column, or row, and each member */
    int shift;         /* elements by which the start misses a 256-byte boundary */
} layout;

typedef struct operand {
    lapilli_matrix view;
    dense values; /* what it held at first */

    memory memory;
    char *storage, *image; /* the allocation, and a host copy of how it began */
    size_t bytes;
    int64_t origin, member_stride; /* of the entries in both, in bytes */
} operand;

layout draw_layout(void);

/* Values with one member are shared by the trial's whole batch. */
operand place(dense values, layout how);
operand in_any_layout(dense values);
operand on_device(dense values);

/* The same in the real type that matches the trial's, for eigenvalues and singular values. */
operand place_values(dense values, layout how);

/* And in its complex type, for the results of a general eigenproblem. */
operand place_complex(dense values, layout how);

/* Outputs in any layout, which hold rubbish that is finite, so that a NaN in them was written. */
operand blank_matrix(int64_t rows, int64_t cols);
operand blank_values(int64_t count);
operand blank_complex(int64_t rows, int64_t cols);

/* Puts other values in the same place, in queue order. */
void refill(operand *a, dense values);

/* What it holds; outside the stored part, the first values. Device memory is read after the
 * queue's work, but host memory at once, since a routine must have waited for that. */
dense result(operand a);
void expect_untouched(operand a);

/* One entry for each member of the trial's batch, holding rubbish, with a guard behind. */
int32_t *new_info(memory kind);
int32_t *info_in_any_memory(void);
void expect_info(const int32_t *info, const int32_t *expected); /* NULL expects zeros */
const int32_t *only_member(int64_t bad, int32_t value);         /* zeros, but for one */

/* Copies between any two kinds of memory after the queue's work, and waits. It bypasses the
 * library, and waits for nothing but the queue's stream, so that it hides no missing join. */
void transfer(void *to, const void *from, size_t bytes);

#endif
