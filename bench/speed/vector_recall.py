"""How much of the exact float top 10 the vector arm keeps, after sign bits and int8, in a real store."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np

from memloft.api.loft import Memloft
from memloft.embeddings.embedder import Embedder, Vectors
from memloft.runtime.engine import Engine
from memloft.search.searcher import find
from memloft.settings.roles import Caller
from memloft.store.connection import statement
from memloft.text.identity import passage

from .corpus import CHUNKS_PER_NOTE
from .measuring import announce
from .processes import BenchError
from .sources import load_sources
from .table import markdown
from .workload import distinct_queries

TOP = 10
# Hashed vectors often tie, and any of the texts that share tenth place is as right as the others.
TIE = 1e-6


class Recording:
    """Keeps the float vectors that the store is about to quantise, so that nothing is embedded twice."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.vectors: dict[str, Vectors] = {}

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        vectors = self._embedder.embed_passages(texts)
        self.vectors.update(zip(texts, vectors.copy(), strict=True))
        return vectors

    def embed_query(self, text: str) -> Vectors:
        return self._embedder.embed_query(text)


def _record(engine: Engine) -> Recording:
    model = engine.model.state(engine.settings, wait=None)
    if model.space is None:
        raise BenchError(model.problem)
    recording = Recording(model.space.embedder)
    model.space = replace(model.space, embedder=recording)
    return recording


def _vector_arm(engine: Engine, query: str) -> list[int]:
    """Chunks in the arm's order, from the search's own statement and values, less the cut after fusion."""
    values = find(engine.store, engine.situation(Caller(), engine.get_current()), query, TOP).values | {
        "notes_kept": sys.maxsize
    }
    with engine.store.read() as db:
        rows = db.execute(statement("candidates"), values).fetchall()
    places = {row["id"]: json.loads(row["arms"]).get("vector") for row in rows}
    return sorted((chunk for chunk, place in places.items() if place), key=places.__getitem__)


def shares_kept(loft: Memloft, notes: Path, queries: Sequence[str]) -> list[tuple[float, float]]:
    """For each query, the share of the exact top 10 that is in the arm at all, and in the arm's own top 10."""
    engine = loft._engine
    recording = _record(engine)
    loft.notes.add(notes)
    with engine.store.read() as db:
        chunks = db.execute("SELECT id, heading, coalesce(prose, text) AS text FROM note_chunks").fetchall()
    row_of = {chunk["id"]: row for row, chunk in enumerate(chunks)}
    matrix = np.stack([recording.vectors[passage(chunk["heading"], chunk["text"])] for chunk in chunks])
    shares = []
    for query in queries:
        if not (vector := recording.embed_query(query)).any():
            continue  # only stop words: nothing is nearest
        cosines = matrix @ vector
        tenth = np.partition(cosines, -TOP)[-TOP]
        arm = cosines[[row_of[chunk] for chunk in _vector_arm(engine, query)]]
        shares.append((_share(arm, cosines, tenth), _share(arm[:TOP], cosines, tenth)))
    return shares


def _share(found: Vectors, cosines: Vectors, tenth: float) -> float:
    """Ties fill only the places that ties have in the exact top 10."""
    tied_places = TOP - int(np.sum(cosines > tenth + TIE))
    tied = int(np.sum(np.abs(found - tenth) <= TIE))
    return (int(np.sum(found > tenth + TIE)) + min(tied, tied_places)) / TOP


def _write_notes(folder: Path, texts: list[str]) -> Path:
    folder.mkdir()
    for first in range(0, len(texts), CHUNKS_PER_NOTE):
        (folder / f"{first}.md").write_text("\n\n".join(texts[first : first + CHUNKS_PER_NOTE]), "utf-8")
    return folder


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.speed.vector_recall", description=__doc__)
    parser.add_argument("--models", type=Path, help="a store's `models` folder with `multilingual` installed")
    parser.add_argument("--texts", type=int, default=10_000, help="distinct real sentences to index")
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    if arguments.texts < TOP or arguments.queries < 1:
        parser.error(f"this needs at least {TOP} texts and one query")
    return arguments


def main() -> None:
    arguments = _arguments()
    sources = load_sources(arguments.data)
    sentences = list(dict.fromkeys(sentence for source in sources for sentence in source.sentences))
    texts = random.Random("texts").sample(sentences, min(arguments.texts, len(sentences)))
    queries = [query for _, query in islice(distinct_queries(sources), arguments.queries)]
    rows = []
    for model in ["", "multilingual"] if arguments.models else [""]:
        announce(f"Embedding {len(texts):,} texts with {model or 'the built-in embedder'}")
        with (
            tempfile.TemporaryDirectory() as work,
            Memloft(Path(work, "home"), settings={"model": model}) as loft,
        ):
            if model:
                loft._engine.store.home.models.symlink_to(arguments.models.resolve())
            shares = shares_kept(loft, _write_notes(Path(work, "notes"), texts), queries)
            chunks = loft.status().counts.chunks
        in_arm, in_top = map(mean, zip(*shares, strict=True))
        rows.append([model or "built-in", f"{chunks:,}", str(len(shares)), f"{in_arm:.1%}", f"{in_top:.1%}"])
    header = ["Embedder", "Texts", "Queries", "Exact top 10 in the arm", "In its top 10"]
    print(markdown(header, rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
