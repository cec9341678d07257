#!/usr/bin/env python3
"""Checks that the simulated device has teeth: without a wait or a barrier, the C tests must fail.

By default it takes out one wait between streams and one barrier, which takes under a minute.
With --all it takes out each in turn, and lists those whose loss no test notices.
"""

import argparse
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
PROGRAM = "lapilli-test-sim"
LIBRARIES = ("lapilli", "lapilli_sim")
WAIT = re.compile(
    r"\s*(__syncthreads|__syncwarp|meet_block|await_\w+(<.*>)?"
    r"|wait_for|wait_for_mark|receive|sync_stream)\(.*\);\s*(/\*.*\*/)?"
)


@dataclass(frozen=True)
class Wait:
    """A line that does nothing but wait."""

    file: Path  # within src/
    line: int
    text: str

    def __str__(self):
        return f"src/{self.file}:{self.line}: {self.text}"


@dataclass(frozen=True)
class Unit:
    """How the build compiles one file of a library."""

    library: str
    command: tuple  # without its output
    folder: Path
    output: Path


def waits_in(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    file = path.relative_to(SOURCES)
    return [Wait(file, number, text.strip()) for number, text in lines if WAIT.fullmatch(text)]


def all_waits():
    files = sorted(path for path in SOURCES.rglob("*") if path.suffix in (".c", ".cu", ".cuh"))
    return [wait for path in files for wait in waits_in(path)]


def quick_waits():
    return [
        waits_in(SOURCES / file)[0]
        for file in ("linalg/cholesky/cholesky.c", "linalg/cholesky/cuda/diagonal_tile.cuh")
    ]


def read_units(build):
    for entry in json.loads((build / "compile_commands.json").read_text()):
        command, folder = shlex.split(entry["command"]), Path(entry["directory"])
        at = command.index("-o")
        output = folder / command[at + 1]
        for library in LIBRARIES:
            if f"{library}.dir" in output.parts:
                yield Unit(library, tuple(command[:at] + command[at + 2 :]), folder, output)


@functools.cache
def inputs_of(unit):
    rule = subprocess.check_output([*unit.command, "-MM"], cwd=unit.folder, text=True)
    return {(unit.folder / name).resolve() for name in shlex.split(rule.replace("\\\n", " "))}


class Workshop:
    """Copies of the sources and of the test program, which finds its libraries beside itself."""

    def __init__(self, build, folder):
        self.folder = folder
        self.units = list(read_units(build))
        shutil.copytree(SOURCES, folder / "src")
        shutil.copytree(build / "lib", folder / "lib", symlinks=True)
        (folder / "bin").mkdir()
        shutil.copy(build / "bin" / PROGRAM, folder / "bin")

    def compile(self, unit):
        output = self.folder / f"{self.units.index(unit)}.o"
        command = [word.replace(str(SOURCES), str(self.folder / "src")) for word in unit.command]
        subprocess.run([*command, "-w", "-o", output], cwd=unit.folder, check=True)
        return output

    def link(self, recompiled):
        """The test program itself brings in OpenBLAS and the stand-in for CUDA."""
        for library in LIBRARIES:
            units = [unit for unit in self.units if unit.library == library]
            objects = [recompiled.get(unit, unit.output) for unit in units]
            output = (self.folder / "lib" / f"lib{library}.so").resolve()  # past versions' links
            linker = [units[0].command[0], "-shared", "-pthread", "-o", output]
            subprocess.run([*linker, *objects, "-ldl", "-lm"], check=True)

    def build_without(self, wait):
        copy = self.folder / "src" / wait.file
        intact = copy.read_text()
        lines = intact.splitlines(keepends=True)
        lines[wait.line - 1] = ";\n"
        copy.write_text("".join(lines))
        affected = [unit for unit in self.units if SOURCES / wait.file in inputs_of(unit)]
        self.link({unit: self.compile(unit) for unit in affected})
        copy.write_text(intact)

    def first_failure(self, tests, settings):
        """The name of the first test to fail, or None."""
        environment = {name: v for name, v in os.environ.items() if not name.startswith("LAPILLI_")}
        environment.update(LAPILLI_DEVICE="cuda:0", OPENBLAS_NUM_THREADS="1", **settings)
        running = "the start"
        with subprocess.Popen(
            [self.folder / "bin" / PROGRAM, *tests],
            env=environment,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as program:
            for line in program.stdout:
                if line.startswith("[ RUN "):
                    running = line.split()[-1]
                elif line.startswith("[  FAILED "):
                    program.kill()
                    break
        return running if program.returncode else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder that CMake has configured")
    parser.add_argument("--all", action="store_true", help="try every wait, against every test")
    parser.add_argument("--only", default="", help="with --all: only in paths that hold this")
    parser.add_argument("--tests", nargs="+", default=[], help="with --all: only these tests")
    options = parser.parse_args()
    build = options.build.resolve()
    if options.all:
        waits, tests = [wait for wait in all_waits() if options.only in str(wait)], options.tests
        runs = [{}, {"LAPILLI_PORTABLE_KERNELS": "1", "LAPILLI_SIM_SEED": "2"}]
    else:
        waits, tests, runs = quick_waits(), ["stable_across_panels"], [{}]

    subprocess.run(["cmake", "--build", build, "--target", PROGRAM], check=True)
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(build, Path(folder))

        def first_failure():
            return next(filter(None, (workshop.first_failure(tests, run) for run in runs)), None)

        workshop.link({})
        if failure := first_failure():
            sys.exit(f"The tests fail with nothing taken out, at {failure}.")

        survivors = 0
        for wait in waits:
            workshop.build_without(wait)
            failure = first_failure()
            survivors += not failure
            print(wait, f"caught by {failure}" if failure else "SURVIVED", flush=True)
    if survivors:
        sys.exit(f"No test notices the loss of {survivors} of {len(waits)} waits.")


if __name__ == "__main__":
    main()
