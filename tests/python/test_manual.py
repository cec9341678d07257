"""Every sample in the manual runs, and every link in it leads somewhere."""

import gzip
import itertools
import re
import shlex
import subprocess

import numpy as np
import pytest
import scipy.io

from lapilli._cli import main
from lapilli._cli.run import find_library
from manual import PAGES, ROOT, samples
from support import (
    DEVICE,
    REAL_GPU,
    SIMULATED,
    TESTER,
    general,
    needs_tester,
    positive_definite,
    random,
    unitary,
)

# Where the other samples are run. That of architecture.md is an excerpt of the source.
ELSEWHERE = {
    "clusters.md": "test_mpi.py and test_dask.py",
    "magma.md": "test_magma_users.py",
    "migrating.md": "test_magma_users.py",
    "architecture.md": "test_the_excerpt_is_from_the_source",
}


def each_sample(language):
    return pytest.mark.parametrize(
        "sample",
        [
            pytest.param(sample, id=f"{page}-{number}")
            for page in sorted(PAGES.keys() - ELSEWHERE.keys())
            for number, sample in enumerate(samples(page, language))
        ],
    )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# ---- Python


@each_sample("python")
def test_python(sample):
    if DEVICE == "cpu" and re.search(r"to_device|Kernel", sample):
        pytest.skip("needs a GPU")
    if SIMULATED and re.search(r"standard_normal|Pool", sample):
        pytest.skip("too slow on the simulated device")
    a, b = positive_definite(20), random((20,))
    np.save("kernel.npy", a)
    given = {"a": a, "b": b, "stiffness": a, "mass": a + 1, "period": 1.0}
    given |= {"jacobians": general(4, batch=(3,)), "floquet_operators": unitary(4, batch=(3,))}
    if "torch" in sample:
        if not REAL_GPU:
            pytest.skip("needs a real GPU")
        torch = given["torch"] = pytest.importorskip("torch")
        given |= {"a": torch.tensor(a).cuda(), "b": torch.tensor(b).cuda()}
    exec(f"import numpy as np, lapilli\n{sample}", given)


# ---- C

PROGRAM = """
#include <complex.h>
#include <lapilli.h>
#include <signal.h>
#include <stdio.h>

enum {{ n = 12, count = 2 }};
static double A[count * n * n], B[n], Z[n * n];
static {values} W[count * n], V[count * n * n];
static int32_t info[count];
static sig_atomic_t interrupted;
static const char *source = {source};
{functions}
int main(void)
{{
    for (int k = 0; k < count * n; k++)
        A[k * n + k % n] = 1 + k;
    lapilli_queue *queue;
    lapilli_queue_create(&queue, NULL);
    lapilli_matrix a = lapilli_matrix_of(A, n, n, n), b = lapilli_matrix_of(B, n, 1, n);
    lapilli_matrix host_matrices[] = {{a, lapilli_matrix_of(A + n * n, n, n, n)}};
    {{
{statements}
    }}
    lapilli_queue_destroy(queue);
    fputs(lapilli_last_error(), stderr);
}}
"""
ON_THE_GPU = "double *a; lapilli_malloc(queue, (void **)&a, sizeof(double[100][100]));\n"


def as_program(sample):
    """A fragment gets small operands. Any of its calls that fails leaves a message."""
    if "int main" in sample:
        return sample
    functions, statements = re.fullmatch(r"(static .*?\n}\n)?(.*)", sample, re.DOTALL).groups("")
    kernel = re.search(r'source = """(.*?)"""', PAGES["jobs.md"].read_text(), re.DOTALL)[1]
    return PROGRAM.format(
        values="double complex" if "geev" in sample else "double",
        source='"' + kernel.replace("\n", r"\n") + '"',
        functions=functions,
        statements=(ON_THE_GPU if "lapilli_launch" in sample else "") + statements,
    )


@each_sample("c")
def test_c(sample):
    if DEVICE == "cpu" and re.search(r'lapilli_launch|"cuda', sample):
        pytest.skip("needs a GPU")
    lib = find_library().parent
    flags = f"-I{ROOT}/include", f"-L{lib}", "-llapilli", f"-Wl,-rpath,{lib}"
    command = "cc", "-Werror", "-xc", "-", *flags, "-o", "sample"
    subprocess.run(command, input=as_program(sample), text=True, check=True)
    done = subprocess.run("./sample", capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert done.stdout.splitlines() == re.findall(r"printf\(\".*/\* (.*?) \*/", sample)


def test_the_excerpt_is_from_the_source():
    source = (ROOT / "src/api/cholesky.c").read_text()
    for line in samples("architecture.md", "c")[0].splitlines():
        assert line.split("(")[0].strip() in source


# ---- The command line


def commands():
    """Not the synopses, which have brackets."""
    lines = "".join(samples("command-line.md", "sh")).splitlines()
    return [line for line in lines if line.startswith("lapilli ") and "[" not in line]


@pytest.mark.parametrize("line", commands())
def test_command(line):
    words = shlex.split(line.replace("cuda:1", DEVICE), comments=True)[1:]
    for name in words[1:3]:
        is_vector = words[0] == "solve" and name != words[1]
        content = random((24,)) if is_vector else positive_definite(24)
        if name.endswith(".npy"):
            np.save(name, content)
        elif ".mtx" in name:
            with (gzip.open if name.endswith(".gz") else open)(name, "wb") as file:
                scipy.io.mmwrite(file, content)
    assert main(words) == 0


# ---- The benchmark

SMALL = {"-n": "9", "-m": "20", "-k": "3", "--batch": "2", "--batch-bytes": "1kB"}


def benchmark_commands():
    """Not the named cases, whose sizes are fixed."""
    lines = [line for page in sorted(PAGES) for line in "".join(samples(page, "sh")).splitlines()]
    return [line for line in lines if line.startswith("lapilli-bench ") and "--cases" not in line]


@needs_tester
@pytest.mark.parametrize("line", benchmark_commands())
def test_benchmark_command_at_small_sizes(line):
    words = shlex.split(line, comments=True)
    arguments = [SMALL.get(option, word) for option, word in itertools.pairwise(words)]
    done = subprocess.run([TESTER, *arguments, "-d", "cpu"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for routine in itertools.takewhile(str.isalpha, arguments):
        assert re.search(rf"^{routine}\b.* ok\b", done.stdout, re.MULTILINE)


# ---- The table of routines


def test_the_table_has_every_routine_and_says_which_stream():
    header = (ROOT / "include/lapilli.h").read_text().split("/* ---- Routines")[1]
    streamed = re.search(r"Streaming\. (.*) take host", header)[1]
    listed = {
        name: "| Streams |" in row
        for row in PAGES["routines.md"].read_text().splitlines()
        if re.search(r"\| (Streams|Fits|Stays) \|", row)
        for name in re.findall(r"`(\w+)`", row.split("|")[1])
    }
    assert listed == {
        name: name in re.findall(r"\w+", streamed)
        for name in re.findall(r"^lapilli_status lapilli_(\w+)", header, re.MULTILINE)
    }


# ---- Links


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    path = PAGES[page]
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
