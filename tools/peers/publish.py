"""Writes the races into the manual: the tables and the README's chart."""

import html
import statistics
from pathlib import Path

from harness import HERE, row_text
from latency import Race

ROOT = HERE.parent.parent
CHARTS = {"deployed": "speed.svg", "classifiers": "speed-classifiers.svg"}
COLOURS = ["#1b6ca8", "#7fb8de", "#e08a1e", "#f0c68e"]


def thread_counts(races: list[Race]) -> list[int]:
    return sorted({race.threads for race in races})


def threads_text(count: int) -> str:
    return f"{count} thread{'s' if count > 1 else ''}"


def by_model(races: list[Race]) -> dict[str, list[Race]]:
    return {race.model: [r for r in races if r.model == race.model] for race in races}


def mean_lead(races: list[Race], threads: int) -> float:
    return statistics.geometric_mean(race.lead for race in races if race.threads == threads)


def table(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join(row_text(*cells) for cells in [heading, ["---"] * len(heading), *rows])


def full_heading(peers: list[str]) -> list[str]:
    return ["model", "threads", "quantc ms", *(f"{peer} ms" for peer in peers), "lead", "of limit"]


def full_row(race: Race, peers: list[str]) -> list[str]:
    times = (f"{race.peers[peer]:.2f}" if peer in race.peers else "" for peer in peers)
    limit = f"{race.limit:.0%}" if race.limit else ""
    return [race.model, str(race.threads), f"{race.ours:.2f}", *times, f"{race.lead:.2f}x", limit]


def mean_rows(races: list[Race], peers: list[str]) -> list[list[str]]:
    gaps = [""] * (len(peers) + 1)
    return [
        ["geometric mean", str(threads), *gaps, f"{mean_lead(races, threads):.2f}x", ""]
        for threads in thread_counts(races)
    ]


def headline_table(races: list[Race]) -> str:
    heading, means = ["model"], ["geometric mean"]
    for threads in thread_counts(races):
        heading += [f"{threads_text(threads)}, ms", "lead"]
        means += ["", f"**{mean_lead(races, threads):.2f}x**"]
    rows = [
        [model, *(cell for race in own for cell in (f"{race.ours:.2f}", f"{race.lead:.2f}x"))]
        for model, own in by_model(races).items()
    ]
    return table(heading, [*rows, means])


def chart(races: list[Race], caption: str) -> str:
    left, width, top, bar = 150, 520, 64, 12
    counts = thread_counts(races)
    row = bar * len(counts) + 10
    bottom = top + row * len(by_model(races))
    unit = width / max(1, *(race.lead for race in races))

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(words)}</text>'

    def box(x: float, y: float, length: float, series: int) -> str:
        fill = COLOURS[series % len(COLOURS)]
        return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.0f}" height="{bar}" fill="{fill}"/>'

    parts = [text(10, 20, "Speed as a multiple of the fastest peer's"), text(10, 38, caption)]
    for series, threads in enumerate(counts):
        x = left + 100 * series
        parts += [
            box(x, bottom + 26, bar, series),
            text(x + 18, bottom + 36, threads_text(threads)),
        ]
    for index, (model, own) in enumerate(by_model(races).items()):
        parts.append(text(left - 8, top + index * row + row / 2, model, "end"))
        for series, race in enumerate(own):
            y, length = top + index * row + series * bar, race.lead * unit
            label = text(left + length + 5, y + bar - 2, f"{race.lead:.2f}x")
            parts += [box(left, y, length, series), label]
    parts += [
        f'<path d="M{left + unit:.0f} {top - 8}V{bottom}" stroke="#222" stroke-dasharray="4 3"/>',
        text(left + unit, bottom + 14, "the fastest peer", "middle"),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 50}" '
        f'height="{bottom + 48}" font-family="sans-serif" font-size="12">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def replace_block(page: Path, name: str, text: str) -> None:
    start, end = f"<!-- bench-peers: {name} -->\n", "<!-- end -->"
    before, found, rest = page.read_text().partition(start)
    if not found or end not in rest:
        raise SystemExit(f"{page}: add the lines {start.strip()} and {end} where the table goes")
    page.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}")


def publish(races: list[Race], peers: list[str], name: str, caption: str) -> None:
    """A block that the README has too also gives that its table and a chart."""
    peers = [peer for peer in peers if any(peer in race.peers for race in races)]
    rows = [*(full_row(race, peers) for race in races), *mean_rows(races, peers)]
    full = table(full_heading(peers), rows)
    replace_block(ROOT / "docs/results.md", name, f"{caption}\n\n{full}")
    if name in CHARTS:
        replace_block(ROOT / "README.md", name, f"{caption}\n\n{headline_table(races)}")
        (ROOT / "docs" / CHARTS[name]).write_text(chart(races, caption))
