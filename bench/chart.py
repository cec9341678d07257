"""Draws the README's chart of speed against the peers, from the tables of docs/performance.md.

Every row that has a time under `ms` and a peer's time becomes a dot, so no loss is left out.
"""

import argparse
import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sweep_plot import COLOURS, Axis, powers_around, text

DOCS = Path(__file__).resolve().parents[1] / "docs"
PEER = re.compile(r"cuSOLVER|cuBLAS|MAGMA|PyTorch|CuPy|(?:Sca)?LAPACK")

WIDTH, LEFT, RIGHT, TOP, LINE = 720, 250, 640, 24, 15
WIN, LOSS = COLOURS[:2]

Row = dict[str, str]  # cells, by the heads of their columns
Lines = dict[tuple[str, str], list[float]]  # speed-ups, by routine and peer

# ---- Reading


def rows_of(table: str) -> list[Row]:
    heads, _, *rows = (
        [cell.strip() for cell in line.strip()[1:-1].split("|")] for line in table.splitlines()
    )
    return [dict(zip(heads, row, strict=True)) for row in rows]


def peer_time(row: Row) -> str:
    """From a column such as "LAPACK, ms", or from a cell such as "PyTorch, 12 ms"."""
    in_cell = re.search(r", (\S+) ms$", row.get("Peer", ""))
    return in_cell[1] if in_cell else next((row[h] for h in row if h.endswith(", ms")), "")


def cases_in(part: str) -> Iterator[tuple[str, str, float]]:
    """A row that names no routine has the one above it, or else the heading. One that names no peer
    has that of the table's head, or else the first in the text."""
    for table in re.findall(r"(?:^\|.*\n?)+", part, re.MULTILINE):
        routine = part.splitlines()[0]
        for row in rows_of(table):
            cells = list(row.values())
            if names := re.findall(r"`([\w.]+)", cells[0].split("against")[0]):
                routine = ", ".join(names)
            if "ms" in row and (theirs := peer_time(row)):
                peer = PEER.search(" ".join([*cells, *row, part]))
                if not peer:
                    raise ValueError(f"no known peer is named for {routine}")
                yield routine, peer[0], float(theirs) / float(row["ms"])


def read_sections(page: str) -> dict[str, Lines]:
    sections: dict[str, Lines] = {}
    for section in page.split("\n## "):
        for part in section.split("\n### "):
            for routine, peer, speed_up in cases_in(part):
                lines = sections.setdefault(section.splitlines()[0], {})
                lines.setdefault((routine, peer), []).append(speed_up)
    if not sections:
        raise ValueError("no table has a time beside a peer's")
    return sections


# ---- Drawing


def grid(x: Axis, bottom: int) -> list[str]:
    even = x.place(1)
    rules = "".join(f"M{x.place(tick)} {TOP}V{bottom}" for tick in x.ticks)
    return [
        f'<path d="M{LEFT} {TOP}H{even}V{bottom}H{LEFT}" fill="{LOSS}" opacity="0.12"/>',
        f'<path d="{rules}" stroke="#ddd"/><path d="M{even} {TOP}V{bottom}" stroke="black"/>',
        *(text(x.place(tick), bottom + 14, f"{tick:g}&#215;") for tick in x.ticks),
    ]


def figure(speed_up: float) -> str:
    """A loss is never rounded up to 1."""
    if speed_up < 1:
        return f'<tspan fill="{LOSS}" font-weight="bold">{min(speed_up, 0.99):.2f}</tspan>'
    return f"{speed_up:.{1 if speed_up < 10 else 0}f}"


def line(routine: str, peer: str, speed_ups: list[float], x: Axis, y: int) -> list[str]:
    ends = dict.fromkeys([figure(min(speed_ups)), figure(max(speed_ups))])
    return [
        text(16, y, html.escape(routine), ""),
        text(LEFT - 8, y, peer, 'text-anchor="end" fill="#555"'),
        *(
            f'<circle cx="{x.place(s)}" cy="{y - 4}" r="4" fill="{LOSS if s < 1 else WIN}"'
            ' stroke="white" stroke-width="0.75"/>'
            for s in sorted(speed_ups, reverse=True)  # a loss lies on top
        ),
        text(WIDTH - 8, y, "&#8211;".join(ends) + "&#215;", 'text-anchor="end"'),
    ]


def chart(sections: dict[str, Lines]) -> str:
    every = [s for lines in sections.values() for speed_ups in lines.values() for s in speed_ups]
    x = Axis(powers_around([0.5, 2, *every], 2), LEFT, RIGHT)
    body, y = [], TOP - 6
    for heading, lines in sections.items():
        y += LINE + 3
        body.append(text(8, y, html.escape(heading), 'font-weight="bold"'))
        for (routine, peer), speed_ups in lines.items():
            y += LINE
            body += line(routine, peer, speed_ups, x, y)
    losses, height = sum(s < 1 for s in every), y + 30
    slower = f"Slower than the peer in {losses} of {len(every)} cases"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" rx="6" fill="white"/>',  # for dark pages
        text(x.place(1) - 6, TOP - 7, slower, f'text-anchor="end" fill="{LOSS}"'),
        text(x.place(1) + 6, TOP - 7, f"Faster in {sum(s > 1 for s in every)}", f'fill="{WIN}"'),
        text(WIDTH - 8, TOP - 7, "Speed-up", 'text-anchor="end"'),
        *grid(x, y + 8),
        *body,
    ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, nargs="?", default=DOCS / "performance.md")
    parser.add_argument("picture", type=Path, nargs="?", default=DOCS / "speed.svg")
    options = parser.parse_args()
    try:
        options.picture.write_text(chart(read_sections(options.page.read_text("utf-8"))), "utf-8")
    except (OSError, ValueError) as error:
        print(f"chart.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
