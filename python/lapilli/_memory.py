"""How much more memory this process can take without being killed for it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CONTROL_GROUPS = Path("/sys/fs/cgroup")

# Asking what is free takes longer than a small call does.
WORTH_ASKING = 64 << 20


def require_available(size: int, purpose: str, cure: str) -> None:
    """Linux grants more than it has, and kills the process when the pages are written."""
    if size < WORTH_ASKING:
        return
    with suppress(OSError):  # without /proc there is no telling
        if size > (available := available_bytes()):
            raise MemoryError(
                f"{purpose} needs {in_words(size)} of host memory, and {in_words(available)} are "
                f"available; {cure}"
            )


def available_bytes() -> int:
    meminfo = Path("/proc/meminfo").read_text()
    kibibytes = re.findall(r"^(?:MemAvailable|SwapFree):\s*(\d+)", meminfo, re.MULTILINE)
    return min([1024 * sum(map(int, kibibytes)), *_room_in_containers()])


def _room_in_containers() -> Iterator[int]:
    """What this process's control group and those above it have left, in either version."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in ("", "memory"):
            continue
        group = Path(name.lstrip("/"))
        file_name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (group, *group.parents):
            file = _CONTROL_GROUPS / controller / folder / file_name
            if file.is_file() and (limit := file.read_text().strip()).isdigit():
                yield max(0, int(limit) - _bytes_held(file.with_name("memory.stat")))


def _bytes_held(statistics: Path) -> int:
    """Leaves out cached files, such as a memory map's, which the system gives up when asked."""
    text = statistics.read_text() if statistics.is_file() else ""
    counts = dict(re.findall(r"^(\w+) (\d+)$", text, re.MULTILINE))
    names = ("total_rss", "total_shmem") if "total_rss" in counts else ("anon", "shmem")
    return sum(int(counts.get(name, 0)) for name in names)


def in_words(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB", "PB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} EB"
