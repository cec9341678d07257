"""Fetch the Python packages that this interpreter lacks: provide.py FOLDER NAME[>=VERSION]...

A package that is installed already, in FOLDER or elsewhere, costs no network.
"""

import importlib.metadata
import importlib.util
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path


def release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def is_met(requirement: str) -> bool:
    name, _, least = requirement.partition(">=")
    try:
        return release(importlib.metadata.version(name)) >= release(least)
    except importlib.metadata.PackageNotFoundError:
        return False


def python_with_pip(spare_folder: str) -> str:
    """This interpreter, or else a throwaway environment of it, which brings its own pip."""
    if importlib.util.find_spec("pip"):
        return sys.executable
    if not importlib.util.find_spec("ensurepip"):
        sys.exit(f"{sys.executable} has neither pip nor ensurepip: install one of them")
    venv.create(spare_folder, with_pip=True, symlinks=True)
    return str(Path(spare_folder, "bin", "python"))


def provide(folder: str, *requirements: str) -> None:
    sys.path.insert(0, folder)
    missing = [requirement for requirement in requirements if not is_met(requirement)]
    if not missing:
        return
    print(f"Fetching {', '.join(missing)} into {folder}", flush=True)
    with tempfile.TemporaryDirectory() as spare_folder:
        pip = [python_with_pip(spare_folder), "-m", "pip", "--disable-pip-version-check"]
        options = ["--quiet", "--only-binary=:all:", "--upgrade", "--target", folder]
        if subprocess.call([*pip, "install", *options, *missing]) != 0:
            sys.exit(f"Could not fetch {', '.join(missing)}: install by other means, and try again")


if __name__ == "__main__":
    provide(*sys.argv[1:])
