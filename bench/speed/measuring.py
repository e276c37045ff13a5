"""The measurements that are taken the same way for every system."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .processes import BenchError, run_once

Item = TypeVar("Item")
Figures = dict[str, list[float]]
"""Every sample of each measurement: seconds, megabytes or per cent."""

ONE_SHOTS = 6
# A sentence recurs in many paragraphs and ranking may prefer another, so a miss or two means nothing.
LEAST_QUOTES_FOUND = 0.75


def announce(step: str) -> None:
    print(f"{time.strftime('%X')} {step}", file=sys.stderr, flush=True)


def seconds_each(work: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    samples = []
    for item in items:
        started = time.perf_counter()
        work(item)
        samples.append(time.perf_counter() - started)
    return samples


def warm_up(search: Callable[[str], Any], quotes: Sequence[str]) -> None:
    """Also refuses to time a system that does not find what it was given."""
    missed = [quote for quote in quotes if not any(quote in hit["text"] for hit in search(quote)["hits"])]
    if len(missed) > len(quotes) * (1 - LEAST_QUOTES_FOUND):
        raise BenchError(f"The search misses text that is in the notes: {missed}")


def one_shot_figures(commands: Iterable[Sequence[str]]) -> Figures:
    """The first run is not counted: it fills the caches of bytecode and files."""
    _, *runs = map(run_once, commands)
    if not any(json.loads(run.output)["hits"] for run in runs):
        raise BenchError(f"No one-shot search found anything: {runs[0].output}")
    return {
        "one_shot": [run.seconds for run in runs],
        "one_shot_memory": [run.peak_megabytes for run in runs],
    }


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
