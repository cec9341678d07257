/* The last step to the vectors of a matrix: a product with the Q that reduced it. */
#ifndef LAPILLI_SPECTRAL_BACK_TRANSFORMATION_H
#define LAPILLI_SPECTRAL_BACK_TRANSFORMATION_H

#include "core/scratch.h"

typedef struct back_transformation {
    matrix reflectors, tau;
    matrix formed; /* Q itself, or empty */
    stream_context forming;
} back_transformation;

/* Comes right after the reduction, and carves scratch that must last until the next. */
back_transformation prepare_back_transformation(stream_context q, matrix reflectors, matrix tau,
                                                bool is_wanted);

/* Z = Q Z in the last rows, as many as Q has. It must follow the above, even if Z has no columns.
 */
void back_transform(stream_context q, back_transformation b, matrix z);

#endif
