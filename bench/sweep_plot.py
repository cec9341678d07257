"""Draws time per flop against the order as SVG, on logarithmic axes."""

import itertools
import math
from dataclasses import dataclass

Curve = dict[int, float]  # picoseconds per flop, by order

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 70, 590, 15, 355
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


@dataclass
class Axis:
    ticks: list[float]
    start: int
    end: int

    def place(self, value: float) -> float:
        share = math.log(value / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def powers_around(values: list[float], base: float) -> list[float]:
    low = math.floor(math.log(min(values), base) + 1e-9)
    high = math.ceil(math.log(max(values), base) - 1e-9)
    return [base**power for power in range(low, max(high, low + 1) + 1)]


def text(x: float, y: float, words: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{words}</text>'


def grid(x: Axis, y: Axis) -> list[str]:
    lines = [f"M{x.place(tick)} {TOP}V{BOTTOM}" for tick in x.ticks]
    lines += [f"M{LEFT} {y.place(tick)}H{RIGHT}" for tick in y.ticks]
    upright = 'text-anchor="middle" transform="rotate(-90)"'
    return [
        f'<path d="{"".join(lines)}" stroke="#ddd"/>',
        *(text(x.place(tick), BOTTOM + 16, f"{tick:g}") for tick in x.ticks),
        *(text(LEFT - 6, y.place(tick) + 4, f"{tick:g}", 'text-anchor="end"') for tick in y.ticks),
        text((LEFT + RIGHT) / 2, HEIGHT - 8, "Order"),
        text(-(TOP + BOTTOM) / 2, 16, "Picoseconds per flop", upright),
    ]


def trace(curve: Curve, colour: str, x: Axis, y: Axis) -> str:
    """Solid between neighbours, and dotted across the orders that were not measured."""
    points = {n: f"{x.place(n)} {y.place(curve[n])}" for n in sorted(curve)}
    solid = "".join(("L" if n - 1 in points else "M") + point for n, point in points.items())
    gaps = "".join(f"M{points[m]}L{points[n]}" for m, n in itertools.pairwise(points) if n > m + 1)
    return (
        f'<g fill="none" stroke="{colour}" stroke-width="1.5" stroke-linecap="round">'
        f'<path d="{solid}"/><path d="{gaps}" stroke-dasharray="1 4"/></g>'
    )


def plot(curves: dict[str, Curve]) -> str:
    x = Axis(powers_around([n for curve in curves.values() for n in curve], 2), LEFT, RIGHT)
    y = Axis(powers_around([t for c in curves.values() for t in c.values()], 10), BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        *grid(x, y),
    ]
    for line, (name, curve) in enumerate(curves.items()):
        colour = COLOURS[line % len(COLOURS)]
        parts.append(trace(curve, colour, x, y))
        parts.append(text(RIGHT + 12, TOP + 12 + 18 * line, name, f'fill="{colour}"'))
    return "\n".join([*parts, "</svg>\n"])
