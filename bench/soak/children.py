"""Processes forked from a parent that has already loaded everything, and the text that they store."""

import multiprocessing
import random
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from memloft import Memloft
from memloft.memories import rows
from memloft.memories.draft import draft, place
from memloft.settings.roles import Caller

Tell = Callable[[Any], None]
_HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 2500)]


class Child:
    """The parent must have no store open: a connection does not survive a fork."""

    def __init__(self, work: Callable[..., None], *arguments: object) -> None:
        self._hearing, telling = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork")
        self.process = context.Process(target=_run, args=(work, telling, arguments), daemon=True)
        self.process.start()
        telling.close()

    def hear(self) -> Any:
        return self._hearing.recv()

    def rest(self) -> Iterator[Any]:
        """All that it has told, until it ends."""
        with suppress(EOFError, OSError), self._hearing:
            while True:
                yield self._hearing.recv()
        self.process.join()


def _run(work: Callable[..., None], telling: Connection, arguments: tuple[object, ...]) -> None:
    work(telling.send, *arguments)


def sentence(chance: random.Random, words: int = 6) -> str:
    """Unlike any other, so that it neither merges with nor corrects one."""
    latin = " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(words))
    return f"{latin} {''.join(chance.choices(_HAN, k=words))}"


def fill(loft: Memloft, texts: Iterable[str], session: str | None = None) -> list[str]:
    """In one transaction. Returns the ids."""
    ids = []
    with loft._engine.store.write() as db:
        for text in texts:
            memory = draft("saved", text)
            place(db, memory, Caller(session), None)
            memory.uid = rows.new_uid(db)
            rows.put(db, memory)
            ids.append(memory.uid)
    return ids


def texts_in(loft: Memloft) -> set[str]:
    with loft._engine.store.read() as db:
        return {text for (text,) in db.execute("SELECT text FROM memory_items")}


def warm_up(folder: Path) -> None:
    notes = folder / "warm notes"
    notes.mkdir()
    (notes / "note.md").write_text("# 渡轮\n\nThe ferry leaves at seven.", encoding="utf-8")
    with Memloft(folder / "warm") as loft:
        loft.notes.add(notes)
        loft.capture("我住在杭州，喜欢喝龙井。", session="talk", role="user")
        loft.forget(loft.save("My favourite tea is 龙井").id)
        loft.recall("When does the 渡轮 leave?", session="talk")
        loft.backups.restore(loft.backups.create().name)
        loft.key.rotate()
        loft.compact()
        loft.status()
        loft.doctor()
