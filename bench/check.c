#include "check.h"

#include "entries.h"
#include "parallel.h"
#include "support.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { PROBES = 2, MAX_VECTORS = 24, MAX_EQUATIONS = 6, STRIP = 512, SEARCH_STEPS = 100 };
enum { MOST_RANGES = 128 };

struct checker {
    const peer *peer;
    lapilli_queue *queue; /* on the device of the operands */
    bool on_host;
    lapilli_type type;
    uint64_t seed;
    int64_t longest;         /* the room that each vector has */
    double complex *vectors; /* MAX_VECTORS of them */
    int vector_count;
    void *x, *y; /* a product's vectors, in its matrix's type */
    /* Each equation keeps a scale of its own, or the larger would hide the other's error. */
    struct equation {
        double difference, size, growth;
    } equations[MAX_EQUATIONS];
    int equation_count;
};

/* As fmax, but NaN wins. */
static double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static vector new_vector(checker *c, int64_t length)
{
    if (c->vector_count == MAX_VECTORS)
        die("a check needs more than %d vectors", MAX_VECTORS);
    return (vector){c->vectors + c->longest * c->vector_count++, length};
}

factor general(lapilli_matrix a)
{
    return (factor){.structure = GENERAL, .stored = a};
}

factor triangular(lapilli_uplo uplo, lapilli_matrix a)
{
    return (factor){.structure = TRIANGULAR, .uplo = uplo, .stored = a};
}

factor unit_triangular(lapilli_uplo uplo, lapilli_matrix a)
{
    return (factor){.structure = UNIT_TRIANGULAR, .uplo = uplo, .stored = a};
}

factor inverse_triangular(lapilli_uplo uplo, lapilli_matrix a)
{
    return (factor){.structure = INVERSE_TRIANGULAR, .uplo = uplo, .stored = a};
}

factor hermitian(lapilli_uplo uplo, lapilli_matrix a)
{
    return (factor){.structure = HERMITIAN, .uplo = uplo, .stored = a};
}

factor adjoint(factor a)
{
    a.transposed = !a.transposed;
    a.conjugated = !a.conjugated;
    return a;
}

/* The same factor, in the terms that BLAS takes. */
static factor column_major(factor a)
{
    if (a.stored.row_stride != 1) {
        a.stored = lapilli_transpose(a.stored);
        a.uplo = a.uplo == LAPILLI_LOWER ? LAPILLI_UPPER : LAPILLI_LOWER;
        a.transposed = !a.transposed;
    }
    return a.structure == HERMITIAN && a.transposed ? adjoint(a) : a;
}

static double away_from_zero(uint64_t *seed)
{
    double u = uniform(seed);
    return u < 0.5 ? u - 1 : u;
}

vector probe(checker *c, int64_t length)
{
    vector x = new_vector(c, length);
    for (int64_t i = 0; i < length; i++) {
        x.entries[i] = away_from_zero(&c->seed);
        if (is_complex(c->type))
            x.entries[i] += I * away_from_zero(&c->seed);
    }
    return x;
}

vector entries_of(checker *c, lapilli_matrix column)
{
    vector x = new_vector(c, column.rows);
    if (c->on_host)
        for (int64_t i = 0; i < x.length; i++)
            x.entries[i] = entry_at(column, i, 0);
    else
        must(lapilli_copy(c->queue, column, lapilli_matrix_of(x.entries, x.length, 1, x.length)));
    return x;
}

vector diagonal_of(checker *c, lapilli_matrix a)
{
    return entries_of(c, lapilli_row_major(a.data, a.type, a.rows, 1, a.row_stride + a.col_stride));
}

static int64_t strip_width(int64_t first, int64_t end)
{
    return end - first < STRIP ? end - first : STRIP;
}

/* The library only copies, a strip at a time: into double precision, with zeros outside `part`. */
double sum_of_squares(checker *c, lapilli_uplo part, lapilli_matrix a)
{
    if (part == LAPILLI_UPPER) {
        a = lapilli_transpose(a);
        part = LAPILLI_LOWER;
    }
    const bool complex_entries = is_complex(a.type);
    lapilli_matrix room =
        new_matrix(c->queue, complex_entries ? LAPILLI_COMPLEX_DOUBLE : LAPILLI_DOUBLE, a.rows,
                   strip_width(0, a.cols));
    double sum = 0;
    for (int64_t first = 0; first < a.cols; first += STRIP) {
        int64_t width = strip_width(first, a.cols);
        int64_t top = part == LAPILLI_LOWER ? first : 0, rows = a.rows - top;
        lapilli_matrix strip = lapilli_column_major(room.data, room.type, rows, width, rows);
        must(lapilli_laset(c->queue, LAPILLI_FULL, 0, 0, strip));
        must(lapilli_lacpy(c->queue, part, block_of(a, top, first, rows, width), strip));
        must(lapilli_queue_sync(c->queue));
        sum += c->peer->sum_of_squares(strip.data, rows * width * (complex_entries ? 2 : 1));
    }
    must(lapilli_free(c->queue, room.data));
    return sum;
}

/* Copies a block to the host, and gives its entries, column after column. */
static vector fetched(checker *c, lapilli_matrix block, double complex *room)
{
    must(
        lapilli_copy(c->queue, block, lapilli_matrix_of(room, block.rows, block.cols, block.rows)));
    return (vector){room, block.rows * block.cols};
}

vector column_norms(checker *c, lapilli_matrix a)
{
    vector norms = new_vector(c, a.cols);
    double complex *room = allocate((size_t)(a.rows * strip_width(0, a.cols)), sizeof *room);
    for (int64_t first = 0; first < a.cols; first += STRIP) {
        const int64_t width = strip_width(first, a.cols);
        vector strip = fetched(c, block_of(a, 0, first, a.rows, width), room);
        for (int64_t j = 0; j < width; j++)
            norms.entries[first + j] = two_norm(part_of(strip, j * a.rows, a.rows));
    }
    free(room);
    return norms;
}

/* The sum of a(i, j) a(j, i), for which a tile below the diagonal also stands for its mirror. */
double complex trace_of_square(checker *c, lapilli_matrix a)
{
    const int64_t n = a.rows, tile = strip_width(0, n) * strip_width(0, n);
    double complex *room = allocate(2 * (size_t)tile, sizeof *room);
    long double complex sum = 0;
    for (int64_t col = 0; col < n; col += STRIP) {
        for (int64_t row = col; row < n; row += STRIP) {
            const int64_t rows = strip_width(row, n), cols = strip_width(col, n);
            vector x = fetched(c, block_of(a, row, col, rows, cols), room);
            vector y =
                fetched(c, block_of(lapilli_transpose(a), row, col, rows, cols), room + tile);
            for (int64_t i = 0; i < x.length; i++)
                sum += (row == col ? 1 : 2) * x.entries[i] * y.entries[i];
        }
    }
    free(room);
    return (double complex)sum;
}

static bool is_real(vector x)
{
    for (int64_t i = 0; i < x.length; i++)
        if (cimag(x.entries[i]) != 0)
            return false;
    return true;
}

/* y += A x. BLAS has no plain conjugate, but conj(A) x = conj(A conj(x)). A real A takes the
 * imaginary part of x in a second product. */
static void add_product(checker *c, factor a, vector x, vector y)
{
    const lapilli_type type = a.stored.type;
    if (y.length == 0)
        return;
    for (int64_t i = 0; i < x.length; i++)
        store(type, c->x, i, a.conjugated ? conj(x.entries[i]) : x.entries[i]);
    c->peer->multiply(a, c->x, c->y);
    for (int64_t i = 0; i < y.length; i++)
        y.entries[i] += a.conjugated ? conj(load(type, c->y, i)) : load(type, c->y, i);
    if (is_complex(type) || is_real(x))
        return;
    for (int64_t i = 0; i < x.length; i++)
        store(type, c->x, i, cimag(x.entries[i]));
    c->peer->multiply(a, c->x, c->y);
    for (int64_t i = 0; i < y.length; i++)
        y.entries[i] += I * load(type, c->y, i);
}

/* The block of the factor as it multiplies, which may be the transpose of what is stored. */
static factor factor_block(factor a, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    a.stored = a.transposed ? block_of(a.stored, col, row, cols, rows)
                            : block_of(a.stored, row, col, rows, cols);
    return a;
}

/* A GPU's trmv adds up a whole row in one chain, whose rounding errors would swamp those that are
 * to be measured. So a triangle is taken in strips. */
static void add_triangular_product(checker *c, factor a, vector x, vector y)
{
    const bool lower = (a.uplo == LAPILLI_LOWER) != a.transposed;
    factor rectangle = a;
    rectangle.structure = GENERAL;
    for (int64_t first = 0; first < x.length; first += STRIP) {
        int64_t width = strip_width(first, x.length);
        int64_t top = lower ? first + width : 0, rows = lower ? x.length - top : first;
        vector part = part_of(x, first, width);
        add_product(c, factor_block(a, first, first, width, width), part, part_of(y, first, width));
        add_product(c, factor_block(rectangle, top, first, rows, width), part,
                    part_of(y, top, rows));
    }
}

vector times(checker *c, factor a, vector x)
{
    a = column_major(a);
    vector y = padded(c, part_of(x, 0, 0), a.transposed ? a.stored.cols : a.stored.rows);
    bool is_triangle = a.structure == TRIANGULAR || a.structure == UNIT_TRIANGULAR;
    (is_triangle ? add_triangular_product : add_product)(c, a, x, y);
    return y;
}

vector times_q(checker *c, lapilli_matrix reflectors, lapilli_matrix tau, vector x)
{
    lapilli_matrix given = block_of(reflectors, 0, 0, reflectors.rows, tau.rows), columns = given;
    if (given.row_stride != 1) {
        columns = new_matrix(c->queue, given.type, given.rows, given.cols);
        must(lapilli_copy(c->queue, given, columns));
    }
    for (int64_t i = 0; i < x.length; i++)
        store(c->type, c->x, i, x.entries[i]);
    /* A strip at a time, from the last: cuSOLVER counts the entries of its workspace in 32 bits. */
    for (int64_t end = tau.rows, first; end > 0; end = first) {
        first = (end - 1) / STRIP * STRIP;
        c->peer->reflect(block_of(columns, first, first, columns.rows - first, end - first),
                         block_of(tau, first, 0, end - first, 1),
                         (char *)c->x + first * (int64_t)lapilli_type_size(c->type));
    }
    vector y = new_vector(c, x.length);
    for (int64_t i = 0; i < y.length; i++)
        y.entries[i] = load(c->type, c->x, i);
    if (columns.data != given.data)
        must(lapilli_free(c->queue, columns.data));
    return y;
}

vector exchanged(checker *c, lapilli_matrix pivots, vector x)
{
    const int32_t *rows = c->on_host ? pivots.data : c->x;
    if (!c->on_host)
        must(lapilli_copy(c->queue, pivots,
                          lapilli_column_major(c->x, pivots.type, pivots.rows, 1, pivots.rows)));
    for (int64_t i = 0; i < pivots.rows; i++) {
        double complex displaced = x.entries[i];
        if (rows[i] > i && rows[i] <= x.length) {
            x.entries[i] = x.entries[rows[i] - 1];
            x.entries[rows[i] - 1] = displaced;
        } else {
            x.entries[i] = NAN;
        }
    }
    return x;
}

vector padded(checker *c, vector x, int64_t length)
{
    vector y = new_vector(c, length);
    for (int64_t i = 0; i < length; i++)
        y.entries[i] = i < x.length ? x.entries[i] : 0;
    return y;
}

vector joined(checker *c, vector top, vector bottom)
{
    vector both = padded(c, top, top.length + bottom.length);
    plus(part_of(both, top.length, bottom.length), bottom);
    return both;
}

vector part_of(vector x, int64_t first, int64_t length)
{
    return (vector){x.entries + first, length};
}

double two_norm(vector x)
{
    double squares = 0;
    for (int64_t i = 0; i < x.length; i++)
        squares += creal(x.entries[i] * conj(x.entries[i]));
    return sqrt(squares);
}

double distance(vector x, vector y)
{
    double largest = 0;
    for (int64_t i = 0; i < x.length; i++)
        largest = worse(largest, cabs(x.entries[i] - y.entries[i]));
    return largest;
}

vector minus(vector x, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] -= y.entries[i];
    return x;
}

vector plus(vector x, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] += y.entries[i];
    return x;
}

vector plus_multiple(vector x, double scale, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] += scale * y.entries[i];
    return x;
}

vector times_diagonal(vector d, vector x)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] *= d.entries[i];
    return x;
}

static double real_dot(vector x, vector y)
{
    double sum = 0;
    for (int64_t i = 0; i < x.length; i++)
        sum += creal(conj(x.entries[i]) * y.entries[i]);
    return sum;
}

/* Conjugate gradients cannot shrink the residual's part along an eigenvector whose value is
 * negative. So they meet a direction of negative curvature before they converge. */
bool seems_positive_definite(checker *c, linear_map *a, const void *context, int64_t order)
{
    vector residual = probe(c, order), direction = padded(c, residual, order);
    const int vectors_in_use = c->vector_count;
    double squares = real_dot(residual, residual);
    for (int step = 0; step < SEARCH_STEPS && squares > 1e-12; step++) {
        vector product = a(c, context, direction);
        double curvature = real_dot(direction, product), previous = squares;
        if (!(curvature > 0))
            return false;
        plus_multiple(residual, -squares / curvature, product);
        squares = real_dot(residual, residual);
        for (int64_t i = 0; i < order; i++)
            direction.entries[i] = residual.entries[i] + squares / previous * direction.entries[i];
        c->vector_count = vectors_in_use;
    }
    return true;
}

void expect_true(checker *c, bool holds)
{
    double complex found = holds, wanted = 1;
    expect_equal(c, (vector){&found, 1}, (vector){&wanted, 1});
}

/* The maximum norm, since a 2-norm would dilute one wrong tile among the rows that are right. */
void expect_equal(checker *c, vector x, vector y)
{
    if (c->equation_count == MAX_EQUATIONS)
        die("a check has more than %d equations", MAX_EQUATIONS);
    struct equation *e = &c->equations[c->equation_count++];
    e->growth = 1;
    e->difference = worse(e->difference, distance(x, y));
    for (int64_t i = 0; i < x.length; i++)
        e->size = worse(e->size, worse(cabs(x.entries[i]), cabs(y.entries[i])));
}

void expect_same_norm(checker *c, vector x, vector y)
{
    double complex x_norm = two_norm(x), y_norm = two_norm(y);
    expect_equal(c, (vector){&x_norm, 1}, (vector){&y_norm, 1});
}

void expect_sums_of(checker *c, int64_t terms)
{
    expect_terms_of(c, sqrt((double)terms) / 2);
}

void expect_terms_of(checker *c, double size)
{
    struct equation *e = &c->equations[c->equation_count - 1];
    e->size = worse(e->size, size);
}

void expect_growth(checker *c, double growth)
{
    c->equations[c->equation_count - 1].growth = growth;
}

/* The members of a batch in ranges, each of which has a checker of its own. */
typedef struct check_job {
    const peer *peer;
    const workload *workload;
    int64_t grain;
    checker *checkers;
} check_job;

static void check_range(const void *job, int64_t begin, int64_t end)
{
    const check_job *j = job;
    const workload *w = j->workload;
    const problem *p = &w->problem;
    checker c = {.peer = j->peer,
                 .queue = w->queue,
                 .on_host = is_cpu(w->queue),
                 .type = p->type,
                 .seed = 2 + (uint64_t)begin,
                 .longest = largest_extent(p)};
    if (j->peer->is_reentrant)
        must(lapilli_queue_create(&c.queue, "cpu"));
    c.vectors = allocate((size_t)c.longest * MAX_VECTORS, sizeof *c.vectors);
    c.x = allocate((size_t)c.longest, sizeof(double complex));
    c.y = allocate((size_t)c.longest, sizeof(double complex));
    for (int64_t member = begin; member < end; member++) {
        const operands before = member_of(w->before, member), after = member_of(w->after, member);
        for (int i = 0; i < PROBES; i++) {
            c.vector_count = c.equation_count = 0;
            p->routine->check(&c, p, before, after);
        }
    }
    free(c.vectors);
    free(c.x);
    free(c.y);
    if (j->peer->is_reentrant)
        must(lapilli_queue_destroy(c.queue));
    j->checkers[begin / j->grain] = c;
}

double residual_of(const peer *peer, const workload *w)
{
    const int64_t batch = w->problem.batch;
    const int64_t grain = peer->is_reentrant ? (batch - 1) / MOST_RANGES + 1 : batch;
    const int64_t count = (batch - 1) / grain + 1;
    checker *all = allocate((size_t)count, sizeof *all);
    in_parallel(check_range, &(check_job){peer, w, grain, all}, batch, grain);

    double residual = all->equation_count > 0 ? 0 : NAN;
    for (int i = 0; i < all->equation_count; i++) {
        double difference = 0, scale = 0;
        for (const checker *c = all; c < all + count; c++) {
            difference = worse(difference, c->equations[i].difference);
            scale = worse(scale, c->equations[i].size * c->equations[i].growth);
        }
        residual = worse(residual, isfinite(scale) ? difference / scale : NAN);
    }
    free(all);
    return residual;
}

/* Rounding errors on random data add up like a random walk. LAPACK's 30 n epsilon would allow 6%
 * in single precision at n = 16384, which many a wrong result would meet. */
double residual_limit(const problem *p)
{
    double epsilon = is_single(p->type) ? FLT_EPSILON : DBL_EPSILON;
    return (16 + 4 * sqrt((double)largest_extent(p))) * epsilon;
}

bool residual_passes(const problem *p, double residual)
{
    return residual <= residual_limit(p);
}
