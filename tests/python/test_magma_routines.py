"""The results of libmagma's routines, in each type and form."""

import itertools

import numpy as np
import pytest
import scipy.linalg

import magma_binding as magma
from magma_binding import DeviceArray, Matrix, info_of, pointers_to, queried, rwork, typed
from support import (
    REAL_GPU,
    SIMULATED,
    THRESHOLD,
    adjoint,
    assert_eigenpairs,
    assert_eigenvectors,
    assert_factors,
    assert_matches,
    assert_product,
    assert_qr,
    assert_solves,
    assert_svd,
    each_triangle,
    each_type,
    general,
    hermitian,
    norm,
    positive_definite,
    random,
    spoil_other_triangle,
    triangle,
)

N = 300 if REAL_GPU else 13
NGPU = 2 if SIMULATED else 1
OPS = {
    magma.PLAIN: np.asarray,
    magma.TRANSPOSE: lambda a: a.swapaxes(-1, -2),
    magma.ADJOINT: adjoint,
}


@pytest.fixture(autouse=True)
def _prints_nothing(capfd):
    yield
    assert capfd.readouterr().err == ""


@pytest.fixture(scope="module")
def queue():
    queue = magma.create_queue()
    yield queue
    magma.call("queue_destroy_internal", queue, *magma.PLACE)


def forms(*suffixes):
    """Gives a test the suffix, whether matrices are on the device, and the leading arguments."""
    rows = [(s, s not in ("", "_m"), (NGPU,) if s == "_m" else ()) for s in suffixes]
    return pytest.mark.parametrize(("form", "on_device", "ngpu"), rows, ids=suffixes)


def uplo(lower):
    return magma.LOWER if lower else magma.UPPER


def hard_matrices(m, n, dtype):
    """Random, graded, of rank one, huge and tiny."""
    a, scale = random((m, n), dtype), np.finfo(dtype).max ** 0.4
    graded = a * np.logspace(0, -12, n)
    return [x.astype(dtype) for x in (a, graded, a[:, :1] * a[:1], a * scale, a / scale)]


def assert_cholesky(a, result, lower):
    assert np.all(
        triangle(result, not lower) - result * np.eye(a.shape[-1]) == other_triangle(a, lower)
    )
    assert_factors(a, triangle(result, lower), lower)


def other_triangle(a, lower):
    return spoil_other_triangle(np.zeros_like(a), lower, 77)


def one_triangle(a, lower, on_device):
    return Matrix(spoil_other_triangle(a, lower, 77), on_device)


def assert_lu(a, factors, pivots):
    k, rows = len(pivots), np.arange(len(a))
    for i, p in enumerate(pivots - 1):
        assert i <= p < len(a)
        rows[[i, p]] = rows[[p, i]]
    lower = np.tril(factors, -1)[:, :k] + np.eye(len(a), k)
    assert np.abs(lower).max() < 1.5
    assert_product(a[rows], lower, np.triu(factors)[:k])


# ---- BLAS


@each_type
def test_gemm(dtype, queue):
    a, b, c = random((N, 5), dtype), random((5, 7), dtype, 1), random((N, 7), dtype, 2)
    alpha, beta = random((2,), dtype)
    for (op_a, undo_a), (op_b, undo_b) in itertools.product(OPS.items(), repeat=2):
        result, stored = Matrix(c, True), (Matrix(undo_a(a), True), Matrix(undo_b(b), True))
        typed(dtype, "gemm", op_a, op_b, N, 7, 5, alpha, *stored, beta, result, queue)
        assert_matches(result.get(), alpha * a @ b + beta * c)


@each_type
@each_triangle
def test_herk(dtype, lower, queue):
    a, c = random((N, 5), dtype), hermitian(N, dtype)
    alpha, beta = random((2,), dtype).real
    for op in magma.PLAIN, magma.ADJOINT:
        result, stored = one_triangle(c, lower, True), Matrix(OPS[op](a), True)
        typed(dtype, "herk", uplo(lower), op, N, 5, alpha, stored, beta, result, queue)
        expected = alpha * a @ adjoint(a) + beta * c
        assert_matches(result.get(), spoil_other_triangle(expected, lower, 77))


@each_type
@each_triangle
def test_trsm(dtype, lower, queue):
    a, b, alpha = positive_definite(N, dtype) / 4, random((N, 3), dtype), random((1,), dtype)[0]
    cases = itertools.product((magma.LEFT, magma.RIGHT), OPS, (magma.NON_UNIT, magma.UNIT))
    for k, (side, op, diag) in enumerate(cases):
        used, on_device, turn = triangle(a, lower), k % 3 > 0, OPS[111 + (side == magma.RIGHT)]
        if diag == magma.UNIT:
            np.fill_diagonal(used, 1)
        x = Matrix(turn(b), on_device)
        arguments = side, uplo(lower), op, diag, *turn(b).shape, alpha, Matrix(a, on_device), x
        if on_device:
            typed(dtype, "trsm", *arguments, queue)
        else:
            assert typed(dtype, "trsm_m", NGPU, *arguments) == 0
        assert_solves(turn(OPS[op](used)), turn(x.get()), alpha * b)


# ---- Cholesky


@each_type
@each_triangle
@forms("", "_m", "_gpu", "_native")
def test_potrf(dtype, lower, form, on_device, ngpu):
    grades = np.logspace(0, -8, N)
    for scale in 1, np.outer(grades, grades):
        a = (positive_definite(N, dtype) * scale).astype(dtype)
        factor = one_triangle(a, lower, on_device)
        assert info_of(dtype, "potrf" + form, *ngpu, uplo(lower), N, factor) == 0
        assert_cholesky(a, factor.get(), lower)
    a[6, 6] = -1
    assert info_of(dtype, "potrf" + form, *ngpu, uplo(lower), N, Matrix(a, on_device)) == 7


@each_type
@each_triangle
def test_potf2_marks_a_failure_on_the_diagonal(dtype, lower, queue):
    a = positive_definite(N, dtype)
    factor = one_triangle(a, lower, True)
    assert info_of(dtype, "potf2_gpu", uplo(lower), N, factor, queue) == 0
    assert_cholesky(a, factor.get(), lower)
    a[6, 6] = -1
    factor = one_triangle(a, lower, True)
    assert info_of(dtype, "potf2_gpu", uplo(lower), N, factor, queue) == 0
    assert np.isnan(factor.get().diagonal()).all()
    assert factor.get()[(0, 1) if lower else (1, 0)] == 77


@each_type
@each_triangle
@forms("", "_gpu")
def test_posv_and_potrs(dtype, lower, form, on_device, ngpu):
    a, b = positive_definite(N, dtype), random((N, 2), dtype)
    factor, x, again = one_triangle(a, lower, on_device), Matrix(b, on_device), Matrix(b, True)
    assert info_of(dtype, "posv" + form, uplo(lower), N, 2, factor, x) == 0
    assert_solves(a, x.get(), b)
    assert info_of(dtype, "potrs_gpu", uplo(lower), N, 2, Matrix(factor.get(), True), again) == 0
    assert_solves(a, again.get(), b)


# ---- LU


@each_type
@forms("", "_m", "_gpu", "_native")
def test_getrf(dtype, form, on_device, ngpu):
    pivots = np.zeros(N, "int32")
    for a in [*hard_matrices(N + 4, N, dtype), random((N, N + 4), dtype)]:
        factors = Matrix(a, on_device)
        assert info_of(dtype, "getrf" + form, *ngpu, *a.shape, factors, pivots) >= 0
        assert_lu(a, factors.get(), pivots)
    for value, info in (0, 5), (np.nan, magma.NAN):
        a[:, 4] = value
        assert info_of(dtype, "getrf" + form, *ngpu, *a.shape, Matrix(a, on_device), pivots) == info


@each_type
@forms("", "_gpu")
def test_gesv_and_getrs(dtype, form, on_device, ngpu):
    a, b, pivots = general(N, dtype=dtype), random((N, 2), dtype), np.zeros(N, "int32")
    factors, x = Matrix(a, on_device), Matrix(b, on_device)
    assert info_of(dtype, "gesv" + form, N, 2, factors, pivots, x) == 0
    assert_solves(a, x.get(), b)
    for op, apply in OPS.items():
        x = Matrix(b, True)
        assert info_of(dtype, "getrs_gpu", op, N, 2, Matrix(factors.get(), True), pivots, x) == 0
        assert_solves(apply(a), x.get(), b)


# ---- QR


@each_type
@forms("", "_m", "2_gpu")
def test_geqrf_leaves_what_lapack_takes(dtype, form, on_device, ngpu):
    for a in hard_matrices(N + 4, N, dtype):
        factors, tau = Matrix(a, on_device), np.zeros(N, dtype)
        arguments = *ngpu, *a.shape, factors, tau
        if on_device:
            assert info_of(dtype, "geqrf2_gpu", *arguments) == 0
        else:
            assert queried(dtype, "geqrf" + form, arguments) == 0
        q = scipy.linalg.get_lapack_funcs("orgqr", dtype=dtype)(factors.get(), tau)[0]
        assert_qr(a, q, np.triu(factors.get())[:N])


@each_type
@forms("", "_gpu")
def test_gels(dtype, form, on_device, ngpu):
    b = random((N + 4, 2), dtype)
    for shape, op in itertools.product([(N + 4, N), (N, N + 4)], [magma.PLAIN, magma.ADJOINT]):
        a, x = general(*shape, dtype), Matrix(b, on_device)
        assert queried(dtype, "gels" + form, (op, *shape, 2, Matrix(a, on_device), x)) == 0
        m, n = OPS[op](a).shape
        expected = np.linalg.lstsq(OPS[op](a).astype(complex), b[:m], rcond=None)[0]
        assert norm(x.get()[:n] - expected) <= THRESHOLD * np.finfo(dtype).eps * norm(b)


# ---- Eigenvalues and singular values


@each_type
@each_triangle
@forms("", "_m", "_gpu")
def test_heevd(dtype, lower, form, on_device, ngpu):
    def solve(a, job):
        z, w = one_triangle(a, lower, on_device), np.zeros(N, np.finfo(dtype).dtype)
        before = *ngpu, job, uplo(lower), N, z, w, *([Matrix(a)] if on_device else [])
        works = [np.zeros(1, dtype), *rwork(dtype), np.zeros(1, "int32")]
        assert info_of(dtype, "heevd" + form, *before, *[x for w in works for x in (w, -1)]) == 0
        assert all(work[0].real >= 1 for work in works)
        info = info_of(dtype, "heevd" + form, *before, *[x for w in works for x in (w, 1)])
        return info, w, z.get()

    for g in hard_matrices(N, N, dtype)[1:4]:
        a = g + adjoint(g)
        info, w, z = solve(a, magma.VEC)
        assert info == 0
        assert_eigenpairs(a, w, z)
    assert_matches(solve(a, magma.NO_VEC)[1], w)
    assert solve(a * np.nan, magma.VEC)[0] == magma.NAN


@each_type
def test_geev(dtype):
    for k, a in enumerate(hard_matrices(N, N, dtype)[::2]):
        info, w, vl, vr = magma.geev(a, left=True, name="geev_m" if k % 2 else "geev")
        assert info == 0
        assert_eigenvectors(a, w, vr)
        assert_eigenvectors(a, w, vl, left=True)
    assert np.count_nonzero(w.imag) > 2
    assert np.array_equal(magma.geev(a, right=False)[1], w)
    assert magma.geev(a * np.nan)[0] == magma.NAN


def svd(name, jobs, a):
    """Gives info, s, and what is left in A, U and VT. U and VT are as large as can be."""
    m, n = a.shape
    s = np.zeros(min(m, n), np.finfo(a.dtype).dtype)
    arrays = [Matrix(a), *(Matrix(np.zeros((k, k), a.dtype)) for k in (m, n))]
    after = rwork(a.dtype) + ((np.zeros(1, "int32"),) if name == "gesdd" else ())
    info = queried(a.dtype, name, (*jobs, m, n, arrays[0], s, *arrays[1:]), after)
    return info, s, *(x.get() for x in arrays)


@each_type
@pytest.mark.parametrize(("m", "n"), [(N + 4, N), (N, N + 4), (N, N)])
def test_gesvd_and_gesdd(dtype, m, n):
    every, some, over = magma.ALL_VEC, magma.SOME_VEC, magma.OVERWRITE_VEC
    cases = [
        ("gesvd", (every, some), (every, some)),
        ("gesvd", (over, every), (over, every)),
        ("gesvd", (some, over), (some, over)),
        ("gesdd", (every,), (every, every)),
        ("gesdd", (over,), (over, every) if m >= n else (every, over)),
    ]
    for a, (name, jobs, (job_u, job_vt)) in zip(hard_matrices(m, n, dtype), cases, strict=True):
        info, s, left_in_a, u, vt = svd(name, jobs, a)
        assert info == 0
        u = {every: u, some: u[:, :N], over: left_in_a[:, :N]}[job_u]
        vt = {every: vt, some: vt[:N], over: left_in_a[:N]}[job_vt]
        assert_svd(a, u, s, vt)
    info, alone, _, u, vt = svd("gesdd", (magma.NO_VEC,), a)
    assert (info, u.any(), vt.any()) == (0, False, False)
    assert_matches(alone, s)


# ---- Batches


@each_type
@each_triangle
def test_batched_cholesky(dtype, lower, queue):
    a, b = positive_definite(N, dtype, (5,)), random((5, N, 2), dtype)
    a[3, 2, 2], good = -1, [0, 1, 2, 4]
    for solves_too in False, True:
        factors, x = one_triangle(a, lower, True), Matrix(b, True)
        info, rest = DeviceArray(np.ones(5, "int32")), (5, queue)
        if solves_too:
            assert typed(dtype, "posv_batched", uplo(lower), N, 2, factors, x, info, *rest) == 0
        else:
            assert typed(dtype, "potrf_batched", uplo(lower), N, factors, info, *rest) == 0
            assert typed(dtype, "potrs_batched", uplo(lower), N, 2, factors, x, *rest) == 0
        assert info.get().tolist() == [0, 0, 0, 3, 0]
        assert_cholesky(a[good], factors.get()[good], lower)
        assert_solves(a[good], x.get()[good], b[good])


@each_type
def test_batched_lu(dtype, queue):
    a, b = general(N, dtype=dtype, batch=(5,)), random((5, N, 2), dtype)
    a[1, :, 3], good = 0, [0, 2, 3, 4]
    for op in None, *OPS:
        factors, x, rest = Matrix(a, True), Matrix(b, True), (5, queue)
        pivots, info = DeviceArray(np.zeros((5, N + 2), "int32")), DeviceArray(np.ones(5, "int32"))
        each = pointers_to(pivots)
        if op:
            assert typed(dtype, "getrf_batched", N, N, factors, each, info, *rest) == 0
            assert typed(dtype, "getrs_batched", op, N, 2, factors, each, x, *rest) == 0
        else:
            assert typed(dtype, "gesv_batched", N, 2, factors, each, x, info, *rest) == 0
        assert info.get().tolist() == [0, 4, 0, 0, 0]
        assert not pivots.get()[:, N:].any()
        for member in zip(a, factors.get(), pivots.get()[:, :N], strict=True):
            assert_lu(*member)
        assert_solves(OPS[op or magma.PLAIN](a[good]), x.get()[good], b[good])
    inverses, info = Matrix(np.zeros_like(a), True), DeviceArray(np.ones(5, "int32"))
    assert typed(dtype, "getri_outofplace_batched", N, factors, each, inverses, info, *rest) == 0
    assert info.get().tolist() == [0, 4, 0, 0, 0]
    assert_solves(a[good], inverses.get()[good], np.eye(N))


# ---- Distributed matrices


def factor_distributed(name, a, by_rows, count, *, before=(), after=()):
    """Gives info and the factors. The test deals A out by itself, to hold the helpers to that."""
    (m, n), dtype = a.shape, a.dtype
    getter = f"get_{magma.LETTERS[dtype.name]}{name}_nb"
    nb, queues, parts = magma.call(getter, m, n), [], []
    owners = np.arange(m if by_rows else n) // nb % count
    rows, cols = (
        (np.count_nonzero(owners == 0), n) if by_rows else (m, np.count_nonzero(owners == 0))
    )
    for d in range(count):
        queues.append(magma.create_queue(d % 3 if SIMULATED else 0))
        parts.append(Matrix(np.zeros((rows, cols), dtype), True))
    magma.call("setdevice", 0)
    handles = np.array([q.value for q in queues], "uintp")
    spread = np.array([p.address.value for p in parts], "uintp"), parts[0].ld
    helper = f"matrix_1D_{'row' if by_rows else 'col'}_bcyclic"

    typed(dtype, "set" + helper, count, m, n, nb, Matrix(a), *spread, handles)
    for d, part in enumerate(parts):
        own = a[owners == d] if by_rows else a[:, owners == d]
        assert np.array_equal(part.get()[: own.shape[0], : own.shape[1]], own, equal_nan=True)
    info = info_of(dtype, name + "_mgpu", count, *before, *spread, *after)
    factors = Matrix(np.zeros_like(a))
    typed(dtype, "get" + helper, count, m, n, nb, *spread, factors, handles)
    for queue in queues:
        magma.call("queue_destroy_internal", queue, *magma.PLACE)
    return info, factors.get()


def potrf_mgpu(a, lower, count):
    return factor_distributed("potrf", a, lower, count, before=(uplo(lower), len(a)))


def getrf_mgpu(a, count):
    pivots = np.zeros(min(a.shape), "int32")
    return *factor_distributed("getrf", a, False, count, before=a.shape, after=[pivots]), pivots


@each_triangle
@pytest.mark.parametrize(
    ("dtype", "count", "n"),
    [("float32", 1, 70), ("float64", 4, 40), ("complex64", 2, 128), ("complex128", 3, 101)],
)
def test_potrf_mgpu(dtype, count, n, lower):
    a = positive_definite(n, dtype)
    info, factor = potrf_mgpu(spoil_other_triangle(a, lower, 77), lower, count)
    assert info == 0
    assert_cholesky(a, factor, lower)


@pytest.mark.parametrize(
    ("dtype", "count", "m", "n"),
    [
        ("float32", 1, 50, 70),
        ("float64", 4, 90, 40),
        ("float64", 2, 64, 130),
        ("complex64", 2, 128, 128),
        ("complex128", 3, 70, 170),
    ],
)
def test_getrf_mgpu(dtype, count, m, n):
    a = hard_matrices(m, n, dtype)[1]
    info, factors, pivots = getrf_mgpu(a, count)
    assert info == 0
    assert_lu(a, factors, pivots)


def test_mgpu_names_the_first_failure():
    a = positive_definite(70)
    a[40, 40] = a[66, 66] = -1
    assert potrf_mgpu(a, True, 2)[0] == 41
    a = random((70, 130))
    a[:, [40, 66]] = 0
    info, factors, pivots = getrf_mgpu(a, 2)
    assert info == 41
    assert_lu(a, factors, pivots)
    a[0, -1] = np.inf
    assert getrf_mgpu(a, 2)[0] == magma.NAN
