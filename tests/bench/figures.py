"""The recorded figures of the application systems, and the tables and the chart that the manual has of them."""

import json
import math
import re
from html import escape
from pathlib import Path
from statistics import geometric_mean, median

from launch import Row

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(__file__).with_name("applications") / "figures.json"
HINTED = "+hints"
Rows = dict[str, Row]


def load() -> dict[str, Rows]:
    data: dict[str, Rows] = json.loads(DATA.read_text())
    return data


def save(data: dict[str, Rows]) -> None:
    """With a line for each case."""
    lines = {size: [f'  "{case}": {json.dumps(row)}' for case, row in rows.items()] for size, rows in data.items()}
    DATA.write_text(
        "{\n" + ",\n".join(f' "{size}": {{\n' + ",\n".join(lines[size]) + "\n }" for size in data) + "\n}\n"
    )


def measured(rows: Rows) -> Rows:
    return {case: row for case, row in rows.items() if row["lamina"]}


def speed_up(row: Row) -> float:
    return float(row["peer"]["seconds"] / row["lamina"]["seconds"])


def mark(row: Row) -> str:
    return "" if row["peer"]["same_run"] else "*"


def machines(rows: Rows) -> str:
    return " and ".join(sorted({row["lamina"]["machine"] for row in rows.values()}))


def headline(rows: Rows) -> str:
    """A system that has a case with hints counts once, with them, as its peer has them."""
    rows = measured(rows)
    ratios = [speed_up(row) for case, row in rows.items() if case + HINTED not in rows]
    if not ratios:
        return "No figures are recorded."
    return (
        f"Over {len(ratios)} systems on {machines(rows)}, Lamina is **{geometric_mean(ratios):.1f}x** as fast as "
        f"the best peer in the geometric mean (median {median(ratios):.1f}x, least {min(ratios):.1f}x)."
    )


def table(rows: Rows, with_targets: bool = False) -> str:
    """In Markdown, with the headline."""
    rows = measured(rows)
    with_targets = with_targets and any("target" in row for row in rows.values())
    columns = [
        "system",
        "rows/nonzeros, millions",
        "best peer",
        "peer s (iterations)",
        "Lamina s (iterations)",
        "ratio",
    ]
    lines = [[*columns, *["target s"] * with_targets]]
    for case, row in rows.items():
        own, peer = row["lamina"], row["peer"]
        times = [
            f"{run['seconds']:g}{star}" + (f" ({run['iterations']})" if run.get("iterations") else "")
            for run, star in ((peer, "\\*" * len(mark(row))), (own, ""))
        ]
        size = f"{own['rows'] / 1e6:.2g}/{own['nonzeros'] / 1e6:.3g}"
        lines.append([case, size, peer["name"], *times, f"{speed_up(row):.1f}x"])
        if with_targets:
            lines[-1].append(f"{row['target']:g}" + " (missed)" * (own["seconds"] > row["target"]))
    text = ["| " + " | ".join(line) + " |" for line in lines]
    text.insert(1, "|" + "---|" * len(lines[0]))
    note = " \\* Not taken in the same run." if any(map(mark, rows.values())) else ""
    return "\n".join([*text, ""] * bool(rows) + [headline(rows) + note])


def chart(rows: Rows) -> str:
    """In SVG: each system's two times on a logarithmic axis."""
    rows = measured(rows)
    width, left, right, top, pitch, own_colour, peer_colour = 820, 120, 580, 78, 21, "#0b63c5", "#8a8f98"
    bottom = top + pitch * len(rows)
    times = [row[who]["seconds"] for row in rows.values() for who in ("lamina", "peer")] or [1]
    low, high = math.log10(min(times) / 1.8), math.log10(max(times) * 1.8)

    def place(seconds: float) -> float:
        return round(left + (right - left) * (math.log10(seconds) - low) / (high - low), 1)

    def label(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
        return f'<text x="{x:g}" y="{y + 4:g}" text-anchor="{anchor}"{more}>{escape(words)}</text>'

    def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
        return f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{colour}"/>'

    def dot(x: float, y: float, colour: str) -> str:
        return f'<circle cx="{x:g}" cy="{y:g}" r="5" fill="{colour}"/>'

    bold = ' font-weight="bold"'
    parts = [label(16, 20, f"Seconds from A to x on {machines(rows)}; left is faster", more=f'{bold} font-size="15"')]
    parts += [dot(left, 48, own_colour), label(left + 10, 48, "Lamina"), dot(left + 80, 48, peer_colour)]
    parts += [
        label(left + 90, 48, "best peer"),
        label(right + 60, 48, "speed-up", "end"),
        label(right + 76, 48, "over"),
    ]
    for tick in (digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in (1, 3)):
        if low <= math.log10(tick) <= high:
            parts += [line(place(tick), top - 12, place(tick), bottom - 6, "#e6e8eb")]
            parts += [label(place(tick), bottom + 4, f"{tick:g} s", "middle")]
    for index, (case, row) in enumerate(rows.items()):
        y, own, peer = top + pitch * index, row["lamina"]["seconds"], row["peer"]["seconds"]
        parts += [label(left - 12, y, case, "end"), line(place(own), y, place(peer), y, peer_colour)]
        parts += [dot(place(peer), y, peer_colour), dot(place(own), y, own_colour)]
        parts += [label(place(min(own, peer)) - 9, y, f"{min(own, peer):.2f}", "end")]
        parts += [label(place(max(own, peer)) + 9, y, f"{max(own, peer):.2f}")]
        parts += [label(right + 60, y, f"{speed_up(row):.1f}x", "end", bold)]
        parts += [label(right + 76, y, row["peer"]["name"] + mark(row))]
    if any(map(mark, rows.values())):
        parts += [label(16, bottom + 28, "* The peer's time was not taken in the same run.")]
    frame = (
        f'viewBox="0 0 {width} {bottom + 46}" width="{width}" font-family="sans-serif" font-size="12" fill="#1f2328"'
    )
    ground = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', ground, *parts, "</svg>\n"])


def pages(data: dict[str, Rows]) -> dict[Path, str]:
    """The files that show the figures. A page has them between <!--NAME--> and <!--end-->."""
    blocks = {"headline": headline(data["large"]), **{size: table(rows) for size, rows in data.items()}}
    marked = re.compile(rf"<!--({'|'.join(blocks)})-->.*?<!--end-->", re.DOTALL)
    texts = {
        path: marked.sub(lambda found: f"<!--{found[1]}-->\n{blocks[found[1]]}\n<!--end-->", path.read_text())
        for path in (ROOT / "README.md", ROOT / "docs/performance.md")
    }
    return {**texts, ROOT / "docs/time-to-solution.svg": chart(data["large"])}
