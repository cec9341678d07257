#include "decompositions.h"

void expect_ratio(const char *what, double error, double size)
{
    const double lapacks_threshold = 50, ratio = error / size / (2 * epsilon(trial.type));
    if (error != 0 && !(ratio <= lapacks_threshold))
        fail_msg("%s has a scaled error of %g", what, ratio);
}

void expect_small(const char *what, dense error, double size)
{
    expect_ratio(what, one_norm(error), size);
}

const char *in_member(const char *what, int64_t k)
{
    static char text[96];
    snprintf(text, sizeof text, "%s of member %ld", what, k);
    return text;
}

/* ---- Values --------------------------------------------------------------------------------- */

/* LAPACK's tests allow nothing for the order, but stop at 50. */
void expect_values(dense found, dense all, int64_t first, double slack)
{
    slack *= sqrt(fmax(1, all.rows / 50.0));
    for (int64_t k = 0; k < found.batch; k++) {
        const double largest = fmax(largest_modulus(member(all, k)), least_normal(trial.type));
        for (int64_t i = 0; i < found.rows; i++) {
            const double value = creal(*at(found, i, 0, k)),
                         exact = creal(*at(all, first + i, 0, k));
            char what[128];
            snprintf(what, sizeof what, "Value %ld of member %ld, %.17g for %.17g,", i, k, value,
                     exact);
            expect_ratio(what, fabs(value - exact) / largest, slack);
        }
    }
}

void expect_ascending(dense values)
{
    FOR_EACH_ENTRY (values, i, j, k)
        if (i > 0 && !(creal(*at(values, i - 1, j, k)) <= creal(*at(values, i, j, k))))
            fail_msg("The values of member %ld are out of order, %ld from the least", k, i);
}

dense upside_down(dense values)
{
    dense turned = duplicate(values);
    FOR_EACH_ENTRY (turned, i, j, k)
        *at(turned, i, j, k) = *at(values, values.rows - 1 - i, j, k);
    return turned;
}

/* ---- Vectors -------------------------------------------------------------------------------- */

normalized normalize(dense a, dense values, int64_t k)
{
    const double least = least_normal(trial.type);
    const int power = -ilogb(fmax(largest_modulus(member(a, k)), least));
    normalized p = {times_two_to(power, member(a, k)), times_two_to(power, member(values, k)), 0};
    p.norm = fmax(one_norm(p.a), ldexp(least, power));
    return p;
}

void expect_unitary(const char *what, dense q)
{
    expect_small(what, difference(product(adjoint(q), q), identity(q.cols)), q.rows);
}

void expect_eigenvectors(dense a, dense w, dense z)
{
    for (int64_t k = 0; k < z.batch; k++) {
        const normalized p = normalize(a, w, k);
        const dense vectors = member(z, k), zw = times_diagonal(vectors, p.values);
        const dense residual = z.cols == z.rows ? difference(p.a, product(zw, adjoint(vectors)))
                                                : difference(product(p.a, vectors), zw);
        expect_small(in_member("The residual", k), residual, p.norm * a.rows);
        expect_unitary(in_member("Z^H Z", k), vectors);
    }
}

static dense pencil_residual(lapilli_pencil pencil, dense a, dense b, dense w, dense z)
{
    const dense zw = times_diagonal(z, w);
    if (pencil == LAPILLI_AZ_WBZ)
        return difference(product(a, z), product(b, zw));
    return difference(product(pencil == LAPILLI_ABZ_WZ ? product(a, b) : product(b, a), z), zw);
}

static dense inverse_of_definite(dense b)
{
    const lapilli_type type = trial.type;
    trial.type = LAPILLI_COMPLEX_DOUBLE;
    const dense inverse = exact_inverse(lapacks_lu(b));
    trial.type = type;
    return inverse;
}

void expect_pencil_vectors(lapilli_pencil pencil, dense a, dense b, dense w, dense z, double slack)
{
    for (int64_t k = 0; k < z.batch; k++) {
        const dense ak = member(a, k), bk = member(b, k), zk = member(z, k);
        expect_small(in_member("The residual", k),
                     pencil_residual(pencil, ak, bk, member(w, k), zk),
                     one_norm(ak) * one_norm(zk) * a.rows * slack);
        const dense metric = pencil == LAPILLI_BAZ_WZ ? inverse_of_definite(bk) : bk;
        expect_small(in_member("The Gram matrix", k),
                     difference(product(adjoint(zk), product(metric, zk)), identity(z.cols)),
                     a.rows * slack);
    }
}

/* Without U, V is right if the columns of A V are orthogonal, and as long as the values say. */
static void expect_right_vectors(const char *name, normalized p, dense v)
{
    const double norm = fmax(p.norm, one_norm(adjoint(p.a)));
    const double size = norm * larger(p.a.rows, p.a.cols);
    const dense av = product(p.a, v);
    dense lengths = filled(v.cols, 1, 1, 0);
    set_member(lengths, 0, p.values);
    expect_unitary(name, v);
    expect_small(name, difference(column_lengths(av), adjoint(lengths)), size);
    const dense squares = times_diagonal(times_diagonal(identity(v.cols), lengths), lengths);
    expect_small(name, difference(product(adjoint(av), av), squares), norm * size);
}

void expect_svd(dense a, dense s, dense u, dense vh)
{
    const int64_t longer = larger(a.rows, a.cols);
    expect_values(s, exact_singular_values(a), 0, sqrt((double)longer / (double)s.rows));
    expect_ascending(upside_down(s));
    for (int64_t k = 0; k < s.batch; k++) {
        assert_false(signbit(creal(*at(s, s.rows - 1, 0, k))));
        const normalized p = normalize(a, s, k);
        if (u.cols > 0 && vh.rows > 0) {
            const dense us = times_diagonal(leading(member(u, k), a.rows, s.rows), p.values);
            const dense whole = product(us, leading(member(vh, k), s.rows, a.cols));
            expect_small(in_member("The residual", k), difference(p.a, whole), p.norm * longer);
        }
        if (u.cols > 0)
            expect_right_vectors(in_member("U", k), (normalized){adjoint(p.a), p.values, p.norm},
                                 member(u, k));
        if (vh.rows > 0)
            expect_right_vectors(in_member("V", k), p, adjoint(member(vh, k)));
    }
}

/* ---- Calls ---------------------------------------------------------------------------------- */

dense check_heev(dense a, bool with_vectors)
{
    note(", %s", with_vectors ? "with vectors" : "values alone");
    operand given = in_any_layout(a), w = blank_values(a.rows);
    operand z = blank_matrix(a.rows, with_vectors ? a.rows : 0);
    int32_t *info = info_in_any_memory();
    OK(lapilli_heev(queue, a.part, given.view, w.view, with_vectors ? z.view : lapilli_none(),
                    info));
    const dense values = result(w);
    expect_info(info, NULL);
    expect_untouched(given);
    expect_values(values, exact_eigenvalues(a), 0, 1);
    expect_ascending(values);
    if (with_vectors)
        expect_eigenvectors(a, values, result(z));
    return values;
}

dense check_gesvd(dense a, extent of_u, extent of_vh)
{
    static const char *const names[] = {"no", "thin", "full"};
    note(", %s U, %s V", names[of_u], names[of_vh]);
    const int64_t order = smaller(a.rows, a.cols);
    operand given = in_any_layout(a), s = blank_values(order);
    operand u = blank_matrix(a.rows, (const int64_t[]){0, order, a.rows}[of_u]);
    operand vh = blank_matrix((const int64_t[]){0, order, a.cols}[of_vh], a.cols);
    int32_t *info = info_in_any_memory();
    OK(lapilli_gesvd(queue, given.view, s.view, of_u ? u.view : lapilli_none(),
                     of_vh ? vh.view : lapilli_none(), info));
    const dense values = result(s);
    expect_info(info, NULL);
    expect_untouched(given);
    expect_svd(a, values, result(u), result(vh));
    return values;
}
