#include "test.h"

#include "openblas.h"

bool is_complex(lapilli_type type)
{
    return type == LAPILLI_COMPLEX_FLOAT || type == LAPILLI_COMPLEX_DOUBLE;
}

bool is_single(lapilli_type type)
{
    return type == LAPILLI_FLOAT || type == LAPILLI_COMPLEX_FLOAT;
}

lapilli_type real_type(lapilli_type type)
{
    return is_single(type) ? LAPILLI_FLOAT : LAPILLI_DOUBLE;
}

lapilli_type complex_type(lapilli_type type)
{
    return is_single(type) ? LAPILLI_COMPLEX_FLOAT : LAPILLI_COMPLEX_DOUBLE;
}

double epsilon(lapilli_type type)
{
    return is_single(type) ? 0x1p-24 : 0x1p-53;
}

double least_normal(lapilli_type type)
{
    return is_single(type) ? 0x1p-126 : 0x1p-1022;
}

number round_to(lapilli_type type, number value)
{
    double re = creal(value), im = is_complex(type) ? cimag(value) : 0;
    if (!is_single(type))
        return CMPLX(re, im);
    /* Without `volatile`, GCC 12 vectorizes this pair of roundings away. */
    volatile float narrow_re = (float)re, narrow_im = (float)im;
    return CMPLX(narrow_re, narrow_im);
}

dense member(dense a, int64_t k)
{
    a.entries = at(a, 0, 0, k);
    a.batch = 1;
    return a;
}

dense stored_as(lapilli_uplo part, dense a)
{
    a.part = part;
    return a;
}

void set_member(dense a, int64_t k, dense values)
{
    FOR_EACH_ENTRY (values, i, j, only)
        *at(a, i, j, k) = *at(values, i, j, only);
}

static dense allocate(int64_t rows, int64_t cols, int64_t batch)
{
    number *entries = trial_memory(PAGEABLE, (size_t)(rows * cols * batch) * sizeof(number));
    return (dense){entries, rows, cols, batch, LAPILLI_FULL, LAPILLI_NON_UNIT};
}

dense filled(int64_t rows, int64_t cols, int64_t batch, number value)
{
    dense a = allocate(rows, cols, batch);
    FOR_EACH_ENTRY (a, i, j, k)
        *at(a, i, j, k) = value;
    return a;
}

dense identity(int64_t n)
{
    dense a = filled(n, n, 1, 0);
    for (int64_t i = 0; i < n; i++)
        *at(a, i, i, 0) = 1;
    return a;
}

dense diagonal_of(dense a)
{
    dense column = allocate(smaller(a.rows, a.cols), 1, a.batch);
    FOR_EACH_ENTRY (column, i, j, k)
        *at(column, i, j, k) = *at(a, i, i, k);
    return column;
}

dense rows_from(int64_t first, dense a)
{
    dense b = allocate(a.rows - first, a.cols, a.batch);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = *at(a, first + i, j, k);
    return b;
}

dense columns_from(int64_t first, dense a)
{
    dense b = allocate(a.rows, a.cols - first, a.batch);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = *at(a, i, first + j, k);
    return b;
}

dense leading(dense a, int64_t rows, int64_t cols)
{
    dense b = allocate(rows, cols, a.batch);
    b.part = a.part;
    b.diag = a.diag;
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = *at(a, i, j, k);
    return b;
}

dense duplicate(dense a)
{
    return leading(a, a.rows, a.cols);
}

dense rounded(dense a)
{
    dense b = duplicate(a);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = round_to(trial.type, *at(a, i, j, k));
    return b;
}

dense triangle(lapilli_uplo uplo, lapilli_diag diag, dense a)
{
    dense t = duplicate(a);
    t.part = uplo;
    t.diag = diag;
    FOR_EACH_ENTRY (t, i, j, k)
        if (!is_stored(t, i, j))
            *at(t, i, j, k) = i == j;
    return t;
}

dense adjoint(dense a)
{
    dense b = allocate(a.cols, a.rows, a.batch);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = conj(*at(a, j, i, k));
    return b;
}

dense applied(lapilli_op op, dense a)
{
    if (op != LAPILLI_TRANSPOSE)
        return op == LAPILLI_PLAIN ? duplicate(a) : adjoint(a);
    dense b = allocate(a.cols, a.rows, a.batch);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = *at(a, j, i, k);
    return b;
}

dense moduli(dense a)
{
    dense b = allocate(a.rows, a.cols, a.batch);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) = fabs(creal(*at(a, i, j, k))) + fabs(cimag(*at(a, i, j, k)));
    return b;
}

dense scaled(number alpha, dense a)
{
    dense b = duplicate(a);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) *= alpha;
    return b;
}

dense times_two_to(int power, dense a)
{
    dense b = duplicate(a);
    FOR_EACH_ENTRY (b, i, j, k) {
        number entry = *at(a, i, j, k);
        *at(b, i, j, k) = CMPLX(ldexp(creal(entry), power), ldexp(cimag(entry), power));
    }
    return b;
}

dense times_diagonal(dense a, dense column)
{
    dense b = duplicate(a);
    FOR_EACH_ENTRY (b, i, j, k)
        *at(b, i, j, k) *= *at(column, j, 0, k);
    return b;
}

static int64_t common_batch(dense a, dense b)
{
    return a.batch == 1 ? b.batch : a.batch;
}

dense sum(dense a, dense b)
{
    dense c = allocate(a.rows, a.cols, common_batch(a, b));
    FOR_EACH_ENTRY (c, i, j, k)
        *at(c, i, j, k) = *at(a, i, j, k) + *at(b, i, j, k);
    return c;
}

dense difference(dense a, dense b)
{
    dense c = allocate(a.rows, a.cols, common_batch(a, b));
    FOR_EACH_ENTRY (c, i, j, k)
        *at(c, i, j, k) = *at(a, i, j, k) - *at(b, i, j, k);
    return c;
}

dense product(dense a, dense b)
{
    assert_int_equal(a.cols, b.rows);
    dense c = filled(a.rows, b.cols, common_batch(a, b), 0);
    const int m = (int)a.rows, n = (int)b.cols, depth = (int)a.cols;
    const number one = 1;
    blas_gemm *gemm = OPENBLAS(zgemm_);
    for (int64_t k = 0; k < c.batch && m && n && depth; k++)
        gemm("N", "N", &m, &n, &depth, &one, at(a, 0, 0, k), &m, at(b, 0, 0, k), &depth, &one,
             at(c, 0, 0, k), &m);
    return c;
}

dense column_norms(dense a)
{
    return product(filled(1, a.rows, 1, 1), moduli(a));
}

dense column_lengths(dense a)
{
    dense lengths = filled(1, a.cols, a.batch, 0);
    FOR_EACH_ENTRY (a, i, j, k)
        *at(lengths, 0, j, k) = hypot(creal(*at(lengths, 0, j, k)), cabs(*at(a, i, j, k)));
    return lengths;
}

double one_norm(dense a)
{
    dense norms = column_norms(a);
    double largest = 0;
    FOR_EACH_ENTRY (norms, i, j, k) {
        double norm = creal(*at(norms, i, j, k));
        if (!isfinite(norm))
            fail_msg("Column %ld is not finite", j);
        largest = fmax(largest, norm);
    }
    return largest;
}

double largest_modulus(dense a)
{
    double largest = 0;
    FOR_EACH_ENTRY (a, i, j, k)
        largest = fmax(largest, cabs(*at(a, i, j, k)));
    return largest;
}
