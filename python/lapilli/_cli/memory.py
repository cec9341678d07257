"""How much more memory this process can take without being killed for it."""

import re
from collections.abc import Iterator
from pathlib import Path

_CONTROL_GROUPS = Path("/sys/fs/cgroup")


def available_bytes() -> int:
    meminfo = Path("/proc/meminfo").read_text()
    kibibytes = re.findall(r"^(?:MemAvailable|SwapFree):\s*(\d+)", meminfo, re.MULTILINE)
    return min([1024 * sum(map(int, kibibytes)), *_container_limits()])


def _container_limits() -> Iterator[int]:
    """The limits of this process's control group and of those above it, in either version."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in ("", "memory"):
            continue
        group = Path(name.lstrip("/"))
        file_name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (group, *group.parents):
            file = _CONTROL_GROUPS / controller / folder / file_name
            if file.is_file() and (limit := file.read_text().strip()).isdigit():
                yield int(limit)


def in_words(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB", "PB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} EB"
