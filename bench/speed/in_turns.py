"""memloft and LanceDB take each query in turn, so that a slow moment of the machine falls on both.

It searches the stores that `python -m bench.speed` has left in its work folder.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from . import driving
from .baselines import BASELINES, embedded
from .corpus import Corpus
from .measuring import warm_up
from .memloft_side import copied
from .processes import BenchError, Server, python
from .sources import load_sources
from .table import amount, markdown
from .workload import make_workload


def _seconds(server: Server, request: dict[str, str]) -> float:
    started = time.perf_counter()
    server.call("search", **request)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.speed.in_turns", description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "memloft-speed"))
    arguments = parser.parse_args()
    corpus = Corpus(arguments.work.resolve(), load_sources(arguments.data), arguments.size)
    if not all((corpus.folder / system).exists() for system in ("memloft", "lancedb")):
        raise BenchError(f"{corpus.folder} lacks a store. Run `python -m bench.speed` first.")
    workload, rows = make_workload(corpus.sources, corpus.chunks), []
    notes = copied(corpus.notes(), corpus.folder / "scratch-notes")
    with (
        driving.serve(corpus.folder / "memloft", notes) as ours,
        Server(python(BASELINES["lancedb"].module, corpus.folder / "lancedb")) as theirs,
    ):
        driving.await_start(ours)
        theirs.call("prepare")
        warm_up(lambda quote: ours.call("search", query=quote), workload.quotes)
        warm_up(lambda quote: theirs.call("search", **embedded(quote)), workload.quotes)
        for label, texts in (("Short query", workload.queries), ("400-character prompt", workload.prompts)):
            pairs = [(_seconds(ours, {"query": text}), _seconds(theirs, embedded(text))) for text in texts]
            own, other = map(median, zip(*pairs, strict=True))
            rows.append([label, amount(own, "s"), amount(other, "s"), f"{own / other:.2f}"])
    print(markdown([f"{corpus.chunks:,} chunks", "memloft", "LanceDB", "Ratio"], rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
