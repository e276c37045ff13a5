"""How long the safety commands take in a full store, and the longest that another writer waits for each."""

import random
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from children import Child, Tell, fill, sentence, warm_up

from memloft import Memloft

MEMORIES, NOTES, BACKUPS = 25_000, 500, 16
CHUNKS_A_NOTE = 20


def _texts(chance: random.Random, count: int) -> list[str]:
    """Of 30 words, a few of them common and most rare, as in real text."""
    words = [word for _ in range(6000) for word in sentence(chance, 3).split()]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(chance.choices(words, cum_weights=weights, k=30)) for _ in range(count)]


def _keep_writing(tell: Tell, folder: Path) -> None:
    while not (folder / "begin").exists():
        time.sleep(0.1)
    with Memloft(folder / "home") as loft:
        waits = []
        while not (folder / "end").exists():
            started = time.monotonic()
            with loft._engine.store.write(durable=False) as db:
                db.execute("INSERT OR REPLACE INTO conversations (session) VALUES ('bystander')")
            waits.append((started, time.monotonic()))
            time.sleep(0.05)
    tell(waits)


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    warm_up(folder)
    share = 100 if quick else 1
    memories, notes = MEMORIES // share, NOTES // share
    texts = _texts(chance, memories + notes * CHUNKS_A_NOTE)
    (folder / "notes").mkdir()
    for number in range(notes):
        parts = texts[memories + number :: notes]
        (folder / "notes" / f"{number}.md").write_text("".join(f"# Part\n\n{p}\n\n" for p in parts), "utf-8")
    bystander = Child(_keep_writing, folder)
    spans = {}
    with Memloft(folder / "home") as loft:
        empty = loft.status().bytes
        loft.notes.add(folder / "notes")
        with_notes = loft.compact().bytes_after
        for number in range(notes):
            if number % 10:
                (folder / "notes" / f"{number}.md").rename(folder / f"{number}.md")
        print(
            f"  {notes * CHUNKS_A_NOTE:,} chunks: {with_notes / 1e6:.1f} MB ({empty / 1e6:.1f} MB when empty)"
        )
        print(
            f"  compacted, without nine tenths of them: {loft.compact().bytes_after / 1e6:.1f} MB", flush=True
        )
        for path in folder.glob("*.md"):
            path.rename(folder / "notes" / path.name)
        ids = fill(loft, texts[memories // 50 : memories])
        fill(loft, texts[: memories // 50], "talk")
        loft.sync()
        backup = [loft.backups.create() for _ in range(max(1, BACKUPS // share))][-1]
        print(
            f"  with {memories:,} memories: {loft.status().bytes / 1e6:.0f} MB; a backup {backup.bytes / 1e6:.0f} MB"
        )
        (folder / "begin").touch()
        time.sleep(0.3)
        commands: dict[str, Callable[[], object]] = {
            "backup": loft.backups.create,
            "forget": lambda: loft.forget(ids[0]),
            f"forget a conversation of {memories // 50}": lambda: loft.memories.forget_conversation("talk"),
            "restore": loft.backups.restore,
            "key rotate": loft.key.rotate,
            "compact": loft.compact,
            "clear": loft.memories.clear,
            "restore after clear": loft.backups.restore,
            "doctor": lambda: findings.extend(finding.problem for finding in loft.doctor().findings),
        }
        findings: list[str] = []
        for name, command in commands.items():
            started, processor = time.monotonic(), time.process_time()
            command()
            spans[name] = started, time.monotonic(), time.process_time() - processor
        (folder / "end").touch()
    (waits,) = bystander.rest()
    for name, (start, end, processor) in spans.items():
        longest = max((min(b, end) - max(a, start) for a, b in waits if a < end and b > start), default=0)
        print(
            f"  {name}: {end - start:.1f} s ({processor:.1f} s of processor); a writer waited {longest:.1f} s"
        )
    yield from findings
