"""The samples of docs/clusters.md, on each rank of test_mpi.py: mpi_samples.py FOLDER"""

import ctypes
import os
import subprocess
import sys

import numpy as np
from mpi4py import MPI

from lapilli._cli.run import find_library
from manual import ROOT, samples
from support import assert_solves, positive_definite, random

WORLD = MPI.COMM_WORLD
N = 8
A, B = positive_definite(N), random((N, 1))

# The ranks stand in a row, and each has the same number of A's columns. The first has B.
FUNCTION = """
#include <lapilli_mpi.h>
#include <stdio.h>

void solve(int n, int npcol, double *A, double *B, int32_t *pivots)
{{
    const int nprow = 1, block = n / npcol;
    const int desc_a[] = {{1, 0, n, n, block, block, 0, 0, n}};
    const int desc_b[] = {{1, 0, n, 1, block, block, 0, 0, n}};
{}
}}
"""


def prepare():
    np.save("a.npy", A)
    np.save("b.npy", B)
    lib = find_library().parent
    flags = f"-I{ROOT}/include", f"-L{lib}", "-llapilli_mpi", "-llapilli", f"-Wl,-rpath,{lib}"
    command = "mpicc", "-Werror", "-shared", "-fPIC", "-xc", "-", *flags, "-o", "sample.so"
    source = FUNCTION.format(*samples("clusters.md", "c"))
    subprocess.run(command, input=source, text=True, check=True)


def run_c():
    part, x = np.array(np.hsplit(A, WORLD.size)[WORLD.rank], order="F"), B.copy()
    pivots = np.zeros(2 * N, "int32")
    ctypes.CDLL("./sample.so").solve(N, WORLD.size, part.ctypes, x.ctypes, pivots.ctypes)
    assert_solves(A, WORLD.bcast(x), B)


def run_python():
    names = {}
    exec(samples("clusters.md", "python")[0], names)
    assert_solves(A, names["x"], B)


os.chdir(sys.argv[1])
if WORLD.rank == 0:
    prepare()
WORLD.barrier()
run_c()
run_python()
