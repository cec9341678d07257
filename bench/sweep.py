"""Looks for cliffs in the speed of batches, from each order to the next.

`measure` runs lapilli-bench into a table and judges it. `judge` reads such a table, and can draw
it. Both exit with 1 if a result is wrong or missing, or one more row more than doubles the time
per flop.
"""

import argparse
import csv
import re
import subprocess
import sys
from pathlib import Path

from sweep_plot import Curve, plot

ROUTINES = ("potrf", "getrf", "geqrf", "heev", "gesvd")
ORDERS = "1:130:1,160,161,192,193,256,257,288,289,384,385,511,512"
LARGEST_STEP = 2.0
CASE = re.compile(r"(?P<routine>\w+\.[sdcz])\.(?P<order>\d+)(?P<k>\.k\d+)?\.x\d+(?P<options>.*)")


def read_curves(table: Path) -> tuple[dict[str, Curve], list[str]]:
    """The curves by routine, type and options, and the cases whose results were wrong."""
    curves: dict[str, Curve] = {}
    wrong = []
    with table.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["check"] != "ok":
                wrong.append(row["case"])
            elif case := CASE.fullmatch(row["case"]):
                name = case["routine"] + (case["k"] or "") + case["options"]
                curves.setdefault(name, {})[int(case["order"])] = 1 / float(row["tflops"])
    return curves, wrong


def judge_curve(name: str, curve: Curve, orders: set[int]) -> bool:
    steps = {n: curve[n + 1] / curve[n] for n in sorted(curve) if n + 1 in curve}
    if not steps:
        print(f"{name:20} has no two orders that are neighbours")
        return False
    worst = max(steps, key=lambda n: steps[n])
    print(f"{name:20} worst step {steps[worst]:.2f}x, from order {worst} to {worst + 1}")
    cliffs = [f"{n + 1} ({step:.2f}x)" for n, step in steps.items() if step > LARGEST_STEP]
    missing = [str(n) for n in sorted(orders - curve.keys())]
    if cliffs:
        print(f"{'':20} more than doubles at {', '.join(cliffs)}")
    if missing:
        print(f"{'':20} has no result at {', '.join(missing)}")
    return not cliffs and not missing


def judge(table: Path, picture: Path | None) -> bool:
    curves, wrong = read_curves(table)
    orders = {n for curve in curves.values() for n in curve}
    verdicts = [judge_curve(name, curve, orders) for name, curve in curves.items()]
    for case in wrong:
        print(f"{case:20} wrong result")
    if not curves:
        print(f"{table} has no batch of square matrices with a right result")
    elif picture:
        picture.write_text(plot(curves))
    return bool(curves) and all(verdicts) and not wrong


def measure(options: argparse.Namespace) -> bool:
    """Whether the tester ran every case, with right results."""
    command = [options.tester, *options.routines, "-n", options.n, "--type", options.type]
    command += ["--order", options.order, "--batch-bytes", options.bytes, "--no-peer"]
    command += ["--check-members", "32", "--patience", "0.02", "--output", options.table]
    options.table.write_text("")
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    lines = run.stdout.splitlines()
    faults = [line for line in lines if "skipped" in line or "FAILED" in line]
    print(*lines[:1], *faults, sep="\n")
    return run.returncode == 0 and not faults


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    run = steps.add_parser("measure", help="write a table, and judge it")
    run.add_argument("table", type=Path)
    run.add_argument("routines", nargs="*", default=ROUTINES, help=f"({' '.join(ROUTINES)})")
    run.add_argument("-n", default=ORDERS, help="the orders (%(default)s)")
    run.add_argument("-t", "--type", default="d", help="any of s, d, c, z (d)")
    run.add_argument("--order", default="c", help="c for column-major, r for row-major (c)")
    run.add_argument("--bytes", default="256MB", help="of each batch (%(default)s)")
    run.add_argument("--tester", default="build/bin/lapilli-bench", help="(%(default)s)")
    run.set_defaults(plot=None)
    read = steps.add_parser("judge", help="judge a table")
    read.add_argument("table", type=Path)
    read.add_argument("--plot", type=Path, metavar="SVG", help="also draw it")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    try:
        complete = options.step != "measure" or measure(options)
        return 0 if judge(options.table, options.plot) and complete else 1
    except OSError as error:
        print(f"sweep.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
