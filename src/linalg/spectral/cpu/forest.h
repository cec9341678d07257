/* The connected components of a matrix's graph, in the nodes of grading.h. */
#ifndef LAPILLI_SPECTRAL_CPU_FOREST_H
#define LAPILLI_SPECTRAL_CPU_FOREST_H

#include "linalg/spectral/grading.h"

static inline void plant_forest(column_node *nodes, int64_t cols)
{
    for (int j = 0; j <= cols; j++)
        nodes[j] = lone_column(j);
}

static inline int root_of(column_node *nodes, int column)
{
    while (nodes[column].parent != column)
        column = nodes[column].parent = nodes[nodes[column].parent].parent;
    return column;
}

static inline void widen(column_node *node, int least_offset, int minus_most_offset)
{
    node->least_offset = (int32_t)smaller(node->least_offset, least_offset);
    node->minus_most_offset = (int32_t)smaller(node->minus_most_offset, minus_most_offset);
}

/* Returns the root of both. */
static inline int join(column_node *nodes, int one, int other)
{
    one = root_of(nodes, one);
    other = root_of(nodes, other);
    column_node *root = nodes + smaller(one, other), *joined = nodes + larger(one, other);
    joined->parent = root->parent;
    widen(root, joined->least_offset, joined->minus_most_offset);
    root->minus_last_column = (int32_t)smaller(root->minus_last_column, joined->minus_last_column);
    return root->parent;
}

#endif
