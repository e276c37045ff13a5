"""The picture for the docs: the three systems side by side, at the largest size that has them all."""

from pathlib import Path
from statistics import median

from matplotlib import rc_context
from matplotlib.figure import Figure

from .results import SYSTEMS, Results
from .table import Unit, amount

COLOURS = {"memloft": "#0b7a75", "plain": "#a9b0b6", "lancedb": "#e0a458"}
PANELS: tuple[tuple[str, str, Unit], ...] = (
    ("Short query", "short", "s"),
    ("400-character prompt", "prompt", "s"),
    ("Recall, capture, recall", "loop", "s"),
    ("One-shot search", "one_shot", "s"),
    ("First index, by keyword", "keywords", "s"),
    ("Peak memory, serving", "serving_memory", "MB"),
)


def draw(results: Results, path: Path) -> None:
    size = max(results, key=lambda size: (len(results[size]), size))
    picture = Figure(figsize=(10, 3.9), layout="constrained")
    picture.suptitle(f"{size:,} chunks, medians; shorter is better. LanceDB is not encrypted.", fontsize=11)
    for axes, (title, figure, unit) in zip(picture.subplots(2, 3).flat, PANELS, strict=True):
        values = {
            system: median(result.figures[figure])
            for system, result in results[size].items()
            if figure in result.figures
        }
        names, colours = [SYSTEMS[system] for system in values], [COLOURS[system] for system in values]
        bars = axes.barh(names, list(values.values()), color=colours, height=0.65)
        axes.bar_label(bars, [amount(value, unit) for value in values.values()], padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.35 * max(values.values(), default=1)), ylim=(len(SYSTEMS) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.hashsalt": "memloft"}):  # the same figures give the same file
        picture.savefig(path, dpi=150, metadata={"Date": None})
