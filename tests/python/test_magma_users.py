"""libmagma as its users meet it: large matrices, forks, mistakes and the manual."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg

import magma_binding as magma
from magma_binding import DeviceArray, Matrix, info_of, queried, typed
from manual import samples
from support import (
    DEVICE,
    REAL_GPU,
    SIMULATED,
    assert_eigenvectors,
    assert_solves,
    each_type,
    needs_gpu,
    needs_simulator,
    positive_definite,
    random,
    run_python,
)

HERE = Path(__file__).resolve().parent


def run_script(script, **environment):
    path = os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])
    result = run_python("-c", script, PYTHONPATH=path, **environment)
    assert result.returncode == 0, result.stderr
    return result


# ---- Memory


@needs_gpu
def test_potrf_and_posv_take_a_matrix_larger_than_the_memory_limit(monkeypatch, capfd):
    n = 8192 if REAL_GPU else 300
    a, b = random((n, n)), random((n, 1))
    a = a + a.T + 8 * np.sqrt(n) * np.eye(n)
    factor, x = Matrix(a), Matrix(b)

    monkeypatch.setenv("LAPILLI_MAGMA_MEMORY_LIMIT", "1000")
    assert info_of("float64", "potrf", magma.LOWER, n, factor) == magma.DEVICE_ALLOC
    assert "limit" in capfd.readouterr().err
    assert np.array_equal(factor.get(), a)

    monkeypatch.setenv("LAPILLI_MAGMA_MEMORY_LIMIT", str(a.nbytes // 3))
    assert info_of("float64", "potrf", magma.LOWER, n, factor) == 0
    assert_solves(a, scipy.linalg.cho_solve((factor.get(), True), b), b)
    assert info_of("float64", "posv", magma.UPPER, n, 1, Matrix(a), x) == 0
    assert_solves(a, x.get(), b)


@pytest.fixture
def simulator():
    yield ctypes.CDLL(os.environ["LAPILLI_GPU_BACKEND"])
    magma.call("setdevice", 0)


def bytes_sent(simulator):
    """To each device, since this was last asked."""

    class Traffic(ctypes.Structure):
        _fields_ = (("sent", ctypes.c_size_t), ("got", ctypes.c_size_t))

    simulator.sim_take_traffic.restype = Traffic
    return [simulator.sim_take_traffic(d).sent for d in range(3)]


@needs_simulator
def test_a_large_call_gives_its_scratch_back(simulator, monkeypatch):
    def free_bytes():
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        assert simulator.cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total)) == 0
        return free.value

    magma.call("setdevice", 2)
    a = Matrix(np.eye(300_000, 1))
    monkeypatch.setenv("LAPILLI_MAGMA_MEMORY_LIMIT", str(12 << 20))
    before = free_bytes()
    assert info_of("float64", "getrf", 300_000, 1, a, np.zeros(1, "int32")) == 0
    assert free_bytes() > before - (1 << 20)


# ---- Devices


@needs_simulator
def test_calls_without_a_queue_follow_cuda_set_device(simulator, monkeypatch):
    device = np.zeros(1, "int32")
    assert simulator.cudaSetDevice(2) == 0
    magma.call("getdevice", device)
    assert device[0] == 2
    bytes_sent(simulator)
    assert info_of("float64", "potrf", magma.LOWER, 3, Matrix(np.eye(3))) == 0
    assert info_of("float64", "potrf_gpu", magma.LOWER, 3, Matrix(np.eye(3), True)) == 0
    monkeypatch.setenv("MAGMA_NUM_GPUS", "2")  # which geev has no use for
    assert magma.geev(np.eye(3))[0] == 0
    assert np.flatnonzero(bytes_sent(simulator)).tolist() == [2]
    magma.call("setdevice", 1)
    assert simulator.cuCtxGetDevice(*magma.converted(device)) == 0
    assert device[0] == 1


@needs_simulator
@pytest.mark.parametrize(("name", "ngpu"), [("potrf", ()), ("potrf_m", (2,))])
def test_several_devices_share_a_host_matrix(simulator, monkeypatch, name, ngpu):
    if not ngpu:
        monkeypatch.setenv("MAGMA_NUM_GPUS", "2")
    a, b = positive_definite(200), random((200,))
    factor = Matrix(a)
    bytes_sent(simulator)
    assert info_of("float64", name, *ngpu, magma.LOWER, 200, factor) == 0
    assert np.flatnonzero(bytes_sent(simulator)).tolist() == [0, 1]
    assert_solves(a, scipy.linalg.cho_solve((factor.get(), True), b), b)


@needs_simulator
def test_the_cpu_stands_in_only_where_no_gpu_was_asked_for():
    script = "import numpy, magma_binding; print(magma_binding.geev(numpy.eye(2))[0])"
    assert run_script(script, LAPILLI_SIM_DEVICES="0", LAPILLI_DEVICE="").stdout == "0\n"
    refused = run_script(script, LAPILLI_SIM_DEVICES="0")
    assert refused.stdout == "-103\n"
    assert "finds no GPU" in refused.stderr


# ---- Processes

SWEEP_IN_CHILDREN = """
import multiprocessing
import numpy as np
import magma_binding as magma

def solve(seed):
    rng = np.random.default_rng(seed)
    a = rng.standard_normal((20, 20)) + 1j * rng.standard_normal((20, 20))
    info, w, _, v = magma.geev(a)
    errors = np.abs(a @ v - v * w).max(), np.abs(np.linalg.norm(v, axis=0) - 1).max()
    return int(info or not np.max(errors) < 1e-12)

def sweep():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(solve, range(4)), flush=True)

assert magma.call("init") == 0
work = np.zeros(1, complex)
query = magma.NO_VEC, magma.VEC, 20, None, 20, None, None, 1, None, 20, work, -1, None
assert magma.info_of(complex, "geev", *query) == 0
sweep()
assert solve(0) == 0
sweep()
assert magma.call("finalize") == 0
"""


def test_children_solve_after_init_and_are_told_if_the_parent_used_the_gpu():
    result = run_script(SWEEP_IN_CHILDREN)
    before, after = result.stdout.splitlines()
    assert before == "0 0 0 0"
    if DEVICE == "cpu":
        assert after == before
    else:
        assert after.split() == [str(magma.NOT_INITIALIZED)] * 4
        assert re.search("magma_zgeev: .*fork.*spawn", result.stderr)


# ---- JAX

EIG_IN_JAX = """
import os
import jax
import numpy as np
from jax.lax import linalg
from support import TYPES, assert_eigenvectors, random

def eig(a):
    if hasattr(linalg, "EigImplementation"):
        choice = {"implementation": linalg.EigImplementation.MAGMA}
    else:
        choice = {"use_magma": True}
    print(jax.__version__, choice)
    return [np.asarray(x) for x in linalg.eig(jax.numpy.asarray(a), **choice)]

jax.config.update("jax_enable_x64", True)
for dtype in TYPES:
    for shape in (3, 40, 40), (500, 500):
        a = random(shape, dtype)
        w, vl, vr = eig(a)
        assert_eigenvectors(a, w, vr)
        assert_eigenvectors(a, w, vl, left=True)

# It is this library that JAX calls: under a limit that nothing fits, the result is NaN.
os.environ["LAPILLI_MAGMA_MEMORY_LIMIT"] = "8"
assert np.isnan(eig(a)[0]).all()
"""


@pytest.mark.skipif(not REAL_GPU, reason="JAX calls MAGMA only on a real GPU")
def test_jax_solves_eigenproblems_with_this_library():
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    result = run_script(EIG_IN_JAX, JAX_GPU_MAGMA_PATH=str(magma.LIBRARY))
    print("JAX", result.stdout.splitlines()[0])
    assert result.stderr.count("magma_zgeev: ") == 1


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_query_needs_no_arrays(dtype):
    """So does JAX ask, and it does not look at `info`."""
    for n in 0, 50:
        work, values = np.zeros(1, dtype), [None] * (2 if dtype == "float32" else 1)
        before = magma.VEC, magma.VEC, n, None, n, *values, None, n, None, n
        assert info_of(dtype, "geev", *before, work, -1, *magma.rwork(dtype)) == 0
        assert work[0] == max(4 * n, 1)


@each_type
@pytest.mark.parametrize("shape", [(9, 9), (40, 7), (7, 40)])
def test_the_workspace_of_a_query_serves_lapack_too(dtype, shape):
    """MAGMA's own testers and examples hand it on."""
    a, (m, n) = random(shape, dtype), shape
    rwork = magma.rwork(dtype)

    def lapack_takes(name, before, after, *arguments, **options):
        work = np.zeros(1, dtype)
        assert info_of(dtype, name, *before, work, -1, *after) == 0
        routine = scipy.linalg.get_lapack_funcs(name, dtype=dtype)
        assert routine(*arguments, **options, lwork=int(work[0].real))[-1] == 0

    lapack_takes("geqrf", (m, n, None, m, None), (), a)
    lapack_takes(
        "gels", (magma.PLAIN, m, n, 50, None, m, None, 40), (), a, random((max(shape), 50), dtype)
    )
    w = [None] * (2 - len(rwork))
    lapack_takes("geev", (magma.VEC, magma.VEC, m, None, m, *w, None, m, None, m), rwork, a @ a.T)
    arrays = m, n, None, m, None, None, m, None, n
    for job, options in (magma.NO_VEC, (0, 0)), (magma.SOME_VEC, (1, 0)), (magma.ALL_VEC, (1, 1)):
        lapack_takes("gesvd", (job, job, *arrays), rwork, a, *options)
        lapack_takes("gesdd", (job, *arrays), (*rwork, None), a, *options)


def heevd_sizes(dtype, job, n):
    works = [np.zeros(1, dtype), *magma.rwork(dtype), np.zeros(1, "int32")]
    asking = [x for work in works for x in (work, -1)]
    assert info_of(dtype, "heevd", job, magma.LOWER, n, None, n, None, *asking) == 0
    return [int(work[0].real) for work in works]


@each_type
def test_the_workspaces_of_heevd(dtype):
    is_complex = np.dtype(dtype).kind == "c"
    routine = scipy.linalg.get_lapack_funcs("heevd" if is_complex else "syevd", dtype=dtype)
    names = ["lwork", *["lrwork"] * is_complex, "liwork"]
    for job in magma.NO_VEC, magma.VEC:
        sizes = dict(zip(names, heevd_sizes(dtype, job, 30), strict=True))
        assert routine(random((30, 30), dtype), job == magma.VEC, **sizes)[-1] == 0
    n = 3000  # whose size a float rounds down
    assert heevd_sizes(dtype, magma.VEC, n)[-2] >= 1 + (6 - is_complex) * n + 2 * n * n
    assert heevd_sizes(dtype, magma.VEC, 50000)[0] == 1


# ---- Mistakes


def test_a_bad_argument_is_named_by_its_position_and_changes_nothing(capfd):
    a, b = positive_definite(4), random((4, 4))
    host, other, device = Matrix(a), Matrix(b), Matrix(a, True)
    pivots, w, work = np.ones(4, "int32"), np.zeros(4), np.zeros(1)
    lower, vec, over = magma.LOWER, magma.VEC, magma.OVERWRITE_VEC
    parts = np.array([device.address.value], "uintp")
    cases = [
        (1, "uplo, is the character 'L'; use MagmaUpper", "potrf", ord("L"), 4, host),
        (1, "uplo, is 123", "potrf_gpu", 123, 4, device),
        (2, "n, is -1", "potrf", lower, -1, host),
        (3, "A, is NULL", "potrf", lower, 4, None, 4),
        (4, "is 3, but A has 4 rows", "potrf", lower, 4, host.address, 3),
        (1, "ngpu, is 0", "potrf_m", 0, lower, 4, host),
        (1, "ngpu, is 9", "potrf_mgpu", 9, lower, 4, parts, 4),
        (2, "uplo", "potrf_m", 1, ord("U"), 4, host),
        (5, "leading dimension", "potrf_mgpu", 1, lower, 4, parts, 3),
        (6, "ipiv, is NULL", "getrf_mgpu", 1, 4, 4, parts, 4, None),
        (1, "trans, is the character 'N'", "getrs_gpu", ord("N"), 4, 1, device, pivots, device),
        (5, "ipiv, is NULL", "gesv", 4, 4, host, None, other),
        (7, "lwork, is -2", "geqrf", 4, 4, host, w, work, -2),
        (6, "work, is NULL", "geqrf", 4, 4, host, w, None, -1),
        (8, "but B has 4 rows", "gels", magma.PLAIN, 4, 2, 1, host, other.address, 2, work, 1),
        (1, "jobz, is the character 'V'", "heevd", ord("V"), lower, 4, host, w, work, 1, pivots, 1),
        (10, "liwork", "heevd", vec, lower, 4, host, w, work, 1, pivots, -5),
        (9, "VL has 4 rows", "geev", vec, vec, 4, host, w, w, other.address, 1, other, work, 1),
        (1, "jobu, is 302", "gesvd", vec, vec, 4, 4, host, w, other, other, work, 1),
        (2, "take U already", "gesvd", over, over, 4, 4, host, w, other, other, work, 1),
    ]
    if DEVICE != "cpu":
        parts_on_host = np.array([host.address.value], "uintp")
        cases += [
            (3, "A, is in host memory", "potrf_gpu", lower, 4, host),
            (3, "A, is in host memory", "potf2_gpu", lower, 4, host, None),
            (6, "B, is in host memory", "gesv_gpu", 4, 4, device, pivots, other),
            (4, "entry 0", "getrf_mgpu", 1, 4, 4, parts_on_host, 4, pivots),
            (3, "A, is on device 0", "potrf", lower, 4, device),
            (5, "ipiv, is on device 0", "getrf_gpu", 4, 4, device, DeviceArray(pivots)),
        ]
    if not REAL_GPU:
        cases += [(1, "the last device is", "potrf_m", 8, lower, 4, host)]
    for position, cause, name, *arguments in cases:
        assert info_of("float64", name, *arguments) == -position
        message = capfd.readouterr().err
        assert re.fullmatch(rf"magma_d\w+: argument {position}, .*\n", message)
        assert cause in message
    for matrix, original in (host, a), (other, b), (device, a):
        assert np.array_equal(matrix.get(), original)


def test_routines_without_info_tell_of_mistakes_too(capfd, monkeypatch):
    a, one = Matrix(np.eye(2), True), np.float64(1)
    batch, info = Matrix(np.ones((2, 1, 1)), True), DeviceArray(np.zeros(2, "int32"))
    typed("float64", "gemm", magma.PLAIN, ord("T"), 2, 2, 2, one, a, a, one, a, None)
    assert "magma_dgemm: argument 2, transB, is the character 'T'" in capfd.readouterr().err
    magma.call("setvector_internal", 3, 2, np.zeros(1), 1, a.address, 1, None, *magma.PLACE)
    assert "not multiples of 4" in capfd.readouterr().err
    assert np.array_equal(a.get(), np.eye(2))
    assert typed("float64", "potrf_batched", magma.LOWER, 1, batch, info, -1, None) == -6
    if DEVICE != "cpu":
        assert typed("float64", "potrf_batched", magma.LOWER, 1, batch, info.host, 2, None) == -5
    monkeypatch.setenv("LAPILLI_MAGMA_MEMORY_LIMIT", "5 GB")
    assert info_of("float64", "potrf_gpu", magma.LOWER, 2, a) == magma.ILLEGAL_VALUE
    assert '$LAPILLI_MAGMA_MEMORY_LIMIT is "5 GB"' in capfd.readouterr().err


def test_empty_problems_succeed():
    none, lower, vec = (None, 1), magma.LOWER, magma.VEC
    assert info_of("float64", "posv_gpu", lower, 0, 3, *none, *none) == 0
    assert info_of("float64", "getrf", 0, 5, *none, None) == 0
    assert info_of("float64", "getrf_mgpu", 2, 0, 5, np.zeros(2, "uintp"), 1, None) == 0
    assert queried("float64", "geev", (vec, vec, 0, *none, None, None, *none, *none)) == 0
    assert queried("float64", "gesvd", (306, 305, 0, 0, *none, None, *none, *none)) == 0
    assert typed("float64", "gesv_batched", 1, 1, *none, None, *none, None, 0, None) == 0
    assert typed("float64", "getrs_batched", 111, 0, 1, *none, None, *none, 4, None) == 0


def test_errors_have_names():
    magma.library.magma_strerror.restype = ctypes.c_char_p
    words = {0: "success", 3: "singular", -4: "argument", -101: "fork", -113: "memory", -118: "NaN"}
    for code, word in words.items():
        assert word in magma.call("strerror", code).decode()


# ---- The header and the manual


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exported():
    table = output_of("nm", "--dynamic", "--defined-only", "--format=posix", magma.LIBRARY)
    return {line.split()[0] for line in table.splitlines() if not line.startswith("_")}


def test_the_header_declares_exactly_what_is_exported():
    text = output_of("cc", "-E", "-P", magma.FOLDER / "include" / "magma_v2.h")
    named = set(re.findall(r"\b((?:magma|lapacke?)_\w+) ?\(", text))
    inline = set(re.findall(r"static inline \w+ (\w+) ?\(", text))
    assert named - inline == exported()


def test_the_manuals_program_builds_and_runs(tmp_path):
    source, program, lib = tmp_path / "solve.c", tmp_path / "solve", magma.LIBRARY.parent
    source.write_text(*samples("magma.md", "c"))
    flags = f"-I{magma.FOLDER}/include", f"-L{lib}", "-lmagma", f"-Wl,-rpath,{lib}"
    output_of("cc", "-Wall", "-Werror", source, *flags, "-o", program)
    assert output_of(program) == "1 2\n"


def test_the_ported_sweep_gives_what_the_one_through_magma_does():
    names = {"MAGMA_PATH": str(magma.LIBRARY)}
    setup, through_magma, ported = samples("migrating.md", "python")
    exec(setup, names)
    names["matrices"] = matrices = names["matrices"][: 3 if SIMULATED else None]
    results = []
    for sample in through_magma, ported:
        exec(sample, names)
        results.append(names.pop("w"))
        assert_eigenvectors(matrices, results[-1], names.pop("v"))
    np.testing.assert_allclose(*np.sort(np.abs(results)), atol=1e-10)
