"""Figures against their targets, as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, quantiles
from typing import Literal

from .measuring import Figures
from .results import SYSTEMS, Results

Unit = Literal["s", "MB", "%"]
FEWEST_FOR_A_PERCENTILE = 20
MISSING = "–"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def amount(value: float, unit: Unit) -> str:
    if unit == "s" and value < 1:
        return f"{_number(value * 1000)} ms"
    return f"{value:.1f}%" if unit == "%" else f"{_number(value)} {unit}"


def percentile_95(samples: Sequence[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def _cell(samples: Sequence[float] | None, unit: Unit) -> str:
    if not samples:
        return MISSING
    tail = f" ({amount(percentile_95(samples), unit)})" if len(samples) >= FEWEST_FOR_A_PERCENTILE else ""
    return amount(median(samples), unit) + tail


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


@dataclass(frozen=True)
class Under:
    limit: float

    def judge(self, row: "Row", value: float, systems: Mapping[str, Figures]) -> str:
        return f"under {amount(self.limit, row.unit)}: {_verdict(value < self.limit)}"


@dataclass(frozen=True)
class Within:
    """At most `share` of a system's figure, which is the row's own unless another is named."""

    share: float
    system: str
    figure: str | None = None
    called: str | None = None

    def judge(self, row: "Row", value: float, systems: Mapping[str, Figures]) -> str:
        name = self.called or SYSTEMS[self.system]
        if not (samples := systems.get(self.system, {}).get(self.figure or row.figure)):
            return f"{name} was not measured"
        share = value / median(samples)
        if self.share < 0.5:
            wording = f"{_number(1 / share)}× as fast as {name} (at least {1 / self.share:g}×)"
        else:
            wording = f"{_number(share)}× {name} (at most {self.share:g}×)"
        return f"{wording}: {_verdict(share <= self.share)}"


@dataclass(frozen=True)
class Row:
    label: str
    figure: str
    unit: Unit
    targets: Sequence[Under | Within] = ()


ROWS = (
    Row("Short query", "short", "s", [Within(1 / 30, "plain"), Within(2, "lancedb")]),
    Row("400-character prompt", "prompt", "s", [Within(1 / 30, "plain"), Within(1, "lancedb")]),
    Row("Recall, capture, recall, with a second process writing", "loop", "s", [Within(1 / 20, "plain")]),
    Row("First index, until searchable by keyword", "keywords", "s", [Within(1, "plain")]),
    Row("First index, with vectors", "vectors", "s", [Within(2, "plain")]),
    Row("Unchanged re-sync", "resync", "s", [Under(0.5)]),
    Row("One edit, until searchable", "edit", "s", [Under(1)]),
    Row("One-shot search, whole process", "one_shot", "s", [Within(0.5, "lancedb")]),
    Row("Peak memory, serving", "serving_memory", "MB", [Under(400)]),
    Row("Peak memory, first index", "indexing_memory", "MB", [Under(400)]),
    Row("Peak memory, one-shot search", "one_shot_memory", "MB"),
    # The system counts CPU time in ticks, so less than this cannot be told from none in a few seconds.
    Row("CPU when idle, of one core", "idle_cpu", "%", [Under(0.5)]),
    Row("Size on disk", "file_size", "MB"),
    Row("Sync after nine tenths of the notes are deleted", "removal", "s"),
    Row("`memloft compact` after that", "compaction", "s"),
    Row("Size after that", "compacted_size", "MB", [Within(1.25, "memloft", "tenth_size", "a new store")]),
)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def comparison(title: str, rows: Sequence[Row], systems: Mapping[str, Figures]) -> str:
    def cells(row: Row) -> list[str]:
        own = systems.get("memloft", {}).get(row.figure)
        verdicts = (
            [target.judge(row, median(own), systems) for target in row.targets] if own else ["not measured"]
        )
        measured = (_cell(figures.get(row.figure), row.unit) for figures in systems.values())
        return [row.label, *measured, "; ".join(verdicts)]

    return markdown([title, *(SYSTEMS[system] for system in systems), "Target"], map(cells, rows))


def _growth(small: int, large: int, before: Figures, after: Figures) -> str:
    limit, lines = large / small, []
    for row in ROWS:
        if row.unit != "%" and row.figure in before and row.figure in after:
            factor = median(after[row.figure]) / median(before[row.figure])
            lines.append([row.label, f"{_number(factor)}×", _verdict(factor <= limit)])
    return markdown([f"memloft, from {small:,} to {large:,} chunks", "Growth", f"At most {limit:g}×"], lines)


def report(results: Results, text_kind: str) -> str:
    figures = {
        size: {name: result.figures for name, result in results[size].items()} for size in sorted(results)
    }
    parts = [comparison(f"{size:,} chunks", ROWS, systems) for size, systems in figures.items() if systems]
    own = {size: systems["memloft"] for size, systems in figures.items() if "memloft" in systems}
    parts += [_growth(small, large, own[small], own[large]) for small, large in pairwise(own)]
    runs = [(size, name, result) for size in figures for name, result in results[size].items()]
    notes = [
        f"Medians, with the 95th percentile in brackets, on {text_kind} text. The targets are set for 100,000 chunks.",
        f"Machine: {'; '.join(dict.fromkeys(result.machine for *_, result in runs))}.",
    ]
    notes += [
        f"{SYSTEMS[name]} at {size:,} ({result.versions}, {result.measured_at}): "
        + "{} queries, {} prompts, {} loops.".format(
            *(len(result.figures.get(figure, ())) for figure in ("short", "prompt", "loop"))
        )
        for size, name, result in runs
    ]
    return "\n\n".join([*parts, "\n".join(f"- {note}" for note in notes)])
