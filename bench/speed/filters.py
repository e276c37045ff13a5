"""Print the processor time of a warm search under each filter, beside that of one without.

    python bench/speed/filters.py GARDEN [--copies 4]

The vault is indexed several times over, each copy in a folder and a year of its own.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from datetime import datetime
from pathlib import Path

from memloft import Memloft
from memloft.search.evidence import analysis_of

QUESTIONS = Path(__file__).parents[1] / "data" / "questions" / "knowledge-garden-fit.jsonl"
ROUNDS = 3
FILTERS = [
    {},
    {"folder": "0/Cards"},
    {"folder": "0"},
    {"tag": "待办"},
    {"since": "2021"},
    {"without": ["obsidian"]},
    {"kind": "note"},
]


def copy_vault(garden: Path, notes: Path, copies: int) -> None:
    for copy in range(copies):
        shutil.copytree(garden, notes / str(copy))
        moment = datetime(2020 + copy, 6, 1).timestamp()
        for note in (notes / str(copy)).rglob("*.md"):
            os.utime(note, (moment, moment))


def milliseconds(loft: Memloft, query: str, filters: dict) -> float:
    analysis_of.cache_clear()  # the same question has just been asked under another filter
    started = time.thread_time()
    loft.search(query, **filters)
    return 1000 * (time.thread_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("garden", type=Path)
    parser.add_argument("--copies", type=int, default=4)
    arguments = parser.parse_args()
    queries = [json.loads(line)["text"] for line in QUESTIONS.read_text("utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as work, Memloft(Path(work, "home")) as loft:
        copy_vault(arguments.garden, Path(work, "notes"), arguments.copies)
        chunks = loft.notes.add(Path(work, "notes")).chunks_added
        for query in queries:
            loft.search(query)
        print(f"| Filter, at {chunks:,} chunks | Its first use | Median |\n| --- | --- | --- |")
        # The filters take turns, so that a slow moment of the machine falls on all of them.
        rounds = [[milliseconds(loft, query, filters) for filters in FILTERS] for query in queries * ROUNDS]
        for filters, (first, *later) in zip(FILTERS, zip(*rounds, strict=True), strict=True):
            print(f"| {filters or 'None'} | {first:.0f} ms | {statistics.median(later):.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
