"""memloft from outside, over `memloft serve` and as a one-shot process: the steps that the benchmarks share."""

import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .measuring import Figures, one_shot_figures, seconds_each
from .processes import BenchError, Server, python

RESYNCS = 5
PATIENCE_SECONDS = 3600


def serve(home: Path, notes: Path) -> Server:
    return Server(python("memloft", "serve", "--home", home, "--notes", notes))


def status_once(server: Server, is_reached: Callable[[Any], bool]) -> Any:
    while not is_reached(status := server.call("status")):
        server.peak_megabytes()
        elapsed = time.perf_counter() - server.started
        if status["problems"] or elapsed > PATIENCE_SECONDS:
            raise BenchError(f"memloft is not getting there, after {elapsed:.0f} s: {status}")
        time.sleep(max(0.05, elapsed / 40))  # asking costs the server time, so a long run is asked less often
    return status


def has_keywords(status: Any) -> bool:
    return bool(status["folders"]) and all(folder["state"] == "ready" for folder in status["folders"])


def _compile_bytecode() -> None:
    with tempfile.TemporaryDirectory() as work:
        Path(work, "note.md").write_text("---\ntags: [a]\n---\nOne note. 一篇笔记。\n", "utf-8")
        with serve(Path(work, "home"), Path(work)) as server:
            await_start(server)


def first_index(home: Path, notes: Path) -> Figures:
    """Times count from the start of the process."""
    _compile_bytecode()
    with serve(home, notes) as server:
        counts = status_once(server, has_keywords)["counts"]
        keywords = time.perf_counter() - server.started
        status_once(server, lambda status: status["model"]["state"] == "ready")
        return {
            "keywords": [keywords],
            "vectors": [time.perf_counter() - server.started],
            "indexing_memory": [server.peak_megabytes()],
            "files": [counts["files"]],
            "chunks": [counts["chunks"]],
        }


def await_start(server: Server) -> None:
    server.call("sync")
    server.settle()


def searches(server: Server, queries: Sequence[str]) -> list[float]:
    return seconds_each(lambda query: server.call("search", query=query), queries)


def unchanged_resyncs(server: Server) -> list[float]:
    def resync(_: int) -> None:
        if (report := server.call("sync"))["filesRead"] or not report["filesUnchanged"]:
            raise BenchError(f"The re-sync was not one of unchanged notes: {report}")

    return seconds_each(resync, range(RESYNCS))


def one_shots(home: Path, notes: Path, queries: Sequence[str]) -> Figures:
    """With no other process watching the folder, so each also checks every note for changes."""
    command = python("memloft", "search", "--home", home, "--notes", notes, "--json", "--")
    return one_shot_figures([*command, query] for query in queries)
