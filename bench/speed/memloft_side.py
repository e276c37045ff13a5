"""Measure memloft without a model. Whatever writes does so in a copy, so every run starts from the same store."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from . import driving
from .corpus import Corpus, emptied
from .measuring import ONE_SHOTS, Figures, announce, warm_up
from .processes import IDLE_SECONDS, BenchError, Server, python, run_once
from .workload import Turn, Workload

EDITS = 5
EDIT_PATIENCE_SECONDS = 60


def measure_memloft(corpus: Corpus, workload: Workload, *, build: bool) -> Iterator[Figures]:
    """Stage by stage, so that a long run that is stopped loses little. Only `build` indexes and compacts."""
    built = corpus.folder / "memloft"
    notes = copied(corpus.notes(), corpus.folder / "scratch-notes")
    if build:
        announce("memloft: indexing")
        figures = driving.first_index(emptied(built), notes)
        if figures["chunks"] != [corpus.chunks]:
            raise BenchError(f"memloft cut {figures['chunks'][0]:,} chunks, not {corpus.chunks:,}.")
        yield figures | {"file_size": [_database_megabytes(built)]}
    elif not built.exists():
        raise BenchError(f"There is no store in {built} to reuse. Run once without --skip-build.")
    announce("memloft: searching")
    home = copied(built, corpus.folder / "scratch-home")
    yield driving.one_shots(home, notes, workload.queries[:ONE_SHOTS])
    yield _serving(home, notes, workload)
    if build:
        announce("memloft: deleting and compacting")
        yield _compacting(copied(built, home), copied(corpus.notes(), notes))
    shutil.rmtree(home)
    shutil.rmtree(notes)


def copied(source: Path, target: Path) -> Path:
    return Path(shutil.copytree(source, emptied(target), dirs_exist_ok=True))  # with the files' times


def _serving(home: Path, notes: Path, workload: Workload) -> Figures:
    with driving.serve(home, notes) as server:
        driving.await_start(server)
        warm_up(lambda quote: server.call("search", query=quote), workload.quotes)
        figures = {
            "short": driving.searches(server, workload.queries),
            "prompt": driving.searches(server, workload.prompts),
            "resync": driving.unchanged_resyncs(server),
        }
        with driving.serve(home, notes) as other:
            driving.await_start(other)
            figures["loop"] = [
                _turn(server, other, turn, number) for number, turn in enumerate(workload.turns)
            ]
        if (kept := server.call("status")["counts"]["memories"]) < 2 * len(workload.turns):
            raise BenchError(
                f"The loop hardly wrote: {kept} of {3 * len(workload.turns)} captures were kept."
            )
        paths = sorted(notes.rglob("*.md"))[:EDITS]
        figures["edit"] = [_edit(server, path, f"quillwort{number}") for number, path in enumerate(paths)]
        figures["serving_memory"] = [server.peak_megabytes()]
        server.settle()
        figures["idle_cpu"] = [server.cpu_percent(IDLE_SECONDS)]
    return figures


def _turn(server: Server, other: Server, turn: Turn, number: int) -> float:
    session, elsewhere = f"here-{number // 10}", f"elsewhere-{number // 10}"
    started = time.perf_counter()
    other.send("capture", session=elsewhere, role="user", text=turn.said_elsewhere[0])
    server.call("recall", session=session, prompt=turn.query)
    server.call("capture", session=session, role="user", text=turn.said)
    other.send("capture", session=elsewhere, role="user", text=turn.said_elsewhere[1])
    server.call("recall", session=session, prompt=turn.prompt)
    seconds = time.perf_counter() - started
    other.receive()
    other.receive()
    return seconds


def _edit(server: Server, path: Path, word: str) -> float:
    """Only the watcher tells the server of it."""
    server.settle()
    started = time.perf_counter()
    with path.open("a", encoding="utf-8") as note:
        note.write(f"\nThe word of the day is {word}.\n")
    while not any(word in hit["text"] for hit in server.call("search", query=word)["hits"]):
        if time.perf_counter() - started > EDIT_PATIENCE_SECONDS:
            raise BenchError(f"An edit of {path} was not searchable after {EDIT_PATIENCE_SECONDS} s.")
        time.sleep(0.025)
    return time.perf_counter() - started


def _compacting(home: Path, notes: Path) -> Figures:
    """The yardstick is a new store of the notes that remain."""
    for number, path in enumerate(sorted(notes.rglob("*.md"))):
        if number % 10:
            path.unlink()
    sync = python("memloft", "sync", "--home", home, "--notes", notes)
    figures = {"removal": [run_once(sync).seconds]}
    try:
        figures["compaction"] = [run_once(python("memloft", "compact", "--home", home)).seconds]
    except BenchError as error:  # the table shows the row as not measured, and the others are not lost
        announce(f"Compacting failed. {error}")
        return figures
    figures["compacted_size"] = [_database_megabytes(home)]
    emptied(home)
    run_once(sync)
    return figures | {"tenth_size": [_database_megabytes(home)]}


def _database_megabytes(home: Path) -> float:
    """With its write-ahead log, and without backups."""
    return sum(path.stat().st_size for path in home.glob("memloft.db*")) / 1e6
