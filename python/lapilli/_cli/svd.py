"""``lapilli svd``"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from .. import LinAlgError, svd
from .._lanes import first_device
from .._rectangular_system import default_cond
from . import checks, files, inputs, running
from .checks import Array


def add_command(commands: Any) -> None:
    summary = "find singular values and vectors, and print the rank and the condition number"
    parser = commands.add_parser("svd", help=summary, description=summary)
    parser.add_argument("A", type=Path, help="a matrix, as .npy or Matrix Market")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.npz", help="where to save u, s and vh"
    )
    vectors = parser.add_mutually_exclusive_group()
    vectors.add_argument("--values-only", action="store_true", help="find no singular vectors")
    vectors.add_argument(
        "--full", action="store_true", help="make u and vh square (default: min(M, N) vectors each)"
    )
    running.add_device_options(parser, "cpu, cuda or cuda:N")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    options = running.solver_options(arguments)
    options |= {"full_matrices": arguments.full, "compute_uv": not arguments.values_only}
    file = files.open_matrix(arguments.A)
    inputs.require_matrix(file)
    m, n = file.shape
    vector_entries = m * m + n * n if arguments.full else (m + n) * min(m, n)
    copies = {file: int(options["device"] == "cpu")}
    inputs.require_memory(file.type, copies, 0 if arguments.values_only else vector_entries)
    if arguments.output:
        files.check_output(arguments.output, ".npz")

    with np.errstate(all="ignore"):  # an overflow is reported once, in our own words
        a = inputs.read_finite(file, file.type)
        try:
            found, seconds = running.timed(
                a, lambda: svd(a, **options), lambda small: svd(small, **options)
            )
        except LinAlgError as error:
            raise ValueError(running.breakdown(error, file.path, a, "singular values")) from None
        if arguments.values_only:
            results, findings = {"s": found}, _of_values(a, found)
        else:
            results = dict(zip(("u", "s", "vh"), found, strict=True))
            findings = _of_values(a, results["s"]) | _of_vectors(a, **results)

    if arguments.output:
        files.write_archive(arguments.output, results)
    problem = (
        "values only" if arguments.values_only else f"{'full' if arguments.full else 'thin'} SVD"
    )
    running.print_summary(a, problem, first_device(options["device"]), seconds, findings)


def _of_values(a: Array, s: Array) -> dict[str, str]:
    values = s.astype(np.float64)
    cutoff = default_cond(a.shape, a.dtype.char) * values[0]
    rank = np.count_nonzero(values > cutoff)
    condition = f"{values[0] / values[-1] if values[-1] else np.inf:.3g}"
    return {
        "values": running.extremes(s),
        "rank": f"{rank} of {len(s)} (values above {cutoff:.2e})",
        "condition": condition + (" (singular to working precision)" if rank < len(s) else ""),
    }


def _of_vectors(a: Array, u: Array, s: Array, vh: Array) -> dict[str, str]:
    loss = np.max([checks.loss_of_orthogonality(vectors) for vectors in (u, vh.T)])
    return {"residual": f"{checks.svd_residual(a, u, s, vh):.2e}", "orthogonality": f"{loss:.2e}"}
