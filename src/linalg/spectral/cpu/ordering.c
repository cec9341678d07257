/* Finds the order of grading.h. */
#include "device/cpu/members.h"
#include "linalg/scaling/cpu/exponent.h"
#include "linalg/spectral/cpu/forest.h"
#include "linalg/spectral/cpu/spectral.h"

/* The columns in which a row has entries belong to one block. A Hermitian A is read along its
 * columns, which is the faster. */
ALWAYS_INLINE void find_blocks(matrix a, ordering o, sort_key *drafts, column_node *nodes)
{
    a = o.hermitian ? transposed(a) : a;
    plant_forest(nodes, a.cols);
    for (int i = 0; i < a.rows; i++) {
        const double own_size = o.hermitian ? size_at(a, i, i) : o.row_sizes[i];
        int own = o.hermitian ? i : NO_BLOCK, exponent = exponent_of(own_size);
        int first = -1, last = -1;
        for (int j = 0; j < a.cols; j++) {
            const double size = size_at(a, i, j);
            if (size == 0)
                continue;
            first = first < 0 ? j : first;
            last = j;
            if (nodes[j].parent != own || j == first)
                own = join(nodes, own == NO_BLOCK ? j : own, j);
            if (o.hermitian &&
                2 * exponent_of_entry(size) - exponent_of_entry(o.column_sizes[j]) > exponent)
                exponent = scale_beside(size, o.column_sizes[j]);
        }
        if (first >= 0) {
            widen(nodes + a.cols, i - last, first - i);
            widen(nodes + own, i - last, first - i);
        }
        drafts[i] = key_of(own, exponent, i);
    }
    for (int j = 0; j < a.cols; j++)
        nodes[j].parent = root_of(nodes, j);
}

/* A step of selection sort. Returns its pivot. */
static int32_t take_least(sort_key *keys, int count, int j, int block)
{
    int place = j;
    for (int i = j + 1; i < count; i++)
        place = counted_from(block, keys[i]) < counted_from(block, keys[place]) ? i : place;
    const sort_key displaced = keys[j];
    keys[j] = keys[place];
    keys[place] = displaced;
    return place + 1;
}

/* The arrays of `o` are those of one member. */
static void find_pivots(matrix a, ordering o, int of_largest, void *work)
{
    const int m = (int)a.rows, n = (int)a.cols;
    sort_key *row_keys = work, *column_keys = row_keys + m;
    column_node *nodes = (column_node *)(column_keys + n);
    if (o.hermitian)
        cpu_clear_couplings(a, o.column_sizes, work);
    WITH_CONSTANT_TYPE(a, find_blocks(a, o, row_keys, nodes));
    const blocks_found blocks = {o.hermitian, m, n, row_keys, nodes};
    for (int j = 0; j < n; j++)
        column_keys[j] = key_of_column(blocks, j, o.column_sizes[j]);
    for (int i = 0; i < m && !o.hermitian; i++)
        row_keys[i] = key_of_row(blocks, i);
    for (int j = 0; j < n; j++) {
        o.columns[j] = take_least(column_keys, n, j, 0);
        const int block = block_in(column_keys[j]);
        if (!o.hermitian)
            o.rows[j] = may_lead(row_keys[j], block, of_largest, m, n)
                            ? j + 1
                            : take_least(row_keys, m, j, block);
    }
}

static void order_member(const operation *x, int64_t k, void *work)
{
    const matrix a = member(x->a, k);
    ordering o = *(const ordering *)x->more;
    o.row_sizes += k * a.rows;
    o.column_sizes += k * a.cols;
    o.rows += k * a.cols;
    o.columns += k * a.cols;
    extremes e = extremes_of(0, 0);
    for (int64_t j = 0; j < a.cols; j++)
        e = wider(e, extremes_of(o.row_sizes[j], o.column_sizes[j]));
    o.spread[k] = spread_of(e);
    o.is_even[k] = o.spread[k] == 0;
    o.largest[k] = size_to_remove(e.largest, o.spread[k], safe_exponent(a));
    if (!o.is_even[k])
        find_pivots(a, o, ilogb(e.largest), work);
}

lapilli_status cpu_find_order(device_stream *stream, matrix a, ordering o, void *work)
{
    const operation x = {a, .more = &o, .work = work, .work_bytes = order_bytes_each(a)};
    return for_each_member(stream, order_member, &x);
}
