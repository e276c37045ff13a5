"""Measure the plain recipe and LanceDB. They are handed each query's vector; memloft makes its own."""

import base64
import time
from pathlib import Path
from typing import NamedTuple

from memloft.embeddings.embedder import DIMENSIONS, HashedEmbedder

from .corpus import Corpus, emptied
from .measuring import ONE_SHOTS, Figures, announce, megabytes_in, one_shot_figures, seconds_each, warm_up
from .processes import IDLE_SECONDS, Server, python
from .workload import PROMPTS, SHORT_QUERIES, Turn, Workload


class Effort(NamedTuple):
    """The module to run, and how much of the workload is worth waiting for."""

    module: str
    queries: int
    prompts: int
    turns: int


BASELINES = {
    "plain": Effort("bench.speed.plain", 40, 24, 8),
    # LanceDB is left out of the loop, because its indexes do not follow an insert.
    "lancedb": Effort("bench.speed.lance", SHORT_QUERIES, PROMPTS, 0),
}


def embedded(text: str) -> dict[str, str]:
    vector = HashedEmbedder().embed_query(text).astype("<f4").tobytes()
    return {"text": text, "vector": base64.b64encode(vector).decode()}


def measure_baseline(name: str, corpus: Corpus, workload: Workload) -> Figures:
    effort, folder = BASELINES[name], emptied(corpus.folder / name)
    command = python(effort.module, folder)
    announce(f"{name}: indexing")
    figures = _build(command, corpus.ready_made())
    figures["file_size"] = [megabytes_in(folder)]
    announce(f"{name}: searching")
    with Server(command) as server:
        server.call("prepare")
        warm_up(lambda quote: server.call("search", **embedded(quote)), workload.quotes)
        for figure, texts in (
            ("short", workload.queries[: effort.queries]),
            ("prompt", workload.prompts[: effort.prompts]),
        ):
            requests = [embedded(text) for text in texts]
            figures[figure] = seconds_each(lambda request: server.call("search", **request), requests)
        if effort.turns:
            with Server(command) as other:
                other.call("ping")
                figures["loop"] = [_turn(server, other, turn) for turn in workload.turns[: effort.turns]]
        figures["serving_memory"] = [server.peak_megabytes()]
        server.settle()
        figures["idle_cpu"] = [server.cpu_percent(IDLE_SECONDS)]
    return figures | one_shot_figures(
        [*command, *embedded(query).values()] for query in workload.queries[:ONE_SHOTS]
    )


def _build(command: list[str], ready_made: Path) -> Figures:
    with Server(command) as server:
        server.call("ping")
        started = time.perf_counter()
        server.call("build", folder=str(ready_made), dimensions=DIMENSIONS)
        seconds = [time.perf_counter() - started]
        return {"keywords": seconds, "vectors": seconds, "indexing_memory": [server.peak_megabytes()]}


def _turn(server: Server, other: Server, turn: Turn) -> float:
    query, said, prompt, first, second = map(
        embedded, (turn.query, turn.said, turn.prompt, *turn.said_elsewhere)
    )
    started = time.perf_counter()
    other.send("insert", **first)
    server.call("search", **query)
    server.call("insert", **said)
    other.send("insert", **second)
    server.call("search", **prompt)
    seconds = time.perf_counter() - started
    other.receive()
    other.receive()
    return seconds
