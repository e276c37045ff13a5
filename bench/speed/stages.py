"""Where a search's time goes, in a new store of the benchmark's corpus, and what its short cuts cost.

python -m bench.speed.stages [--size 100000]
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean, median
from typing import Any
from unittest.mock import patch

from memloft import Memloft
from memloft.api import conversation
from memloft.embeddings.bit_cache import BitCache
from memloft.embeddings.fill import Fill
from memloft.notes import note, read, reader, rows, sync
from memloft.search import candidates, keyword_budget, searcher
from memloft.settings.roles import Caller

from .corpus import Corpus
from .sources import load_sources
from .table import markdown
from .workload import make_workload

INDEXING = {
    "Reading and decoding": (read, "read_text"),
    "Parsing Markdown": (note, "parse_note"),
    "Cutting terms": (rows.ReadNote, "cut_terms"),
    "Writing rows and FTS5": (sync.FolderSync, "_write"),
    "Merging the index and counting its terms": (sync, "settle_index"),
    "The built-in embedder's vectors": (Fill, "run"),
}
SEARCHING = {
    "Plan: terms, synonyms, typos, dates": (searcher, "make_plan"),
    "Scanning the sign bits": (BitCache, "nearest"),
    "The statement and its rows": (searcher, "fetch_candidates"),
    "Evidence and ranking": (searcher, "rank"),
    "Joining chunks into passages": (conversation, "whole_answers"),
    "Highlights": (conversation, "hit_of"),
}
WITHOUT_KEYWORDS = {"note_words": '""', "note_synonyms": '""'}
COMPARED_QUERIES = 60


@contextmanager
def timing(stages: dict[str, tuple[object, str]]) -> Iterator[dict[str, float]]:
    """Seconds of CPU spent in each stage, on whichever thread."""
    spent: dict[str, float] = defaultdict(float)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.thread_time()
            result = function(*arguments, **options)
            spent[name] += time.thread_time() - started
            return result

        return call

    with ExitStack() as patches:
        for name, (owner, attribute) in stages.items():
            patches.enter_context(patch.object(owner, attribute, timed(name, getattr(owner, attribute))))
        yield spent


def search_stages(loft: Memloft, queries: Sequence[str]) -> dict[str, str]:
    engine = loft._engine
    with timing(SEARCHING) as spent:
        for query in queries:
            loft.search(query)
    figures = {name: f"{1000 * spent[name] / len(queries):.1f} ms" for name in SEARCHING}
    values = [
        searcher.find(engine.store, engine.situation(Caller(), engine.get_current()), query, 10).values
        for query in queries
    ]
    for name, changes, is_cold in (
        ("The statement, keyword arms alone", {"vector": None, "nearest": None}, False),
        ("The statement, vector arm alone", WITHOUT_KEYWORDS, False),
        ("The statement, with an empty page cache", {}, True),
        ("The same, with vec0's scan in place of the bits in memory", {"nearest": None}, True),
    ):
        seconds = []
        for own in values:
            with engine.store.read() as db:
                if is_cold:
                    db.execute("PRAGMA shrink_memory")  # as another connection's commit leaves it
                started = time.thread_time()
                candidates.fetch_candidates(db, own | changes)
                seconds.append(time.thread_time() - started)
        figures[name] = f"{1000 * median(seconds):.1f} ms"
    return figures | _agreement(loft, queries[:COMPARED_QUERIES])


def _agreement(loft: Memloft, queries: Sequence[str]) -> dict[str, str]:
    quick = [loft.search(query).hits for query in queries]
    budgets = dict.fromkeys(("NOTE_ROWS", "SYNONYM_ROWS"), sys.maxsize)
    with patch.multiple(keyword_budget, **budgets):
        pairs = [
            (ours, best) for ours, q in zip(quick, queries, strict=True) if (best := loft.search(q).hits)
        ]
    kept = fmean(best[0].id in {hit.id for hit in ours} for ours, best in pairs)
    return {"Best hit of a search without row budgets, still in the top 10": f"{kept:.0%}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "memloft-speed"))
    arguments = parser.parse_args()
    corpus = Corpus(arguments.work.resolve(), load_sources(arguments.data), arguments.size)
    workload = make_workload(corpus.sources, corpus.chunks)
    sys.setswitchinterval(0.0005)  # as the command does
    with tempfile.TemporaryDirectory() as home, Memloft(home) as loft:
        with timing(INDEXING) as spent, patch.object(reader, "MOST_PROCESSES", 1):
            loft.notes.add(corpus.notes())
        print(
            markdown(["First index", "CPU"], [[name, f"{spent[name]:.1f} s"] for name in INDEXING]),
            end="\n\n",
        )
        for warming in (*workload.quotes, "kubernetis obsidain"):
            loft.search(warming)
        short, long = (search_stages(loft, queries) for queries in (workload.queries, workload.prompts))
    print(markdown(["Search", "Short query", "Prompt"], [[name, short[name], long[name]] for name in short]))


if __name__ == "__main__":
    main()
