"""Time unchanged NumPy and SciPy calls with and without the drop-in LAPACK: see docs/lapack.md."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "eigh": np.linalg.eigh,
    "svd": np.linalg.svd,
    "eig": np.linalg.eig,
    "solve": np.linalg.solve,
    "cho_factor": scipy.linalg.cho_factor,
}
# The last five are at the default crossovers.
CASES = ["eigh:8192", "svd:8192", "solve:8192", "cho_factor:8192"]
CASES += ["eigh:512", "svd:512", "eig:512", "solve:1024", "cho_factor:1024"]
SMALL_ORDER = 16
RUNS, PATIENCE = 3, 10.0  # after the first call, unless that took more seconds than this
PRELOADED = [sys.executable, "-m", "lapilli", "run"]

# ---- In the process that is timed, which knows nothing of Lapilli ----


def operands(name: str, n: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(n)
    a = rng.uniform(-1, 1, (n, n))
    if name in ("eigh", "cho_factor"):
        a += a.T.copy()
    if name == "cho_factor":
        a[np.diag_indices(n)] += 4 * np.sqrt(n)
    return (a, rng.uniform(-1, 1, n)) if name == "solve" else (a,)


def residual(name: str, given: tuple[np.ndarray, ...], result: Any) -> float:
    """Of the function's identity on a random vector, in units of sqrt(n) eps |A|_F |x|."""
    a, n = given[0], len(given[0])
    x = np.random.default_rng(0).standard_normal(n)
    if name == "solve":
        x, expected = result, given[1]
    elif name == "cho_factor":
        u = np.triu(result[0])
        expected = u.T @ (u @ x)
    elif name == "svd":
        expected = result[0] @ (result[1] * (result[2] @ x))
    else:
        x, expected = result[1] @ x, result[1] @ (result[0] * x)
    error = np.linalg.norm(a @ x - expected) / np.linalg.norm(x)
    return float(error / (np.sqrt(n) * np.finfo(float).eps * np.linalg.norm(a)))


def time_large(case: str) -> list[float]:
    name, order = case.split(":")
    given = operands(name, int(order))
    seconds: list[float] = []
    while not seconds or (len(seconds) <= RUNS and seconds[0] < PATIENCE):
        start = time.perf_counter()
        result = FUNCTIONS[name](*given)
        seconds.append(time.perf_counter() - start)
        print(f"end of {case}", file=sys.stderr, flush=True)
    if not residual(name, given, result) < 30:
        sys.exit(f"{case} gave a wrong result")
    return seconds


def time_small(name: str) -> float:
    function, given = FUNCTIONS[name], operands(name, SMALL_ORDER)
    return min(timeit.repeat(lambda: function(*given), number=20, repeat=40)) / 20


# ---- In the one that compares ----


def measure(prefix: list[str], cases: list[str], **variables: str) -> tuple[dict[str, Any], str]:
    command = [*prefix, sys.executable, __file__, "--timed", *cases]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr[-2000:])
    return json.loads(ended.stdout), ended.stderr


def after_warm_up(seconds: list[float]) -> float:
    return statistics.median(seconds[1:] or seconds)


def large_times(side: str, cases: list[str]) -> dict[str, tuple[float, float, float]]:
    """The first call, a later one, and the part of that inside LAPACK, which the log tells."""
    variables = {"LAPILLI_LAPACK_CROSSOVER": "inf"} if side == "cpu" else {}
    whole, log = measure(PRELOADED, cases, LAPILLI_LAPACK_LOG="2", **variables)
    times = {}
    for case in cases:
        # Of calls within calls, the outermost ends last.
        calls = re.findall(rf": ([^:]+), ([\d.]+) ms\nend of {case}\n", log)
        if {route for route, _ in calls} != {"GPU" if side == "gpu" else "CPU (small)"}:
            sys.exit(f"{case} did not run on the {side.upper()}:\n{log[-2000:]}")
        inside = after_warm_up([float(milliseconds) / 1000 for _, milliseconds in calls])
        times[case] = (whole[case][0], after_warm_up(whole[case]), inside)
    return times


def compare_large(sides: list[str], cases: list[str]) -> None:
    times = {side: large_times(side, cases) for side in sides}
    columns = [f"{side} {what}" for side in sides for what in ("first", "call", "LAPACK")]
    columns += ["call, x", "LAPACK, x"] if len(sides) == 2 else []
    print(f"{'ms':16}", *(f"{column:>10}" for column in columns))
    for case in cases:
        row = [1000 * seconds for side in sides for seconds in times[side][case]]
        if len(sides) == 2:
            row += [times["cpu"][case][k] / times["gpu"][case][k] for k in (1, 2)]
        print(f"{case:16}", *(f"{value:10.2f}" for value in row))


def compare_small(processes: int) -> None:
    """Processes differ by more than the preload costs, so each side gets its best of several."""
    names = list(FUNCTIONS)
    rounds = [[measure(prefix, names)[0] for prefix in ([], PRELOADED)] for _ in range(processes)]
    print(f"{f'us at order {SMALL_ORDER}':16} {'without':>10} {'with':>10} {'more':>10}")
    for name in names:
        without, with_ = (min(pair[k][name] for pair in rounds) for k in (0, 1))
        print(f"{name:16} {without * 1e6:10.2f} {with_ * 1e6:10.2f} {with_ / without - 1:10.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="FUNCTION:ORDER")
    parser.add_argument("--sides", nargs="+", choices=["cpu", "gpu"], default=["cpu", "gpu"])
    parser.add_argument("--small", action="store_true", help="the preload's cost to small calls")
    parser.add_argument("--processes", type=int, default=4, help="of each side, for --small (4)")
    parser.add_argument("--timed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.timed:
        times = {c: time_large(c) if ":" in c else time_small(c) for c in options.cases}
        print(json.dumps(times))
    elif options.small:
        if options.processes < 1:
            parser.error("there must be at least one process")
        compare_small(options.processes)
    else:
        for case in options.cases:
            if not re.fullmatch(rf"({'|'.join(FUNCTIONS)}):[1-9]\d*", case):
                parser.error(f"{case} is not FUNCTION:ORDER with one of {', '.join(FUNCTIONS)}")
        compare_large(sorted(set(options.sides)), list(dict.fromkeys(options.cases)))


if __name__ == "__main__":
    main()
