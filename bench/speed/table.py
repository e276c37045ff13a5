"""The figures as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import median, quantiles
from typing import Literal, NamedTuple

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


class Row(NamedTuple):
    label: str
    figure: str
    unit: Unit


ROWS = (
    Row("Short query", "short", "s"),
    Row("400-character prompt", "prompt", "s"),
    Row("Recall, capture, recall, with a second process writing", "loop", "s"),
    Row("First index, until searchable by keyword", "keywords", "s"),
    Row("First index, with vectors", "vectors", "s"),
    Row("Unchanged re-sync", "resync", "s"),
    Row("One edit, until searchable", "edit", "s"),
    Row("One-shot search, whole process", "one_shot", "s"),
    Row("Peak memory, serving", "serving_memory", "MB"),
    Row("Peak memory, first index", "indexing_memory", "MB"),
    Row("Peak memory, one-shot search", "one_shot_memory", "MB"),
    Row("CPU when idle, of one core", "idle_cpu", "%"),
    Row("Size on disk", "file_size", "MB"),
    Row("Sync after nine tenths of the notes are deleted", "removal", "s"),
    Row("`memloft compact` after that", "compaction", "s"),
    Row("Size after that", "compacted_size", "MB"),
    Row("Size of a new store of the remaining notes", "tenth_size", "MB"),
)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def comparison(title: str, rows: Sequence[Row], systems: Mapping[str, Figures]) -> str:
    def cells(row: Row) -> list[str]:
        return [row.label, *(_cell(figures.get(row.figure), row.unit) for figures in systems.values())]

    return markdown([title, *(SYSTEMS[system] for system in systems)], map(cells, rows))


def _growth(small: int, large: int, before: Figures, after: Figures) -> str:
    lines = [
        [row.label, f"{_number(median(after[row.figure]) / median(before[row.figure]))}×"]
        for row in ROWS
        if row.unit != "%" and row.figure in before and row.figure in after
    ]
    return markdown([f"memloft, from {small:,} to {large:,} chunks", "Growth"], lines)


def report(results: Results, text_kind: str) -> str:
    figures = {
        size: {name: result.figures for name, result in results[size].items()} for size in sorted(results)
    }
    parts = [comparison(f"{size:,} chunks", ROWS, systems) for size, systems in figures.items() if systems]
    own = {size: systems["memloft"] for size, systems in figures.items() if "memloft" in systems}
    parts += [_growth(small, large, own[small], own[large]) for small, large in pairwise(own)]
    runs = [(size, name, result) for size in figures for name, result in results[size].items()]
    notes = [
        f"Medians, with the 95th percentile in brackets, on {text_kind} text.",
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
