"""Run Netlib's LAPACK testers with every call sent to Lapilli's GPU, and again without Lapilli.

It fails if they report what they do not report without Lapilli, if a call was passed on to their
own LAPACK, or if a routine was never reached. The testers are in Debian's liblapack-test.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77
DEBIAN_FOLDER = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "lapack")
TOTALS = re.compile(r"^lapilli: (\w+)_ +(\d+) calls +[\d.]+ ms  (.+)\n", re.MULTILINE)
NOT_PASSED_ON = {"GPU", "workspace query", "bad argument"}


@dataclass(frozen=True)
class Suite:
    """In its texts, {t} and {T} stand for the type's letter."""

    program: str
    input_file: str
    routines: str  # that it must reach, by their real names
    short_input: str  # with lines ended by semicolons


# After the title come counted lists, mostly of sizes and block sizes; a threshold; whether to test
# routines, drivers and error exits; and then the paths, with how many kinds of matrix each gets.
SUITES = {
    "lin": Suite(
        "xlintst{t}",
        "{t}test.in",
        "potrf potrs posv potri getrf getrs gesv getri geqrf orgqr ormqr gels",
        "LIN; 2; 0 5; 2; 3 5; 1; 2; 1; 3; 1; 1; 50; 30.0; T; T; T; "
        "{T}GE 11; {T}PO 9; {T}QR 8; {T}LS 6",
    ),
    "sep": Suite(
        "xeigtst{t}",
        "sep.in",
        "syev syevd syevr",
        "SEP; 3; 0 1 5; 1; 3; 2; 1; 50.0; F; T; T; 1; SEP 21",
    ),
    "svd": Suite(
        "xeigtst{t}",
        "svd.in",
        "gesvd gesdd",
        "SVD; 3; 0 3 5; 1 5 3; 1; 3; 2; 1; 0; 50.0; F; T; T; 1; SVD 16",
    ),
    "ed": Suite(
        "xeigtst{t}",
        "{t}ed.in",
        "geev",
        "{T}EV; 3; 0 1 5; 3 3 1 11 4 8 2 0; 20.0; T; 1; {T}EV 21",
    ),
    "sg": Suite(
        "xeigtst{t}",
        "{t}sg.in",
        "sygvd",
        "{T}SG; 2; 0 4; 1; 3; 2; 1; 20.0; T; T; T; 1; {T}SG 21",
    ),
}


def run(program: Path, text: str, seconds: float, **variables: str) -> str:
    """All that a tester printed, and how it ended."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **variables}
    try:
        ended = subprocess.run(
            program, input=text, env=environment, capture_output=True, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return f"not finished in {seconds} s\n"
    return f"{ended.stdout}{ended.stderr}exit status {ended.returncode}\n"


def findings(output: str) -> dict[str, str]:
    """The lines that are no good news, keyed without the ratio or the time that ends them."""
    harmless = re.compile(r"^\s*$|passed the|floating-point exceptions are signalling")
    lines = (line.strip() for line in output.splitlines() if not harmless.search(line))
    return {re.sub(r" *\d*\.\d+(E[-+]\d+)?( seconds)?$", "", line): line for line in lines}


def full_name(letter: str, routine: str) -> str:
    is_complex = letter in "cz"
    return letter + (re.sub("^sy", "he", re.sub("^or", "un", routine)) if is_complex else routine)


def check(name: str, letter: str, options: argparse.Namespace) -> bool:
    suite = SUITES[name]
    program = options.folder / suite.program.format(t=letter)
    if options.short:
        text = suite.short_input.format(T=letter.upper()).replace("; ", "\n") + "\n"
    else:
        text = (options.folder / suite.input_file.format(t=letter)).read_text()
    if options.once:
        text = re.sub(r"\d+(?= +Number of (values of NB|parameter values))", "1", text)

    start = time.monotonic()
    output = run(
        program,
        text,
        options.timeout,
        LD_PRELOAD=options.library,
        LAPILLI_LAPACK_CROSSOVER="0",
        LAPILLI_LAPACK_LOG="1",
        ASAN_OPTIONS="detect_leaks=0",  # the testers have some
    )
    seconds = time.monotonic() - start
    baseline = run(program, text, options.timeout)
    if options.logs:
        (options.logs / f"{letter}{name}.txt").write_text(output)
        (options.logs / f"{letter}{name}-baseline.txt").write_text(baseline)

    known = findings(baseline)
    faults = [line for key, line in findings(TOTALS.sub("", output)).items() if key not in known]
    on_gpu: Counter[str] = Counter()
    for routine, calls, route in TOTALS.findall(output):
        on_gpu[routine] += int(calls) if route == "GPU" else 0
        if route not in NOT_PASSED_ON:
            faults.append(f"{calls} calls of {routine}: {route}")
    wanted = (full_name(letter, routine) for routine in suite.routines.split())
    faults += [f"{routine} never reached the GPU" for routine in wanted if not on_gpu[routine]]
    passed = sum(map(int, re.findall(r"passed the threshold \( *(\d+) tests run", output)))
    if not passed or "End of tests" not in output:
        faults.append("the tester did not finish")

    summary = (
        f"{letter} {name:3} {passed:7} tests passed, {sum(on_gpu.values()):6} calls on the GPU"
    )
    print("\n    ".join([f"{summary}, {seconds:.1f} s", *faults[:20]]), flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="liblapilli_lapack.so, or a whole LD_PRELOAD")
    parser.add_argument("--types", default="sdcz")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--short", action="store_true", help="a few small sizes, for the simulator")
    parser.add_argument("--once", action="store_true", help="only the first of their block sizes")
    parser.add_argument("--folder", type=Path, default=DEBIAN_FOLDER, help="of the testers")
    parser.add_argument("--logs", type=Path, help="a folder for what the testers print")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=3600, help="seconds for each tester")
    options = parser.parse_args()
    if not (options.folder / "xlintstd").exists():
        print(f"Netlib's testers are not in {options.folder}: install liblapack-test")
        return SKIPPED
    runs = [(name, letter, options) for name in options.suites for letter in options.types]
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(lambda arguments: check(*arguments), runs))
    print(f"{passed} of {len(runs)} runs have no failure of Lapilli's")
    return 0 if passed == len(runs) else 1


if __name__ == "__main__":
    sys.exit(main())
