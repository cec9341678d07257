/* The connected components of a matrix's graph, in the nodes of grading.h. */
#pragma once

#include "device/cuda/primitives/warp.cuh"
#include "linalg/spectral/grading.h"

INLINE void lower_to(int32_t *word, int32_t value)
{
    if (value < *word)
        atomicMin(word, value);
}

/* Union-find without locks. Parents only fall, so one that is read late is still an ancestor. */
struct Forest {
    column_node *nodes;

    INLINE int parent_of(int column) const
    {
        return *static_cast<volatile int32_t *>(&nodes[column].parent);
    }

    INLINE int root_of(int column) const
    {
        for (int parent = parent_of(column); parent != column;) {
            const int grandparent = parent_of(parent);
            if (grandparent != parent)
                atomicMin(&nodes[column].parent, grandparent);
            column = parent;
            parent = grandparent;
        }
        return column;
    }

    /* Returns a column that both now descend from. */
    INLINE int join(int one, int other) const
    {
        for (;;) {
            one = root_of(one);
            other = root_of(other);
            const int first = min(one, other), second = max(one, other);
            if (first == second || atomicCAS(&nodes[second].parent, second, first) == second)
                return first;
        }
    }

    /* Notes in a node how far a row reaches to either side of the diagonal. */
    INLINE void widen(int node, int row, int leftmost, int rightmost) const
    {
        lower_to(&nodes[node].least_offset, row - rightmost);
        lower_to(&nodes[node].minus_most_offset, leftmost - row);
    }
};
