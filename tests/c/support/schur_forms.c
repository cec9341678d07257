#include "schur_forms.h"

#include "nonsymmetric.h"

/* ---- Values --------------------------------------------------------------------------------- */

static int64_t count_within(double radius, number centre, dense values)
{
    int64_t count = 0;
    FOR_EACH_ENTRY (values, i, j, k)
        count += cabs(*at(values, i, j, k) - centre) <= radius;
    return count;
}

/* Values in a cluster cannot be paired off by distance, so they are counted. */
void expect_spectrum(dense w, dense known)
{
    const double radius = THRESHOLD * epsilon(trial.type) * sqrt(w.rows) * largest_modulus(known);
    FOR_EACH_ENTRY (known, i, j, k) {
        const number value = *at(known, i, j, k);
        const int64_t owed = count_within(radius, value, known);
        const int64_t found = count_within(2 * radius, value, w);
        if (found < owed)
            fail_msg("%ld values, not %ld, are near %.17g%+.17gi", found, owed, creal(value),
                     cimag(value));
    }
}

/* A residual cannot see that one eigenvalue came twice and another never. Their sum can, however
 * ill conditioned they are. */
static void expect_trace(normalized p, int64_t k)
{
    const int64_t n = p.a.rows;
    const dense error = product(filled(1, n, 1, 1), difference(diagonal_of(p.a), p.values));
    expect_small(in_member("The sum of the values", k), error, p.norm * n);
}

/* ---- Eigenvectors --------------------------------------------------------------------------- */

/* LAPACK's get22 allows nothing for the order, but is run only on small ones. */
static void expect_residual(const char *what, normalized p, dense v)
{
    expect_small(what, difference(product(p.a, v), times_diagonal(v, p.values)),
                 p.norm * one_norm(v) * sqrt(v.rows));
}

void expect_right_eigenvectors(dense a, dense w, dense v)
{
    expect_residual("The residual", normalize(a, w, 0), v);
}

/* Among entries that are the largest but for rounding, any may be the one that is real. */
static void expect_normalized(const char *what, dense v)
{
    for (int64_t j = 0; j < v.cols; j++) {
        double squares = 0, largest = 0, largest_positive = 0;
        for (int64_t i = 0; i < v.rows; i++) {
            const number x = *at(v, i, j, 0);
            const double square = creal(x) * creal(x) + cimag(x) * cimag(x);
            squares += square;
            largest = fmax(largest, square);
            if (cimag(x) == 0 && creal(x) > 0)
                largest_positive = fmax(largest_positive, square);
        }
        if (!(fabs(sqrt(squares) - 1) <= THRESHOLD * epsilon(trial.type)))
            fail_msg("In %s, column %ld has length %.17g", what, j, sqrt(squares));
        if (!(largest_positive >= largest * (1 - 8 * epsilon(trial.type))))
            fail_msg("In %s, the largest entry of column %ld is not real and positive", what, j);
    }
}

/* The columns of `v` are real where `w` is, and conjugate in pairs elsewhere. */
static void expect_pairs(const char *what, dense w, dense v)
{
    for (int64_t j = 0, other; j < w.rows && !is_complex(trial.type); j = other + 1) {
        const double imaginary = cimag(*at(w, j, 0, 0));
        other = j + (imaginary != 0);
        if (imaginary < 0 || other == w.rows)
            fail_msg("In %s, column %ld has no partner", what, j);
        for (int64_t i = 0; i < v.rows; i++)
            if (*at(v, i, other, 0) != conj(*at(v, i, j, 0)))
                fail_msg("In %s, column %ld is not %s", what, j,
                         other == j ? "real" : "the conjugate of the next");
    }
}

static void expect_vectors_of(const char *what, dense a, dense w, dense v)
{
    expect_normalized(what, v);
    expect_residual(what, normalize(a, w, 0), v);
}

static void expect_geev(dense a, eigensystem found)
{
    for (int64_t k = 0; k < found.w.batch; k++) {
        const dense w = member(found.w, k), vl = member(found.vl, k), vr = member(found.vr, k);
        const dense row = applied(LAPILLI_TRANSPOSE, w);
        expect_trace(normalize(a, found.w, k), k);
        expect_vectors_of(in_member("vr", k), member(a, k), w, vr);
        expect_vectors_of(in_member("vl", k), adjoint(member(a, k)), adjoint(row), vl);
        expect_pairs(in_member("w^T", k), w, row);
        expect_pairs(in_member("vr", k), w, vr);
        expect_pairs(in_member("vl", k), w, vl);
    }
}

void expect_unev(dense a, eigensystem found)
{
    const dense ones = filled(1, a.rows, 1, 1);
    expect_near(column_lengths(adjoint(found.w)), ones, scaled(0.25, ones));
    expect_eigenvectors(a, found.w, found.z);
}

/* ---- Similar forms -------------------------------------------------------------------------- */

/* A = Z T Z^H in member k. */
static void expect_similar(dense a, dense t, dense z, int64_t k)
{
    const normalized p = normalize(a, t, k);
    z = member(z, k);
    expect_small(in_member("The residual", k),
                 difference(p.a, product(product(z, p.values), adjoint(z))), p.norm * a.rows);
    expect_unitary(in_member("The basis", k), z);
}

dense hessenberg_part(dense a)
{
    dense h = duplicate(a);
    FOR_EACH_ENTRY (h, i, j, k)
        if (i > j + 1)
            *at(h, i, j, k) = 0;
    return h;
}

static void expect_standard_block(dense t, dense w, int64_t i, int64_t k)
{
    const double above = creal(*at(t, i, i + 1, k)), below = creal(*at(t, i + 1, i, k));
    const number value = *at(w, i, 0, k);
    if (is_complex(trial.type) || (i + 2 < t.rows && *at(t, i + 2, i + 1, k) != 0))
        fail_msg("T of member %ld has too large a block from row %ld", k, i);
    if (*at(t, i, i, k) != *at(t, i + 1, i + 1, k) || above == 0 || (above < 0) == (below < 0))
        fail_msg(
            "T of member %ld has a block from row %ld that is not standard: %g above, %g below", k,
            i, above, below);
    if (creal(value) != *at(t, i, i, k) || *at(w, i + 1, 0, k) != conj(value))
        fail_msg("Values %ld and %ld of member %ld are not those of their block", i, i + 1, k);

    /* Entries below the normal range have fewer digits. */
    const double least = least_normal(trial.type);
    const double roots[] = {sqrt(fabs(above)), sqrt(fabs(below))};
    const double size = roots[0] * roots[1] * fmax(1, least / fmin(fabs(above), fabs(below)));
    expect_ratio(in_member("An imaginary part", k), fabs(cimag(value) - roots[0] * roots[1]), size);
}

void expect_gees(dense a, eigensystem found)
{
    const dense t = found.t;
    for (int64_t k = 0; k < found.w.batch; k++) {
        expect_equal(member(t, k), hessenberg_part(member(t, k)));
        for (int64_t i = 0; i < t.rows; i++)
            if (i + 1 < t.rows && *at(t, i + 1, i, k) != 0)
                expect_standard_block(t, found.w, i++, k);
            else if (*at(found.w, i, 0, k) != *at(t, i, i, k))
                fail_msg("Value %ld of member %ld is not on the diagonal of T", i, k);
        expect_similar(a, t, found.z, k);
    }
}

static void expect_gehrd(dense a, qr_factors found)
{
    const dense h = hessenberg_part(found.factors), q = exact_hessenberg_q(found);
    for (int64_t k = 0; k < found.tau.batch; k++) {
        for (int64_t j = 0; j + 1 < h.rows; j++)
            if (cimag(*at(h, j + 1, j, k)) != 0)
                fail_msg("Subdiagonal entry %ld of member %ld is not real", j, k);
        expect_similar(a, h, q, k);
    }
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static eigensystem geev_of(dense a)
{
    operand given = in_any_layout(a), w = blank_complex(a.rows, 1);
    operand vl = blank_complex(a.rows, a.rows), vr = blank_complex(a.rows, a.rows);
    int32_t *info = info_in_any_memory();
    OK(lapilli_geev(queue, given.view, w.view, vl.view, vr.view, info));
    const eigensystem found = {result(w), .vl = result(vl), .vr = result(vr)};
    expect_info(info, NULL);
    expect_untouched(given);
    return found;
}

static eigensystem gees_of(dense a)
{
    operand given = in_any_layout(a), w = blank_complex(a.rows, 1);
    operand t = blank_matrix(a.rows, a.rows), z = blank_matrix(a.rows, a.rows);
    int32_t *info = info_in_any_memory();
    OK(lapilli_gees(queue, given.view, w.view, t.view, z.view, info));
    const eigensystem found = {result(w), .t = result(t), .z = result(z)};
    expect_info(info, NULL);
    expect_untouched(given);
    return found;
}

static eigensystem unev_of(dense a)
{
    operand given = in_any_layout(a), w = blank_complex(a.rows, 1);
    operand z = blank_complex(a.rows, a.rows);
    int32_t *info = info_in_any_memory();
    OK(lapilli_unev(queue, given.view, -1, w.view, z.view, NULL, info));
    const eigensystem found = {result(w), .z = result(z)};
    expect_info(info, NULL);
    expect_untouched(given);
    return found;
}

qr_factors check_gehrd(dense a)
{
    operand given = in_any_layout(a), tau = blank_matrix(a.rows - 1, 1);
    int32_t *info = info_in_any_memory();
    OK(lapilli_gehrd(queue, given.view, tau.view, info));
    const qr_factors found = {result(given), result(tau)};
    expect_info(info, NULL);
    expect_gehrd(a, found);
    return found;
}

eigensystem check_geev(dense a)
{
    const eigensystem found = geev_of(a);
    expect_geev(a, found);
    return found;
}

eigensystem check_gees(dense a)
{
    const eigensystem found = gees_of(a);
    expect_gees(a, found);
    return found;
}

eigensystem check_unev(dense a)
{
    const eigensystem found = unev_of(a);
    expect_unev(a, found);
    return found;
}

/* The first `period` members, which all the others must repeat. */
static dense first_members(dense all, int64_t period)
{
    for (int64_t k = period; k < all.batch; k++)
        expect_same_bits(member(all, k), member(all, k % period));
    all.batch = smaller(all.batch, period);
    return all;
}

static eigensystem first_round(eigensystem all, int64_t period)
{
    return (eigensystem){first_members(all.w, period), first_members(all.vl, period),
                         first_members(all.vr, period), first_members(all.t, period),
                         first_members(all.z, period)};
}

void check_geev_in_rotation(dense a)
{
    expect_geev(a, first_round(geev_of(in_rotation(a)), a.batch));
}

void check_gees_in_rotation(dense a)
{
    expect_gees(a, first_round(gees_of(in_rotation(a)), a.batch));
}

void check_unev_in_rotation(dense a)
{
    expect_unev(a, first_round(unev_of(in_rotation(a)), a.batch));
}
