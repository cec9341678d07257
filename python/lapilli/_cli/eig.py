"""``lapilli eig``"""

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np

from .. import LinAlgError, eigh
from .._lanes import first_device
from .._view import common_type
from . import checks, files, inputs, running
from .checks import Array
from .files import MatrixFile

_ONLY_HERMITIAN = "eig takes only Hermitian or real symmetric matrices"
_B_DEFINITE = "B must be Hermitian and positive definite"


def add_command(commands: Any) -> None:
    summary = "find eigenvalues and eigenvectors of a Hermitian A: A v = w v, or A v = w B v"
    parser = commands.add_parser("eig", help=summary, description=summary)
    # By itself, argparse takes -1e-3 and -inf for options.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)", re.IGNORECASE)
    parser.add_argument("A", type=Path, help="a matrix, as .npy or Matrix Market")
    parser.add_argument(
        "B", type=Path, nargs="?", help="a positive definite matrix (default: the identity)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.npz", help="where to save values and vectors"
    )
    parser.add_argument("--values-only", action="store_true", help="find no eigenvectors")
    subset = parser.add_mutually_exclusive_group()
    subset.add_argument(
        "--index",
        type=int,
        nargs=2,
        metavar=("FIRST", "LAST"),
        help="only these eigenvalues, where 1 is the lowest and -1 the highest",
    )
    subset.add_argument(
        "--interval",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="only the eigenvalues above LOW and up to HIGH",
    )
    running.add_device_options(parser, "cpu, cuda or cuda:N")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    options = running.solver_options(arguments) | {"eigvals_only": arguments.values_only}
    a_file = files.open_matrix(arguments.A)
    b_file = files.open_matrix(arguments.B) if arguments.B else None
    type = common_type(a_file.type, (b_file or a_file).type)
    _check_shapes(a_file, b_file)
    n = a_file.shape[0]
    subset, most = _subset(arguments, n)
    copies = {file: int(options["device"] == "cpu") for file in (a_file, b_file) if file}
    inputs.require_memory(type, copies, 0 if arguments.values_only else n * most)
    if arguments.output:
        files.check_output(arguments.output, ".npz")

    with np.errstate(all="ignore"):  # an overflow is reported once, in our own words
        a, b = inputs.read_finite(a_file, type), None
        inputs.require_hermitian(a, a_file, _ONLY_HERMITIAN, definite=False)
        if b_file:
            b = inputs.read_finite(b_file, type)
            inputs.require_hermitian(b, b_file, _B_DEFINITE, definite=True)
        try:
            found, seconds = running.timed(
                a,
                lambda: eigh(a, b, **subset, **options),
                lambda small: eigh(small, small if b_file else None, **options),
            )
        except LinAlgError as error:
            if b_file and error.info > n:
                cause = f"is not positive definite (leading minor of order {error.info - n})"
                raise ValueError(f"{b_file.path} {cause}") from None
            raise ValueError(running.breakdown(error, a_file.path, a, "eigenvalues")) from None
        results = {"values": found}
        if not arguments.values_only:
            results = dict(zip(("values", "vectors"), found, strict=True))
        findings = _findings(a, b, **results)

    if arguments.output:
        files.write_archive(arguments.output, results)
    problem = inputs.hermitian(a) + (", with a positive definite B" if b_file else "")
    running.print_summary(a, problem, first_device(options["device"]), seconds, findings)


def _check_shapes(a: MatrixFile, b: MatrixFile | None) -> None:
    inputs.require_matrix(a)
    inputs.require_square(a, "it has no eigenvalues, but svd finds its singular values")
    if b and b.shape != a.shape:
        raise ValueError(
            f"{b.path} does not match {a.path}: its shape is {b.shape}, and should be {a.shape}"
        )


def _subset(arguments: argparse.Namespace, n: int) -> tuple[dict[str, Any], int]:
    """The keywords for `eigh`, and the most eigenvalues that they can give."""
    if arguments.index:
        first, last = (index - 1 if index >= 0 else n + index for index in arguments.index)
        if not 0 <= first <= last < n:
            raise ValueError(
                f"--index is {arguments.index[0]} {arguments.index[1]}; give the lower eigenvalue "
                f"first, and count them from 1 to {n}, or from {-n} to -1"
            )
        return {"subset_by_index": (first, last)}, last - first + 1
    if arguments.interval:
        low, high = arguments.interval
        if not low < high:
            raise ValueError(f"--interval is {low:g} {high:g}; LOW must be below HIGH")
        return {"subset_by_value": (low, high)}, n
    return {}, n


def _findings(
    a: Array, b: Array | None, values: Array, vectors: Array | None = None
) -> dict[str, str]:
    findings = {"found": f"{len(values)} of {len(a)} eigenvalues"}
    if len(values):
        findings["values"] = running.extremes(values)
        if vectors is not None:
            findings["residual"] = f"{checks.eigen_residual(a, b, values, vectors):.2e}"
            findings["orthogonality"] = f"{checks.loss_of_orthogonality(vectors, b):.2e}"
    return findings
