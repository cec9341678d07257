"""lapilli run, and the library that it preloads."""

import ctypes.util
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lapilli._cli import main
from lapilli._cli.run import find_library, preloading
from manual import PAGES
from support import DEVICE, needs_gpu, run_python

HERE = Path(__file__).parent
ROUTE = "CPU (no GPU)" if DEVICE == "cpu" else "GPU"
once = pytest.mark.skipif(DEVICE != "cpu", reason="the device plays no part")

# Factors min(i, j) of order 5, given the type of integers and the libraries to load first.
FACTOR = """
import ctypes, sys
lapack = [ctypes.CDLL(name) for name in sys.argv[2:]]
integer = getattr(ctypes, sys.argv[1])
a = (ctypes.c_double * 25)(*(1 + min(i, j) for i in range(5) for j in range(5)))
n, pivots, info = (integer * 1)(5), (integer * 5)(*[-1] * 5), (integer * 1)(-1)
ctypes.CDLL(None).dgetrf_(n, n, a, n, pivots, info)
assert (list(a), list(pivots), info[0]) == ([1] * 25, [1, 2, 3, 4, 5], 0)
"""

QUERY = """
import ctypes
ctypes.CDLL("liblapack.so.3")
n, ask, iwork, info = ((ctypes.c_int * 1)(value) for value in (3000, -1, 0, 0))
work = (ctypes.c_float * 1)()
ctypes.CDLL(None).ssyevd_(b"V", b"L", n, None, n, None, work, ask, iwork, ask, info)
print(int(work[0]))
"""


def lapilli_run(*words, **environment):
    return run_python("-m", "lapilli", "run", *words, **environment)


def factor(*arguments, library=None, **variables):
    """In a process without NumPy. Gives what the library printed."""
    variables = {"LAPILLI_LAPACK_CROSSOVER": "0", "LAPILLI_LAPACK_LOG": "1", **variables}
    preload = preloading(library or find_library())
    ended = run_python("-S", "-c", FACTOR, *arguments, **preload, **variables)
    assert ended.returncode == 0, ended.stderr
    return ended.stderr


def routes_of_getrf(printed):
    """But for Lapilli's own call, which has the same name if it uses the system's OpenBLAS."""
    routes = re.findall(r"^lapilli: dgetrf_ +1 calls .* ms  (.*)$", printed, re.MULTILINE)
    return [route for route in routes if route != "CPU (internal)"]


@needs_gpu
def test_numpy_and_scipy():
    ended = lapilli_run(
        *(sys.executable, "-m", "pytest", "-q", HERE.parent / "lapack/test_preloaded.py"),
        *("-o", f"pythonpath={HERE}"),
        LAPILLI_LAPACK_CROSSOVER="12",
        LAPILLI_LAPACK_LOG="2",
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


@needs_gpu
def test_the_benchmark_checks_and_times_each_function():
    cases = [f"{name}:20" for name in ("eigh", "svd", "eig", "solve", "cho_factor")]
    script = HERE.parents[1] / "bench/drop_in.py"
    ended = run_python(script, *cases, "--sides", "gpu", LAPILLI_LAPACK_CROSSOVER="0")
    assert ended.returncode == 0, ended.stderr
    assert [line.split()[0] for line in ended.stdout.splitlines()[1:]] == cases


def test_a_program_without_another_lapack():
    assert routes_of_getrf(factor("c_int32")) == [ROUTE]


@pytest.mark.skipif(not ctypes.util.find_library("lapack64"), reason="needs liblapack64")
def test_plain_names_have_the_integers_of_the_programs_lapack():
    assert routes_of_getrf(factor("c_int64", "liblapack64.so.3")) == [ROUTE]


@once
@pytest.mark.skipif(not ctypes.util.find_library("lapack"), reason="needs liblapack")
@pytest.mark.parametrize("crossover", ["0", "inf"])
def test_a_workspace_that_the_programs_lapack_rounds_down_is_mended(crossover):
    """Up to version 3.11, it answers with the nearest float."""
    preload = preloading(find_library())
    ended = run_python("-S", "-c", QUERY, **preload, LAPILLI_LAPACK_CROSSOVER=crossover)
    assert int(ended.stdout) >= 1 + 6 * 3000 + 2 * 3000**2


@once
def test_a_missing_gpu_is_named():
    printed = factor("c_int32", LAPILLI_DEVICE="cuda:99")
    assert re.search(r'no call can go to a GPU: .*\$LAPILLI_DEVICE is "cuda:99"', printed)
    assert routes_of_getrf(printed) == ["CPU (no GPU)"]


@once
def test_bad_settings_are_named_and_ignored():
    printed = factor("c_int32", LAPILLI_LAPACK_CROSSOVER="1k")
    assert '$LAPILLI_LAPACK_CROSSOVER is "1k", and is ignored' in printed
    assert routes_of_getrf(printed) == ["CPU (small)"]


@once
def test_it_prints_nothing_unasked():
    assert factor("c_int32", LAPILLI_LAPACK_LOG="") == ""


@once
def test_a_folder_with_a_space_or_a_colon(tmp_path):
    (tmp_path / "a b").symlink_to(find_library().parent)
    library = tmp_path / "a b" / find_library().name
    assert routes_of_getrf(factor("c_int32", library=library)) == [ROUTE]
    with pytest.raises(ValueError, match="colon"):
        preloading(Path("/a:b") / library.name)


@once
def test_a_copy_that_was_preloaded_already_is_not_taken_for_lapack(tmp_path):
    """As under the `lapilli run` of another installation."""
    copy = shutil.copy(find_library(), tmp_path)
    solve = "import numpy; print(*numpy.linalg.solve([[2]], [6]))"
    ended = lapilli_run(sys.executable, "-c", solve, LD_PRELOAD=copy)
    assert (ended.returncode, ended.stdout) == (0, "3.0\n")


@once
def test_the_command_keeps_its_arguments_status_and_signals():
    script = 'echo "$LD_PRELOAD" "$@"; kill -PIPE $$'
    ended = lapilli_run("--", "sh", "-c", script, "sh", "--help", "a  b", LD_PRELOAD="libm.so.6")
    assert ended.stdout == f"{find_library()}:libm.so.6 --help a  b\n"
    assert ended.returncode == -signal.SIGPIPE


@once
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "a COMMAND is required"),
        (["/no/such"], 127, "cannot run /no/such: No such file"),
        (["/"], 126, "cannot run /: Permission denied"),
    ],
)
def test_a_command_that_cannot_start(words, status, message, capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as ending:
        main(["run", *words])
    assert ending.value.code == status
    assert message in capsys.readouterr().err


@once
def test_the_exports_are_lapacks_names():
    names = ["potrf", "potrs", "posv", "potri", "getrf", "getrs", "gesv", "getri"]
    names += ["geqrf", "gels", "geev", "gesvd", "gesdd"]
    real = [*names, "orgqr", "ormqr", "syev", "syevd", "syevr", "sygvd"]
    complex_ = [*names, "ungqr", "unmqr", "heev", "heevd", "heevr", "hegvd"]
    stems = [t + name for t in "sdcz" for name in (real if t in "sd" else complex_)]
    listing = subprocess.check_output(["nm", "-D", "--defined-only", find_library()], text=True)
    assert {line.split()[-1] for line in listing.splitlines()} == {
        prefix + stem + suffix
        for prefix in ("", "scipy_")
        for stem in stems
        for suffix in ("_", "_64_")
    }


@once
def test_only_the_manuals_routines_are_exported():
    """Any other name would take the place of a preloaded program's own."""
    rows = re.findall(r"^\|[\w ]+\|(.*)\| \d+ \|$", PAGES["lapack.md"].read_text(), re.MULTILINE)
    real = re.findall(r"`(\w+)`", "".join(rows))
    names = {type + name for type in "sd" for name in real}
    names |= {type + name.replace("sy", "he").replace("or", "un") for type in "cz" for name in real}
    spellings = "{}_", "{}_64_", "scipy_{}_", "scipy_{}_64_"
    command = "nm", "--dynamic", "--defined-only", "--format=posix", find_library()
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    exported = {line.split()[0] for line in table.splitlines()}
    assert exported == {spelling.format(name) for spelling in spellings for name in names}
